/* The socket under rude clients, and who may ask for what. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strv.h"
#include "core/api/methods.h"
#include "core/api/protocol.h"
#include "gym/harness/instance.h"

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

static int connect_as(uid_t uid)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    uid_t own = geteuid();

    expect(seteuid(uid) == 0 && api_socket_connect(fd, "run/socket") == 0 && seteuid(own) == 0);
    return fd;
}

static char *answer_to(uid_t uid, const char *request)
{
    _cleanup_close_ int fd = connect_as(uid);
    Buffer answer = {0};

    send(fd, request, strlen(request), MSG_NOSIGNAL);
    fd_read_all(fd, 1 << 20, &answer);
    return buffer_take(&answer);
}

SCENARIO(silent_and_malformed_requests_hold_up_nobody)
{
    instance_manifest("units: {service:a: {probes: {p: {command: [sleep, '0.3']}}}}");
    pid_t daemon = instance_start();

    for (int i = 0; i < 100; i++)
        expect(write(connect_as(getuid()), "{\"meth", i % 2 * 6) >= 0);
    STRV_FOREACH(request,
                 STRV("\n", "[]\n", "{\"method\":7}\n", "\xff\n", "{\"method\":\"dance\"}\n",
                      "{\"method\":\"suppress\",\"params\":3}\n",
                      "{\"method\":\"hold\",\"params\":{\"duration_us\":-1}}\n",
                      "{\"method\":\"probe-run\",\"params\":{\"probes\":[1]}}\n"))
        expect_contains(answer_to(getuid(), *request), "\"exit\":64");

    /* It hangs up before its answer is ready. */
    int impatient = connect_as(getuid());
    expect(fd_write_all(impatient, "{\"method\":\"probe-run\"}\n", 23) == 0);
    close(impatient);
    must("planarian probe run");
    expect(count_text(must("planarian probe run --json a a/p service:a"), "\"outcome\"") == 1);
    await_status("service:a", "running");
    instance_stop(daemon);
}

SCENARIO(another_user_reads_statuses_and_nothing_more, .needs_root = true)
{
    instance_manifest("units: {service:a: {probes: {p: {file: /private/path}}}}");
    instance_start();
    must("cp %s/planarian .", gym_build());
    eventually(30, incident_on("service:a"));

    STRV_FOREACH(command, STRV("status", "status service:a", "status --json", "incidents --json")) {
        const char *shown = run(AS_NOBODY "./planarian %s", *command).out;

        expect(strstr(shown, "service:a") && !strstr(shown, "/private"));
    }
    STRV_FOREACH(command, STRV("reload", "probe run", "probe run service:a", "explain service:a",
                               "hold", "hold service:a", "suppress service:a", "repair service:a",
                               "clear service:a", "history service:a"))
        expectf(run(AS_NOBODY "./planarian %s 2>&1", *command).status == 77, "%s was not denied",
                *command);

    expect_contains(answer_to(65534, xasprintf("%20000s\n", "")), "larger than");
    for (int i = 0; i < 40; i++)
        connect_as(65534);
    expect_contains(run(AS_NOBODY "./planarian status 2>&1").out, "Too many connections");
    expect_contains(answer_to(65533, "{\"method\":\"status\"}\n"), "service:a");
    expect_text(unit_status("service:a"), "failed");
}

SCENARIO(every_method_but_the_public_views_is_denied_to_another_user, .needs_root = true)
{
#define AS_NAME(name, ...) name,
    static const char *const methods[] = {METHODS(AS_NAME)};
    char **public =
        STRV("status", "incidents", "sessions", "transactions", "admission", "graph", "metrics");

    instance_manifest("units: {service:a: {probes: {p: {file: /}}}}");
    pid_t daemon = instance_start();

    for (size_t i = 0; i < ELEMENTSOF(methods); i++) {
        const char *answer =
            answer_to(65534, xasprintf("{\"method\":\"%s\",\"params\":{\"unit\":\"service:a\"}}\n",
                                       methods[i]));

        expectf(!strstr(answer, "\"exit\":77") == strv_contains(public, methods[i]), "%s: %s",
                methods[i], answer);
    }
    instance_stop(daemon);
}
