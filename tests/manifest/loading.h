/* tests/manifest/loading.h: loads an instance whose files are given as text. */
#pragma once
#include "base/buffer.h"
#include "core/manifest/load.h"
#include "tests/test.h"

/* Writes below the test's directory, making folders. Returns the path, until the next call. */
const char *put_file(const char *relative, const char *text);

/* Writes whichever is not NULL, as planarian.yaml and units.d/a.yaml, and checks the instance.
 * What that printed, without the folders, is then in last_mistakes(). */
Config *try_config(const char *settings, const char *manifest);
const char *last_mistakes(void);

/* The same, but the test fails unless it loads. */
Config *must_config(const char *settings, const char *manifest);

#define _cleanup_config_ _cleanup_(config_freep)
#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" is not in: %.1000s", part, text)
