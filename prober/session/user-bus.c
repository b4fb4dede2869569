/* prober/session/user-bus.c: the foreground signals on a user's bus. Asking starts no service. */
#include "prober/session/user-bus.h"

#include <stdio.h>

#include "base/strv.h"
#include "prober/foreground.h"
#include "prober/session/socket.h"

#define NOTIFICATIONS "org.freedesktop.Notifications"
#define NOTIFICATIONS_PATH "/org/freedesktop/Notifications"

enum {
    GNOME_INHIBIT_IDLE = 8,
    KDE_CHANGE_SCREEN_SETTINGS = 4,
};

typedef struct Question {
    const char *service, *path, *interface;
    const char *property, *method; /* One of the two. */
    uint32_t argument;             /* 0: the method takes none. */
    ForegroundSignal signal;
} Question;

static const Question questions[] = {
    {"com.feralinteractive.GameMode", "/com/feralinteractive/GameMode",
     "com.feralinteractive.GameMode", .property = "ClientCount", .signal = FOREGROUND_GAMEMODE},

    /* Neither GNOME nor KDE says whether the inhibitor's window is fullscreen. */
    {"org.gnome.SessionManager", "/org/gnome/SessionManager", "org.gnome.SessionManager",
     .method = "IsInhibited", GNOME_INHIBIT_IDLE, FOREGROUND_FULLSCREEN_INHIBITOR},
    {"org.kde.Solid.PowerManagement", "/org/kde/Solid/PowerManagement/PolicyAgent",
     "org.kde.Solid.PowerManagement.PolicyAgent", .method = "HasInhibition",
     KDE_CHANGE_SCREEN_SETTINGS, FOREGROUND_FULLSCREEN_INHIBITOR},

    /* KDE, dunst, mako, swaync. */
    {NOTIFICATIONS, NOTIFICATIONS_PATH, NOTIFICATIONS, .property = "Inhibited",
     .signal = FOREGROUND_DO_NOT_DISTURB},
    {NOTIFICATIONS, NOTIFICATIONS_PATH, "org.dunstproject.cmd0", .property = "paused",
     .signal = FOREGROUND_DO_NOT_DISTURB},
    {NOTIFICATIONS, "/fr/emersion/Mako", "fr.emersion.Mako", .method = "ListModes",
     .signal = FOREGROUND_DO_NOT_DISTURB},
    {"org.erikreider.swaync.cc", "/org/erikreider/swaync/cc", "org.erikreider.swaync.cc",
     .method = "GetDnd", .signal = FOREGROUND_DO_NOT_DISTURB},
};

static const Question gnome_shell = {"org.gnome.Shell", "/", "org.freedesktop.DBus.Peer",
                                     .method = "Ping"};

/* NULL unless the question was answered. */
static sd_bus_message *ask(sd_bus *bus, const Question *q)
{
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *call = NULL;
    sd_bus_message *reply = NULL;
    int r = sd_bus_message_new_method_call(
        bus, &call, q->service, q->path,
        q->method ? q->interface : "org.freedesktop.DBus.Properties", q->method ?: "Get");

    if (r >= 0)
        r = sd_bus_message_set_auto_start(call, false);
    if (r >= 0 && q->property)
        r = sd_bus_message_append(call, "ss", q->interface, q->property);
    if (r >= 0 && q->argument)
        r = sd_bus_message_append(call, "u", q->argument);
    if (r >= 0)
        (void)sd_bus_call(bus, call, DESKTOP_TIMEOUT, NULL, &reply);
    return reply;
}

/* Yes is true, a count above zero, or a list of modes with the one that mako's manual suggests. */
static bool says_yes(sd_bus_message *reply)
{
    _cleanup_strv_ char **modes = NULL;
    int32_t value;
    char type;

    (void)sd_bus_message_enter_container(reply, SD_BUS_TYPE_VARIANT, NULL);
    if (sd_bus_message_peek_type(reply, &type, NULL) <= 0)
        return false;
    if (type == SD_BUS_TYPE_BOOLEAN || type == SD_BUS_TYPE_INT32)
        return sd_bus_message_read_basic(reply, type, &value) > 0 && value > 0;
    return sd_bus_message_read_strv(reply, &modes) > 0 && strv_contains(modes, "do-not-disturb");
}

static sd_bus *bus_open(const char *socket_name, bool brokered)
{
    _cleanup_(sd_bus_close_unrefp) sd_bus *bus = NULL;
    _cleanup_free_ char *path = runtime_path(socket_name);
    _cleanup_free_ char *address = xasprintf("unix:path=%s", path);

    if (sd_bus_new(&bus) < 0 || sd_bus_set_address(bus, address) < 0 ||
        sd_bus_set_bus_client(bus, brokered) < 0 ||
        sd_bus_set_method_call_timeout(bus, DESKTOP_TIMEOUT) < 0 || sd_bus_start(bus) < 0)
        return NULL;
    return TAKE_PTR(bus);
}

/* Whether the user's manager holds the bus's socket, so that connecting would start the bus. */
static bool bus_is_dormant(void)
{
    _cleanup_(sd_bus_close_unrefp) sd_bus *manager = bus_open("systemd/private", false);
    _cleanup_free_ char *state = NULL;

    return manager && (sd_bus_get_property_string(
                           manager, NULL, "/org/freedesktop/systemd1/unit/dbus_2esocket",
                           "org.freedesktop.systemd1.Unit", "SubState", NULL, &state) < 0 ||
                       streq(state, "listening"));
}

static bool gnome_hides_banners(UserBus *user)
{
    _cleanup_free_ char *path = xasprintf("%s/.config/dconf/user", getenv("HOME") ?: "");
    struct stat settings = {0};
    char value[16] = "";

    (void)stat(path, &settings);
    if (user->banners_known &&
        memcmp(&settings.st_ctim, &user->settings_changed, sizeof(settings.st_ctim)) == 0)
        return user->banners_hidden;

    /* dconf reads its file directly. Without GIO_USE_VFS, GLib may start gvfsd. */
    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
    FILE *output = popen("GIO_USE_VFS=local gsettings get org.gnome.desktop.notifications "
                         "show-banners 2>/dev/null </dev/null",
                         "re");
    if (!output)
        return false;
    user->banners_hidden = fgets(value, sizeof(value), output) && streq(value, "false\n");
    user->banners_known = true;
    user->settings_changed = settings.st_ctim;
    pclose(output);
    return user->banners_hidden;
}

unsigned user_bus_signals(UserBus *user)
{
    unsigned signals = 0;

    /* Discards late replies and broadcasts, and notices a bus that has gone. */
    while (user->bus && sd_bus_process(user->bus, NULL) > 0)
        ;
    if (user->bus && sd_bus_is_open(user->bus) <= 0)
        user_bus_done(user);
    if (!user->bus && !bus_is_dormant())
        user->bus = bus_open("bus", true);
    if (!user->bus)
        return 0;

    for (const Question *q = questions; q < questions + ELEMENTSOF(questions); q++) {
        _cleanup_(sd_bus_message_unrefp) sd_bus_message *reply = ask(user->bus, q);

        if (reply && says_yes(reply))
            signals |= q->signal;
    }

    _cleanup_(sd_bus_message_unrefp) sd_bus_message *gnome = ask(user->bus, &gnome_shell);
    if (gnome && gnome_hides_banners(user))
        signals |= FOREGROUND_DO_NOT_DISTURB;
    return signals;
}

void user_bus_done(UserBus *user)
{
    user->bus = sd_bus_close_unref(user->bus);
}
