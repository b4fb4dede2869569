#include "core/api/listing.h"

#include "base/parse.h"
#include "base/timer.h"

/* A few milliseconds of work. An answer below this size shows a single moment. */
#define SLICE_SIZE (128 * KIB)

typedef struct Listing {
    Request *request;
    ExitStatus status;
    const Describer *describers;
    json_t *result;
    void *member; /* The one being written, */
    size_t index; /* and its next item. */
    Buffer text;
} Listing;

static void listing_free(void *userdata)
{
    Listing *listing = userdata;

    json_decref(listing->result);
    buffer_done(&listing->text);
    free(listing);
}

/* Whatever is not the first in its array or object follows a comma. */
static void separate(Buffer *text)
{
    if (!strchr("[{", text->data[text->size - 1]))
        buffer_append(text, ",", 1);
}

static json_t *describe(const Listing *listing, const char *list, json_t *item)
{
    for (const Describer *row = listing->describers; row && row->list; row++)
        if (streq(row->list, list))
            return row->describe(listing->request, item);
    return json_incref(item);
}

static void write_item(Listing *listing, const char *name, json_t *list)
{
    json_t *item = describe(listing, name, json_array_get(list, listing->index));

    if (item) {
        separate(&listing->text);
        answer_append(&listing->text, item);
    }
    /* Freeing a long list at once would take a slice's time and more. */
    json_array_set_new(list, listing->index++, json_null());
}

/* Writes one item of a list, or any other member whole. */
static void write_next(Listing *listing)
{
    const char *name = json_object_iter_key(listing->member);
    json_t *value = json_object_iter_value(listing->member);
    size_t items = json_array_size(value);

    if (listing->index == 0) {
        separate(&listing->text);
        buffer_printf(&listing->text, "\"%s\":%s", name, items > 0 ? "[" : "");
    }
    if (items > 0)
        write_item(listing, name, value);
    else
        answer_append(&listing->text, json_incref(value));

    if (listing->index == items) {
        buffer_printf(&listing->text, "%s", items > 0 ? "]" : "");
        listing->member = json_object_iter_next(listing->result, listing->member);
        listing->index = 0;
    }
}

/* Returns whether that was the last, and the request has been answered. */
static bool write_slice(Listing *listing, size_t size)
{
    for (size_t start = listing->text.size; listing->member; write_next(listing))
        if (listing->text.size - start >= size)
            return false;
    buffer_printf(&listing->text, "}");
    request_reply_with_text(listing->request, listing->status, &listing->text);
    return true;
}

static int on_turn(sd_event_source *timer, usec_t now, void *userdata)
{
    Listing *listing = userdata;

    /* The model may be resting, with statuses from before a lift or a reload. */
    if (listing->describers)
        model_settle(daemon_model(listing->request->daemon));
    if (write_slice(listing, SLICE_SIZE))
        sd_event_source_set_floating(timer, false);
    else
        timer_set_after(timer, 0);
    return 0;
}

void request_reply_in_slices(Request *request, ExitStatus status, json_t *result,
                             const Describer *describers)
{
    sd_event *event = request->daemon->event;
    Listing *listing = new0(Listing, 1);

    *listing = (Listing){request, status, describers, result, json_object_iter(result)};
    buffer_printf(&listing->text, "{");
    /* A loop that has ended gives no more turns. */
    if (write_slice(listing,
                    sd_event_get_state(event) == SD_EVENT_FINISHED ? SIZE_MAX : SLICE_SIZE)) {
        listing_free(listing);
        return;
    }

    /* The loop owns the timer, and so frees the listing if the daemon stops first. */
    _cleanup_(sd_event_source_unrefp) sd_event_source *timer = timer_new(event, on_turn, listing);
    sd_event_source_set_destroy_callback(timer, listing_free);
    sd_event_source_set_floating(timer, true);
    timer_set_after(timer, 0);
}
