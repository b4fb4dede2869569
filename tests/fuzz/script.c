#include "tests/fuzz/script.h"

#include "tests/store/random-record.h"

enum {
    HEAD_SIZE = 3,
    SEED_RECORDS = 12
};

void script_read(Script *script, const char *data, size_t size)
{
    for (size_t at = 0; at + HEAD_SIZE <= size;) {
        const uint8_t *head = (const uint8_t *)data + at;
        const RecordKindInfo *info = record_kind_info(head[1]);
        bool decisive = (info && info->decisive) != !!(head[0] & CUE_OTHER_CLASS);
        JournalEntry entry = {
            .kind = head[1],
            .record_class = decisive ? JOURNAL_DECISIVE : JOURNAL_INFORMATIONAL,
            .payload = head + HEAD_SIZE,
            .size = MIN(head[2], size - at - HEAD_SIZE),
            .in_checkpoint = (head[0] & CUE_CHECKPOINT) && script->n_checkpoint == script->lines.n,
        };

        script->n_checkpoint += entry.in_checkpoint;
        entry.seq = SCRIPT_BASE + script->lines.n + 1 - script->n_checkpoint;
        VECTOR_PUSH(script->lines, (Line){entry, head[0] & CUE_NEW_WRITE});
        at += HEAD_SIZE + entry.size;
    }
}

void script_done(Script *script)
{
    VECTOR_CLEAR(script->lines);
}

/* Only the decisive fields, which keeps it short. */
static void write_line(const Record *record, void *input)
{
    _cleanup_(buffer_done) Buffer payload = {0};
    Record bare = *record;

#define AS_CLEAR(number, name, type)                     \
    if (!record_field_is_decisive(record->kind, number)) \
        bare.name = 0;
    RECORD_FIELDS(AS_CLEAR)
    record_encode(&bare, &payload);

    Cue cue = record->seq == 0 ? CUE_CHECKPOINT : record->seq % 4 == 0 ? CUE_NEW_WRITE : 0;
    if (payload.size <= UINT8_MAX) {
        buffer_append(input, (uint8_t[]){cue, record->kind, payload.size}, HEAD_SIZE);
        buffer_append(input, payload.data, payload.size);
    }
}

static void sow_history(Buffer *input, RecordKind focus)
{
    RecordDealer dealer = {{focus}, .with_checkpoint_entries = true};
    _cleanup_(state_done) State state = {0};

    dealer_refocus(&dealer, focus);
    for (int i = 0; i < SEED_RECORDS; i++)
        dealer_advance(&dealer, &state, NULL);
    state_snapshot(&state, write_line, input);

    state.seq = SCRIPT_BASE;
    dealer.with_checkpoint_entries = false;
    for (int i = 0; i < SEED_RECORDS; i++) {
        Record record = dealer_advance(&dealer, &state, NULL);

        write_line(&record, input);
    }
}

/* As whole fields, since a text's length comes before it. */
static void sow_fields(Seedbed *bed, size_t offset, const char *const *names, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        Record record = {RECORD_SKIPPED};

        RECORD_TEXT(&record, &(RecordField){.offset = offset}) = names[i];
        if (names[i])
            record_encode(&record, VECTOR_PUSH(bed->words, (Buffer){0}));
    }
}

#define SOW_FIELDS(bed, field, names) \
    sow_fields(bed, offsetof(Record, field), names, ELEMENTSOF(names))

void script_sow(Seedbed *bed, size_t prefix)
{
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++)
        if (record_kind_info(kind) && record_kind_info(kind)->decisive) {
            Buffer *input = VECTOR_PUSH(bed->inputs, (Buffer){0});

            memset(buffer_extend(input, prefix), 0, prefix);
            sow_history(input, kind);
        }
    SOW_FIELDS(bed, type, incident_type_names);
    SOW_FIELDS(bed, state, transaction_state_names);
    SOW_FIELDS(bed, step, step_names);
    SOW_FIELDS(bed, mark, mark_names);
    SOW_FIELDS(bed, resolution, resolution_names);
}
