/* What the canonical units' evidence says of a candidate. */
#include "core/model/transaction-private.h"

#define PATIENCE_MAX (10 * USEC_PER_SEC)

usec_t changer_patience(const Changer *changer)
{
    return MIN(changer->times.settle, PATIENCE_MAX);
}

static bool counts(const Transaction *transaction, const UnitHealth *unit)
{
    /* An outage that keeps even a refusal from arriving may well be the live change's doing. */
    if (unit->external_cause && !(unit->cut_off && transaction && !transaction->boot))
        return false;
    return !transaction || !((transaction->state == TXN_AWAITING_BOOT && unit->after_logins) ||
                             transaction_excuses(transaction, unit->id));
}

Judgement changer_judge(Changer *changer, const ChangeView *view, const Transaction *transaction,
                        usec_t since)
{
    usec_t retry = MIN(changer->times.tick, USEC_PER_SEC), now = changer->sink->now.clock;
    Judgement judgement = {0};

    since = MAX(since, changer->resumed_at);
    VECTOR_FOREACH(unit, view->units) {
        bool heard = unit->observed_at >= since;
        bool counted = counts(transaction, unit);

        judgement.overlooked += !counted && unit->health != HEALTH_PASSING;
        if (!counted || (heard && unit->health == HEALTH_PASSING))
            continue;
        changer->probe(unit->id, heard ? usec_sub(now, retry) : since, changer->userdata);

        if (!heard)
            judgement.unheard++;
        else if (unit->health == HEALTH_DOUBTFUL)
            judgement.doubtful++;
        else if (!judgement.failing)
            judgement.failing = unit;
        judgement.worst = judgement.failing ?: judgement.worst ?: unit;
    }
    return judgement;
}

char *judgement_describe(const Judgement *judgement)
{
    const UnitHealth *unit = judgement->worst;

    if (!unit)
        return xstrdup(judgement->overlooked > 0 ? "every unit that counts passes"
                                                 : "every unit passes");
    if (unit->health == HEALTH_PASSING)
        return xasprintf("%s has not been probed", unit->id);
    return xasprintf("%s %s%s%s", unit->id, judgement->failing ? "fails" : "is not healthy",
                     isempty(unit->detail) ? "" : ": ", unit->detail ?: "");
}

void change_view_done(ChangeView *view)
{
    VECTOR_FOREACH(unit, view->units) {
        free(unit->id);
        free(unit->detail);
    }
    VECTOR_CLEAR(view->units);
}
