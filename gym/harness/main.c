/* The gym's runner: gym [-v] [-j JOBS] [vm|bench|soak] [WORD…] runs the scenarios of a suite whose
 * path holds one of the words, several at once, since most of them spend their time waiting. */
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/vector.h"
#include "gym/harness/isolate.h"

typedef struct Tool {
    const char *name;
    ToolMain main;
} Tool;

typedef struct Job {
    const Scenario *scenario;
    char *directory;
    pid_t pid;
    int log;
    usec_t started;
} Job;

static VECTOR(const Scenario *) scenarios;
static VECTOR(Tool) tools;
static VECTOR(Job) jobs;
static unsigned passed, failed, skipped;
static bool verbose;

void scenario_register(const Scenario *scenario)
{
    VECTOR_PUSH(scenarios, scenario);
}

void tool_register(const char *name, ToolMain main)
{
    VECTOR_PUSH(tools, (Tool){name, main});
}

/* "probes/http/follows_redirects" for that scenario in gym/probes/http.c. */
static char *scenario_path(const Scenario *scenario)
{
    const char *file = scenario->file;

    for (const char *inner; (inner = strstr(file, "gym/"));)
        file = inner + strlen("gym/");
    return xasprintf("%.*s/%s", (int)strcspn(file, "."), file, scenario->name);
}

static bool is_chosen(const Scenario *scenario, Suite suite, char **words)
{
    _cleanup_free_ char *path = scenario_path(scenario);

    if (scenario->suite != suite)
        return false;
    STRV_FOREACH(word, words)
        if (strstr(path, *word))
            return true;
    return !*words;
}

static void job_start(const Scenario *scenario)
{
    /* Not below /tmp, which sandboxed commands do not share. */
    Job job = {scenario, xstrdup("/var/tmp/planarian-gym.XXXXXX")};

    job.log = memfd_create("log", MFD_CLOEXEC);
    expect(mkdtemp(job.directory) && fcntl(job.log, F_SETFL, O_APPEND) == 0);
    job.started = clock_now(CLOCK_MONOTONIC);
    job.pid = isolate_start(scenario, job.directory, verbose ? STDOUT_FILENO : job.log);
    VECTOR_PUSH(jobs, job);
}

static void job_finish(Job *job, int status)
{
    _cleanup_free_ char *path = scenario_path(job->scenario);
    _cleanup_(buffer_done) Buffer log = {0};
    double seconds = (double)(clock_now(CLOCK_MONOTONIC) - job->started) / USEC_PER_SEC;

    lseek(job->log, 0, SEEK_SET);
    fd_read_all(job->log, 64 * MIB, &log);
    const char *text = buffer_text(&log);
    bool sanitizers_quiet = !strstr(text, "Sanitizer:") && !strstr(text, "runtime error:");

    if (status == 0 && sanitizers_quiet) {
        passed++;
        printf("ok    %s (%.1fs)\n", path, seconds);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED) {
        skipped++;
        printf("skip  %s: %s", path, *text ? text : "\n");
    } else {
        failed++;
        printf("FAIL  %s (%.1fs%s)\n%s\n", path, seconds, WIFSIGNALED(status) ? ", cut short" : "",
               text + usec_sub(log.size, 6 * KIB));
    }
    close(job->log);
    isolate_clean(job->directory);
    free(job->directory);
    VECTOR_REMOVE(jobs, job);
}

static bool is_overdue(const Job *job)
{
    usec_t allowed = (job->scenario->seconds_max ?: 90) * USEC_PER_SEC;

    return job->scenario->suite != SUITE_SOAK &&
           clock_now(CLOCK_MONOTONIC) - job->started > allowed;
}

/* Waits until no more than that many jobs run. Returns false if the run was interrupted. */
static bool drain(size_t remaining)
{
    static bool interrupted;
    sigset_t signals;
    int status;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    while (jobs.n > (interrupted ? 0 : remaining)) {
        interrupted |= sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = 20000000}) > 0;
        VECTOR_FOREACH(job, jobs) {
            if (interrupted || is_overdue(job))
                kill(job->pid, SIGKILL);
            if (waitpid(job->pid, &status, WNOHANG) > 0) {
                job_finish(job, status);
                break;
            }
        }
    }
    return !interrupted;
}

static void prepare_all(Suite suite, char **words)
{
    VECTOR_FOREACH(scenario, scenarios) {
        bool wanted = (*scenario)->prepare && is_chosen(*scenario, suite, words);

        for (const Scenario **earlier = scenarios.items; wanted && earlier < scenario; earlier++)
            wanted =
                (*earlier)->prepare != (*scenario)->prepare || !is_chosen(*earlier, suite, words);
        if (wanted)
            (*scenario)->prepare();
    }
}

static void run_all(Suite suite, char **words, bool alone, size_t jobs_max)
{
    VECTOR_FOREACH(scenario, scenarios)
        if ((*scenario)->alone == alone && is_chosen(*scenario, suite, words) &&
            drain(jobs_max - 1))
            job_start(*scenario);
    drain(0);
}

static void set_environment(void)
{
    _cleanup_free_ char *self = realpath("/proc/self/exe", NULL);
    const char *build = dirname(dirname(self));
    _cleanup_free_ char *path = xasprintf(
        "%s:%s/gym:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", build, build);
    _cleanup_free_ char *here = getcwd(NULL, 0);
    _cleanup_free_ char *cache = getuid() == 0
                                     ? xstrdup("/var/cache/planarian-gym")
                                     : xasprintf("%s/.cache/planarian-gym", getenv("HOME"));

    setenv("PATH", path, true);
    setenv("PLANARIAN_BUILD", build, true);
    setenv("PLANARIAN_SOURCE", here, false);
    setenv("PLANARIAN_CACHE", cache, false);
    directory_make(gym_cache(), 0755);
}

static Suite suite_named(const char *word)
{
    static const char *const names[] = {
        [SUITE_VM] = "vm", [SUITE_BENCH] = "bench", [SUITE_SOAK] = "soak"};

    for (Suite suite = SUITE_VM; suite < ELEMENTSOF(names); suite++)
        if (streq(word, names[suite]))
            return suite;
    return SUITE_QUICK;
}

int main(int argc, char **argv)
{
    uint64_t jobs_max = 0;

    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2 && streq(argv[1], "tool")) {
        VECTOR_FOREACH(tool, tools)
            if (streq(tool->name, argv[2]))
                _exit(tool->main(argc - 2, argv + 2));
        fail("no tool is called %s", argv[2]);
    }

    for (int option; (option = getopt(argc, argv, "vj:")) >= 0;)
        if (option == 'v')
            verbose = true;
        else if (option != 'j' || parse_u64(optarg, &jobs_max) < 0)
            fail("usage: gym [-v] [-j JOBS] [vm|bench|soak] [WORD...]");

    char **words = argv + optind;
    Suite suite = suite_named(*words);
    words += suite != SUITE_QUICK;
    verbose |= suite == SUITE_BENCH || suite == SUITE_SOAK;
    if (jobs_max == 0)
        jobs_max = verbose ? 1 : sysconf(_SC_NPROCESSORS_ONLN) * (suite == SUITE_VM ? 1 : 3);

    set_environment();
    prepare_all(suite, words);
    run_all(suite, words, false, jobs_max);
    run_all(suite, words, true, 1);
    printf("gym: %u passed, %u failed, %u skipped\n", passed, failed, skipped);
    return failed > 0 || passed + skipped == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
