/* tests/prober/test-pool.c: the pool with real workers in their sandboxes. */
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/strv.h"
#include "prober/pool-private.h"
#include "tests/prober/rig.h"

static ProbeSpec *target_spec(ProbeKind kind, const char *target)
{
    ProbeSpec *spec = probe_spec_new(kind);

    spec->target = xstrdup(target);
    spec->timeout = 20 * USEC_PER_SEC;
    return spec;
}

TEST(output_comes_only_when_wanted)
{
    Rig *rig = rig_new(NULL);
    Trial *trial = rig_add(rig, shell_spec("echo hello; echo world >&2"));

    trial_run(trial);
    ck_assert_str_eq(trial->detail, "hello");
    ck_assert_str_eq(trial->output, "");
    pooled_probe_want_output(trial->probe, true);
    trial_run(trial);
    ck_assert_str_eq(trial->output, "hello\nworld\n");
    rig_free(rig);
    ck_assert(!has_children());
}

TEST(hung_commands_hold_up_no_other)
{
    Rig *rig = rig_new(NULL);

    for (int i = 0; i < 12; i++) {
        ProbeSpec *spec = shell_spec("sleep 1000");

        spec->timeout = USEC_PER_HOUR;
        trial_submit(rig_add(rig, spec));
    }
    Trial *healthy = rig_add(rig, shell_spec("true"));
    trial_run(healthy);
    ck_assert(healthy->outcome == OUTCOME_PASS && healthy->rank == 0);
    rig_free(rig);
}

TEST(a_backlog_of_hung_probes_starves_neither_prompt_nor_slow_ones)
{
    Rig *rig = rig_new(NULL);
    Trial *slow = rig_add(rig, shell_spec("sleep 0.5")), *prompt = rig_add(rig, shell_spec("true"));
    Trial *hung[10];

    rig->pool->lanes[LANE_COMMAND].limits.attempts_max = 8;
    trial_submit(slow);
    for (size_t i = 0; i < ELEMENTSOF(hung); i++) {
        hung[i] = rig_add(rig, shell_spec("sleep 1000"));
        hung[i]->probe->spec->timeout = USEC_PER_MSEC;
        trial_submit(hung[i]);
    }
    rig_wait(rig, 0);

    for (size_t i = 0; i < ELEMENTSOF(hung); i++) {
        hung[i]->probe->spec->timeout = USEC_PER_HOUR;
        trial_submit(hung[i]);
    }
    for (int round = 0; round < 2; round++) {
        trial_run(slow);
        trial_run(prompt);
        ck_assert(slow->outcome == OUTCOME_PASS && prompt->outcome == OUTCOME_PASS);
    }
    ck_assert_uint_le(rig->pool->lanes[LANE_COMMAND].n_attempts, 4);
    rig_free(rig);
}

TEST(idle_workers_retire)
{
    Rig *rig = rig_new(NULL);
    Trial *trial = rig_add(rig, target_spec(PROBE_FILE, "/"));

    trial_run(trial);
    /* Nothing but the pool's own timer is to wake it for this. */
    TAILQ_FIRST(&rig->pool->lanes[LANE_BLOCKING].workers)->last_used =
        clock_now(CLOCK_MONOTONIC) - 80 * USEC_PER_SEC + 200 * USEC_PER_MSEC;
    rig_await_no_children(rig);
    trial_run(trial);
    ck_assert_int_eq(trial->outcome, OUTCOME_PASS);
    rig_free(rig);
}

TEST(workers_go_with_their_last_probe)
{
    Rig *rig = rig_new(NULL);
    ProbeSpec *spec = shell_spec("id -u");
    const struct passwd *user = geteuid() == 0 ? getpwnam("daemon") : getpwuid(geteuid());

    spec->as_user = true;
    spec->uid = user->pw_uid;
    Trial *trial = rig_add(rig, spec);
    trial_run(trial);
    ck_assert_int_eq(strtol(trial->detail, NULL, 10), spec->uid);
    ck_assert(has_children());

    trial_drop(trial);
    rig_await_no_children(rig);
    rig_free(rig);
}

TEST(no_probe_runs_as_root)
{
    Rig *rig = rig_new(NULL);
    ProbeSpec *spec = shell_spec("true");

    spec->as_user = true;
    Trial *trial = rig_add(rig, spec);
    trial_run(trial);
    ck_assert_int_eq(trial->outcome, OUTCOME_ERROR);
    ck_assert_ptr_nonnull(strstr(trial->detail, "root"));
    rig_free(rig);
}

TEST(a_lack_of_descriptors_is_an_error_that_passes)
{
    Rig *rig = rig_new(NULL);
    Trial *trial = rig_add(rig, target_spec(PROBE_FILE, "/"));
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    trial_run(trial);
    setrlimit(RLIMIT_NOFILE, &limit);
    ck_assert_str_eq(trial->detail, "cannot start a worker: Too many open files");
    trial_run(trial);
    ck_assert_int_eq(trial->outcome, OUTCOME_PASS);
    rig_free(rig);
}

TEST(a_spec_larger_than_a_pipe_arrives)
{
    Rig *rig = rig_new(NULL);
    ProbeSpec *spec = target_spec(PROBE_FILE, "/");

    spec->body = memset(xcalloc(1000001, 1), 'x', 1000000);
    Trial *trial = rig_add(rig, spec);
    trial_run(trial);
    ck_assert_int_eq(trial->outcome, OUTCOME_PASS);
    rig_free(rig);
}

static Random churn;
static unsigned steps_left;

/* Every probe's detail names its place among the trials, so a result cannot go astray unseen. */
static void add_named(Rig *rig)
{
    _cleanup_free_ char *name = xasprintf("/absent-%zu-", rig->trials.n);
    _cleanup_free_ char *script = xasprintf("echo %s; exit 1", name);
    ProbeKind kind = (ProbeKind[]){PROBE_TCP, PROBE_FILE, PROBE_COMMAND}[random_below(&churn, 3)];

    trial_submit(
        rig_add(rig, kind == PROBE_COMMAND ? shell_spec(script) : target_spec(kind, name)));
}

static void check_and_meddle(Trial *trial)
{
    Rig *rig = trial->rig;
    const char *name = strstr(trial->detail, "/absent-");

    ck_assert_msg(trial->outcome == OUTCOME_FAIL && name, "%s", trial->detail);
    ck_assert_ptr_eq(rig->trials.items[strtol(name + strlen("/absent-"), NULL, 10)], trial);

    for (int i = 0; i < 4 && steps_left > 0; i++, steps_left--) {
        size_t recent = rig->trials.n - 1 - random_below(&churn, 20);
        Trial *other = random_chance(&churn, 20) ? trial : rig->trials.items[recent];

        if (!other->probe || random_chance(&churn, 20))
            add_named(rig);
        else if (random_chance(&churn, 40))
            trial_drop(other);
        else
            trial_submit(other);
    }
}

TEST_LOOP(callbacks_may_submit_and_free_anything, 4)
{
    Rig *rig = rig_new(NULL);

    churn = (Random){_i};
    steps_left = 600;
    rig->after_result = check_and_meddle;
    for (int i = 0; i < 20; i++)
        add_named(rig);
    rig_wait(rig, 0);
    ck_assert_uint_eq(steps_left, 0);
    rig_free(rig);
}
