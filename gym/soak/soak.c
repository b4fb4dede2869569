#include "gym/soak/soak.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "core/api/protocol.h"

uint64_t soak_setting(const char *variable, uint64_t usual)
{
    const char *text = getenv(variable);

    expectf(!text || parse_u64(text, &usual) == 0, "%s must be a whole number", variable);
    return usual;
}

Random soak_begin(void)
{
    uint64_t seed = soak_setting("SOAK_SEED", arc4random());
    int status;

    printf("SOAK_SEED=%" PRIu64 "\n", seed);
    pid_t scenario = fork();
    expect(scenario >= 0);
    if (scenario == 0)
        return (Random){seed};

    while (wait(&status) != scenario)
        continue;
    if (status == 0 || WEXITSTATUS(status) == EXIT_SKIPPED)
        _exit(WEXITSTATUS(status));
    fail("SOAK_SEED=%" PRIu64 " failed. The daemon's last words:\n%s", seed,
         run("tail -n 25 log | cut -c -200").out);
}

pid_t soak_spawn_daemon(void)
{
    return spawn("planariad >>log 2>&1");
}

pid_t soak_fork(Random *random)
{
    uint64_t seed = random_next(random);
    pid_t pid = fork();

    expect(pid >= 0);
    if (pid == 0)
        random->state = seed;
    return pid;
}

int soak_connect(void)
{
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){30}, sizeof(struct timeval));
    return api_socket_connect(fd, "run/socket") == 0 ? TAKE_FD(fd) : -1;
}

int soak_ask(const char *method, const char *params_format, ...)
{
    _cleanup_free_ char *params = FORMAT_ARGUMENTS(params_format);
    _cleanup_free_ char *request = xasprintf("{\"method\":\"%s\",\"params\":%s}\n", method, params);
    _cleanup_(buffer_done) Buffer answer = {0};
    _cleanup_close_ int fd = soak_connect();

    if (fd < 0)
        return NOT_SENT;
    send(fd, request, strlen(request), MSG_NOSIGNAL);
    fd_read_all(fd, GIB, &answer);

    _cleanup_(json_decrefp) json_t *header =
        json_loads(buffer_text(&answer), JSON_DISABLE_EOF_CHECK, NULL);
    return header ? (int)json_get_integer(header, "exit") : NOT_ANSWERED;
}
