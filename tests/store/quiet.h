/* tests/store/quiet.h: the store logs every record, which a test may read but need not show. */
#pragma once
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "tests/test.h"

/* Swaps the stream and not the descriptor, so that a sanitizer's report is still seen. */
static inline void log_to_file(void)
{
    _cleanup_free_ char *path = xasprintf("%s/log", test_directory());

    log_set_threshold(LOG_INFO);
    stderr = fopen(path, "we");
    ck_assert(stderr && setvbuf(stderr, NULL, _IOLBF, 0) == 0);
}

static inline size_t logged_lines(const char *part)
{
    _cleanup_free_ char *path = xasprintf("%s/log", test_directory());
    _cleanup_(buffer_done) Buffer log = {0};
    size_t n = 0;

    ck_assert(file_read(path, 1 << 24, &log) == 0);
    for (const char *at = buffer_text(&log); (at = strstr(at, part)); at++)
        n++;
    return n;
}
