#include "core/observe/systemd-recall.h"

#include <signal.h>
#include <sys/mman.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/strv.h"
#include "base/timer.h"
#include "core/observe/systemd.h"

#define MESSAGE_UNIT_SUCCESS "7ad2d189f7e94e70a38c781354912448"
#define MESSAGE_UNIT_FAILURE "d9b373ed55a64feb8242e02dbe79a49c"
#define STOP_FIELD "PLANARIAN_STOPPED_UNIT="

/* Lets the last lines reach the log. */
#define READ_DELAY (200 * USEC_PER_MSEC)
#define READ_TIMEOUT (30 * USEC_PER_SEC)
enum {
    ENTRIES_MAX = 100
};

typedef struct Answer {
    Ending ending;
    usec_t at;
} Answer;

struct Recall {
    uid_t uid;
    pid_t pid;
    char **names;
    size_t n;
    Answer *answers; /* Shared with the child, once there is one. */
    sd_event_source *timer, *child;
    Recalled recalled;
    void *userdata;
};

static char *entry_field(sd_journal *journal, const char *name)
{
    size_t size, skip = strlen(name) + 1;
    const void *data;

    if (sd_journal_get_data(journal, name, &data, &size) < 0)
        return NULL;
    return xmemdup((const char *)data + skip, size - skip);
}

/* Reads back to the unit's last job. Without its start in the log, an end proves nothing: at a
 * higher LogLevel= a stop that went badly leaves the same lines as a death. */
static Answer read_ending(sd_journal *journal)
{
    Answer answer = {ENDING_DOUBTFUL};

    sd_journal_seek_tail(journal);
    for (int i = 0; i < ENTRIES_MAX && sd_journal_previous(journal) > 0; i++) {
        _cleanup_free_ char *id = entry_field(journal, "MESSAGE_ID");
        _cleanup_free_ char *type = entry_field(journal, "JOB_TYPE");
        _cleanup_free_ char *result = entry_field(journal, "JOB_RESULT");
        usec_t at = 0;

        sd_journal_get_monotonic_usec(journal, &at, NULL);
        if (streq(type, "stop"))
            return (Answer){ENDING_STOPPED, at};
        if (streq(type, "restart"))
            break;
        if (streq(type, "start")) {
            if (streq(result, "dependency"))
                return (Answer){ENDING_PULLED, at};
            if (streq(result, "failed"))
                return (Answer){ENDING_FAILED, at};
            if (streq(result, "done"))
                return answer;
            break;
        }
        if (!answer.at && (streq(id, MESSAGE_UNIT_SUCCESS) || streq(id, MESSAGE_UNIT_FAILURE)))
            answer = (Answer){streq(id, MESSAGE_UNIT_SUCCESS) ? ENDING_EXITED : ENDING_FAILED, at};
    }
    return (Answer){ENDING_DOUBTFUL};
}

_printf_(2, 3) static void match(sd_journal *journal, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (sd_journal_add_match(journal, text, 0) < 0)
        _exit(EXIT_FAILURE);
}

static _Noreturn void read_endings(Recall *recall)
{
    bool system = recall->uid == SYSTEM_MANAGER;
    sd_journal *journal;
    sd_id128_t boot;

    close_range(STDERR_FILENO + 1, ~0U, 0);
    if (sd_id128_get_boot(&boot) < 0 ||
        sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY | (system ? SD_JOURNAL_SYSTEM : 0)) < 0)
        _exit(EXIT_FAILURE);

    for (size_t i = 0; i < recall->n; i++) {
        sd_journal_flush_matches(journal);
        match(journal, "_BOOT_ID=" SD_ID128_FORMAT_STR, SD_ID128_FORMAT_VAL(boot));
        sd_journal_add_conjunction(journal);
        match(journal, "%s=%s", system ? "UNIT" : "USER_UNIT", recall->names[i]);
        match(journal, "_PID=%d", recall->pid);
        if (system) {
            sd_journal_add_disjunction(journal);
            match(journal, STOP_FIELD "%s", recall->names[i]);
            match(journal, "_UID=0");
        }
        recall->answers[i] = read_ending(journal);
    }
    _exit(EXIT_SUCCESS);
}

static int finish(Recall *recall)
{
    Recalled recalled = recall->recalled;
    void *userdata = recall->userdata;

    for (size_t i = 0; i < recall->n; i++) {
        Answer answer = recall->answers ? recall->answers[i] : (Answer){ENDING_DOUBTFUL};

        recalled(recall->names[i], answer.ending, answer.at, userdata);
    }
    recall_free(recall);
    recalled(NULL, ENDING_UNSEEN, 0, userdata);
    return 0;
}

static int on_child_exit(sd_event_source *source, const siginfo_t *info, void *userdata)
{
    Recall *recall = userdata;

    if (!recall) /* It was freed, and the source has belonged to the loop since. */
        return sd_event_source_set_floating(source, false);
    recall->child = sd_event_source_unref(recall->child);
    return finish(recall);
}

static int start_child(Recall *recall, sd_event *event)
{
    void *shared = mmap(NULL, recall->n * sizeof(Answer), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return -errno;
    recall->answers = shared;

    pid_t pid = fork();
    if (pid < 0)
        return -errno;
    if (pid == 0)
        read_endings(recall);
    return sd_event_add_child(event, &recall->child, pid, WEXITED, on_child_exit, recall);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *userdata)
{
    Recall *recall = userdata;
    int r = recall->child ? -ETIMEDOUT : start_child(recall, sd_event_source_get_event(timer));

    if (r < 0) {
        log_warning_errno(r, "Cannot read from systemd's log why units are down");
        return finish(recall);
    }
    timer_set_after(timer, READ_TIMEOUT);
    return 0;
}

Recall *recall_new(sd_event *event, uid_t uid, pid_t pid, char **names, Recalled recalled,
                   void *userdata)
{
    Recall *recall = new0(Recall, 1);

    *recall =
        (Recall){uid, pid, names, strv_length(names), .recalled = recalled, .userdata = userdata};
    recall->timer = timer_new(event, on_timer, recall);
    timer_set_after(recall->timer, READ_DELAY);
    return recall;
}

Recall *recall_free(Recall *recall)
{
    if (!recall)
        return NULL;
    if (recall->child) {
        /* The loop reaps it, whenever it goes. */
        sd_event_source_send_child_signal(recall->child, SIGKILL, NULL, 0);
        sd_event_source_set_userdata(recall->child, NULL);
        sd_event_source_set_floating(recall->child, true);
        sd_event_source_unref(recall->child);
    }
    if (recall->answers)
        munmap(recall->answers, recall->n * sizeof(Answer));
    sd_event_source_disable_unref(recall->timer);
    strv_free(recall->names);
    free(recall);
    return NULL;
}

void recall_note_stop(const char *name)
{
    _cleanup_free_ char *field = xasprintf(STOP_FIELD "%s", name);
    _cleanup_free_ char *message =
        xasprintf("%s was down, and has now been stopped on request", name);

    log_structured(LOG_INFO, STRV(field, "JOB_TYPE=stop"), message);
}
