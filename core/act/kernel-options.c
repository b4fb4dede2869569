#include "core/act/kernel-options.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"

#define GENERATION_OPTION "planarian.generation="
#define TRIAL_OPTIONS                                                                         \
    "panic=10 systemd.watchdog_sec=60 planarian.trial systemd.wants=planarian-trial.service " \
    "systemd.setenv=PLANARIAN_READY_TIMEOUT=%" PRIu64 " "

static char *read_command_line(const char *root)
{
    _cleanup_free_ char *path = xasprintf("%s/proc/cmdline", root);
    Buffer line = {0};

    file_read(path, 64 * KIB, &line);
    return buffer_take(&line);
}

/* Drops what the loader and we put in front of a kernel's options. A generation's own may be a
 * copy of /proc/cmdline too, and those of a trial must never reach a lasting entry. */
static char *own_options(const char *root, const BootEntry *entry)
{
    _cleanup_free_ char *line = xstrdup(entry->options) ?: read_command_line(root);
    const char *rest = strstr(line, GENERATION_OPTION) ?: line;

    while (startswith(rest, GENERATION_OPTION) || startswith(rest, "BOOT_IMAGE=") ||
           startswith(rest, "initrd=")) {
        rest += strcspn(rest, " \n");
        rest += strspn(rest, " \n");
    }
    return xstrdup(rest);
}

char *generation_encode(const char *generation)
{
    Buffer word = {0};

    for (const unsigned char *c = (const unsigned char *)generation; *c; c++)
        buffer_printf(&word, isascii(*c) && (isalnum(*c) || strchr("/._-+:", *c)) ? "%c" : "%%%02x",
                      *c);
    return buffer_take(&word);
}

char *kernel_options_compose(const char *root, const BootEntry *entry, bool trial)
{
    _cleanup_free_ char *word = generation_encode(entry->generation);
    _cleanup_free_ char *own = own_options(root, entry);
    _cleanup_strv_ char **lines = strv_split(own, "\r\n\t");
    _cleanup_free_ char *one_line = strv_join(lines, " ");
    Buffer options = {0};

    /* The generation's own options come last, where they win. */
    if (trial)
        buffer_printf(&options, TRIAL_OPTIONS, howmany(entry->ready_timeout, USEC_PER_SEC));
    buffer_printf(&options, GENERATION_OPTION "%s %s", word, one_line);
    return buffer_take(&options);
}

char *loader_booted(const char *home)
{
    _cleanup_free_ char *line = read_command_line(home ?: "");
    const char *word = strstr(line, GENERATION_OPTION);

    if (!word)
        return NULL;
    word += strlen(GENERATION_OPTION);
    return text_percent_decode(word, strcspn(word, " \t\r\n"));
}
