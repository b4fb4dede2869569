/* planarian watch */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/client.h"
#include "cli/units.h"

/* The alternate screen, with no cursor and no wrapping; and back. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

extern const Command command_status;

static void drop_cooling_beyond(json_t *incidents, size_t room)
{
    for (size_t i = json_array_size(incidents); i-- > 0 && json_array_size(incidents) > room;)
        if (!streq(json_get_string(json_array_get(incidents, i), "state"), "open"))
            json_array_remove(incidents, i);
}

/* The incidents get up to a third of the screen, and the worst units the rest. */
static void draw_tables(const json_t *status, const json_t *listed, size_t lines)
{
    json_t *incidents = json_object_get(listed, "incidents");
    size_t all = json_array_size(incidents) + json_get_integer(listed, "omitted");
    size_t share = lines / 3, unused = share;

    lines = usec_sub(lines, units_show_summary(status) + 1);
    putchar('\n');
    if (all > 0) {
        drop_cooling_beyond(incidents, share / 2); /* One may take two lines. */
        size_t left = all - table_print_within(units_incident_table(incidents), &unused);

        if (left > 0)
            render_line(STYLE_FAINT, "and %zu more incidents", left);
        putchar('\n');
        lines = usec_sub(lines, share - unused + (left > 0) + 1);
    }
    table_print_within(units_table(json_object_get(status, "units")), &lines);
}

static void draw(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *status = NULL, *incidents = NULL;
    size_t lines = render_height();

    client_try(invocation, "status", json_pack("{s:i, s:b}", "limit", (int)lines, "rows", true),
               &status);
    client_try(invocation, "incidents", json_pack("{s:i}", "limit", (int)lines), &incidents);

    fputs(CLEAR_SCREEN, stdout);
    render_text(STYLE_STRONG, "planarian");
    render_line(STYLE_FAINT, "  %s  q quits", FORMAT_LOCAL_TIME(clock_now(CLOCK_REALTIME)));
    if (status && incidents) /* Less the title, and the line that the cursor ends on. */
        draw_tables(status, incidents, lines - 2);
    else
        render_line(STYLE_BAD, "planariad does not answer.");
    fflush(stdout);
}

/* Returns false when it is time to go. */
static bool wait_for_next_frame(int signals, usec_t interval)
{
    struct pollfd fds[] = {{signals, POLLIN}, {isatty(STDIN_FILENO) ? STDIN_FILENO : -1, POLLIN}};
    struct signalfd_siginfo signal;
    char key;

    poll(fds, ELEMENTSOF(fds), (int)(MIN(interval, USEC_PER_HOUR) / USEC_PER_MSEC));
    if (fds[0].revents)
        return read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGWINCH;
    return !fds[1].revents || (read(STDIN_FILENO, &key, 1) == 1 && key != 'q' && key != 'Q');
}

static void run_on_screen(const Invocation *invocation, usec_t interval)
{
    static char frame[1 << 17]; /* A frame leaves in one write, so it does not flicker. */
    struct termios saved = {0};
    sigset_t mask;

    sigemptyset(&mask);
    sigaddset(&mask, SIGINT);
    sigaddset(&mask, SIGTERM);
    sigaddset(&mask, SIGHUP);
    sigaddset(&mask, SIGWINCH);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    _cleanup_close_ int signals = signalfd(-1, &mask, SFD_CLOEXEC);

    tcgetattr(STDIN_FILENO, &saved);
    struct termios keys = saved;
    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VSUSP] = keys.c_cc[VQUIT] =
        _POSIX_VDISABLE; /* They would leave the screen as it is. */
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);

    setvbuf(stdout, frame, _IOFBF, sizeof frame);
    fputs(ENTER_SCREEN, stdout);
    do
        draw(invocation);
    while (wait_for_next_frame(signals, interval));
    fputs(LEAVE_SCREEN, stdout);
    tcsetattr(STDIN_FILENO, TCSANOW, &saved);
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *status = NULL;
    usec_t interval = USEC_PER_SEC;

    if (!option_duration(invocation, "interval", &interval))
        return EXIT_USAGE;

    ExitStatus result = client_call(invocation, "status", json_pack("{s:i}", "limit", 1), &status);
    if (!status)
        return result;
    if (invocation->json || !isatty(STDOUT_FILENO))
        return command_status.run(invocation);
    run_on_screen(invocation, interval);
    return EXIT_OK;
}

const Command command_watch = {
    .name = "watch",
    .summary = "Follow units, recent results and incidents live",
    .details = "Without a terminal, or with --json, it prints the status once.",
    .group = GROUP_LOOK,
    .options = OPTIONS({"interval", "DURATION", "How often to redraw (1s)"}),
    .run = run,
};
