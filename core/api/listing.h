/* core/api/listing.h: answers that hold long lists, written a slice at a time so that the loop
 * goes on with its other work in between. */
#pragma once
#include "core/api/request.h"

/* The result's member of that name lists only keys, each of which is described when its turn
 * comes. Returning NULL leaves out what has gone since. */
typedef struct Describer {
    const char *list;
    json_t *(*describe)(const Request *request, const json_t *key);
} Describer;

/* As request_reply(). describers is NULL, or a static table that ends in a zeroed row. */
void request_reply_in_slices(Request *request, ExitStatus status, json_t *result,
                             const Describer *describers);
