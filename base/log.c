#include "base/log.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/alloc.h"
#include "base/strv.h"
#include "base/text.h"

static int threshold = LOG_INFO;

void log_set_threshold(int level)
{
    threshold = level;
}

static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat st;

    if (!stream || fstat(STDERR_FILENO, &st) < 0)
        return false;

    _cleanup_free_ char *identity =
        xasprintf("%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
    return streq(stream, identity);
}

static int send_to_journal(int level, char *const *fields, const char *line)
{
    _cleanup_free_ char *message = xasprintf("MESSAGE=%s", line);
    _cleanup_free_ char *priority = xasprintf("PRIORITY=%d", level);
    _cleanup_free_ struct iovec *parts = new0(struct iovec, strv_length(fields) + 2);
    int n = 0;

    parts[n++] = (struct iovec){message, strlen(message)};
    parts[n++] = (struct iovec){priority, strlen(priority)};
    STRV_FOREACH(field, fields)
        parts[n++] = (struct iovec){*field, strlen(*field)};
    return sd_journal_sendv(parts, n);
}

void log_structured(int level, char *const *fields, const char *message)
{
    if (level > threshold && !getenv("PLANARIAN_DEBUG"))
        return;

    _cleanup_free_ char *line = text_escape(message);
    if (stderr_is_journal() && send_to_journal(level, fields, line) >= 0)
        return;
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name,
            level == LOG_WARNING ? "warning: " : "", line);
}

void log_message(int level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *message = xvasprintf(format, arguments);
    va_end(arguments);
    log_structured(level, NULL, message);
}

int log_errno(int level, int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *message = xvasprintf(format, arguments);
    va_end(arguments);
    log_message(level, "%s: %s", message, strerror(abs(error)));
    return -abs(error);
}
