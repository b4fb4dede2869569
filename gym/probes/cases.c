#include "gym/probes/cases.h"

#include <stdio.h>

#include "base/buffer.h"
#include "gym/harness/instance.h"

static void manifest_write(const ProbeCase *cases, size_t n)
{
    Buffer text = {0};

    buffer_printf(&text, "units:\n  service:cases:\n    probes:\n");
    for (size_t i = 0; i < n; i++) {
        const char *keys = cases[i].keys;

        buffer_printf(&text, "      p%zu: {%s", i,
                      strstr(keys, "timeout:") ? "" : "timeout: 20s, ");
        for (const char *home; (home = strstr(keys, "$HOME")); keys = home + strlen("$HOME"))
            buffer_printf(&text, "%.*s%s", (int)(home - keys), keys, gym_home());
        buffer_printf(&text, "%s}\n", keys);
    }
    write_text("cases.yaml", "%s", text.data);
}

static bool case_holds(const ProbeCase *wanted, const json_t *result)
{
    const char *detail = json_get_string(result, "detail") ?: "";
    const char *output = json_get_string(result, "output") ?: "";
    const char *ending =
        xasprintf("%s/%s", json_get_string(result, "outcome"), json_get_string(result, "phase"));

    return startswith(ending, wanted->outcome) && strstr(detail, wanted->detail ?: "") &&
           strstr(output, wanted->output ?: "") &&
           !(wanted->absent && strstr(json_dumps(result, 0), wanted->absent)) &&
           json_get_boolean(result, "truncated") == wanted->truncated;
}

static json_t *manifest_run(void)
{
    json_t *report = run_json("planarian probe run --manifest cases.yaml --json");

    return json_object_get(report, "results");
}

json_t *cases_check(const ProbeCase *cases, size_t n)
{
    json_t *ordered = json_array();
    size_t wrong = 0;

    manifest_write(cases, n);
    json_t *results = manifest_run();
    /* A loaded machine may hold the worker up. One that blocks by itself does so every time. */
    for (int i = 0; i < 3 && json_find(results, "outcome", "abandoned"); i++)
        results = manifest_run();

    for (size_t i = 0; i < n; i++) {
        json_t *result = json_find(results, "probe", xasprintf("p%zu", i));

        expectf(result, "no result for %s", cases[i].keys);
        json_array_append(ordered, result);

        bool holds = case_holds(&cases[i], result);
        printf("%s %.100s\n     %s: %s\n", holds ? "ok  " : "FAIL", cases[i].keys,
               json_get_string(result, "outcome"), json_get_string(result, "detail"));
        if (!holds)
            printf("     wanted %s \"%s\", got %.700s\n", cases[i].outcome, cases[i].detail ?: "",
                   json_dumps(result, 0));
        wrong += !holds;
    }
    expectf(wrong == 0, "%zu of %zu probes gave the wrong result", wrong, n);
    return ordered;
}

const char *first_probe(const char *unit, const char *member)
{
    return json_get_string(json_array_get(json_object_get(unit_json(unit), "probes"), 0), member);
}
