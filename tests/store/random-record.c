#include "tests/store/random-record.h"

#include <check.h>
#include <inttypes.h>

#define WORDS(field, list) {field, list, ELEMENTSOF(list)}

static const char *const any_words[] = {"a", "b", "c"};
static const char *const approvers[] = {"administrator"};

/* The fields of which the fold takes only certain words. */
static const struct {
    const char *field;
    const char *const *words;
    size_t n;
} vocabularies[] = {
    WORDS("type", incident_type_names), WORDS("state", transaction_state_names),
    WORDS("step", step_names),          WORDS("mark", mark_names),
    WORDS("resolution", resolution_names), WORDS("approver", approvers),
};

static const char *random_word(Random *random, const char *field)
{
    for (size_t i = 0; i < ELEMENTSOF(vocabularies); i++)
        if (streq(vocabularies[i].field, field))
            return vocabularies[i].words[random_below(random, vocabularies[i].n)];
    return any_words[random_below(random, ELEMENTSOF(any_words))];
}

static const Record *any_earlier(RecordDealer *dealer)
{
    Random *random = &dealer->random;
    bool near = dealer->focus && random_chance(random, 85);
    RecordKind kind = 0;

    while (!record_kind_info(kind))
        kind = near ? dealer->focus + random_below(random, 7) - 3 : random_below(random, RECORD_NUMBERS);
    dealer->last[kind].kind = kind;
    return &dealer->last[kind];
}

void dealer_refocus(RecordDealer *dealer)
{
    dealer->focus = 0;
    dealer->focus = any_earlier(dealer)->kind;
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
    else if (random_chance(random, 50))
        RECORD_VALUE(record, field) = any_earlier(dealer)->seq;
    else
        RECORD_VALUE(record, field) = random_below(random, 4);
}

Record dealer_deal(RecordDealer *dealer, const State *state, RecordKind kind)
{
    Random *random = &dealer->random;
    Record record = {kind, state->seq + 1};
    /* Its numbers make this record speak of the same incident, transaction or lease. */
    const Record *model =
        random_chance(random, 40) ? &dealer->last[record.kind] : any_earlier(dealer);
    unsigned percent = random_chance(random, 50) ? 95 : 60;

    for (unsigned number = 0; number < RECORD_NUMBERS; number++) {
        const RecordField *field = record_field(number);
        bool decisive = record_field_is_decisive(record.kind, number);

        if (!field || !random_chance(random, decisive ? percent : 10))
            continue;
        if (field->type == FIELD_NUMBER && RECORD_VALUE(model, field) && random_chance(random, 75))
            RECORD_VALUE(&record, field) = RECORD_VALUE(model, field);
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
    /* Each kind gets many tries, or those that are always taken would crowd out the rest. */
    for (unsigned tries = 0, kind = 0;; tries++) {
        if (tries % 40 == 0)
            kind = any_earlier(dealer)->kind;

        Record record = dealer_deal(dealer, state, kind);
        int r = state_apply(state, &record);

        if (twin && state_apply(twin, &record) != r)
            ck_abort_msg("only one state takes a %s", record_kind_info(record.kind)->name);
        if (r == 0)
            return dealer->last[record.kind] = record;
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
