/* planarian journal init, compact and recover. Where the daemon holds the lock, it does the work.
 */
#include <inttypes.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/client.h"
#include "cli/journal.h"
#include "cli/render.h"
#include "core/manifest/load.h"
#include "core/model/state.h"
#include "core/store/describe.h"
#include "core/store/store.h"
#include "journal/layout.h"

/* 0, which keeps the present size, if the configuration has mistakes: they must not bar recovery.
 */
static uint64_t configured_size(const Places *places)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config = config_load(places, &mistakes);

    return config ? config->settings.journal_size : 0;
}

/* As store_open(), but it creates nothing. */
static int open_existing(const Places *places, State *state, Store **ret)
{
    JournalImage image = {0};
    int r = store_load(places, state, &image);

    journal_image_done(&image);
    state_done(state);
    if (r == -ENOENT || r == -EACCES)
        return r;
    return store_open(NULL, places, configured_size(places), state, NULL, ret);
}

/* The store has already said on standard error what is wrong. */
static ExitStatus unhealthy(const Invocation *invocation, const StoreStatus *status)
{
    if (invocation->json) {
        _cleanup_(json_decrefp) json_t *error = json_pack("{s:s}", "error", status->problem);
        render_json(error);
    }
    return status->health == STORE_INTEGRITY ? EXIT_INTEGRITY : EXIT_FAILED;
}

static void show_message(const Invocation *invocation, const json_t *result)
{
    const json_t *loss;
    size_t i;

    if (invocation->json) {
        render_json(result);
        return;
    }
    render_line(STYLE_PLAIN, "%s", json_get_string(result, "message"));
    json_array_foreach(json_object_get(result, "lost"), i, loss)
        render_line(STYLE_WARN, "Lost: %s", json_string_value(loss));
}

static ExitStatus describe_reservation(const Invocation *invocation)
{
    _cleanup_(journal_layout_done) JournalLayout layout = {0};
    _cleanup_(journal_io_freep) JournalIo *io = NULL;
    const char *path = invocation->places.journal;
    uint64_t bytes = 0;

    int r = journal_io_new(path, &io);
    if (r == 0)
        r = journal_reservation(io, &bytes);
    if (r == 0)
        r = journal_layout_apply(path, bytes); /* The files may have been moved here. */
    if (r == 0)
        r = journal_layout_describe(path, &layout);
    if (r < 0)
        return journal_report(invocation, r, NULL);

    _cleanup_(json_decrefp) json_t *result = json_pack(
        "{s:o, s:I, s:o, s:b, s:o}", "path", json_text(path), "reserved", (json_int_t)bytes,
        "filesystem", json_text(layout.filesystem), "guaranteed", layout.guaranteed, "message",
        json_textf("The journal in %s holds %s on %s; %s.", path, FORMAT_SIZE(bytes),
                   layout.filesystem, layout.summary));
    show_message(invocation, result);
    return EXIT_OK;
}

static ExitStatus run_init(const Invocation *invocation)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(store_freep) Store *store = NULL;
    const Places *places = &invocation->places;
    uint64_t size = configured_size(places);

    if (size == 0)
        return command_fail(invocation, EXIT_BAD_CONFIG,
                            "The configuration has mistakes; 'planarian check' lists them");

    int r = store_open(NULL, places, size, &state, NULL, &store);
    if (r < 0 && r != -EBUSY)
        return journal_report(invocation, r, NULL);
    if (store && store_status(store)->health != STORE_OK)
        return unhealthy(invocation, store_status(store));
    return describe_reservation(invocation);
}

const Command command_journal_init = {
    .name = "journal init",
    .summary = "Create the journal and reserve its space, as the daemon's first start does",
    .details = "A journal that exists keeps its records.",
    .group = GROUP_RECORDS,
    .run = run_init,
};

static ExitStatus run_compact(const Invocation *invocation)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(store_freep) Store *store = NULL;
    int r = open_existing(&invocation->places, &state, &store);

    if (r == -EBUSY || r == -EACCES)
        return client_show(invocation, "journal-compact", NULL, show_message);
    if (r < 0)
        return journal_report(invocation, r, NULL);

    store_compact(store);
    if (store_flush(store) < 0)
        return unhealthy(invocation, store_status(store));
    if (store_status(store)->compaction_error < 0)
        return journal_report(invocation, store_status(store)->compaction_error, NULL);

    _cleanup_(json_decrefp) json_t *result = describe_compaction(state.seq);
    show_message(invocation, result);
    return EXIT_OK;
}

const Command command_journal_compact = {
    .name = "journal compact",
    .summary = "Replace the journal's records by a checkpoint of all live state",
    .group = GROUP_RECORDS,
    .run = run_compact,
};

static ExitStatus run_recover(const Invocation *invocation)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(store_freep) Store *store = NULL;
    _cleanup_strv_ char **lost = NULL;
    int r = open_existing(&invocation->places, &state, &store);

    if (r == -EBUSY || r == -EACCES)
        return client_show(invocation, "journal-recover", NULL, show_message);
    if (r == 0)
        r = store_recover(store, &(Actor){.uid = getuid(), .administrator = true}, &lost);
    if (r < 0 && r != -EALREADY)
        return journal_report(invocation, r, "the new journal does not verify either");

    _cleanup_(json_decrefp) json_t *result = describe_recovery(r == 0, lost);
    show_message(invocation, result);
    return EXIT_OK;
}

const Command command_journal_recover = {
    .name = "journal recover",
    .summary = "After an Integrity failure, start a new chain with all that still verifies",
    .details = "The damaged files are kept, what was lost is listed, and the machine is left under "
               "a hold\nuntil 'planarian release'.",
    .group = GROUP_RECORDS,
    .run = run_recover,
};
