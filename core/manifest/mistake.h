/* core/manifest/mistake.h: what is wrong with a configuration, and where. */
#pragma once
#include "base/json.h"
#include "base/vector.h"

typedef struct Mistake {
    char *file;
    unsigned line; /* Both count from 1. A mistake about a whole file is at 1:1. */
    unsigned column;
    char *message; /* What is wrong, and the likely mend. It may quote the file. */
    bool warning;  /* Valid, but unlikely to be meant. Only config_check() reports these. */
} Mistake;

/* Zeroed means empty. */
typedef VECTOR(Mistake) Mistakes;

/* "FILE:LINE:COLUMN: message" as one line that is safe to print. */
char *mistake_format(const Mistake *mistake);
/* An array of {"file", "line", "column", "message", "warning"}. */
json_t *mistakes_to_json(const Mistakes *mistakes);

/* By file and line, without the repeats that aliases and includes cause. */
void mistakes_sort(Mistakes *all);
void mistakes_done(Mistakes *mistakes);
