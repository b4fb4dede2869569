/* core/manifest/load.h: YAML files to a validated Config.
 *
 * These read files, so they may block. They share no state, and any thread may call them. Each
 * returns NULL if anything is wrong, and then fills the empty list it was given with every mistake,
 * in order of file and line. */
#pragma once
#include "core/manifest/config.h"
#include "core/manifest/mistake.h"
#include "core/places.h"

#define MANIFEST_SIZE_MAX ((size_t)16 << 20)

/* An instance: its settings if it has any, its drop-in folder, the external manifest (the file
 * places->desired) if one was accepted, and the built-in units. Run as root, it refuses files that
 * another user can change. */
Config *config_load(const Places *places, Mistakes *mistakes);

/* The same, with this text in place of the stored external manifest. Mistakes call it name. */
Config *config_load_with_desired(const Places *places, const char *name, const char *text,
                                 size_t size, Mistakes *mistakes);

/* Just these manifests, with default settings and only the built-in units that they name. Whoever
 * names a file vouches for it, so its owner is not checked. */
Config *config_load_files(char *const *paths, Mistakes *mistakes);

/* For a person who asks: the instance, or those files if there are any (one named planarian.yaml
 * holds settings). It adds warnings, and counts a missing program as a mistake, which must not keep
 * a daemon from starting. If portable, no file or program that the configuration names is sought.
 */
Config *config_check(const Places *places, char *const *paths, bool portable, Mistakes *mistakes);

/* The same check of one manifest in memory. */
Config *config_check_text(const char *name, const char *text, Mistakes *mistakes);
