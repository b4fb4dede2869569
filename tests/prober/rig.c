/* tests/prober/rig.c: drives a pool for the tests. */
#include "tests/prober/rig.h"

#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/strv.h"

char *built_program(const char *name)
{
    _cleanup_free_ char *self = realpath("/proc/self/exe", NULL);

    return xasprintf("%s/%s", dirname(dirname(self)), name);
}

Rig *rig_new(const char *program)
{
    _cleanup_free_ char *prober = built_program("planarian-prober");
    ProbePoolOptions options = {program ?: prober, "nobody"};
    Rig *rig = new0(Rig, 1);
    sigset_t children;

    stderr = fopen("/dev/null", "we"); /* The pool logs each worker that a test breaks. */
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_ge(sd_event_new(&rig->event), 0);
    ck_assert_int_eq(probe_pool_new(rig->event, &options, &rig->pool), 0);
    return rig;
}

void rig_free(Rig *rig)
{
    VECTOR_FOREACH(trial, rig->trials) {
        trial_drop(*trial);
        free((*trial)->detail);
        free((*trial)->output);
        free(*trial);
    }
    VECTOR_CLEAR(rig->trials);
    probe_pool_free(rig->pool);
    sd_event_unref(rig->event);
    free(rig);
}

static void on_result(const ProbeResult *result, void *userdata)
{
    Trial *trial = userdata;

    ck_assert_msg(trial->owed, "a result that nobody asked for");
    trial->owed = false;
    trial->rig->owed--;
    trial->results++;
    trial->rank = trial->rig->results++;
    trial->outcome = result->outcome;
    string_assign(&trial->detail, result->detail);
    string_assign(&trial->output, result->output);
    if (trial->rig->after_result)
        trial->rig->after_result(trial);
}

Trial *rig_add(Rig *rig, ProbeSpec *spec)
{
    Trial *trial = new0(Trial, 1);

    trial->rig = rig;
    trial->probe = pooled_probe_new(rig->pool, spec, on_result, trial);
    probe_spec_unref(spec);
    return *VECTOR_PUSH(rig->trials, trial);
}

void rig_wait(Rig *rig, unsigned owed)
{
    while (rig->owed > owed)
        ck_assert_int_ge(sd_event_run(rig->event, USEC_INFINITY), 0);
}

void trial_submit(Trial *trial)
{
    ck_assert(pooled_probe_submit(trial->probe) == !trial->owed);
    trial->rig->owed += !trial->owed;
    trial->owed = true;
}

void trial_run(Trial *trial)
{
    trial_submit(trial);
    while (trial->owed)
        rig_wait(trial->rig, trial->rig->owed - 1);
}

void trial_drop(Trial *trial)
{
    trial->probe = pooled_probe_free(trial->probe);
    trial->rig->owed -= TAKE(trial->owed, false);
}

ProbeSpec *shell_spec(const char *script)
{
    ProbeSpec *spec = probe_spec_new(PROBE_COMMAND);

    spec->argv = strv_copy(STRV("/bin/sh", "-c", script));
    spec->timeout = 20 * USEC_PER_SEC;
    return spec;
}

bool has_children(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void rig_await_no_children(Rig *rig)
{
    for (int turns = 0; turns < 100 && has_children(); turns++)
        sd_event_run(rig->event, 100 * USEC_PER_MSEC);
    ck_assert(!has_children());
}
