/* core/store/kinds.h: names what a build can read, and what a journal needs a reader to know.
 *
 * The words are "Kind" for a record kind and "Kind.field" for a decisive field of it. */
#pragma once
#include "core/model/record.h"

/* What this build reads, a line a kind: the text of the installed journalKinds file. */
char *kinds_export(void);

/* What a build from before the export is taken to read. The caller frees the list. */
char **kinds_original(void);

/* Decisive kinds and fields that have been seen. Zeroed means empty. */
typedef struct KindSet {
    uint8_t kinds[RECORD_NUMBERS / NBBY];
    uint8_t fields[RECORD_NUMBERS][RECORD_NUMBERS / NBBY];
} KindSet;

void kind_set_add(KindSet *set, const Record *record);
char **kind_set_words(const KindSet *set);
