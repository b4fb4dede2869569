/* tests/prober/test-replies.c: the pool against a worker that misbehaves. */
#include "base/file.h"
#include "prober/wire.h"
#include "tests/prober/rig.h"

static void put_file(const char *name, const void *data, size_t size)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", test_directory(), name);

    ck_assert_int_eq(file_replace(path, data, size, 0755, false), 0);
}

/* A script in the helper's place greets, awaits a request, replies, and then does as it is told. */
static Rig *rig_with_impostor(uint32_t version, const Buffer *reply, const char *then)
{
    _cleanup_free_ char *program = xasprintf("%s/planarian-sandbox", test_directory());
    _cleanup_(buffer_done) Buffer greeting = {0}, script = {0};

    wire_put(&greeting, WIRE_READY, version, NULL, 0);
    buffer_printf(&script, "#!/bin/sh\ncd %s\ncat greeting\nhead -c1 >/dev/null\ncat reply\n%s\n",
                  test_directory(), then);
    put_file("greeting", greeting.data, greeting.size);
    put_file("reply", reply->data, reply->size);
    put_file("planarian-sandbox", script.data, script.size);
    return rig_new(program);
}

static Trial *add_tcp(Rig *rig, usec_t timeout)
{
    ProbeSpec *spec = probe_spec_new(PROBE_TCP);

    spec->timeout = timeout;
    spec->bytes_max = 4;
    return rig_add(rig, spec);
}

static void put_result(Buffer *out, uint32_t id, Outcome outcome, const char *output)
{
    wire_put_result(
        out, id,
        &(ProbeResult){outcome, .detail = "fine", .output = output, .output_size = strlen(output)});
}

enum {
    HONEST,
    UNKNOWN_TYPE,
    HUGE,
    UNKNOWN_ID,
    OTHERS_ID,
    BAD_OUTCOME,
    TOO_MUCH_OUTPUT,
    EMPTY,
    CHATTER,
    CLAIMS_A_DEATH,
    CLAIMS_A_FULL_DISK,
    CLAIMS_A_PID,
    MISDEED_COUNT
};

static void put_misdeed(Buffer *out, int misdeed)
{
    if (misdeed == UNKNOWN_TYPE)
        wire_put(out, WIRE_RUN, 0, NULL, 0);
    if (misdeed == HUGE)
        buffer_append(out, &(WireHeader){UINT32_MAX, WIRE_RESULT}, sizeof(WireHeader));
    if (misdeed == EMPTY)
        wire_put(out, WIRE_RESULT, 0, NULL, 0);
    if (misdeed == CLAIMS_A_DEATH)
        wire_put_result(out, 0, &(ProbeResult){OUTCOME_FAIL, FAULT_PROCESS_DEAD, .detail = ""});
    if (misdeed == CLAIMS_A_FULL_DISK)
        wire_put_result(out, 0, &(ProbeResult){OUTCOME_FAIL, FAULT_NO_SPACE, .detail = ""});
    if (misdeed == CLAIMS_A_PID)
        wire_put_result(out, 0, &(ProbeResult){OUTCOME_PASS, .detail = "", .pid = 1});
    for (int i = 0; misdeed == CHATTER && i < 10; i++)
        wire_put(out, WIRE_WAITING, 0, NULL, 0);
    put_result(out, misdeed == UNKNOWN_ID ? UINT32_MAX : misdeed == OTHERS_ID,
               misdeed == BAD_OUTCOME ? OUTCOME_COUNT : OUTCOME_PASS,
               misdeed == TOO_MUCH_OUTPUT ? "12345" : "1234");
}

TEST_LOOP(a_malformed_reply_is_an_error, MISDEED_COUNT)
{
    _cleanup_(buffer_done) Buffer reply = {0};

    put_misdeed(&reply, _i);
    Rig *rig = rig_with_impostor(wire_version(), &reply, "exec sleep 60");
    Trial *trial = add_tcp(rig, USEC_PER_MINUTE), *bystander = add_tcp(rig, USEC_PER_MINUTE);

    trial_run(trial);
    ck_assert_int_eq(trial->outcome, _i == HONEST ? OUTCOME_PASS : OUTCOME_ERROR);
    ck_assert_str_eq(trial->detail, _i == HONEST ? "fine" : "the worker sent a malformed reply");
    ck_assert_uint_eq(bystander->results, 0);
    rig_free(rig);
}

TEST(a_second_result_is_not_delivered)
{
    _cleanup_(buffer_done) Buffer reply = {0};

    put_result(&reply, 0, OUTCOME_PASS, "");
    put_result(&reply, 0, OUTCOME_FAIL, "");
    Rig *rig = rig_with_impostor(wire_version(), &reply, "exec sleep 60");
    Trial *trial = add_tcp(rig, USEC_PER_MINUTE);

    for (unsigned round = 1; round <= 3; round++) {
        trial_run(trial);
        ck_assert(trial->outcome == OUTCOME_PASS && trial->results == round);
    }
    rig_free(rig);
}

static const struct {
    const char *then, *detail;
    Outcome outcome;
    bool other_version;
} endings[] = {
    {"exec sleep 60", "the worker did not answer in time", OUTCOME_ABANDONED},
    {"exit 1", "the worker died", OUTCOME_ERROR},
    {"printf 'out of luck\\nmore' >&2", "out of luck", OUTCOME_ERROR},
    {"", "planarian-prober is of another version: restart planariad", OUTCOME_ERROR, true},
};

TEST_LOOP(no_reply_is_unknown, ELEMENTSOF(endings))
{
    Rig *rig = rig_with_impostor(wire_version() + endings[_i].other_version, &(Buffer){0},
                                 endings[_i].then);
    Trial *trial = add_tcp(rig, endings[_i].outcome == OUTCOME_ABANDONED ? 1 : USEC_PER_MINUTE);

    for (int round = 0; round < 2; round++) {
        trial_run(trial);
        ck_assert_str_eq(trial->detail, endings[_i].detail);
        ck_assert_int_eq(trial->outcome, endings[_i].outcome);
    }
    rig_free(rig);
}
