/* core/store/describe.h: records as people and programs see them. */
#pragma once
#include "base/json.h"
#include "core/model/record.h"

/* {"seq", "kind", "class", and each field that is set}. */
json_t *record_to_json(const Record *record);

/* A member of such an object, without quotes. */
char *record_value_text(const json_t *value);

/* The fields of such an object that a person needs beside its time, kind and unit. Not escaped. */
char *record_json_details(const json_t *object);

/* Whether the kind only keeps accounts, beside another record that tells the story. */
bool record_is_bookkeeping(RecordKind kind);

/* The results of 'journal compact' and 'journal recover', whoever did the work. */
json_t *describe_compaction(uint64_t seq);
json_t *describe_recovery(bool needed, char *const *lost);
