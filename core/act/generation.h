/* core/act/generation.h: system generations, and the backends that know how to handle them.
 *
 * Everything here may block, so it runs in an agent and never in the daemon's loop. A function
 * that fails logs why, and returns -ENOSPC if space ran out. */
#pragma once
#include "core/act/loader.h"
#include "core/manifest/change-settings.h"

typedef struct Generation {
    char *path; /* Absolute and free of links: its identity. */
    char *id;   /* 16 hexadecimal digits made from the path, fit for a file name. */

    char *kernel;  /* NULL unless it is bootable. */
    char *initrd;  /* May be NULL. */
    char *options; /* The kernel command line. NULL: that of the running kernel. */
    char *loader;  /* Any text that changes with the boot loader. May be NULL. */
    char *mounts;  /* The same for filesystem options. */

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
    const char *home;           /* NULL for the system instance. */
    const char *directory;      /* planarian's own, for built generations and roots. */
    const char *profile;        /* NULL for the system's. */
    const char *boot_directory; /* NULL for the usual places. */
    usec_t ready_timeout;
    const char *current; /* The journal's word on what runs. May be NULL. */
} Site;

struct GenerationBackend {
    /* Fills in the boot files, the loader and the mounts. */
    int (*describe)(Generation *generation);
    /* Refuses a candidate or a base that is unsafe to take on. May be NULL. */
    int (*vet)(const Generation *generation);
    /* The files and folders that belong to it; NULL if it declares none. */
    int (*closure)(const Generation *generation, char ***ret);
    /* Both return a path, or NULL if it is not known. candidate may be NULL. */
    char *(*running)(const Site *site);
    char *(*last_booted)(const Site *site, const char *candidate);

    int (*activate)(const Site *site, const Generation *generation, Activation why);
    /* Makes it what the machine boots. */
    int (*promote)(const Site *site, const Generation *generation);

    /* The rest is NULL in a backend that keeps nothing but entries in the boot loader. */

    /* Keeps it from being collected. */
    int (*pin)(const Site *site, const Generation *generation);
    /* What demote needs to undo all or part of a later promotion. */
    uint64_t (*position)(const Site *site);
    int (*demote)(const Site *site, const char *path, uint64_t position);
    /* Lets go of what planarian pinned or promoted, except for those paths. */
    int (*prune)(const Site *site, char *const *keep);
    /* Frees the space of whatever nobody holds. */
    int (*collect)(const Site *site);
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

/* Gives it an entry and one trial boot. Leaves an error in the loader, and logs nothing. */
int generation_publish(const Site *site, BootLoader *loader, const Generation *generation);

/* For backends: the trimmed text of a file in the generation, or NULL if it is absent. */
int generation_read(const Generation *generation, const char *name, char **ret);

/* SHA-256 in hexadecimal, or NULL if the file cannot be read. */
char *file_digest(const char *path);
/* The names in a directory, sorted; none if it cannot be read. */
char **directory_names(const char *path);
