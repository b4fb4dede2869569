/* core/report/witness.h: holds a machine's reports against those that it sent before.
 *
 * A report lists earlier heads of the journal's chain beside the present one. Each head commits to
 * every record before it, so a report that lists the head last witnessed continues that history. */
#pragma once
#include "base/json.h"

typedef enum Testimony {
    TESTIMONY_FIRST,
    TESTIMONY_CONTINUES,
    TESTIMONY_UNLINKED, /* Nothing contradicts it, but it does not reach back to what was seen. */
    TESTIMONY_REPLAYED,
    TESTIMONY_REWRITTEN,
} Testimony;

/* memory is an object that the caller keeps for one machine, empty at first. It is left alone by
 * a replay or a rewrite. The report's signature must have been verified. */
Testimony witness_hear(json_t *memory, const json_t *report);
