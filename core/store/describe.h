/* core/store/describe.h: records as people, programs and the system log see them. */
#pragma once
#include "base/json.h"
#include "core/model/record.h"

/* {"seq", "kind", "class", and each field that is set}. */
json_t *record_to_json(const Record *record);

/* The fields of such an object that a person needs beside its time, kind and unit. Not escaped. */
char *record_json_details(const json_t *object);

/* Whether the kind only keeps accounts, beside another record that tells the story. */
bool record_is_bookkeeping(RecordKind kind);

/* Keeps a burst of records from flooding the system log. Zeroed means new. */
typedef struct Mirror {
    usec_t since;
    uint64_t n;
} Mirror;

/* Sends the record to the system log, with each field as PLANARIAN_NAME. */
void mirror_record(Mirror *mirror, const Record *record);
/* Says how many were left out, if any were. */
void mirror_flush(Mirror *mirror);

/* The results of 'journal compact' and 'journal recover', whoever did the work. */
json_t *describe_compaction(uint64_t seq);
json_t *describe_recovery(bool needed, char *const *lost);
