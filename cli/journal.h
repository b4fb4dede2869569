/* cli/journal.h: what the commands that read the journal have in common. */
#pragma once
#include "cli/command.h"
#include "core/store/history.h"

/* clang-format off */
#define TIME_OPTIONS                                                               \
    {"since", "TIME", "Only from then on: 2h (ago), 2030-01-31 14:05 or RFC 3339"}, \
    {"until", "TIME", "Only up to then"}
/* clang-format on */

/* Reads TIME_OPTIONS into the filter. Returns false after reporting a bad value. */
bool option_times(const Invocation *invocation, RecordFilter *filter);

/* The id of the unit that a person means; the name as it is, or NULL, if none has it now. */
char *recorded_unit_name(const Invocation *invocation, const char *name);

/* The exit status for a result of reading the journal, with the reason reported if it is bad. */
ExitStatus journal_report(const Invocation *invocation, int result, const char *problem);

/* One line for people, from record_to_json(). */
void render_record(const json_t *record, bool with_seq);
