/* The decisive kinds and fields with which format 1 began. This list is history: never add to it.
 */
#include "base/alloc.h"
#include "base/strv.h"
#include "core/store/kinds.h"

static const char *const original[][2] = {
    {"Booted", "time clock boot_id clock_offset"},
    {"Passed", "unit probe fingerprint invocation"},
    {"Warned", "unit probe"},
    {"WarningEnded", "unit probe"},
    {"Forgotten", "unit probe"},
    {"IncidentOpened", "clock incident unit type repairs regressions next_step"},
    {"IncidentAffects", "incident unit"},
    {"IncidentReclassified", "incident type"},
    {"RepairWithheld", "incident verdict"},
    {"GaveUp", "incident"},
    {"IncidentHealed", "incident until"},
    {"IncidentRegressed", "clock incident type"},
    {"IncidentClosed", "incident"},
    {"RepairStarted", "clock id unit incident action next_step"},
    {"RepairFinished", "clock unit succeeded"},
    {"BudgetCharged", "clock unit until"},
    {"BudgetCleared", "unit"},
    {"Resumed", "duration"},
    {"StopAndSuppress", "unit until boot_id uid"},
    {"Lifted", "unit start"},
    {"Restored", "unit"},
    {"Hold", "id unit until uid"},
    {"Withdrawal", "withdraws"},
    {"AgentStarted", "id purpose unit subject channel"},
    {"AgentEnded", "id"},
    {"NoticeQueued", "clock id"},
    {"NoticeDelivered", "id channel"},
    {"NoticeClosed", "id"},
    {"DesiredAccepted", "sequence digest"},
    {"Transaction",
     "clock id epoch until boot_id state step generation base override site boot entry position "
     "level activated published promoted admitted_at attempts asked approved no_space resolution"},
    {"Lease", "id epoch until"},
    {"Excused", "id unit"},
    {"Resolved", "id resolution"},
    {"GenerationMarked", "clock mark generation boot_id"},
    {"SecurityFloorRaised", "level"},
    {"ApprovalRequested", "id topic value subject approver"},
    {"Approved", "clock id nonce until"},
    {"Granted", "topic value"},
};

char **kinds_original(void)
{
    char **words = NULL;

    for (size_t i = 0; i < ELEMENTSOF(original); i++) {
        _cleanup_strv_ char **fields = strv_split(original[i][1], " ");

        strv_add(&words, original[i][0]);
        STRV_FOREACH(field, fields) {
            _cleanup_free_ char *word = xasprintf("%s.%s", original[i][0], *field);
            strv_add(&words, word);
        }
    }
    return words;
}
