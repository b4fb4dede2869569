#include "core/store/replay.h"

#include <inttypes.h>

#include "core/store/store.h"

void batch_add(const Record *record, void *userdata)
{
    Batch *batch = userdata;
    Buffer payload = {0};

    record_encode(record, &payload);
    JournalEntry entry = {
        .kind = record->kind,
        .record_class =
            record_kind_info(record->kind)->decisive ? JOURNAL_DECISIVE : JOURNAL_INFORMATIONAL,
        .payload = payload.data,
        .size = payload.size,
    };
    VECTOR_PUSH(batch->entries, entry);
    batch->bytes += sizeof entry + payload.size;
}

void batch_done(Batch *batch)
{
    VECTOR_FOREACH(entry, batch->entries)
        free((void *)entry->payload);
    VECTOR_CLEAR(batch->entries);
    batch->bytes = 0;
}

_printf_(3, 4) static int refuse(const JournalEntry *entry, char **ret, const char *format, ...)
{
    const RecordKindInfo *info = record_kind_info(entry->kind);
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *reason = xvasprintf(format, arguments);
    va_end(arguments);

    _cleanup_free_ char *kind = info ? xstrdup(info->name) : xasprintf("kind %u", entry->kind);
    *ret = entry->in_checkpoint ? xasprintf("an entry of the checkpoint (%s) %s", kind, reason)
                                : xasprintf("record %" PRIu64 " (%s) %s", entry->seq, kind, reason);
    return -EBADMSG;
}

int replay_decode(const JournalEntry *entry, Record *ret, char **ret_problem)
{
    const RecordKindInfo *info = record_kind_info(entry->kind);
    bool decisive = entry->record_class == JOURNAL_DECISIVE;
    unsigned field;

    if (!info && !decisive)
        return 0;
    if (!info)
        return refuse(entry, ret_problem, "is decisive, and only a newer planarian can read it");
    if (info->decisive != decisive)
        return refuse(entry, ret_problem, "has the wrong class for its kind");

    int r = record_decode(entry->kind, entry->payload, entry->size, ret, &field);
    if (r == -EPROTONOSUPPORT)
        return refuse(entry, ret_problem,
                      "has the decisive field %u, which only a newer planarian can read", field);
    if (r < 0)
        return refuse(entry, ret_problem, "does not parse");
    ret->seq = entry->in_checkpoint ? 0 : entry->seq;
    return 1;
}

int replay_apply(State *state, const JournalEntry *entry, Record *ret, char **ret_problem)
{
    int r = replay_decode(entry, ret, ret_problem);

    if (r > 0 && state_apply(state, ret) < 0)
        return refuse(entry, ret_problem, "contradicts what came before it");
    return r;
}

typedef struct Replay {
    State *state;
    ReplayFindings *findings;
    char *problem;
    uint8_t unknown[(UINT16_MAX + 1) / NBBY];
    uint8_t noted[(UINT16_MAX + 1) / NBBY];
} Replay;

static int replay_entry(const JournalEntry *entry, void *userdata)
{
    Replay *replay = userdata;
    Record record = {0};
    int r = replay_apply(replay->state, entry, &record, &replay->problem);

    if (r == 0)
        setbit(replay->unknown, entry->kind);
    if (r > 0 && replay->findings)
        kind_set_add(&replay->findings->decisive, &record);
    if (r > 0 && record.kind == RECORD_SKIPPED && record.skipped_kind <= UINT16_MAX)
        setbit(replay->noted, record.skipped_kind);
    return MIN(r, 0);
}

int replay_image(State *state, JournalImage *image, int read_result, ReplayFindings *findings)
{
    Replay replay = {state, findings};

    /* After any other error the image may hold bytes that were never verified. */
    if (read_result < 0 && read_result != -EBADMSG)
        return read_result;

    int r = journal_visit(image, replay_entry, &replay);
    state->seq = image->head.seq;
    if (r < 0) {
        free(image->problem);
        image->problem = replay.problem;
        return r;
    }

    for (unsigned kind = 0; findings && kind <= UINT16_MAX; kind++)
        if (isset(replay.unknown, kind) && isclr(replay.noted, kind))
            VECTOR_PUSH(findings->skipped, kind);
    return read_result;
}

int store_load(const Places *places, State *state, JournalImage *image)
{
    _cleanup_(journal_io_freep) JournalIo *io = NULL;
    int r = journal_io_new(places->journal, &io);

    return r < 0 ? r : replay_image(state, image, journal_read(io, image), NULL);
}
