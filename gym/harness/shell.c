#include "gym/harness/shell.h"

#include <arpa/inet.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"

static pid_t start(const char *command, int out, int err)
{
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    expect(posix_spawn(&pid, "/bin/sh", &actions, NULL, STRV("sh", "-c", command), environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

int finish(pid_t pid, int signal)
{
    int status;

    if (signal != 0)
        kill(pid, signal);
    expect(waitpid(pid, &status, 0) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static char *collect(int fd)
{
    Buffer text = {0};

    lseek(fd, 0, SEEK_SET);
    expect(fd_read_all(fd, GIB, &text) == 0);
    return buffer_take(&text);
}

Run run(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    _cleanup_close_ int out = memfd_create("out", MFD_CLOEXEC);
    _cleanup_close_ int err = memfd_create("err", MFD_CLOEXEC);
    Run result = {.status = finish(start(command, out, err), 0)};

    result.out = collect(out);
    result.err = collect(err);
    if (*result.err)
        printf("$ %.300s\n%.4000s", command, result.err);
    return result;
}

char *must(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    Run result = run("%s", command);

    expectf(result.status == 0, "exit status %d from: %s\n%s", result.status, command, result.out);
    if (endswith(result.out, "\n"))
        result.out[strlen(result.out) - 1] = '\0';
    return result.out;
}

json_t *run_json(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    Run result = run("%s", command);
    json_t *json = json_loads(result.out, 0, NULL);

    expectf(json, "no JSON (exit status %d) from: %s\n%s", result.status, command, result.out);
    return json;
}

pid_t spawn(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    _cleanup_free_ char *in_place = xasprintf("exec %s", command);

    return start(in_place, STDOUT_FILENO, STDERR_FILENO);
}

void write_text(const char *path, const char *format, ...)
{
    _cleanup_free_ char *text = FORMAT_ARGUMENTS(format);
    _cleanup_free_ char *copy = xstrdup(path);

    expect(directory_make(dirname(copy), 0755) == 0);
    expect(file_replace(path, text, strlen(text), startswith(text, "#!") ? 0755 : 0644, false) ==
           0);
}

char *read_text(const char *path)
{
    Buffer text = {0};

    file_read(path, GIB, &text);
    return buffer_take(&text);
}

size_t count_text(const char *text, const char *part)
{
    size_t n = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        n++;
    return n;
}

void need_program(const char *program)
{
    if (run("command -v %s", program).status != 0)
        skip("%s is not installed", program);
}

static bool is_listening(unsigned port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    _cleanup_close_ int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    return connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

void await_port(unsigned port)
{
    eventually(30, is_listening(port));
}

json_t *json_find(const json_t *array, const char *key, const char *value)
{
    json_t *item;
    size_t i;

    json_array_foreach(array, i, item)
        if (streq(json_get_string(item, key), value))
            return item;
    return NULL;
}
