#include "cli/client.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "cli/render.h"
#include "core/api/protocol.h"

/* The daemon sends a blank line now and then while it works, so this much silence means it hangs.
 */
static const struct timeval silence_max = {.tv_sec = 6 * API_KEEPALIVE / USEC_PER_SEC};

static int exchange(const char *path, const char *method, json_t *params, Buffer *reply)
{
    _cleanup_(json_decrefp) json_t *request =
        json_pack("{s:s, s:o*}", "method", method, "params", params);
    _cleanup_free_ char *text = json_dumps(request, JSON_COMPACT);
    _cleanup_free_ char *line = xasprintf("%s\n", text);
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &silence_max, sizeof silence_max);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &silence_max, sizeof silence_max);
    int r = api_socket_connect(fd, path);
    if (r < 0)
        return r;

    /* A daemon that refuses the request says why and hangs up, perhaps before all of it is sent. */
    send(fd, line, strlen(line), MSG_NOSIGNAL);
    r = fd_read_all(fd, GIB, reply);
    return endswith(buffer_text(reply), "}\n") ? 0 : r < 0 ? r : -ECONNRESET;
}

static ExitStatus report_no_daemon(const Invocation *invocation, int error)
{
    const char *path = invocation->places.socket;

    if (error == -ENOENT || error == -ECONNREFUSED)
        return command_fail(invocation, EXIT_NO_DAEMON,
                            "planariad is not running: nothing listens on %s", path);
    if (error == -EAGAIN)
        return command_fail(invocation, EXIT_NO_DAEMON, "planariad does not answer on %s", path);
    return command_fail(invocation, error == -EACCES ? EXIT_DENIED : EXIT_NO_DAEMON,
                        "Cannot talk to planariad on %s: %s", path, strerror(-error));
}

/* Leaves the result's text in the buffer, or nothing. */
static ExitStatus call(const Invocation *invocation, const char *method, json_t *params, bool quiet,
                       Buffer *reply)
{
    int r = exchange(invocation->places.socket, method, params, reply);
    if (r < 0) {
        buffer_done(reply);
        return quiet ? EXIT_NO_DAEMON : report_no_daemon(invocation, r);
    }

    buffer_consume(reply, strspn(reply->data, "\n"));
    size_t length = strcspn(reply->data, "\n");
    _cleanup_(json_decrefp) json_t *header = json_loadb(reply->data, length, 0, NULL);
    ExitStatus status = json_get_integer(header, "exit");
    buffer_consume(reply, length + 1);

    if (reply->size > 0)
        return status;
    if (status == EXIT_OK)
        return quiet ? EXIT_NO_DAEMON : report_no_daemon(invocation, -ECONNRESET);
    return command_fail(invocation, status, "%s",
                        json_get_string(header, "error") ?: "planariad refused");
}

static json_t *parse(const Buffer *reply)
{
    return json_loadb(buffer_text(reply), reply->size, 0, NULL);
}

ExitStatus client_call(const Invocation *invocation, const char *method, json_t *params,
                       json_t **ret)
{
    _cleanup_(buffer_done) Buffer reply = {0};
    ExitStatus status = call(invocation, method, params, false, &reply);

    *ret = parse(&reply);
    return status;
}

ExitStatus client_try(const Invocation *invocation, const char *method, json_t *params,
                      json_t **ret)
{
    _cleanup_(buffer_done) Buffer reply = {0};
    ExitStatus status = call(invocation, method, params, true, &reply);

    *ret = parse(&reply);
    return status;
}

ExitStatus client_show(const Invocation *invocation, const char *method, json_t *params,
                       void (*show)(const Invocation *invocation, const json_t *result))
{
    _cleanup_(buffer_done) Buffer reply = {0};
    ExitStatus status = call(invocation, method, params, false, &reply);

    if (invocation->json && !isatty(STDOUT_FILENO)) {
        fputs(buffer_text(&reply), stdout);
        return status;
    }

    _cleanup_(json_decrefp) json_t *result = parse(&reply);
    if (result && invocation->json)
        render_json(result);
    else if (result && show)
        show(invocation, result);
    else if (result)
        render_line(STYLE_PLAIN, "%s", json_get_string(result, "message") ?: "Done.");
    return status;
}
