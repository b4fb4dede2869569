/* An outside manifest that arrives just as the journal's disk fails. */
#include "gym/harness/instance.h"

SCENARIO(a_manifest_comes_into_use_when_the_journal_catches_up, .needs_root = true)
{
    must("mkdir -p state/journal && mount --bind state/journal state/journal");
    instance_manifest("units: {service:a: {probes: {p: {file: /}}}}");
    write_text("outside.yaml", "units: {service:b: {probes: {p: {file: /}}}}");
    pid_t daemon = instance_start();
    await_status("service:a", "running");

    /* With nothing left to write, the daemon meets the fault only with the manifest. */
    must("planarian hold");
    eventually(30, run("mount -o remount,bind,ro state/journal").status == 0);
    Run accepted = run("planarian desired accept outside.yaml --sequence 1");
    expect(accepted.status == 2);
    expect_contains(accepted.out, "comes into use as soon as");
    throughout(1, !unit_json("service:b"));

    must("mount -o remount,bind,rw state/journal");
    await_status("service:b", "running");
    instance_stop(daemon);
    instance_start();
    await_status("service:b", "running");
}
