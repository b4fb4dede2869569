/* core/report/core-check.h: holds the daemon's executable against its packager's signature. */
#pragma once
#include "base/macro.h"

typedef struct CoreCheck {
    bool configured;
    char *sha256;  /* Of the executable; NULL unless it was checked. */
    char *problem; /* NULL if all is well. */
} CoreCheck;

/* All three are paths. key is NULL where none is declared. */
CoreCheck core_check(const char *executable, const char *key, const char *signature);
void core_check_done(CoreCheck *check);
