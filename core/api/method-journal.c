/* The methods on the journal itself: history, compaction and recovery. */
#include "base/background.h"
#include "core/api/listing.h"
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

    int error;
    json_t *result;
} Reading;

static unsigned readings;

static void read_history(void *userdata)
{
    Reading *reading = userdata;

    reading->error =
        history_read(reading->places, &reading->filter, reading->limit, &reading->result);
}

static void reading_free(void *userdata)
{
    Reading *reading = userdata;

    json_decref(reading->result);
    free(reading->unit);
    free(reading);
    readings--;
}

static void on_read(void *userdata)
{
    Reading *reading = userdata;

    if (reading->result)
        request_reply_in_slices(reading->request, reading->error < 0 ? EXIT_INTEGRITY : EXIT_OK,
                                TAKE_PTR(reading->result), NULL);
    else
        request_fail(reading->request, reading->error == -ENOENT ? EXIT_NO_JOURNAL : EXIT_FAILED,
                     "Cannot read the journal: %s", strerror(-reading->error));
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
        readings++;
        if (background_run(request->daemon->event, read_history, on_read, reading_free, reading))
            return;
        reading_free(reading);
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
