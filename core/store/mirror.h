/* core/store/mirror.h: copies records to the system log. */
#pragma once
#include "core/model/record.h"

/* Keeps a burst of records from flooding the system log. Zeroed means new. */
typedef struct Mirror {
    usec_t since;
    uint64_t n;
} Mirror;

/* Sends the record to the system log, with each field as PLANARIAN_NAME. */
void mirror_record(Mirror *mirror, const Record *record);
/* Says how many were left out, if any were. */
void mirror_flush(Mirror *mirror);
