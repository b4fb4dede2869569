#include "cli/draft/draft.h"

#include <ctype.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "cli/check.h"
#include "cli/render.h"
#include "core/manifest/load.h"
#include "prober/secrets.h"

#define NAME_LENGTH_MAX 100

void draft_init(Draft *draft, const char *comment)
{
    *draft = (Draft){json_pack("{so}", "#", json_text(comment)), json_object()};
}

void draft_done(Draft *draft)
{
    json_decref(draft->root);
    json_decref(draft->units);
    mistakes_done(&draft->omitted);
}

void draft_omit(Draft *draft, Origin origin, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    VECTOR_PUSH(draft->omitted, (Mistake){xstrdup(origin.file), origin.line, origin.column,
                                          xvasprintf(format, arguments)});
    va_end(arguments);
}

void draft_remark(json_t *object, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *line = xvasprintf(format, arguments);
    va_end(arguments);
    json_object_set_new(object, "#",
                        json_textf("%s\n%s", json_get_string(object, "#") ?: "", line));
}

char *draft_name(const json_t *object, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *stem = xvasprintf(format, arguments);
    va_end(arguments);

    if (!*stem)
        string_assign(&stem, "_");
    stem[strnlen(stem, NAME_LENGTH_MAX)] = '\0';
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == stem || !strchr(":._@-", *c)))
            *c = c == stem ? '_' : '-';

    char *name = xstrdup(stem);
    /* Counting from the object's size keeps many namesakes from costing a search each. */
    for (size_t number = json_object_size(object) > 9 ? json_object_size(object) : 2;
         json_object_get(object, name); number++) {
        free(name);
        name = xasprintf("%s-%zu", stem, number);
    }
    return name;
}

void draft_add_probe(json_t *unit, const char *name, json_t *probe)
{
    if (!json_object_get(unit, "probes"))
        json_object_set_new(unit, "probes", json_object());

    json_t *probes = json_object_get(unit, "probes");
    _cleanup_free_ char *unique = draft_name(probes, "%s", name);
    json_object_set_new(probes, unique, probe);
}

Config *draft_load_unit(json_t *unit, char **ret_fault)
{
    json_auto_t *root = json_pack("{s{sO}}", "units", "it", unit);
    _cleanup_free_ char *text = draft_to_yaml(root);
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    Config *config = config_check_text("", text, &mistakes);

    *ret_fault = NULL;
    VECTOR_FOREACH(mistake, mistakes)
        if (!mistake->warning && !*ret_fault)
            *ret_fault = TAKE_PTR(mistake->message);
    return config;
}

char *draft_unit_fault(json_t *unit)
{
    char *fault;

    config_free(draft_load_unit(unit, &fault));
    return fault;
}

char *draft_probe_fault(json_t *probe)
{
    json_auto_t *unit = json_pack("{s{sO}}", "probes", "it", probe);
    char *fault;
    _cleanup_(config_freep) Config *config = draft_load_unit(unit, &fault);

    if (!config)
        return fault;

    /* What was read from a file is not printed. */
    ProbeSpec printed = *config->units.items[0].probes.items[0].spec;
    printed.token = printed.key_pem = NULL;
    if (json_object_get(probe, "password_file"))
        printed.password = NULL;

    _cleanup_strv_ char **secrets = secrets_collect(&printed);
    return strv_length(secrets) > 0 ? xstrdup("a URL in it holds a secret; copy it by hand") : NULL;
}

char *draft_endpoint(const char *host, const char *port)
{
    return strchr(host, ':') && *host != '[' ? xasprintf("[%s]:%s", host, port)
                                             : xasprintf("%s:%s", host, port);
}

bool draft_is_local(const char *host)
{
    return strcasecmp(host, "localhost") == 0 || startswith(host, "127.") || streq(host, "::1") ||
           streq(host, "[::1]");
}

char *draft_text(Draft *draft)
{
    Buffer text = {0};

    mistakes_sort(&draft->omitted);
    json_object_set(draft->root, "units", draft->units);
    _cleanup_free_ char *yaml = draft_to_yaml(draft->root);
    buffer_printf(&text, "%s%s", yaml, draft->omitted.n > 0 ? "\n# Not carried over:\n" : "");
    VECTOR_FOREACH(omission, draft->omitted) {
        _cleanup_free_ char *line = mistake_format(omission);
        buffer_printf(&text, "#   %s\n", line);
    }
    return buffer_take(&text);
}

ExitStatus draft_print(const Invocation *invocation, Draft *draft)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_free_ char *text = draft_text(draft);
    _cleanup_(config_freep) Config *config = config_check_text("(output)", text, &mistakes);

    if (invocation->json) {
        json_auto_t *result =
            json_pack("{so so so}", "manifest", json_text(text), "omitted",
                      mistakes_to_json(&draft->omitted), "mistakes", mistakes_to_json(&mistakes));
        render_json(result);
    } else {
        fputs(text, stdout);
        fflush(stdout);
        if (draft->omitted.n > 0)
            render_error("Not carried over:");
        show_mistakes(&draft->omitted);
        show_mistakes(&mistakes);
    }
    return config ? EXIT_OK : EXIT_BAD_CONFIG;
}
