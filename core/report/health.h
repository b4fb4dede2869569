/* core/report/health.h: what a health report says under each disclosure profile. */
#pragma once
#include "base/json.h"
#include "core/model/model.h"
#include "journal/journal.h"

/* In the state folder, and in the run folder. */
#define REPORT_KEY "report.key"
#define REPORT_PUBLIC_KEY "report.pub"

enum {
    REPORT_HEADS_MAX = 128
};

typedef struct HealthFacts {
    const Model *model;
    usec_t uptime;
    const JournalHead *heads; /* Oldest first. The last is the present one. */
    size_t n_heads;
} HealthFacts;

/* The profile in force: the configured one, unless that is wider than was approved. */
ReportProfile health_profile(const Model *model);

/* Asks leave for a wider profile, and takes up a narrower one. Call it with each configuration. */
void health_request_profile(Model *model);

json_t *health_compose(const HealthFacts *facts, ReportProfile profile);
