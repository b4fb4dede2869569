/* core/act/generation.h: system generations, and the backends that know how to handle them.
 *
 * Everything here may block, so it runs in planarian-step and never in the daemon's loop. A
 * function that fails logs why, and returns -ENOSPC if and only if space ran out. */
#pragma once
#include "core/manifest/change-settings.h"

typedef struct Generation {
    char *path; /* Absolute and free of links: its identity. */
    char *id;   /* 16 hexadecimal digits made from the path, fit for a file name. */
    char *label;

    char *kernel;  /* NULL unless it is bootable. */
    char *initrd;  /* May be NULL. */
    char *options; /* The kernel command line. NULL: that of the running kernel. */

    uint64_t security_level;
    char **journal_kinds; /* What its planariad reads. NULL if it has no export. */
} Generation;

typedef enum Activation {
    ACTIVATION_APPLY,
    ACTIVATION_REVERT,
    ACTIVATION_BOOT, /* Either of them, for a boot-only change. */
} Activation;

typedef struct GenerationBackend GenerationBackend;

/* What a backend works with. */
typedef struct Site {
    const GenerationBackend *backend;
    const ChangeSettings *settings;
    const char *directory; /* planarian's own, for built generations and roots. */
    const char *current;   /* The journal's word on what runs. May be NULL. */
} Site;

struct GenerationBackend {
    /* Fills in what follows the id. */
    int (*describe)(Generation *generation);
    /* The files and folders that belong to it; NULL if it declares none. */
    int (*closure)(const Generation *generation, char ***ret);
    /* These three return a path, or NULL if there is none or it is not known. */
    char *(*running)(const Site *site);
    char *(*last_booted)(const Site *site);
    char *(*boot_default)(const Site *site, const char *last_promoted);

    /* Keeps it from being collected, until collect() is told otherwise. */
    int (*pin)(const Site *site, const Generation *generation);
    int (*activate)(const Site *site, const Generation *generation, Activation why);
    /* Makes it what the machine boots. */
    int (*promote)(const Site *site, const Generation *generation);
    /* Undoes all or part of a promotion. previous is NULL if the default was no generation. */
    int (*demote)(const Site *site, const Generation *generation, const Generation *previous);
    /* Removes what planarian pinned or published, except for those paths. */
    int (*collect)(const Site *site, char *const *keep);
};

extern const GenerationBackend backend_directory, backend_nix;

/* NULL for BACKEND_NONE. */
const GenerationBackend *generation_backend(BackendKind kind);

int generation_load(const GenerationBackend *backend, const char *path, Generation **ret);
Generation *generation_free(Generation *generation);
DEFINE_CLEANUP(Generation *, generation_free);

/* The id that the generation at this path has, or had. */
char *generation_id(const char *path);

/* Which of "kernel", "initrd", "kernel options", "boot loader" and "filesystem options" differ:
 * the parts that only a reboot can test. base may be NULL. */
char **generation_boot_diff(const Generation *base, const Generation *candidate);

/* For backends: the text of a small file in the generation, trimmed. NULL if it is absent. */
int generation_read(const Generation *generation, const char *name, char **ret);
