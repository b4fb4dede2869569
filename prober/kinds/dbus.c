/* The dbus kind: pings a name, reads a property or calls a method. Each value is a line.
 *
 * Every attempt has a connection of its own. The bus allows a connection only so many unanswered
 * calls and never forgets one, so on a shared one a wedged service would shut out the healthy. */
#include <inttypes.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strv.h"
#include "prober/net/dial.h"
#include "prober/net/watch.h"

#define BUS_NAME "org.freedesktop.DBus"
#define NOT_ADMITTED "the bus closed the connection; it may not admit the probe's user"

/* So that a peer that floods one connection holds up no other. */
enum {
    STEPS_IN_ONE_TURN = 16
};

typedef union BasicValue {
    uint8_t byte;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint16_t uint16;
    uint32_t uint32;
    uint64_t uint64;
    double real;
    const char *text;
} BasicValue;

static char *value_format(char type, BasicValue value)
{
    switch (type) {
    case SD_BUS_TYPE_BOOLEAN:
        return xstrdup(value.int32 ? "true" : "false");
    case SD_BUS_TYPE_BYTE:
        return xasprintf("%u", value.byte);
    case SD_BUS_TYPE_INT16:
        return xasprintf("%d", value.int16);
    case SD_BUS_TYPE_UINT16:
        return xasprintf("%u", value.uint16);
    case SD_BUS_TYPE_INT32:
    case SD_BUS_TYPE_UNIX_FD:
        return xasprintf("%" PRId32, value.int32);
    case SD_BUS_TYPE_UINT32:
        return xasprintf("%" PRIu32, value.uint32);
    case SD_BUS_TYPE_INT64:
        return xasprintf("%" PRId64, value.int64);
    case SD_BUS_TYPE_UINT64:
        return xasprintf("%" PRIu64, value.uint64);
    case SD_BUS_TYPE_DOUBLE:
        return xasprintf("%.15g", value.real);
    default:
        return xstrdup(value.text);
    }
}

/* Keeps the values in order, whatever containers they are in. Returns false to read no further. */
static bool keep_values(Attempt *attempt, sd_bus_message *message)
{
    const char *contents;
    BasicValue value;
    char type;

    while (sd_bus_message_peek_type(message, &type, &contents) > 0) {
        if (contents) {
            if (sd_bus_message_enter_container(message, type, contents) <= 0 ||
                !keep_values(attempt, message) || sd_bus_message_exit_container(message) < 0)
                return false;
            continue;
        }
        if (sd_bus_message_read_basic(message, type, &value) <= 0)
            return false;

        _cleanup_free_ char *text = value_format(type, value);
        if (!attempt_keep(attempt, text, strlen(text)) || !attempt_keep(attempt, "\n", 1))
            return false;
    }
    return true;
}

static void report_error(Attempt *attempt, sd_bus *bus, const sd_bus_error *error)
{
    const char *name = attempt->spec->target;
    /* These say that we may not ask, not that the service is unwell. */
    bool ours = sd_bus_error_has_names(error, SD_BUS_ERROR_ACCESS_DENIED, SD_BUS_ERROR_AUTH_FAILED,
                                       SD_BUS_ERROR_INTERACTIVE_AUTHORIZATION_REQUIRED,
                                       SD_BUS_ERROR_LIMITS_EXCEEDED, SD_BUS_ERROR_NO_MEMORY);

    if (sd_bus_is_ready(bus) <= 0)
        attempt_finish(attempt, OUTCOME_ERROR, NOT_ADMITTED);
    else if (sd_bus_error_has_names(error, SD_BUS_ERROR_SERVICE_UNKNOWN,
                                    SD_BUS_ERROR_NAME_HAS_NO_OWNER))
        attempt_finish(attempt, OUTCOME_FAIL, "nothing on the bus owns the name %s", name);
    else
        attempt_finish(attempt, ours ? OUTCOME_ERROR : OUTCOME_FAIL, "%s: %s", error->name,
                       error->message ?: "no reason was given");
}

static int on_reply(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    Attempt *attempt = userdata;

    if (error) {
        report_error(attempt, sd_bus_message_get_bus(reply), error);
        return 0;
    }
    keep_values(attempt, reply);
    if (attempt_judge_output(attempt))
        attempt_finish(attempt, OUTCOME_PASS, "%s answers", attempt->spec->target);
    return 0;
}

/* By convention org.example.Name is at /org/example/Name. */
static char *path_of_name(const char *name)
{
    char *path = xasprintf("/%s", name);

    for (char *c = path; *c; c++)
        *c = *c == '.' ? '/' : *c == '-' || *c == ':' ? '_' : *c;
    return path;
}

static int call(Attempt *attempt, sd_bus *bus)
{
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *message = NULL;
    const ProbeSpec *spec = attempt->spec;
    _cleanup_free_ char *path = xstrdup(spec->path) ?: path_of_name(spec->target);
    const char *named = spec->interface ?: spec->target;
    const char *interface = spec->method ? named : BUS_NAME ".Peer";
    const char *member = spec->method ?: "Ping";
    int r;

    if (spec->property) {
        interface = BUS_NAME ".Properties";
        member = "Get";
    }
    r = sd_bus_message_new_method_call(bus, &message, spec->target, path, interface, member);
    if (r >= 0 && spec->property)
        r = sd_bus_message_append(message, "ss", named, spec->property);
    /* Looking at a service must not start it. */
    if (r >= 0)
        r = sd_bus_message_set_auto_start(message, false);
    /* The worker enforces the deadline. */
    return r < 0 ? r : sd_bus_call_async(bus, NULL, message, on_reply, attempt, UINT64_MAX);
}

/* sd-bus would also take transports that run a program or block on a name server. */
static bool is_local_address(const char *address)
{
    _cleanup_strv_ char **choices = strv_split(address, ";");

    STRV_FOREACH(choice, choices)
        if (!startswith(*choice, "unix:"))
            return false;
    return true;
}

static char *bus_address(const char *bus)
{
    if (!bus || streq(bus, "system"))
        return xstrdup("unix:path=/run/dbus/system_bus_socket");
    if (streq(bus, "session"))
        return xasprintf("unix:path=/run/user/%u/bus", getuid());
    return xstrdup(bus);
}

static int on_admitted(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
    attempt_set_queueing(userdata, false);
    return 0;
}

/* Attached to the loop, each connection would be consulted in every turn, at a quadratic cost. */
static void on_ready(int fd, uint32_t events, void *userdata)
{
    Attempt *attempt = userdata;
    sd_bus *bus = attempt->state;
    int r = 1;

    for (int i = 0; r > 0 && i < STEPS_IN_ONE_TURN && !attempt_is_finished(attempt); i++)
        r = sd_bus_process(bus, NULL);
    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, NOT_ADMITTED);
    if (attempt_is_finished(attempt))
        return;

    /* What is left to do may have been read already, and a writable socket brings another turn. */
    r = watch_set(attempt->event, fd, r > 0 ? EPOLLIN | EPOLLOUT : sd_bus_get_events(bus), on_ready,
                  attempt);
    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot wait for the answer: %s", strerror(-r));
}

static int bus_open(Attempt *attempt, const char *address)
{
    sd_bus *bus;
    int r = is_local_address(address) ? sd_bus_new(&bus) : -EPROTONOSUPPORT;

    if (r < 0)
        return r;
    attempt->state = bus;
    sd_bus_set_address(bus, address);
    sd_bus_set_bus_client(bus, true);
    sd_bus_negotiate_fds(bus, false);
    /* A bus lets in only a few dozen at a time. Thousands at its door would shut out all others. */
    attempt_set_queueing(attempt, true);
    sd_bus_set_connected_signal(bus, true);
    r = sd_bus_match_signal_async(bus, NULL, BUS_NAME ".Local", NULL, BUS_NAME ".Local",
                                  "Connected", on_admitted, NULL, attempt);
    return r < 0 ? r : sd_bus_start(bus);
}

static void dbus_start(Attempt *attempt)
{
    _cleanup_free_ char *address = bus_address(attempt->spec->bus);
    int r;

    attempt_enter(attempt, PHASE_CONNECT);
    r = bus_open(attempt, address);
    /* With the bus down we learn nothing about a service, unless the service is the bus. */
    if (r < 0) {
        attempt_finish(attempt,
                       streq(attempt->spec->target, BUS_NAME) ? socket_error_outcome(-r)
                                                              : OUTCOME_ERROR,
                       "cannot connect to the bus at %s: %s", address, strerror(-r));
        return;
    }

    attempt_enter(attempt, PHASE_READ);
    r = call(attempt, attempt->state);
    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot make the call: %s",
                       r == -EINVAL ? "a name or path is not valid in D-Bus" : strerror(-r));
    else
        on_ready(sd_bus_get_fd(attempt->state), 0, attempt);
}

static void dbus_release(Attempt *attempt)
{
    int fd = attempt->state ? sd_bus_get_fd(attempt->state) : -1;

    if (fd >= 0)
        watch_set(attempt->event, fd, 0, NULL, NULL);
    attempt_set_queueing(attempt, false);
    sd_bus_close_unref(attempt->state);
}

const KindOperations kind_dbus = {dbus_start, dbus_release};
