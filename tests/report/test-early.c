#include <libgen.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/strv.h"
#include "core/report/early.h"
#include "tests/test.h"

#define END (10 * USEC_PER_SEC)

static void put(const char *path, const char *text)
{
    _cleanup_free_ char *copy = xstrdup(path);

    ck_assert_int_eq(directory_make(dirname(copy), 0755), 0);
    ck_assert_int_eq(file_replace(path, text, strlen(text), 0755, false), 0);
}

static void assert_items(json_t *findings, char *const *items)
{
    STRV_FOREACH(item, items)
        ck_assert_msg(json_object_del(findings, *item) == 0, "%s was not found", *item);
    ck_assert_msg(json_object_size(findings) == 0, "%s was found",
                  json_object_iter_key(json_object_iter(findings)));
}

TEST(units_are_declared_by_file_or_by_name)
{
    static const StartedUnit units[] = {
        {"planarian-ready.target", "/units/r", .started_at = END, .active_at = END},
        {"inside.service", "/units/inside.service", .started_at = 1},
        {"getty@tty1.service", "/elsewhere/getty@.service", .started_at = 1},
        {"home.mount", "/run/systemd/generator/home.mount", "/declared-fstab", .started_at = 1},
        {"dev-vda.device", .started_at = 1},
        {"proc.mount", .started_at = 1},
        {"later.service", "/elsewhere/later.service", .started_at = END + 1},
        {"neighbour.service", "/units-2/neighbour.service", .started_at = 1},
        {"sysv.service", "/run/systemd/generator.late/sysv.service", "/init.d/x", .started_at = 1},
        {"run-1.service", "/units/run-1.service", .transient = true, .started_at = 1},
        {"deleted.service", .started_at = 1},
    };
    _cleanup_(closure_done) Closure closure = {0};
    _cleanup_(json_decrefp) json_t *findings = json_object();

    ck_assert_int_eq(chdir(test_directory()), 0);
    put("closure", "\xef\xbb\xbf/units\r\n\r\n# /elsewhere\r  getty@*.service \r\n/declared-fstab");
    ck_assert_int_eq(closure_add_file(&closure, "closure"), 0);

    ck_assert(early_boot_end(units + 1, ELEMENTSOF(units) - 1) == USEC_INFINITY);
    early_check_units(&closure, units, ELEMENTSOF(units), early_boot_end(units, 1), findings);
    assert_items(findings, STRV("unit:neighbour.service", "unit:sysv.service", "unit:run-1.service",
                                "unit:deleted.service"));
}

static void put_process(int pid, const char *program, long seconds)
{
    _cleanup_free_ char *stat = xasprintf("proc/%d/stat", pid),
                        *exe = xasprintf("proc/%d/exe", pid);
    _cleanup_free_ char *text =
        xasprintf("%d (a) 1 (b) S 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 %ld 7", pid,
                  seconds * sysconf(_SC_CLK_TCK));

    put(stat, text);
    ck_assert(!program || symlink(program, exe) == 0);
}

TEST(programs_count_only_if_they_were_early)
{
    _cleanup_(closure_done) Closure closure = {0};
    _cleanup_(json_decrefp) json_t *findings = json_object();

    ck_assert_int_eq(chdir(test_directory()), 0);
    closure_add(&closure, "/store/init");
    put_process(1, "/store/init (deleted)", 0);
    put_process(2, NULL, 0);
    put_process(3, "/opt/early\n", 9);
    put_process(4, "/opt/early\n", 9);
    put_process(5, "/home/alice/later", 10);

    early_check_processes(&closure, ".", END, findings);
    assert_items(findings, STRV("process:/opt/early\\x0a"));
}

TEST(generators_and_udev_helpers_are_found_by_their_files)
{
    _cleanup_(closure_done) Closure closure = {0};
    _cleanup_(json_decrefp) json_t *findings = json_object();

    ck_assert_int_eq(chdir(test_directory()), 0);
    closure_add(&closure, "/bin/true");
    put("usr/lib/systemd/system-generators/masked", "");
    put("etc/systemd/system-generators/stray", "");
    ck_assert_int_eq(symlink("/dev/null", "etc/systemd/system-generators/masked"), 0);
    put("usr/lib/udev/rules.d/1.rules", "RUN+=\"/bin/ls\"\n");
    put("etc/udev/rules.d/1.rules", "# RUN+=\"/bin/cat\"\nRUN{builtin}+=\"kmod\", RUN+=\"/none\"\n"
                                    "RUN+=\"/bin/true x\", RUN{program} += \"/bin/false x\"\n");

    early_check_helpers(&closure, ".", findings);
    assert_items(findings,
                 STRV("process:./etc/systemd/system-generators/stray", "process:/bin/false"));
}
