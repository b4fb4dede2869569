/* The methods on the journal itself: history, compaction and recovery. */
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/file.h"
#include "core/api/methods.h"
#include "core/store/describe.h"
#include "core/store/history.h"

/* Each holds the whole journal in memory for a moment. */
enum {
    READINGS_MAX = 4,
    USER_READINGS_MAX = 2, /* So that administrators always get a turn. */
    USER_RECORDS_MAX = 10000,
};

/* The thread uses nothing of the request, which goes first if the daemon stops meanwhile. */
typedef struct Reading {
    Request *request;
    const Places *places;
    char *unit;
    RecordFilter filter;
    size_t limit;

    pthread_t thread;
    int finished;
    int error;
    json_t *result;
} Reading;

static unsigned readings;

static void *read_history(void *userdata)
{
    Reading *reading = userdata;

    reading->error =
        history_read(reading->places, &reading->filter, reading->limit, &reading->result);
    eventfd_write(reading->finished, 1);
    return NULL;
}

static void reading_free(void *userdata)
{
    Reading *reading = userdata;

    if (reading->thread)
        pthread_join(reading->thread, NULL);
    json_decref(reading->result);
    fd_close(reading->finished);
    free(reading->unit);
    free(reading);
    readings--;
}

static int on_read(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    Reading *reading = userdata;

    pthread_join(TAKE(reading->thread, 0), NULL);
    if (reading->result)
        request_reply(reading->request, reading->error < 0 ? EXIT_INTEGRITY : EXIT_OK,
                      TAKE_PTR(reading->result));
    else
        request_fail(reading->request, reading->error == -ENOENT ? EXIT_NO_JOURNAL : EXIT_FAILED,
                     "Cannot read the journal: %s", strerror(-reading->error));
    sd_event_source_set_floating(source, false);
    return 0;
}

/* Takes the reading, whatever the result. */
static bool reading_start(Reading *reading, sd_event *event)
{
    _cleanup_(sd_event_source_unrefp) sd_event_source *source = NULL;

    readings++;
    reading->finished = eventfd(0, EFD_CLOEXEC);
    if (sd_event_add_io(event, &source, reading->finished, EPOLLIN, on_read, reading) < 0 ||
        pthread_create(&reading->thread, NULL, read_history, reading) != 0) {
        source = sd_event_source_unref(source);
        reading->thread = 0;
        reading_free(reading);
        return false;
    }
    sd_event_source_set_destroy_callback(source, reading_free);
    sd_event_source_set_floating(source, true);
    return true;
}

void method_history(Request *request)
{
    const json_t *params = request->params;
    const char *name = json_get_string(params, "unit");
    const Unit *unit = request_find_unit(request, name);
    bool administrator = request->actor.administrator;

    if (readings < (administrator ? READINGS_MAX : USER_READINGS_MAX)) {
        Reading *reading = new0(Reading, 1);

        reading->request = request;
        reading->places = request->daemon->places;
        reading->unit = xstrdup(unit ? unit->id : name);
        reading->filter = (RecordFilter){reading->unit, .since = json_get_integer(params, "since"),
                                         .until = json_get_integer(params, "until")};
        reading->limit = MIN((size_t)json_get_integer(params, "limit"),
                             administrator ? SIZE_MAX : USER_RECORDS_MAX);
        if (reading_start(reading, request->daemon->event))
            return;
    }
    request_fail(request, EXIT_FAILED, "planariad is busy reading the journal; try again");
}

/* The request's own record and the compaction are written in the same round. */
static void on_compacted(bool durable, void *userdata)
{
    Request *request = userdata;
    const StoreStatus *status = store_status(request->daemon->store);

    if (durable && status->compaction_error == 0)
        request_reply(request, EXIT_OK, describe_compaction(status->usage.checkpoint_seq));
    else
        request_fail(request, status->health == STORE_INTEGRITY ? EXIT_INTEGRITY : EXIT_FAILED,
                     "Cannot compact the journal: %s",
                     *status->problem ? status->problem
                                      : strerror(-status->compaction_error ?: ETIMEDOUT));
}

void method_journal_compact(Request *request)
{
    Daemon *daemon = request->daemon;

    RECORD_BY(daemon_sink(daemon), &request->actor, RECORD_REQUESTED, .action = "journal compact");
    store_compact(daemon->store);
    daemon_when_durable(daemon, on_compacted, request);
}

static void on_recovered(int error, char *const *lost, void *userdata)
{
    Request *request = userdata;

    if (error == 0)
        daemon_reopen(request->daemon);
    if (error < 0 && error != -EALREADY)
        request_fail(request, EXIT_FAILED, "Cannot recover the journal: %s", strerror(-error));
    else
        request_reply(request, EXIT_OK, describe_recovery(error == 0, lost));
}

void method_journal_recover(Request *request)
{
    if (store_recover_later(request->daemon->store, &request->actor, on_recovered, request) < 0)
        request_fail(request, EXIT_FAILED, "The journal is being recovered already");
}
