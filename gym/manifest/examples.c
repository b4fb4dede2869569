/* The examples in the manual are valid, to planarian and to an editor. */
#include "gym/manifest/examples.h"

#include <glob.h>

#include "base/strv.h"
#include "core/manifest/keys.h"
#include "gym/harness/shell.h"

/* Whether the first key that is not a place for anchors is one of these. */
static bool opens_with(const Key *keys, const char *text)
{
    char **lines = strv_split(text, "\n");
    size_t indent = strspn(text, " "); /* A block in a list is indented as a whole. */

    STRV_FOREACH(line, lines) {
        char *key = *line + MIN(indent, strlen(*line));

        if (!strchr("# -", *key) && !startswith(key, "x-"))
            return strchr(key, ':') && key_find(keys, strsep(&key, ":"), 0);
    }
    return false;
}

/* A man page's blocks have no language. */
void extract_examples(const char *path)
{
    const char *fence = endswith(path, ".md") ? "```yaml\n" : "\n```\n", *end;
    unsigned number = 0;

    for (const char *at = read_text(path); (at = strstr(at, fence)); at = end + 4) {
        at += strlen(fence);
        expect((end = strstr(at, "```")));

        char *text = xmemdup(at, end - at), *name = xasprintf("%s-%u", basename(path), ++number);
        if (opens_with(settings_keys, text))
            write_text(xasprintf("settings/%s/planarian.yaml", name), "%s", text);
        else if (opens_with(manifest_keys, text) || endswith(path, ".md"))
            write_text(xasprintf("manifests/%s.yaml", name), "%s", text);
        end--;
    }
}

static void gather_examples(void)
{
    glob_t pages;

    glob(xasprintf("%s/{README.md,docs/*.md,docs/*.scd}", gym_source()), GLOB_BRACE, NULL, &pages);
    STRV_FOREACH(page, pages.gl_pathv)
        extract_examples(*page);
    must("cp '%s'/data/examples/*.yaml manifests/", gym_source());
    expect(count_text(must("ls manifests/* settings/*/*"), "\n") >= 3);
}

SCENARIO(every_example_passes_check)
{
    gather_examples();
    expect_text(must("for file in manifests/* settings/*/*; do "
                     "planarian check --portable $file 2>&1 >/dev/null; done; true"),
                "");
}

SCENARIO(the_schema_takes_the_examples_and_refuses_mistakes)
{
    static const char *const mistaken[] = {
        "unit: {}",
        "units: {a: {scope: everyone}}",
        "units: {a: {probes: {p: {timeout: 1s}}}}",
        "units: {a: {probes: {p: {tcp: 'h:1', http: 'http://h'}}}}",
        "units: {a: {probes: {p: {tcp: 'h:1', status: 200}}}}",
        "units: {a: {repair: [{}]}}",
    };

    if (run("/usr/bin/python3 -c 'import jsonschema, yaml'").status != 0)
        skip("needs Python's jsonschema and yaml");
    write_text("validate",
               "#!/usr/bin/python3\n"
               "import json, sys, jsonschema, yaml\n"
               "schema = json.load(sys.stdin)\n"
               "jsonschema.Draft7Validator.check_schema(schema)\n"
               "validator = jsonschema.Draft7Validator(schema)\n"
               "for path in sys.argv[1:]:\n"
               "    if not all(map(validator.is_valid, yaml.safe_load_all(open(path)))):\n"
               "        print(path)\n");

    gather_examples();
    expect_text(must("planarian schema | ./validate manifests/*"), "");
    expect_text(must("planarian schema --settings | ./validate settings/*/*"), "");

    for (size_t i = 0; i < ELEMENTSOF(mistaken); i++)
        write_text(xasprintf("mistaken/%zu", i), "%s", mistaken[i]);
    expect_text(must("planarian schema | ./validate mistaken/*"), must("ls mistaken/*"));
}
