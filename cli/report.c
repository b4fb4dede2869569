/* planarian report, report key and report verify */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/parse.h"
#include "cli/client.h"
#include "cli/render.h"
#include "core/report/health.h"
#include "core/report/seal.h"
#include "core/report/witness.h"

#define REPORT_SIZE_MAX (256 * MIB)

/* The very bytes that were signed, in which JSON has escaped every control character. */
static ExitStatus run_report(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *result = NULL;
    ExitStatus status = client_call(invocation, "report", NULL, &result);

    fputs(json_get_string(result, "report") ?: "", stdout);
    return status;
}

static ExitStatus run_key(const Invocation *invocation)
{
    _cleanup_free_ char *private = xasprintf("%s/" REPORT_KEY, invocation->places.state);
    _cleanup_free_ char *public = xasprintf("%s/" REPORT_PUBLIC_KEY, invocation->places.run);
    _cleanup_key_ EVP_PKEY *key = NULL;

    int r = key_read_private(private, &key);
    if (r == -EACCES && key_read_public(public, &key) < 0)
        return command_fail(invocation, EXIT_DENIED,
                            "only root can derive the key until planariad has started");
    if (r == -ENOENT)
        return command_fail(invocation, EXIT_NO_DAEMON,
                            "there is no key yet; planariad makes one when it first starts");
    if (!key)
        return command_fail(invocation, EXIT_FAILED, "cannot use %s: %s", private, key_strerror(r));

    _cleanup_free_ char *pem = key_public_pem(key);
    _cleanup_(json_decrefp) json_t *result = json_pack("{ss}", "key", pem);
    if (invocation->json)
        render_json(result);
    else
        fputs(pem, stdout);
    return EXIT_OK;
}

typedef struct Answer {
    const char *result;
    ExitStatus status;
    const char *detail;
} Answer;

static const Answer answers[] = {
    [TESTIMONY_FIRST] = {"ok", EXIT_OK, "the first report witnessed with this key"},
    [TESTIMONY_CONTINUES] = {"ok", EXIT_OK, "it continues the history witnessed so far"},
    [TESTIMONY_UNLINKED] = {"unlinked", EXIT_WARN,
                            "it does not reach back to the head last witnessed, so a rewrite "
                            "since then would not show"},
    [TESTIMONY_REPLAYED] = {"replayed", EXIT_INTEGRITY,
                            "it is no newer than a report witnessed before"},
    [TESTIMONY_REWRITTEN] = {"rewritten", EXIT_INTEGRITY,
                             "records witnessed before are gone from the journal, or changed"},
};

/* The file maps each machine's key to what is remembered of it. */
static int consult_witness(const char *path, EVP_PKEY *key, const json_t *report, Answer *ret)
{
    _cleanup_free_ char *copy = xstrdup(path), *machine = key_public_hex(key);
    _cleanup_(buffer_done) Buffer old = {0};

    /* The file is replaced, so the lock is on its folder. */
    _cleanup_close_ int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || flock(folder, LOCK_EX) < 0)
        return -errno;
    int r = file_read(path, REPORT_SIZE_MAX, &old);
    if (r < 0 && r != -ENOENT)
        return r;

    _cleanup_(json_decrefp) json_t *witness = json_loads(old.size ? old.data : "{}", 0, NULL);
    if (!json_is_object(witness) || json_object_get(witness, "signature"))
        return -EBADMSG;
    if (!json_object_get(witness, machine))
        json_object_set_new(witness, machine, json_object());
    if (!json_is_object(json_object_get(witness, machine)))
        return -EBADMSG;
    *ret = answers[witness_hear(json_object_get(witness, machine), report)];

    _cleanup_free_ char *text = json_dumps(witness, JSON_INDENT(1));
    return ret->status == EXIT_INTEGRITY ? 0 : file_replace(path, text, strlen(text), 0644, true);
}

static ExitStatus run_verify(const Invocation *invocation)
{
    const char *path = invocation->arguments[0], *key_path = option_value(invocation, "key");
    const char *witness = option_value(invocation, "witness");
    _cleanup_(buffer_done) Buffer text = {0};
    _cleanup_key_ EVP_PKEY *key = NULL;
    _cleanup_free_ char *reason = NULL;

    if (!key_path)
        return command_fail(invocation, EXIT_USAGE,
                            "name the machine's key with --key; 'planarian report key' prints it");
    int r = key_read_public(key_path, &key);
    if (r < 0)
        return command_fail(invocation, EXIT_USAGE, "cannot use %s: %s", key_path, key_strerror(r));
    r = file_argument_read(path, REPORT_SIZE_MAX, &text);
    if (r < 0)
        return command_fail(invocation, EXIT_USAGE, "cannot read %s: %s", path, strerror(-r));

    _cleanup_(json_decrefp) json_t *report =
        unseal_report(buffer_text(&text), text.size, key, &reason);
    Answer answer = report ? (Answer){"ok", EXIT_OK, "the signature is good"}
                           : (Answer){"invalid", EXIT_INTEGRITY, reason};
    if (report && witness && (r = consult_witness(witness, key, report, &answer)) < 0)
        return command_fail(invocation, EXIT_UNKNOWN, "cannot use the witness file %s: %s", witness,
                            r == -EBADMSG ? "it is damaged, or another kind of file"
                                          : strerror(-r));

    const json_t *chain = json_object_get(report, "chain");
    _cleanup_(json_decrefp) json_t *result =
        json_pack("{ss so sO* sO* sO*}", "result", answer.result, "detail",
                  json_text(answer.detail), "time", json_object_get(report, "time"), "seq",
                  json_object_get(chain, "seq"), "head", json_object_get(chain, "head"));
    if (invocation->json)
        render_json(result);
    else
        render_line(answer.status == EXIT_OK ? STYLE_GOOD : STYLE_BAD, "%s: %s%s%s", answer.result,
                    answer.detail, report ? "; it is dated " : "",
                    json_get_string(report, "time") ?: "");
    return answer.status;
}

const Command command_report = {
    .name = "report",
    .summary = "Print a fresh, signed health report",
    .group = GROUP_RECORDS,
    .run = run_report,
};

const Command command_report_key = {
    .name = "report key",
    .summary = "Print the public key that verifies this machine's reports",
    .group = GROUP_RECORDS,
    .run = run_key,
};

const Command command_report_verify = {
    .name = "report verify",
    .arguments = "FILE",
    .summary = "Check a health report's signature, and its history",
    .details =
        "Needs no daemon. FILE may be '-'. Exits 65 if the report is altered or replayed, or "
        "its journal was rewritten.",
    .group = GROUP_RECORDS,
    .arguments_min = 1,
    .arguments_max = 1,
    .options =
        OPTIONS({"key", "FILE", "The machine's public key"},
                {"witness", "FILE", "Remember reports here, and hold this one against them"}),
    .run = run_verify,
};
