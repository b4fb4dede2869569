/* core/manifest/change-settings.h: the settings under "generations" and "gc". */
#pragma once
#include "base/time-util.h"
#include "base/vector.h"

typedef enum BackendKind {
    BACKEND_NONE,
    BACKEND_DIRECTORY,
    BACKEND_NIX,
} BackendKind;

typedef struct GenerationSettings {
    BackendKind backend;
    char *baseline;      /* directory: what runs before the first change. May be NULL. */
    char *profile;       /* nix: NULL for the system profile. */
    char *override_file; /* Where an override that passed its checks is kept. May be NULL. */
    char **build;        /* Turns $PLANARIAN_OVERRIDE into $PLANARIAN_OUT. May be NULL. */
    usec_t settle;
    usec_t timeout;       /* Of each step but building and collecting, and of checking. */
    usec_t build_timeout; /* Of those two. */
    usec_t lease;
} GenerationSettings;

typedef struct ChangeSettings {
    GenerationSettings generations;
    VECTOR(char **) gc_commands;
} ChangeSettings;
