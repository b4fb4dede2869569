/* core/manifest/mistake.h: what is wrong with a configuration, and where. */
#pragma once
#include "base/json.h"
#include "base/vector.h"

typedef struct Mistake {
    char *file;
    unsigned line; /* Both count from 1. A mistake about a whole file is at 1:1. */
    unsigned column;
    char *message; /* What is wrong, and the likely mend. It may quote the file. */
} Mistake;

/* Zeroed means empty. */
typedef VECTOR(Mistake) Mistakes;

/* "FILE:LINE:COLUMN: message" as one line that is safe to print. */
char *mistake_format(const Mistake *mistake);
/* An array of {"file", "line", "column", "message"}. */
json_t *mistakes_to_json(const Mistakes *mistakes);

void mistakes_done(Mistakes *mistakes);
