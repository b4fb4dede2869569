#include "tests/fuzz/script.h"

#include "tests/store/random-record.h"

enum {
    HEAD_SIZE = 3,
    SEED_RECORDS = 12
};

static const char *const any_words[] = {"a", "b", "c", "administrator"};

/* The word that a byte stands for, or NULL past the last. */
static const char *word_for(size_t value)
{
#define WORDS(list)            \
    {                          \
        list, ELEMENTSOF(list) \
    }
    static const struct {
        const char *const *words;
        size_t n;
    } lists[] = {WORDS(any_words),  WORDS(incident_type_names), WORDS(transaction_state_names),
                 WORDS(step_names), WORDS(mark_names),          WORDS(resolution_names)};

    for (size_t i = 0; i < ELEMENTSOF(lists); value -= lists[i++].n)
        if (value < lists[i].n)
            return lists[i].words[value];
    return NULL;
}

static void compose(RecordKind kind, const uint8_t *pairs, size_t size, Buffer *payload)
{
    Record record = {kind};

    for (size_t i = 0; i + 1 < size; i += 2) {
        const RecordField *field = record_field(pairs[i]);
        uint8_t value = pairs[i + 1];

        if (field && field->type == FIELD_TEXT)
            RECORD_TEXT(&record, field) = word_for(value);
        else if (field) /* The upper half stands for the largest numbers. */
            RECORD_VALUE(&record, field) = value <= INT8_MAX ? value : ~(uint64_t)UINT8_MAX | value;
    }
    record_encode(&record, payload);
}

void script_read(Script *script, const char *data, size_t size)
{
    for (size_t at = 0, length; at + HEAD_SIZE <= size; at += HEAD_SIZE + length) {
        const uint8_t *head = (const uint8_t *)data + at;
        const RecordKindInfo *info = record_kind_info(head[1]);
        bool decisive = (info && info->decisive) != !!(head[0] & CUE_OTHER_CLASS);
        _cleanup_(buffer_done) Buffer payload = {0};

        length = MIN(head[2], size - at - HEAD_SIZE);
        if (head[0] & CUE_RAW)
            buffer_append(&payload, head + HEAD_SIZE, length);
        else
            compose(head[1], head + HEAD_SIZE, length, &payload);

        JournalEntry entry = {
            .kind = head[1],
            .record_class = decisive ? JOURNAL_DECISIVE : JOURNAL_INFORMATIONAL,
            .payload = xmemdup(buffer_text(&payload), payload.size),
            .size = payload.size,
            .in_checkpoint = (head[0] & CUE_CHECKPOINT) && script->n_checkpoint == script->lines.n,
        };
        script->n_checkpoint += entry.in_checkpoint;
        entry.seq = SCRIPT_BASE + script->lines.n + 1 - script->n_checkpoint;
        VECTOR_PUSH(script->lines, (Line){entry, head[0] & CUE_NEW_WRITE});
    }
}

void script_done(Script *script)
{
    VECTOR_FOREACH(line, script->lines)
        free((void *)line->entry.payload);
    VECTOR_CLEAR(script->lines);
}

static uint8_t byte_for(const Record *record, const RecordField *field)
{
    uint8_t value = 0;

    if (field->type != FIELD_TEXT)
        return MIN(RECORD_VALUE(record, field), INT8_MAX);
    while (value < UINT8_MAX && !streq(word_for(value), RECORD_TEXT(record, field)))
        value++;
    return value;
}

static void write_line(const Record *record, void *input)
{
    _cleanup_(buffer_done) Buffer body = {0};
    Cue cue = record->seq == 0 ? CUE_CHECKPOINT : record->seq % 4 == 0 ? CUE_NEW_WRITE : 0;

    if (record->kind == RECORD_BOOTED) {
        cue |= CUE_RAW;
        record_encode(record, &body);
    }
    for (unsigned number = 0; !(cue & CUE_RAW) && number < RECORD_NUMBERS; number++)
        if (record_field_is_decisive(record->kind, number))
            buffer_append(&body, (uint8_t[]){number, byte_for(record, record_field(number))}, 2);

    buffer_append(input, (uint8_t[]){cue, record->kind, body.size}, HEAD_SIZE);
    buffer_append(input, body.data, body.size);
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

/* Chance seldom gets a transaction this far. */
static void sow_transactions(Buffer *input)
{
#define MOVE(number, to)                                                             \
    {                                                                                \
        RECORD_TRANSACTION, .id = number, .epoch = 1, .state = to, .generation = "a" \
    }
    static const Record records[] = {
        MOVE(1, "RecoveryFailed"),
        MOVE(2, "Built"),
        {RECORD_APPROVAL_REQUESTED, 1, .id = 1, .subject = 2, .approver = "administrator"},
        {RECORD_APPROVED, 2, .id = 1, .nonce = "a"},
        {RECORD_EXCUSED, 3, .id = 2, .unit = "b"},
        MOVE(2, "AwaitingBoot"),
        MOVE(2, "Promoted"),
        MOVE(2, "Committed"),
        {RECORD_RESOLVED, 4, .id = 1, .resolution = "as-committed"},
    };

    for (size_t i = 0; i < ELEMENTSOF(records); i++)
        write_line(&records[i], input);
}

static Buffer *add_input(Seedbed *bed, size_t prefix)
{
    Buffer *input = VECTOR_PUSH(bed->inputs, (Buffer){0});

    memset(buffer_extend(input, prefix), 0, prefix);
    return input;
}

void script_sow(Seedbed *bed, size_t prefix)
{
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++)
        if (record_kind_info(kind) && record_kind_info(kind)->decisive)
            sow_history(add_input(bed, prefix), kind);
    sow_transactions(add_input(bed, prefix));
}
