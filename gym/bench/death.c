/* From a process's death to the first line of the script that replaces it. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gym/bench/meter.h"
#include "gym/repair/bed.h"

enum {
    DEATHS = 4,
    DEATHS_FOR_POLL = 10, /* With few, the mean would depend on where in the poll they fall. */
};

/* No death is a regression of the last, so none is repaired with a back-off. */
#define FORGETFUL "budget: {repairs: 1, window: 500ms}, cooling: 100ms"

static int open_fifo(const char *path)
{
    expect(mkfifo(path, 0666) == 0);
    return open(path, O_RDWR | O_CLOEXEC);
}

static void await_start(int fifo)
{
    char line;

    expectf(poll(&(struct pollfd){fifo, POLLIN}, 1, 30000) == 1, "nothing was started");
    expect(read(fifo, &line, 1) == 1);
}

/* The mean in milliseconds, over deaths that are spread evenly across a one-second poll. */
static double measure(int fifo, const char *find_pid, unsigned deaths)
{
    double total = 0;

    await_start(fifo);
    for (unsigned i = 0; i < deaths; i++) {
        sleep_ms(2000 + (2 * i + 1) * 500 / deaths);
        pid_t pid = (pid_t)strtol(must("%s", find_pid), NULL, 10);
        usec_t killed = clock_now(CLOCK_MONOTONIC);

        expect(pid > 1 && kill(pid, SIGKILL) == 0);
        waitpid(pid, NULL, 0); /* An orphan is ours, and monit takes a zombie for alive. */
        await_start(fifo);
        total += milliseconds_since(killed);
    }
    return total / deaths;
}

static double measure_checker(int fifo, const char *command, unsigned deaths)
{
    must("./start");
    pid_t checker = spawn("%s >/dev/null 2>&1", command);
    double mean = measure(fifo, "cat victim.pid", deaths);

    eventually(10, run("kill -0 $(cat victim.pid) 2>&1").status == 0);
    finish(checker, SIGTERM);
    must("kill $(cat victim.pid)");
    return mean;
}

#define VICTIM "[Service]\nExecStart=sh -c 'echo >/root/started; exec sleep 777'\n"

static void show_against(double monit, const char *name, double ours)
{
    show_figure(name, ours, "ms");
    show_target("against monit", ours / monit, 0.05, "x");
}

static void measure_under_systemd(double monit)
{
    nspawn_write("/etc/systemd/journald.conf.d/quiet.conf", "[Journal]\nForwardToConsole=no\n");
    service_write("victim", VICTIM);
    service_write("floor", VICTIM "Restart=always\nRestartSec=0");
    bed_start("", "", "  service:victim: {systemd: victim, " FORGETFUL "}\n");

    int fifo = open_fifo(nspawn_path("/root/started"));
    nspawn_must("systemctl start victim");
    double ours = measure(fifo, "pgrep -fx 'sleep 777'", DEATHS);
    nspawn_must("systemctl stop victim planariad && systemctl start floor");
    show_figure("systemd's own Restart=", measure(fifo, "pgrep -fx 'sleep 777'", DEATHS), "ms");
    show_against(monit, "planarian, through systemd", ours);
}

NSPAWN_SCENARIO(death_to_repair, .suite = SUITE_BENCH, .seconds_max = 240)
{
    const char *home = gym_home();
    int fifo = open_fifo("started");

    need_program("monit");
    write_text("start",
               "#!/bin/sh\necho >%s/started\nsetsid sleep 1000 >/dev/null 2>&1 &\n"
               "echo $! >%s/victim.pid\n",
               home, home);
    write_text("monitrc",
               "set daemon 1\nset idfile %s/monit.id\nset statefile %s/monit.state\n"
               "check process victim with pidfile %s/victim.pid\n  start program = \"%s/start\"\n",
               home, home, home, home);
    write_text("config/planarian.yaml", "builtin_units: false\n");
    write_text("config/units.d/victim.yaml",
               "units:\n  service:victim: {repair: [{command: [%s/start]}], " FORGETFUL ",\n"
               "    probes: {alive: {process: %s/victim.pid, per: 1s}}}\n",
               home, home);
    must("chmod 600 monitrc");

    double monit = measure_checker(fifo, "monit -I -c monitrc", DEATHS_FOR_POLL);
    printf("From a death to its repair\n");
    show_figure("monit, polling every second", monit, "ms");
    show_against(monit, "planarian, with a process probe",
                 measure_checker(fifo, "planariad", DEATHS));
    measure_under_systemd(monit);
}
