/* prober/net/records.h: the records of a DNS answer, as text. */
#pragma once
#include "base/macro.h"

typedef struct RecordType {
    const char *name;
    int number;
    const char *layout;
} RecordType;

/* Ignores case. NULL if the type is not one that we can read. */
const RecordType *record_type_find(const char *name);

/* Appends each answer of that type to the list, with its fields separated by spaces.
 * Returns -EBADMSG if the message is malformed. */
int records_parse(const uint8_t *message, size_t size, const RecordType *type, char ***list);
