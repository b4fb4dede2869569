/* core/store/history.h: picks records out of a journal for people to read. */
#pragma once
#include "base/json.h"
#include "core/model/record.h"
#include "core/places.h"
#include "journal/journal.h"

/* A zeroed one lets everything through. */
typedef struct RecordFilter {
    const char *unit; /* "service:" may be left out. An id also stands for its instances. */
    RecordKind kind;
    usec_t since, until; /* Each record is judged by its own time: the clock may have stepped. */
} RecordFilter;

bool record_filter_matches(const RecordFilter *filter, const Record *record);

/* Verifies the journal and returns as store_load() does. It waits for the disk, and any thread may
 * call it. *ret is {"records": the last n that match, oldest first and without bookkeeping,
 * "omitted": how many more match, "checkpoint_seq"}, and after -EBADMSG also has "problem". */
int history_read(const Places *places, const RecordFilter *filter, size_t n, json_t **ret);
