#include "tests/store/random-record.h"

#include <check.h>
#include <inttypes.h>

#define WORDS(field, list)            \
    {                                 \
        field, list, ELEMENTSOF(list) \
    }

/* Kinds this close in the table are related. */
enum {
    NEAR = 3
};

static const char *const any_words[] = {"a", "b", "c"};
static const char *const approvers[] = {"administrator"};

/* The fields of which the fold takes only certain words. */
static const struct {
    const char *field;
    const char *const *words;
    size_t n;
} vocabularies[] = {
    WORDS("type", incident_type_names),
    WORDS("state", transaction_state_names),
    WORDS("step", step_names),
    WORDS("mark", mark_names),
    WORDS("resolution", resolution_names),
    WORDS("approver", approvers),
};

static const char *random_word(Random *random, const char *field)
{
    for (size_t i = 0; i < ELEMENTSOF(vocabularies); i++)
        if (streq(vocabularies[i].field, field))
            return vocabularies[i].words[random_below(random, vocabularies[i].n)];
    return any_words[random_below(random, ELEMENTSOF(any_words))];
}

static RecordKind random_kind(Random *random, RecordKind focus)
{
    RecordKind kind = 0;

    while (!record_kind_info(kind))
        kind = focus ? focus + random_below(random, 2 * NEAR + 1) - NEAR
                     : random_below(random, RECORD_NUMBERS);
    return kind;
}

void dealer_refocus(RecordDealer *dealer, RecordKind focus)
{
    dealer->focus = focus ?: random_kind(&dealer->random, 0);
    dealer->omissions = random_next(&dealer->random);
}

typedef struct Sample {
    Random *random;
    RecordKind near; /* 0 for any kind. */
    unsigned seen;
    Record chosen;
} Sample;

static void consider(const Record *record, void *userdata)
{
    Sample *sample = userdata;

    if ((!sample->near || abs((int)record->kind - (int)sample->near) <= 2 * NEAR) &&
        (random_below(sample->random, ++sample->seen) == 0 || random_chance(sample->random, 30)))
        sample->chosen = *record;
}

void dealer_change(RecordDealer *dealer, Record *record, const RecordField *field)
{
    Random *random = &dealer->random;

    if (field->type == FIELD_TEXT)
        RECORD_TEXT(record, field) = random_word(random, field->name);
    else if (field->type == FIELD_FLAG)
        RECORD_VALUE(record, field) = random_below(random, 2);
    else if (field->type == FIELD_CLOCK)
        RECORD_VALUE(record, field) = dealer->clock + random_below(random, 2000);
    else if (random_chance(random, 40))
        RECORD_VALUE(record, field) = record->seq;
    else
        RECORD_VALUE(record, field) = random_below(random, 4);
}

static Record deal(RecordDealer *dealer, const State *state, RecordKind kind)
{
    Random *random = &dealer->random;
    Record record = {kind, state->seq + 1};
    Sample sample = {random, random_chance(random, 80) ? kind : 0};
    const Record *model = &sample.chosen;
    unsigned percent = random_chance(random, 50) ? 95 : 60;

    /* The numbers of something in the state make this record speak of that same thing. */
    state_snapshot(state, consider, &sample);

    for (unsigned number = 0; number < RECORD_NUMBERS; number++) {
        const RecordField *field = record_field(number);

        Random omission = {dealer->omissions + (uint64_t)kind * RECORD_NUMBERS + number};

        if (!field || random_chance(&omission, 20) ||
            !random_chance(random, record_field_is_decisive(kind, number) ? percent : 10))
            continue;
        if (field->type == FIELD_NUMBER &&
            random_chance(random, RECORD_VALUE(model, field) ? 75 : 20))
            RECORD_VALUE(&record, field) = RECORD_VALUE(model, field) ?: model->id;
        else
            dealer_change(dealer, &record, field);
    }

    /* As the sink stamps them: the steady clock only rises, and the wall clock steps either way. */
    record.clock = dealer->clock += 1 + random_below(random, 10);
    record.time = 1 + random_below(random, UINT32_MAX);
    return record;
}

Record dealer_advance(RecordDealer *dealer, State *state, State *twin)
{
    Random *random = &dealer->random;
    /* Runs of one kind, with many tries each, get a transaction to its end. */
    unsigned tries = dealer->kind && random_chance(random, 70) ? 60 : 0;

    for (;; tries--) {
        if (tries == 0) {
            dealer->kind = random_kind(random, random_chance(random, 85) ? dealer->focus : 0);
            tries = 15;
        }

        Record record = deal(dealer, state, dealer->kind);
        if (dealer->with_checkpoint_entries && random_chance(random, 30))
            record.seq = 0;

        int r = state_apply(state, &record);
        if (twin && state_apply(twin, &record) != r)
            ck_abort_msg("only one state takes a %s", record_kind_info(record.kind)->name);
        if (r == 0)
            return record;
    }
}

static void print_record(const Record *record, void *text)
{
    buffer_printf(text, "%s", record_kind_info(record->kind)->name);
    for (unsigned number = 0; number < RECORD_NUMBERS; number++) {
        const RecordField *field = record_field(number);

        if (field && field->type == FIELD_TEXT && RECORD_TEXT(record, field))
            buffer_printf(text, " %s=%s", field->name, RECORD_TEXT(record, field));
        else if (field && field->type != FIELD_TEXT && RECORD_VALUE(record, field))
            buffer_printf(text, " %s=%" PRIu64, field->name, RECORD_VALUE(record, field));
    }
    buffer_printf(text, "\n");
}

char *state_text(const State *state)
{
    Buffer text = {0};

    state_snapshot(state, print_record, &text);
    return buffer_take(&text);
}
