/* core/report/boot.h: what was found about this boot, and the incidents that follow from it. */
#pragma once
#include "base/json.h"
#include "core/exit-status.h"
#include "core/model/sink.h"
#include "core/report/core-check.h"

/* Also the result of the whole report, where the greatest wins. */
typedef enum CheckResult {
    CHECK_NOT_CONFIGURED,
    CHECK_OK,
    CHECK_UNKNOWN,
    CHECK_FAILED,
    CHECK_PENDING,
} CheckResult;

typedef struct BootReport {
    bool test_build;
    CoreCheck core;
    CheckResult closure;
    char *closure_detail; /* May be NULL. */
    json_t *undeclared;   /* Maps each item to a sentence. May be NULL. */
} BootReport;

/* Opens an incident for each finding, unless it was acknowledged in this boot. */
void boot_report_raise(const BootReport *report, Sink *sink);

/* journal_problem is NULL if the chain verifies. */
json_t *boot_report_describe(const BootReport *report, const State *state,
                             const char *journal_problem, ExitStatus *ret_status);

void boot_report_done(BootReport *report);
