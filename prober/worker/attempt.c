/* prober/worker/attempt.c: the rules that hold for the verdicts of every kind. */
#include "prober/secrets.h"
#include "prober/wire.h"
#include "prober/worker/worker.h"

void attempt_enter(Attempt *attempt, Phase phase)
{
    Job *job = job_of(attempt);
    usec_t now = clock_now(CLOCK_MONOTONIC);

    attempt->result.phase_duration[attempt->result.phase] += now - job->phase_started;
    attempt->result.phase = phase;
    job->phase_started = now;
}

bool attempt_keep(Attempt *attempt, const void *data, size_t size)
{
    size_t room = usec_sub(attempt->spec->bytes_max, attempt->output.size);

    buffer_append(&attempt->output, data, MIN(size, room));
    attempt->result.truncated |= size > room;
    return size <= room;
}

bool attempt_is_finished(const Attempt *attempt)
{
    return job_of(attempt)->finished;
}

void attempt_announce_waiting(Attempt *attempt)
{
    Worker *worker = job_of(attempt)->worker;

    worker->owes_waiting = false;
    wire_put(&worker->replies, WIRE_WAITING, 0, NULL, 0);
    worker_flush(worker);
}

void attempt_set_queueing(Attempt *attempt, bool queueing)
{
    Job *job = job_of(attempt);

    job->worker->n_queueing += queueing - TAKE(job->queueing, queueing);
}

void attempt_spoil_worker(Attempt *attempt)
{
    wire_put(&job_of(attempt)->worker->replies, WIRE_SPOILED, 0, NULL, 0);
}

static Outcome apply_warnings(const Job *job, Outcome outcome, Buffer *detail)
{
    const ProbeSpec *spec = job->attempt.spec;
    usec_t took = job->phase_started - job->started;

    if (outcome == OUTCOME_FAIL && spec->warn_only)
        return OUTCOME_WARN;
    if (outcome != OUTCOME_PASS || spec->warn_slower_than == 0 || took <= spec->warn_slower_than)
        return outcome;
    buffer_printf(detail, "%stook %s, more than %s", detail->size > 0 ? "; " : "",
                  FORMAT_DURATION(took), FORMAT_DURATION(spec->warn_slower_than));
    return OUTCOME_WARN;
}

/* Secrets go first: one that had been cut or had lost a line break would not be recognised. */
static void tidy_detail(const Job *job, Buffer *detail)
{
    secrets_blank(job->probe->secrets, detail, job->attempt.result.truncated);
    if (detail->size > WIRE_DETAIL_MAX) {
        size_t size = WIRE_DETAIL_MAX - strlen("...");

        while (size > 0 && (detail->data[size] & 0xc0) == 0x80) /* Inside a UTF-8 character. */
            size--;
        buffer_truncate(detail, size);
        buffer_append(detail, "...", strlen("..."));
    }
    for (char *c = detail->data; c && (c = strpbrk(c, "\r\n"));)
        *c = ' ';
}

void attempt_finish(Attempt *attempt, Outcome outcome, const char *format, ...)
{
    _cleanup_(buffer_done) Buffer detail = {0}, output = {0};
    Job *job = job_of(attempt);
    Worker *worker = job->worker;
    va_list arguments;

    if (job->finished)
        return;
    job->finished = true;
    attempt_enter(attempt, attempt->result.phase);

    /* A proxy that is down or silent says nothing about the service behind it. */
    if (attempt->at_proxy && (outcome == OUTCOME_FAIL || outcome == OUTCOME_TIMEOUT)) {
        outcome = OUTCOME_ERROR;
        buffer_printf(&detail, "at the proxy: ");
    }
    va_start(arguments, format);
    buffer_vprintf(&detail, format, arguments);
    va_end(arguments);
    attempt->result.outcome = apply_warnings(job, outcome, &detail);
    tidy_detail(job, &detail);
    if (job->want_output) {
        buffer_append(&output, attempt->output.data, attempt->output.size);
        secrets_blank(job->probe->secrets, &output,
                      attempt->result.truncated || outcome == OUTCOME_TIMEOUT);
    }

    ProbeResult result = attempt->result;
    result.detail = buffer_text(&detail);
    result.output = output.data;
    result.output_size = MIN(output.size, attempt->spec->bytes_max);
    result.truncated |= result.output_size < output.size;
    wire_put_result(&worker->replies, job->id, &result);

    heap_set(&worker->deadlines, &job->deadline, USEC_INFINITY);
    job->next_finished = worker->finished;
    worker->finished = job;
}

void attempt_time_out(Attempt *attempt)
{
    static const char *const activities[PHASE_COUNT] = {
        [PHASE_RESOLVE] = "resolving the name",  [PHASE_CONNECT] = "connecting",
        [PHASE_TLS] = "in the TLS handshake",    [PHASE_WRITE] = "sending",
        [PHASE_READ] = "waiting for the answer", [PHASE_RUN] = "running",
    };

    attempt_finish(attempt, OUTCOME_TIMEOUT, "still %s after %s", activities[attempt->result.phase],
                   FORMAT_DURATION(attempt->spec->timeout));
}

void attempt_finish_errno(Attempt *attempt, int error, const char *action, const char *path)
{
    error = abs(error);
    if (error == EACCES || error == EPERM) {
        attempt_finish(attempt, OUTCOME_ERROR,
                       "the user %s may not %s %s: list a group that may under 'groups'",
                       getenv("USER"), action, path);
        return;
    }

    bool ours = error == EMFILE || error == ENFILE || error == ENOMEM || error == EAGAIN;
    attempt_finish(attempt, ours ? OUTCOME_ERROR : OUTCOME_FAIL, "cannot %s %s: %s", action, path,
                   strerror(error));
}

bool attempt_find(Attempt *attempt, const char *pattern, size_t *offset)
{
    size_t end = 0;
    int r = patterns_search(&job_of(attempt)->probe->patterns, pattern,
                            buffer_text(&attempt->output) + *offset, attempt->output.size - *offset,
                            &end);

    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "the pattern '%s' is %s", pattern,
                       r == -EINVAL ? "not valid" : "too costly to match against this output");
    *offset += end;
    return r > 0;
}

bool attempt_judge_output(Attempt *attempt)
{
    const ProbeSpec *spec = attempt->spec;

    if (spec->expect && !attempt_find(attempt, spec->expect, &(size_t){0}))
        attempt_finish(attempt, OUTCOME_FAIL, "nothing matches '%s'%s", spec->expect,
                       attempt->result.truncated ? " before bytes_max was reached" : "");
    else if (spec->reject && attempt_find(attempt, spec->reject, &(size_t){0}))
        attempt_finish(attempt, OUTCOME_FAIL, "the output matches '%s', which is rejected",
                       spec->reject);
    return !attempt_is_finished(attempt);
}
