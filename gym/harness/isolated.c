/* gym/harness/isolated.c: "gym tool isolated COMMAND…" runs a command as a scenario is run, for
 * programs that are not to be trusted with the machine. */
#include <unistd.h>

#include "gym/harness/isolate.h"
#include "gym/harness/shell.h"

static char **command;

static void run_command(void)
{
    unsetenv("PLANARIAN_HOME");
    /* The first process of a pid namespace ignores signals, so the command is the second. */
    pid_t pid = fork();
    if (pid == 0) {
        execvp(command[0], command);
        fail("cannot run %s: %s", command[0], strerror(errno));
    }
    _exit(finish(pid, 0));
}

TOOL(isolated)
{
    char directory[] = "/var/tmp/planarian-gym.XXXXXX";

    command = argv + 1;
    expect(argc > 1 && mkdtemp(directory));
    int status =
        finish(isolate_start(&(Scenario){.run = run_command}, directory, STDOUT_FILENO), 0);
    isolate_clean(directory);
    return status;
}
