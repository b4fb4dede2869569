#include "core/act/agent.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/json.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/timer.h"
#include "core/agent/protocol.h"
#include "core/places.h"

#define ADOPTED_POLL (50 * USEC_PER_MSEC)

struct Agent {
    int file;
    int pidfd; /* Of the supervisor, if it is our child. */
    int start_error;
    bool ending;
    sd_event_source *source;
    AgentDone done;
    void *userdata;
};

static char *agent_path(const char *run, uint64_t id)
{
    return xasprintf("%s/agents/%" PRIu64, run, id);
}

static Agent *agent_new(AgentDone done, void *userdata)
{
    Agent *agent = new0(Agent, 1);

    *agent = (Agent){.file = -1, .pidfd = -1, .done = done, .userdata = userdata};
    return agent;
}

Agent *agent_free(Agent *agent)
{
    if (agent) {
        sd_event_source_disable_unref(agent->source);
        fd_close(agent->file);
        fd_close(agent->pidfd);
        free(agent);
    }
    return NULL;
}

static json_t *read_report(const Agent *agent)
{
    _cleanup_(buffer_done) Buffer text = {0};

    if (lseek(agent->file, 0, SEEK_SET) < 0 || fd_read_all(agent->file, MIB, &text) < 0)
        return NULL;
    return json_loads(buffer_text(&text), 0, NULL);
}

/* The supervisor's own exit status stands in if a full disk kept it from writing its report. */
static void conclude(Agent *agent, int supervisor_status)
{
    _cleanup_(json_decrefp) json_t *report = read_report(agent);
    _cleanup_free_ char *detail = NULL;
    AgentResult result = {
        .end = json_get_boolean(report, "killed") ? AGENT_KILLED : AGENT_EXITED,
        .exit_status = (int)json_get_integer(report, "status"),
        .detail = json_get_string(report, "detail"),
        .output = json_get_string(report, "output") ?: "",
        .errors = json_get_string(report, "errors") ?: "",
    };

    if (agent->start_error < 0) {
        result.exit_status = 127;
        detail = xasprintf("could not be started: %s", strerror(-agent->start_error));
    } else if (!result.detail && supervisor_status >= 0) {
        result.exit_status = supervisor_status;
        detail = xasprintf("exit status %d", supervisor_status);
    } else if (!result.detail) {
        result.end = AGENT_LOST;
        result.exit_status = -1;
        result.detail = "was interrupted, and left no result";
    }
    result.detail = detail ?: result.detail;
    result.succeeded = result.end == AGENT_EXITED && result.exit_status == 0;
    agent->done(&result, agent->userdata);
    agent_free(agent);
}

static int on_supervisor_exit(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    siginfo_t info = {0};

    waitid(P_PIDFD, fd, &info, WEXITED);
    conclude(userdata, info.si_code == CLD_EXITED ? info.si_status : -1);
    return 0;
}

static bool is_running(const Agent *agent)
{
    return agent->file >= 0 && flock(agent->file, LOCK_SH | LOCK_NB) < 0;
}

/* The pid in the file is the supervisor's for as long as the lock is held. */
static void signal_adopted(const Agent *agent)
{
    _cleanup_(json_decrefp) json_t *report = read_report(agent);
    _cleanup_close_ int pidfd = pidfd_open((pid_t)json_get_integer(report, "pid"), 0);

    if (pidfd >= 0 && is_running(agent))
        pidfd_send_signal(pidfd, SIGTERM, NULL, 0);
}

static int on_poll(sd_event_source *source, usec_t now, void *userdata)
{
    Agent *agent = userdata;

    if (!is_running(agent)) {
        conclude(agent, -1);
        return 0;
    }
    if (agent->ending)
        signal_adopted(agent);
    timer_set_after(source, ADOPTED_POLL);
    return 0;
}

static int memory_file(const char *text)
{
    _cleanup_close_ int fd = memfd_create("agent", MFD_CLOEXEC);

    if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return -errno;
    return TAKE_FD(fd);
}

static char *describe_order(const AgentCommand *command)
{
    _cleanup_(json_decrefp) json_t *order =
        json_pack("{s:o, s:o, s:o, s:I}", "argv", json_strv(command->argv), "environment",
                  json_strv(command->environment), "input", json_text(command->input ?: ""),
                  "timeout", (json_int_t)MIN(command->timeout, (usec_t)INT64_MAX));

    json_object_set_new(order, "configured", json_boolean(command->configured));
    if (command->as_user)
        json_object_set_new(order, "uid", json_integer(command->uid));
    return json_dumps(order, JSON_COMPACT);
}

static int spawn_supervisor(int file, const AgentCommand *command, pid_t *ret)
{
    _cleanup_free_ char *program = places_helper("planarian-agent");
    _cleanup_free_ char *order = describe_order(command);
    _cleanup_close_ int input = memory_file(order);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;

    if (input < 0)
        return input;

    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, AGENT_ORDER_FD);
    posix_spawn_file_actions_adddup2(&actions, file, AGENT_REPORT_FD);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int r = posix_spawn(ret, program, &actions, &attributes, STRV(program), (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -r;
}

/* The lock is taken here and inherited, so there is no moment when an agent runs without it. */
static int launch(Agent *agent, const char *run, uint64_t id, const AgentCommand *command)
{
    _cleanup_free_ char *directory = xasprintf("%s/agents", run), *path = agent_path(run, id);
    pid_t pid = 0;

    directory_make(directory, 0700);
    unlink(path);
    _cleanup_close_ int locked = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (locked >= 0) {
        agent->file = open(path, O_RDONLY | O_CLOEXEC);
        flock(locked, LOCK_EX);
    } else {
        /* A full disk must not stop the command that would free it. It only cannot be adopted. */
        locked = memory_file("");
        if (locked < 0)
            return locked;
        agent->file = fcntl(locked, F_DUPFD_CLOEXEC, 0);
    }

    int r = spawn_supervisor(locked, command, &pid);
    if (r < 0)
        return r;
    agent->pidfd = pidfd_open(pid, 0);
    return 0;
}

static void start_polling(Agent *agent, sd_event *event)
{
    agent->source = timer_new(event, on_poll, agent);
    timer_set_after(agent->source, 0);
}

Agent *agent_start(sd_event *event, const char *run, uint64_t id, const AgentCommand *command,
                   AgentDone done, void *userdata)
{
    Agent *agent = agent_new(done, userdata);

    agent->start_error = launch(agent, run, id, command);
    if (agent->pidfd < 0 || sd_event_add_io(event, &agent->source, agent->pidfd, EPOLLIN,
                                            on_supervisor_exit, agent) < 0)
        start_polling(agent, event);
    return agent;
}

Agent *agent_adopt(sd_event *event, const char *run, uint64_t id, AgentDone done, void *userdata)
{
    _cleanup_free_ char *path = agent_path(run, id);
    Agent *agent = agent_new(done, userdata);

    agent->file = open(path, O_RDONLY | O_CLOEXEC);
    start_polling(agent, event);
    return agent;
}

void agent_end(Agent *agent)
{
    agent->ending = true;
    if (agent->pidfd >= 0)
        pidfd_send_signal(agent->pidfd, SIGTERM, NULL, 0);
}

void agent_forget(const char *run, uint64_t id)
{
    _cleanup_free_ char *path = agent_path(run, id);

    unlink(path);
}

AgentIds agents_list(const char *run)
{
    _cleanup_free_ char *path = xasprintf("%s/agents", run);
    DIR *directory = opendir(path);
    AgentIds ids = {0};
    uint64_t id;

    if (!directory)
        return ids;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (parse_u64(entry->d_name, &id) == 0)
            VECTOR_PUSH(ids, id);
    closedir(directory);
    return ids;
}
