#include "core/daemon/reload.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <unistd.h>

#include "base/background.h"
#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/digest.h"
#include "core/manifest/load.h"

#define OVERDUE_POLL (250 * USEC_PER_MSEC)

/* One at a time, so that they take effect in the order they were asked for. */
struct Reloader {
    Daemon *daemon;
    VECTOR(Request *) queue; /* The first is under way. NULL stands for a SIGHUP. */
    Background *loading;
    sd_event_source *overdue; /* Looks whether an acceptance has become durable after all. */
    uint64_t accepted_at;     /* The number of that record. */

    /* The thread's, while it runs. */
    const char *name;
    const char *manifest; /* In hexadecimal. */
    Buffer text;
    Config *config;
    Mistakes mistakes;
    Administrators administrators;
    int store_error;
};

static void start_next(Reloader *reloader);

static json_t *log_mistakes(const Mistakes *mistakes)
{
    json_t *lines = json_array();

    VECTOR_FOREACH(mistake, *mistakes) {
        _cleanup_free_ char *line = mistake_format(mistake);

        log_error("%s", line);
        json_array_append_new(lines, json_text(line));
    }
    return lines;
}

Config *reload_first(const Places *places)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    Config *config = config_load(places, &mistakes);

    json_decref(log_mistakes(&mistakes));
    return config;
}

/* An external manifest waits here until its acceptance is durable, and is then renamed. */
static char *staged_path(const Places *places)
{
    return xasprintf("%s.staged", places->desired);
}

static char *digest_of(const Buffer *text)
{
    return digest_hex(buffer_text(text), text->size);
}

/* Not synced: until the rename is durable, the staged file is, and the next start does it again. */
static int install_staged(const Places *places)
{
    _cleanup_free_ char *staged = staged_path(places);

    return rename(staged, places->desired) < 0 ? log_error_errno(errno, "Cannot rename %s", staged)
                                               : 0;
}

static bool install_if_accepted(const Daemon *daemon)
{
    _cleanup_free_ char *staged = staged_path(daemon->places);
    _cleanup_(buffer_done) Buffer text = {0};

    if (file_read(staged, MANIFEST_SIZE_MAX, &text) < 0)
        return false;

    _cleanup_free_ char *digest = digest_of(&text);
    return streq(digest, daemon->state.desired_digest) && install_staged(daemon->places) == 0;
}

int reload_finish_accept(Daemon *daemon)
{
    if (!install_if_accepted(daemon))
        return 0;
    config_free(daemon->config);
    daemon->config = reload_first(daemon->places);
    return daemon->config ? 0 : -EINVAL;
}

static int load_and_stage(Reloader *reloader)
{
    const Places *places = reloader->daemon->places;
    _cleanup_free_ char *staged = staged_path(places);
    Buffer *text = &reloader->text;
    size_t size = strlen(reloader->manifest) / 2;

    if (!OPENSSL_hexstr2buf_ex(buffer_extend(text, size), size, NULL, reloader->manifest, '\0'))
        return -EINVAL;
    reloader->config = config_load_with_desired(places, reloader->name, text->data, text->size,
                                                &reloader->mistakes);
    return reloader->config ? file_replace(staged, text->data, text->size, 0600, true) : 0;
}

static void load(void *userdata)
{
    Reloader *reloader = userdata;

    reloader->administrators = administrators_find();
    reloader->store_error = reloader->manifest ? load_and_stage(reloader) : 0;
    if (!reloader->manifest)
        reloader->config = config_load(reloader->daemon->places, &reloader->mistakes);
}

static void conclude(Reloader *reloader, ExitStatus status, const char *message)
{
    Request *request = reloader->queue.items[0];
    json_t *result = json_pack("{s:o, s:o}", "message", json_text(message), "errors",
                               log_mistakes(&reloader->mistakes));

    log_message(status == EXIT_OK ? LOG_INFO : LOG_ERR, "%s", message);
    if (request)
        request_reply(request, status, result);
    else
        json_decref(result);
    mistakes_done(&reloader->mistakes);
    buffer_done(&reloader->text);
    reloader->config = config_free(reloader->config);
    VECTOR_REMOVE(reloader->queue, reloader->queue.items);
    start_next(reloader);
}

static void apply(Reloader *reloader)
{
    Daemon *daemon = reloader->daemon;
    const Request *request = reloader->queue.items[0];
    const Settings *old = &daemon->config->settings, *new = &reloader->config->settings;
    bool needs_restart =
        !streq(old->sandbox_user, new->sandbox_user) || old->journal_size != new->journal_size;
    _cleanup_free_ char *message = xasprintf(
        "%s: %zu units.%s", reloader->manifest ? "Accepted" : "Reloaded", reloader->config->units.n,
        needs_restart ? " The sandbox and journal settings take effect when planariad restarts."
                      : "");

    daemon->administrators = reloader->administrators;
    daemon_configure(daemon, TAKE_PTR(reloader->config), request ? &request->actor : NULL);
    conclude(reloader, EXIT_OK, message);
}

/* The store goes on trying to write the record, and the next start would then honour it. */
static int on_overdue(sd_event_source *source, usec_t now, void *userdata)
{
    Reloader *reloader = userdata;
    const Daemon *daemon = reloader->daemon;

    if (reloader->queue.n > 0 ||
        store_status(daemon->store)->usage.head.seq < reloader->accepted_at)
        timer_set_after(source, OVERDUE_POLL);
    else if (install_if_accepted(daemon))
        reloader_reload(reloader, NULL);
    return 0;
}

static void on_accept_durable(bool durable, void *userdata)
{
    Reloader *reloader = userdata;

    if (!durable && reloader->daemon->stop_by == 0)
        timer_set_after(reloader->overdue, OVERDUE_POLL);
    if (!durable)
        conclude(reloader, EXIT_FAILED,
                 "The journal has not recorded the manifest. It comes into use as soon as the "
                 "journal does, which it may never do if planariad is restarted first.");
    else if (install_staged(reloader->daemon->places) < 0)
        conclude(reloader, EXIT_FAILED,
                 "The manifest is accepted, but could not be put in place; restart planariad.");
    else if (reloader->daemon->stop_by != 0) /* Its loop may take no more sources. */
        conclude(reloader, EXIT_OK, "Accepted, for when planariad next starts.");
    else
        apply(reloader);
}

static void record_accept(Reloader *reloader)
{
    const Request *request = reloader->queue.items[0];
    uint64_t sequence = json_get_integer(request->params, "sequence");
    _cleanup_free_ char *digest = digest_of(&reloader->text);

    reloader->accepted_at =
        RECORD_BY(daemon_sink(reloader->daemon), &request->actor, RECORD_DESIRED_ACCEPTED,
                  .sequence = sequence, .digest = digest);
    daemon_when_durable(reloader->daemon, on_accept_durable, reloader);
}

static void on_loaded(void *userdata)
{
    Reloader *reloader = userdata;

    reloader->loading = background_free(reloader->loading);
    if (reloader->mistakes.n > 0) {
        conclude(reloader, EXIT_BAD_CONFIG,
                 "The configuration has mistakes, so the running one is kept.");
    } else if (reloader->store_error < 0) {
        _cleanup_free_ char *message =
            xasprintf("Cannot store the manifest: %s.", strerror(-reloader->store_error));

        conclude(reloader, EXIT_FAILED, message);
    } else if (reloader->manifest) {
        record_accept(reloader);
    } else {
        apply(reloader);
    }
}

static void start_next(Reloader *reloader)
{
    if (reloader->queue.n == 0)
        return;

    const json_t *params = reloader->queue.items[0] ? reloader->queue.items[0]->params : NULL;
    uint64_t last = reloader->daemon->state.desired_sequence;
    reloader->name = json_get_string(params, "name") ?: "manifest";
    reloader->manifest = json_get_string(params, "manifest");

    if (reloader->manifest && json_get_integer(params, "sequence") <= (json_int_t)last) {
        _cleanup_free_ char *message = xasprintf(
            "The sequence number must be above %" PRIu64 ", the last that was accepted.", last);

        conclude(reloader, EXIT_DENIED, message);
        return;
    }
    if (reloader->daemon->stop_by == 0)
        reloader->loading = background_start(reloader->daemon->event, load, on_loaded, reloader);
    if (!reloader->loading)
        conclude(reloader, EXIT_FAILED, "planariad cannot load anything just now.");
}

void reloader_reload(Reloader *reloader, Request *request)
{
    if (!request && reloader->queue.n > 1 && !reloader->queue.items[reloader->queue.n - 1])
        return; /* One that is yet to start will read the same files. */
    VECTOR_PUSH(reloader->queue, request);
    if (reloader->queue.n == 1)
        start_next(reloader);
}

bool reloader_is_reading(const Reloader *reloader)
{
    return reloader->loading;
}

Reloader *reloader_new(Daemon *daemon)
{
    Reloader *reloader = new0(Reloader, 1);

    reloader->daemon = daemon;
    reloader->overdue = timer_new(daemon->event, on_overdue, reloader);
    return reloader;
}

Reloader *reloader_free(Reloader *reloader)
{
    if (!reloader)
        return NULL;
    if (reloader->loading) {
        reloader->loading = background_free(reloader->loading);
        conclude(reloader, EXIT_NO_DAEMON, "planariad is stopping.");
    }
    VECTOR_CLEAR(reloader->queue);
    sd_event_source_disable_unref(reloader->overdue);
    free(reloader);
    return NULL;
}
