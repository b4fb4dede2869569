#include "core/api/change-views.h"

#include "base/strv.h"

json_t *transaction_to_json(const ChangeState *changes, const Transaction *transaction,
                            bool details)
{
    const Approval *approval = change_state_approval_for(changes, transaction->id);
    json_t *object =
        json_pack("{s:I, s:s, s:o, s:s?, s:b, s:I, s:s, s:I, s:b, s:s?, s:b, s:b}", "id",
                  (json_int_t)transaction->id, "state", transaction_state_names[transaction->state],
                  "generation", json_text(details ? transaction->generation : NULL), "step",
                  step_names[transaction->step], "boot", (int)transaction->boot, "epoch",
                  (json_int_t)transaction->epoch, "opened", FORMAT_TIMESTAMP(transaction->opened),
                  "opened_usec", (json_int_t)transaction->opened, "unresolved",
                  transaction_is_unresolved(transaction), "resolution", transaction->resolution,
                  "no_space", (int)transaction->no_space, "waiting",
                  transaction_is_open(transaction) && !transaction_needs_lease(transaction));

    if (approval)
        json_object_set_new(object, "approval", json_integer((json_int_t)approval->id));
    json_object_set_new(object, "finished", json_boolean(!transaction_is_open(transaction)));
    if (!details)
        return object;

#define ADD(name) json_object_set_new(object, #name, json_text(transaction->name))
    ADD(base);
    ADD(override);
    ADD(override_hash);
    ADD(base_override_hash);
    ADD(boot_diff);
    ADD(reason);
    ADD(failed_step);
    ADD(observed);
#undef ADD

    json_t *excused = json_array();
    VECTOR_FOREACH(unit, transaction->excused)
        json_array_append_new(excused, json_text(*unit));
    json_object_set_new(object, "excused", excused);
    if (approval)
        json_object_set_new(object, "asks", json_text(approval->summary));
    return object;
}

json_t *transactions_to_json(const ChangeState *changes, uint64_t id, bool details)
{
    json_t *list = json_array();

    VECTOR_FOREACH(transaction, changes->transactions)
        if (id == 0 || (*transaction)->id == id)
            json_array_append_new(list, transaction_to_json(changes, *transaction, details));
    return json_pack("{s:o}", "transactions", list);
}

static json_t *describe_generation(const ChangeState *changes, const char *path)
{
    const Transaction *open = change_state_open(changes);
    json_t *marks = json_array();

    if (open && streq(open->generation, path))
        json_array_append_new(marks, json_string("candidate"));
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (streq(changes->marks[mark], path))
            json_array_append_new(marks, json_string(mark_names[mark]));
    return json_pack("{s:o, s:o}", "generation", json_text(path), "marks", marks);
}

json_t *generations_to_json(const ChangeState *changes)
{
    json_t *list = json_array();
    json_t *object = json_pack("{s:o, s:I}", "generations", list, "security_floor",
                               (json_int_t)changes->security_floor);
    const Transaction *open = change_state_open(changes);
    _cleanup_strv_ char **paths = NULL;

    if (open && open->generation)
        strv_add(&paths, open->generation);
    for (Mark mark = 0; mark < MARK_COUNT; mark++) {
        json_object_set_new(object, mark_names[mark], json_text(changes->marks[mark]));
        if (changes->marks[mark] && !strv_contains(paths, changes->marks[mark]))
            strv_add(&paths, changes->marks[mark]);
    }
    STRV_FOREACH(path, paths)
        json_array_append_new(list, describe_generation(changes, *path));
    return object;
}
