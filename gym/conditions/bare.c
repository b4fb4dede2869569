/* gym/conditions/bare.c: conditions on a machine that has no logind, udev or UPower. */
#include "gym/harness/instance.h"

static bool dock_is_present(void)
{
    json_t *devices = json_object_get(run_json("planarian sessions --json"), "devices");

    return json_get_boolean(json_find(devices, "unit", "device:dock"), "present");
}

SCENARIO(missing_services_are_ordinary_and_sysfs_is_enough, .needs_root = true)
{
    /* This sysfs shows the scenario's own network. */
    must("mount -t tmpfs tmpfs /run && mount -t sysfs sysfs /sys");
    instance_manifest("units:\n"
                      "  device:dock:\n"
                      "    desired: {device: {subsystem: net, INTERFACE: 'dock*'}}\n"
                      "    probes: &probes {there: {file: /etc/passwd}}\n"
                      "  service:indexer: {desired: on-ac, probes: *probes}\n"
                      "  service:shared: {desired: session, probes: *probes}\n");
    pid_t daemon = instance_start();

    await_status("service:indexer", "running");
    expect_text(unit_status("service:shared"), "inactive");
    expect_contains(must("planarian sessions"), "Nobody is logged in");

    must("ip link add other0 type veth peer other1");
    throughout(1, streq(unit_status("device:dock"), "inactive") && !dock_is_present());
    must("ip link set other1 name dock0");
    await_status("device:dock", "running");
    expect(dock_is_present());
    must("ip link del dock0");
    await_status("device:dock", "inactive");

    expect(notice_count(NULL) == 0);
    instance_stop(daemon);
}
