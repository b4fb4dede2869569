#include "core/act/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/trust.h"

enum {
    OUTPUT_MAX = 64 * MIB,
    SEARCHED_MAX = 64 * KIB,
    QUOTED_MAX = 400,
};

/* Output goes to memory, which works on a full disk. A service that the program leaves behind may
 * hold it: a pipe would then kill the service once we are gone, and the seal merely mutes it. */
static char *take_tail(int fd, size_t size_max)
{
    _cleanup_(buffer_done) Buffer text = {0};

    (void)fcntl(fd, F_ADD_SEALS, F_SEAL_GROW);
    off_t size = lseek(fd, 0, SEEK_END);
    size_t wanted = MIN((size_t)MAX(size, 0), size_max);
    ssize_t n = pread(fd, buffer_extend(&text, wanted), wanted, size - (off_t)wanted);

    while (n > 0 && strchr(" \r\n", text.data[n - 1]))
        n--;
    return text_from_bytes(buffer_text(&text), MAX(n, 0));
}

static int start(char *const *argv, int output, int errors, pid_t *ret)
{
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    int error = posix_spawnp(ret, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

int tool_run_full(char *const *argv, char **ret_output, int *ret_status)
{
    _cleanup_close_ int output = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    _cleanup_close_ int errors = memfd_create("errors", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int status;
    pid_t pid = 0;

    if (ret_status)
        *ret_status = -1;
    int r =
        output < 0 || errors < 0 ? -errno : start(argv, ret_output ? output : errors, errors, &pid);
    if (r < 0)
        return log_error_errno(r, "Cannot run %s", argv[0]);
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return log_error_errno(errno, "Cannot wait for %s", argv[0]);
    if (ret_status && WIFEXITED(status))
        *ret_status = WEXITSTATUS(status);

    _cleanup_free_ char *said = take_tail(errors, SEARCHED_MAX);
    if (status == 0) {
        if (ret_output)
            *ret_output = take_tail(output, OUTPUT_MAX);
        return 0;
    }

    bool full = strstr(said, strerror(ENOSPC)) || strstr(said, strerror(EDQUOT));
    for (char *c = said; (c = strchr(c, '\n'));)
        *c = ' ';
    log_error("%s %s %d%s%s", argv[0],
              WIFEXITED(status) ? "exited with status" : "was killed by signal",
              WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), *said ? ": " : "",
              said + usec_sub(strlen(said), QUOTED_MAX));
    return full ? -ENOSPC : -EPROTO;
}

int tool_run_configured(char *const *argv)
{
    _cleanup_free_ char *fault = trust_command_fault(argv);

    if (!fault)
        return tool_run(argv, NULL);
    log_error("Refused: %s", fault);
    return -EPERM;
}
