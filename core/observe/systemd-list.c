#include "core/observe/systemd-list.h"

#include "base/timer.h"
#include "base/vector.h"
#include "core/observe/systemd-bus.h"
#include "core/observe/systemd.h"

struct UnitListing {
    Bus *bus;
    sd_event_source *deadline;
    sd_bus_message *names; /* The answer to ListUnits, read as far as the unit being asked about. */
    VECTOR(StartedUnit) units;
    UnitListingDone done;
    void *userdata;
};

static void forget(UnitListing *listing)
{
    VECTOR_FOREACH(unit, listing->units) {
        free(unit->name);
        free(unit->fragment_path);
        free(unit->source_path);
    }
    VECTOR_CLEAR(listing->units);
    listing->names = sd_bus_message_unref(listing->names);
}

static void finish(UnitListing *listing, int error)
{
    listing->bus = bus_free(listing->bus);
    timer_set_at(listing->deadline, USEC_INFINITY);
    listing->done(error, listing->units.items, listing->units.n, listing->userdata);
}

static int take_answer(UnitListing *listing, sd_bus_message *reply)
{
    _cleanup_(unit_facts_done) UnitFacts facts = {0};

    if (sd_bus_message_is_method_error(reply, NULL))
        return -sd_bus_message_get_errno(reply);
    if (!listing->names) {
        listing->names = sd_bus_message_ref(reply);
        return sd_bus_message_enter_container(reply, 'a', "(ssssssouso)");
    }

    int r = unit_facts_read(&facts, reply, 0);
    if (r >= 0 && facts.id && facts.inactive_exit != 0)
        VECTOR_PUSH(listing->units, (StartedUnit){
                                        .name = TAKE_PTR(facts.id),
                                        .fragment_path = TAKE_PTR(facts.fragment_path),
                                        .source_path = TAKE_PTR(facts.source_path),
                                        .transient = facts.transient,
                                        .started_at = facts.inactive_exit,
                                        .active_at = facts.active_enter,
                                    });
    return r;
}

static int on_answer(sd_bus_message *reply, void *userdata, sd_bus_error *error)
{
    UnitListing *listing = userdata;
    const char *name = NULL;
    int r = take_answer(listing, reply);

    if (r >= 0)
        r = sd_bus_message_read(listing->names, "(ssssssouso)", &name, NULL, NULL, NULL, NULL, NULL,
                                NULL, NULL, NULL, NULL);
    if (r == 0)
        finish(listing, 0);
    else if (r < 0 ||
             systemd_ask(bus_connection(listing->bus), name, SYSTEMD_UNIT, on_answer, listing) < 0)
        bus_reconnect(listing->bus);
    return 1;
}

static void on_bus_changed(sd_bus *bus, void *userdata)
{
    UnitListing *listing = userdata;

    forget(listing);
    if (bus && systemd_call(bus, NULL, "ListUnits", on_answer, listing, NULL) < 0)
        bus_reconnect(listing->bus);
}

static int on_deadline(sd_event_source *timer, uint64_t now, void *userdata)
{
    finish(userdata, -ETIMEDOUT);
    return 0;
}

UnitListing *unit_listing_new(sd_event *event, usec_t timeout, UnitListingDone done, void *userdata)
{
    UnitListing *listing = new0(UnitListing, 1);

    *listing = (UnitListing){.done = done, .userdata = userdata};
    listing->bus = systemd_bus_new(event, SYSTEM_MANAGER, on_bus_changed, listing);
    listing->deadline = timer_new(event, on_deadline, listing);
    timer_set_after(listing->deadline, timeout);
    return listing;
}

UnitListing *unit_listing_free(UnitListing *listing)
{
    if (!listing)
        return NULL;
    forget(listing);
    bus_free(listing->bus);
    sd_event_source_disable_unref(listing->deadline);
    free(listing);
    return NULL;
}
