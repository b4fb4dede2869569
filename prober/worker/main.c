/* prober/worker/main.c: planarian-prober, which planarian-sandbox starts once it is confined. */
#include <err.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sysexits.h>
#include <unistd.h>

#include "prober/session/session.h"
#include "prober/worker/worker.h"

int main(int argc, char **argv)
{
    if (geteuid() == 0)
        errx(EX_NOPERM, "planariad runs this program, and never as root");
    /* Secrets pass through its memory. */
    prctl(PR_SET_DUMPABLE, 0);
    /* Before Linux 6.14 a program run from a descriptor is named after the number. */
    prctl(PR_SET_NAME, "planarian-prober");
    signal(SIGPIPE, SIG_IGN);
    unsetenv("GNUTLS_NO_IMPLICIT_INIT"); /* It was for us, and would break a command's TLS. */

    if (argc == 3 && streq(argv[1], "session"))
        return session_main(argv[2]);
    if (argc != 1)
        errx(EX_USAGE, "planariad runs this program");
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* So that a command's orphans stay within reach. */
    worker_run();
}
