/* The rules of docs/architecture.md on what may use what. */
#include "base/strv.h"
#include "gym/harness/shell.h"

SCENARIO(includes_point_one_way)
{
    /* Each folder, and then those that it may include. */
    static const char *const layers[] = {
        "base",
        "sandbox|base",
        "journal|base",
        "prober|sandbox|base",
        "core|journal|prober|sandbox|base",
        "cli|core|journal|prober|sandbox|base",
    };

    for (size_t i = 0; i < ELEMENTSOF(layers); i++) {
        const char *includes =
            xasprintf("cd '%s' && grep -rn --include='*.[ch]' '^#include \"' %.*s", gym_source(),
                      (int)strcspn(layers[i], "|"), layers[i]);

        must("%s", includes);
        expect_text(run("%s | grep -vE '\"(%s)/'", includes, layers[i]).out, "");
    }
}

/* Whatever the model calls is its own, in a file that only computes, or on a short list. */
SCENARIO(the_model_does_no_io_and_reads_no_clock)
{
    need_program("nm");
    char **pure =
        strv_split(must("cd '%s' && nm -j --defined-only core/model/*.o base/alloc.o base/buffer.o "
                        "base/heap.o base/map.o base/parse.o base/strv.o base/text.o "
                        "core/manifest/config.o prober/probe.o",
                        gym_build()),
                   "\n");
    /* A compiler adds calls of its own, and fortifies the C library's under other names. */
    char **called = strv_split(must("nm -uj '%s'/core/model/*.o | sed -E 's/^__(.*)_chk$/\\1/' | "
                                    "grep -vE '^(__|_GLOBAL_|llvm_|mem|str)'",
                                    gym_build()),
                               "\n");

    expect(strv_contains(called, "map_get"));
    STRV_FOREACH(name, called)
        expectf(strv_contains(pure, *name) ||
                    strv_contains(STRV("abort", "bcmp", "bsearch", "format_duration", "free",
                                       "pthread_once", "qsort"),
                                  *name),
                "core/model calls %s", *name);
}
