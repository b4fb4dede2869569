/* planariad: its command line, and the life of the process. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/daemon/daemon.h"

static const char usage[] =
    "usage: planariad [--home DIR]\n\n"
    "Watches this machine's services and repairs them. It stays in the foreground,\n"
    "reloads on SIGHUP and stops on SIGTERM.\n\n"
    "  --home DIR   Use the private instance in DIR (also $PLANARIAN_HOME)\n"
    "  --help       Show this help\n"
    "  --version    Show the version\n";

/* The loop takes these through descriptors, and threads inherit the mask. */
static void block_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static ExitStatus serve(const Places *places)
{
    Legacy legacy = {.listener = -1};
    ExitStatus status = EXIT_OK;

    for (bool again = true; again;) {
        Daemon *daemon;

        status = daemon_new(places, &legacy, &daemon);
        if (status != EXIT_OK)
            break;
        sd_notify(false, "READY=1");
        int r = sd_event_loop(daemon->event);
        if (r < 0) {
            log_error_errno(r, "The event loop failed");
            status = EXIT_FAILED;
        }
        again = daemon->reopen;
        /* While the journal's lock is held, the socket cannot be a successor's. */
        if (!again)
            unlink(places->socket);
        daemon_free(daemon);
    }
    fd_close(legacy.listener);
    config_free(legacy.config);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"home", required_argument, NULL, 'H'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    _cleanup_(places_done) Places places = {0};
    const char *home = NULL;
    int option;

    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'H')
        home = optarg;
    if (option == 'h' || option == 'V') {
        fputs(option == 'h' ? usage : "planariad " PACKAGE_VERSION "\n", stdout);
        return EXIT_OK;
    }
    if (option >= 0 || optind < argc || streq(home, "")) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }

    umask(022);
    block_signals();
    places_init(&places, home);
    return serve(&places);
}
