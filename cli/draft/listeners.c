#include "cli/draft/listeners.h"

#include <arpa/inet.h>
#include <glob.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"

enum {
    COLUMN_LOCAL = 1,
    COLUMN_STATE = 3,
    COLUMN_INODE = 9
};

/* The kernel prints an address as words in the machine's byte order, then ":" and the port. */
static void parse_address(int family, const char *text, Listener *listener)
{
    uint32_t words[4] = {0};

    for (size_t i = 0; i < ELEMENTSOF(words) && strcspn(text, ":") >= 8; i++, text += 8) {
        _cleanup_free_ char *word = xmemdup(text, 8);
        words[i] = strtoul(word, NULL, 16);
    }
    listener->port = strtoul(text + (*text == ':'), NULL, 16);
    if (words[0] || words[1] || words[2] || words[3])
        inet_ntop(family, words, listener->host, sizeof listener->host);
    else
        snprintf(listener->host, sizeof listener->host, family == AF_INET ? "127.0.0.1" : "::1");
}

static void read_table(const char *path, int family, Listeners *listeners)
{
    _cleanup_(buffer_done) Buffer table = {0};

    file_read(path, GIB, &table);
    for (char *rest = table.data, *row; (row = strsep(&rest, "\n"));) {
        _cleanup_strv_ char **columns = strv_split(row, " ");

        if (strv_length(columns) > COLUMN_INODE &&
            strtol(columns[COLUMN_STATE], NULL, 16) == TCP_LISTEN)
            parse_address(
                family, columns[COLUMN_LOCAL],
                VECTOR_PUSH(*listeners, (Listener){strtoul(columns[COLUMN_INODE], NULL, 10)}));
    }
}

static int compare_inodes(const void *a, const void *b)
{
    unsigned long first = ((const Listener *)a)->inode, second = ((const Listener *)b)->inode;

    return (first > second) - (first < second);
}

static int compare_ports(const void *first, const void *second)
{
    const Listener *a = first, *b = second;

    return (int)a->port - (int)b->port ?: !!strchr(a->host, ':') - !!strchr(b->host, ':') ?: strcmp(a->host, b->host);
}

static void claim(Listeners *listeners, const char *descriptor)
{
    pid_t pid = (pid_t)strtol(descriptor + strlen("/proc/"), NULL, 10);
    char target[64] = "";

    /* systemd holds the sockets that it has passed on, too. */
    if (pid == 1 || readlink(descriptor, target, sizeof target - 1) < 0 ||
        !startswith(target, "socket:["))
        return;

    Listener wanted = {strtoul(startswith(target, "socket:["), NULL, 10)};
    Listener *listener =
        bsearch(&wanted, listeners->items, listeners->n, sizeof wanted, compare_inodes);
    if (!listener || listener->unit || sd_pid_get_unit(pid, &listener->unit) < 0)
        return;

    _cleanup_free_ char *path = xasprintf("/proc/%d/comm", pid);
    _cleanup_(buffer_done) Buffer name = {0};
    file_read(path, KIB, &name);
    listener->program = xmemdup(buffer_text(&name), strcspn(buffer_text(&name), "\n"));
}

void listeners_find(Listeners *listeners)
{
    glob_t descriptors;

    read_table("/proc/net/tcp", AF_INET, listeners);
    read_table("/proc/net/tcp6", AF_INET6, listeners);
    if (listeners->n == 0)
        return;

    qsort(listeners->items, listeners->n, sizeof(Listener), compare_inodes);
    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &descriptors);
    STRV_FOREACH(descriptor, descriptors.gl_pathv)
        claim(listeners, *descriptor);
    globfree(&descriptors);
    qsort(listeners->items, listeners->n, sizeof(Listener), compare_ports);
}

void listeners_done(Listeners *listeners)
{
    VECTOR_FOREACH(listener, *listeners) {
        free(listener->unit);
        free(listener->program);
    }
    VECTOR_CLEAR(*listeners);
}
