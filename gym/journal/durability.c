/* Nothing is done or promised before the disk has it. The scenario answers its programs' syncs. */
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gym/journal/app.h"

typedef enum Disk {
    DISK_WORKS,
    DISK_STALLS,
    DISK_FAILS,
} Disk;

static _Atomic Disk disk;
static int listener;

static void *answer_syncs(void *userdata)
{
    for (;;) {
        struct seccomp_notif call = {0};

        if (seccomp_notify_receive(listener, &call) < 0)
            continue; /* The caller died first. */
        while (disk == DISK_STALLS)
            sleep_ms(10);

        struct seccomp_notif_resp answer = {.id = call.id};
        if (disk == DISK_FAILS)
            answer.error = -EIO;
        else
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        seccomp_notify_respond(listener, &answer);
    }
    return NULL;
}

/* From now on that call does as the variable disk says, in whatever the scenario starts. */
static void intercept(int call)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    pthread_t thread;

    if (seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 0) < 0 || seccomp_load(filter) < 0)
        skip("this kernel cannot pass system calls to another process");
    listener = seccomp_notify_fd(filter);
    expect(pthread_create(&thread, NULL, answer_syncs, NULL) == 0);
}

/* Leaves the daemon with a repair that it has decided on, and cannot yet make durable. */
static pid_t decide_on_a_stalled_disk(void)
{
    intercept(SCMP_SYS(fdatasync));
    pid_t daemon = start_app("touch up");

    must("planarian journal compact");
    disk = DISK_STALLS;
    must("rm up");
    eventually(30, streq(unit_verdict("service:app"), "repairing") || repairs() > 0);
    expectf(repairs() == 0, "the repair ran before its record was synced");
    return daemon;
}

SCENARIO(a_repair_and_an_answer_wait_for_the_sync)
{
    pid_t daemon = decide_on_a_stalled_disk();
    pid_t client = spawn("planarian hold service:other");

    throughout(2, repairs() == 0 && waitpid(client, NULL, WNOHANG) == 0);
    disk = DISK_WORKS;
    expect(finish(client, 0) == 0);
    eventually(30, repairs() == 1);
    instance_stop(daemon);
}

SCENARIO(a_repair_whose_record_is_lost_is_called_off)
{
    decide_on_a_stalled_disk();
    disk = DISK_FAILS;
    eventually(30, streq(machine("mutation"), "blocked"));
    throughout(2, repairs() == 0);

    disk = DISK_WORKS;
    eventually(30, repairs() == 1);
    expect_contains(must("planarian history service:app"), "the journal could not record it");
}

SCENARIO(a_repair_is_called_off_if_a_person_steps_in_during_the_sync)
{
    decide_on_a_stalled_disk();
    pid_t client = spawn("planarian suppress service:app");

    await_status("service:app", "suppressed");
    disk = DISK_WORKS;
    expect(finish(client, 0) == 0);
    eventually(30, strstr(must("planarian history service:app"), "no longer wanted"));
    expect(repairs() == 0);
}

SCENARIO(a_disk_that_never_answers_counts_as_failed_until_it_does, .seconds_max = 180)
{
    decide_on_a_stalled_disk();
    eventually(90, strstr(machine("journal_problem"), "has not answered"));
    eventually(30, strstr(read_text("notices"), "\"target\":\"journal\""));
    expect(repairs() == 0);

    disk = DISK_WORKS;
    eventually(60, repairs() == 1);
}

SCENARIO(a_compaction_fails_unless_its_directory_is_synced)
{
    intercept(SCMP_SYS(fsync));
    must("planarian journal init && planarian journal compact");
    disk = DISK_FAILS;

    Run compacted = run("planarian journal compact");
    expect(compacted.status != 0);
    expect_contains(compacted.err, "Input/output error");
    must("planarian journal verify");
}

SCENARIO(a_second_daemon_does_not_get_the_journal)
{
    pid_t daemon = start_app("true");

    expect_contains(run("timeout 20 planariad").err, "another planariad is running");
    must("planarian hold && planarian journal verify");
    instance_stop(daemon);
}
