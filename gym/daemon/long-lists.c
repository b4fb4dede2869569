/* Answers that are too long for the daemon to write in one go. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "core/api/protocol.h"
#include "gym/bench/fleet.h"
#include "gym/harness/instance.h"

enum {
    UNITS = 1500,
    SUPPRESSED = UNITS / 10,
};

static json_t *list_from(const char *command, const char *key)
{
    return json_object_get(run_json("planarian %s --json", command), key);
}

/* Fails unless there are that many items, no two of which have the same value for the key. */
static void expect_distinct(const json_t *list, const char *key, size_t n)
{
    json_t *seen = json_object(), *item;
    size_t i;

    json_array_foreach(list, i, item)
        json_object_set(seen, json_get_string(item, key), item);
    expectf(json_array_size(list) == n && json_object_size(seen) == n,
            "%zu items with %zu values of %s, not %zu", json_array_size(list),
            json_object_size(seen), key, n);
}

SCENARIO(thousands_of_units_incidents_and_holds_are_each_listed_once, .seconds_max = 240)
{
    fleet_configure((Fleet){UNITS});
    fleet_seed_journal(fleet_restrain, UNITS);
    fleet_start();
    fleet_probe(2);
    eventually(60, json_array_size(list_from("incidents", "incidents")) == UNITS - SUPPRESSED);

    expect_distinct(list_from("status", "units"), "id", UNITS);
    expect_distinct(list_from("status", "holds"), "unit", UNITS);
    expect_distinct(list_from("incidents", "incidents"), "target", UNITS - SUPPRESSED);
    expect_distinct(list_from("graph", "units"), "id", UNITS);
    expect_distinct(list_from("probe run", "results"), "unit", UNITS);

    /* Reports of this size are signed on a thread, one at a time. */
    must("for i in 1 2 3; do planarian report >report$i & done; wait; planarian report key >key");
    must("for r in report? run/report.json; do planarian report verify $r --key key || exit; done");

    /* One unit's status, and a screen, leave out the holds that would drown them. */
    must("planarian hold");
    expect(json_array_size(list_from("status u00007", "holds")) == 2);
    const char *screen = run("script -qec 'planarian status' /dev/null").out;
    expect_contains(screen, "The machine is held");
    expect_contains(screen, "and 1499 more holds");
    expect(count_text(screen, "\n") < 30);
    expect_contains(run("echo q | script -qec 'planarian watch' /dev/null").out, "and 134");
    fleet_stop();
}

/* Returns the connection, without waiting for the answer. */
static int ask(const char *method)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    expect(api_socket_connect(fd, "run/socket") == 0);
    expect(dprintf(fd, "{\"method\":\"%s\"}\n", method) > 0);
    return fd;
}

SCENARIO(a_reload_in_the_middle_of_a_list_leaves_each_row_true, .seconds_max = 240)
{
    struct pollfd connections[48];
    Buffer answers[ELEMENTSOF(connections)] = {0};

    fleet_configure((Fleet){UNITS});
    fleet_start();
    fleet_probe(2);

    _cleanup_close_ int reload = ask("reload");
    for (size_t i = 0; i < ELEMENTSOF(connections); i++)
        connections[i] = (struct pollfd){ask("status"), POLLIN};
    /* In the order in which they come, since an answer that is left waiting is cut off. */
    for (size_t left = ELEMENTSOF(connections); left > 0;) {
        expect(poll(connections, ELEMENTSOF(connections), -1) > 0);
        for (size_t i = 0; i < ELEMENTSOF(connections); i++) {
            if (!connections[i].revents || buffer_read(&answers[i], connections[i].fd, MIB) > 0)
                continue;

            size_t blamed = count_text(buffer_text(&answers[i]), "\"detail\":\"up: ");
            expectf(blamed == UNITS, "only %zu rows name the probe that fails", blamed);
            connections[i].fd = fd_close(connections[i].fd);
            left--;
        }
    }
    fleet_stop();
}

SCENARIO(a_daemon_that_was_held_up_finishes_its_answer, .seconds_max = 240)
{
    Buffer answer = {0};

    fleet_configure((Fleet){UNITS});
    pid_t daemon = instance_start();
    int fd = ask("status");

    while (!strchr(buffer_text(&answer), '{'))
        expect(buffer_read(&answer, fd, 1) > 0);
    expect(kill(daemon, SIGSTOP) == 0);
    sleep_ms(2 * API_KEEPALIVE / USEC_PER_MSEC + 500);
    expect(buffer_read(&answer, fd, MIB) > 0);
    expect(kill(daemon, SIGCONT) == 0);

    fd_read_all(fd, SIZE_MAX, &answer);
    expect(endswith(buffer_text(&answer), "}\n"));
    expect(count_text(buffer_text(&answer), "\"probes\":") == UNITS);
    instance_stop(daemon);
}

SCENARIO(a_slow_reader_gets_the_whole_answer, .seconds_max = 240)
{
    Buffer answer = {0};

    fleet_configure((Fleet){4 * UNITS});
    pid_t daemon = instance_start();
    int fd = ask("status");

    /* Each pause is within the daemon's patience, but not all of them together. */
    for (int pauses = 0; pauses < 3; pauses += strchr(buffer_text(&answer), '{') != NULL) {
        expect(buffer_read(&answer, fd, 200 * KIB) > 0);
        sleep_ms(3500);
    }
    fd_read_all(fd, SIZE_MAX, &answer);
    expect(count_text(buffer_text(&answer), "\"probes\":") == 4 * (size_t)UNITS);
    instance_stop(daemon);
}

SCENARIO(a_death_is_repaired_while_long_lists_follow_without_a_gap, .seconds_max = 240)
{
    pid_t process = spawn("sleep 1000");
    int connections[16];

    write_text("pid", "%d\n", process);
    fleet_configure((Fleet){UNITS});
    fleet_set_health(true);
    instance_manifest("units: {service:mortal: {probes: {up: {process: %s/pid, per: 1h}}, "
                      "repair: [{command: [touch, %s/repaired]}]}}",
                      gym_home(), gym_home());
    fleet_start();
    fleet_probe(1);

    for (size_t i = 0; i < ELEMENTSOF(connections); i++)
        connections[i] = ask("status");
    /* The next is asked for while the rest are being written. */
    for (size_t i = 0; access("repaired", F_OK) < 0; i++) {
        int *oldest = &connections[i % ELEMENTSOF(connections)];

        expectf(i < 1000, "no repair in the time of %zu lists", i);
        expect(poll(&(struct pollfd){*oldest, POLLIN}, 1, -1) == 1);
        close(TAKE(*oldest, ask("status")));
        if (i == 0)
            finish(process, SIGKILL);
    }
    fleet_stop();
}
