/* core/manifest/probe.c: one probe: its kind, its defaults, and the rules among its keys. */
#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/keys.h"

#define WAKING_PER USEC_PER_MINUTE
#define WAKING_PER_ON_BATTERY (5 * USEC_PER_MINUTE)

/* What the rules look at. */
typedef struct Written {
    Loader *loader;
    const Node *name;
    const Node *body;
} Written;

static int kind_named(const char *name)
{
    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
        if (strcasecmp(probe_kinds[kind].name, name) == 0)
            return kind;
    return -ENOENT;
}

/* Negative, and reported, unless there is exactly one. */
static int find_kind(const Value *value)
{
    _cleanup_strv_ char **kinds = NULL;
    int found = -ENOENT;

    NODE_FOREACH_PAIR(pair, value->node) {
        int kind = kind_named(pair[0]->text);

        if (kind >= 0 && found >= 0) {
            loader_mistake(value->loader, pair[0],
                           "a probe has one kind, but this has both \"%s\" and \"%s\"; make it two "
                           "probes",
                           probe_kinds[found].name, probe_kinds[kind].name);
            return -EINVAL;
        }
        found = MAX(found, kind);
    }
    if (found >= 0)
        return found;

    /* A misspelt kind is reported as the unknown key that it is. */
    NODE_FOREACH_PAIR(pair, value->node)
        if (!key_find(value->key->keys, pair[0]->text, 0))
            return -ENOENT;

    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
        strv_add(&kinds, probe_kinds[kind].name);
    _cleanup_free_ char *all = strv_join(kinds, ", ");
    loader_mistake(value->loader, value->name, "probe \"%.128s\" has no kind; give it one of %s",
                   value->name->text, all);
    return -ENOENT;
}

static void need_together(const Written *written, const char *key, const char *needed)
{
    const Node *node = node_get(written->body, key);

    if (node && !node_get(written->body, needed))
        loader_mistake(written->loader, node, "\"%s\" needs \"%s\"; add it", key, needed);
}

static void keep_apart(const Written *written, const char *key, const char *other)
{
    const Node *node = node_get(written->body, key);

    if (node && node_get(written->body, other))
        loader_mistake(written->loader, node, "\"%s\" and \"%s\" exclude each other; remove one",
                       key, other);
}

void request_finish(Loader *loader, const Node *body, ProbeSpec *spec)
{
    const Written *written = &(Written){loader, .body = body};
    _cleanup_free_ char *url = TAKE_PTR(spec->target);

    if (url)
        spec_set_url(spec, url);
    if (!spec->username)
        need_together(written, "password_file", "username");
    need_together(written, "key_file", "cert_file");
    keep_apart(written, "token_file", "username");
    keep_apart(written, "proxy", "unix_socket");
    if (streq(spec->method, "HEAD") && (spec->expect || spec->json))
        loader_warn(written->loader, node_get(written->body, "method"),
                    "the answer to HEAD has no body to match; use GET");
}

static void finish_tcp(const Written *written, ProbeDraft *draft)
{
    ProbeSpec *spec = &draft->spec;
    _cleanup_free_ char *expect = TAKE_PTR(spec->expect);

    need_together(written, "key_file", "cert_file");
    keep_apart(written, "send", "dialog");
    dialog_add(&spec->dialog, &(Exchange){draft->send, expect});
    if (spec->ca_pem || spec->cert_pem || spec->server_name || node_get(written->body, "cert_warn"))
        if (!node_get(written->body, "tls"))
            loader_mistake(
                written->loader, written->name,
                "probe \"%.128s\" has TLS keys but does not speak TLS; add \"tls: true\"",
                written->name->text);
}

static bool looks_at_processes(char **argv)
{
    _cleanup_free_ char *line = strv_join(argv, " ");
    _cleanup_strv_ char **words = strv_split(line, " \t\n;|&()`!\"'");

    STRV_FOREACH(word, words)
        if (strv_contains(STRV("pgrep", "pidof", "ps", "pstree", "top", "check_procs"),
                          basename(*word)))
            return true;
    return false;
}

static void check_resource(const Written *written, const ProbeSpec *spec)
{
    if (spec->max.percent && spec->max.value > 100 && !streq(spec->target, "load"))
        loader_mistake(written->loader, node_get(written->body, "max"),
                       "only the load can pass 100%%; lower \"max\"");
    if ((streq(spec->target, "memory") || streq(spec->target, "swap")) && spec->max.value > 0 &&
        !spec->max.percent && spec->max.value < MIB)
        loader_mistake(written->loader, node_get(written->body, "max"),
                       "a bare \"max\" counts bytes; add %% or a unit such as GiB");
}

static void finish_kind(const Written *written, ProbeDraft *draft)
{
    ProbeSpec *spec = &draft->spec;

    if (spec->kind == PROBE_HTTP)
        request_finish(written->loader, written->body, spec);
    if (spec->kind == PROBE_TCP)
        finish_tcp(written, draft);
    if (spec->kind == PROBE_COMMAND && !node_get(written->body, "processes"))
        spec->sees_processes = looks_at_processes(spec->argv);
    if (spec->kind == PROBE_RESOURCE)
        check_resource(written, spec);
    if (spec->kind == PROBE_DBUS)
        keep_apart(written, "method", "property");

    if (probe_kinds[spec->kind].network && !spec->network && !spec->unix_socket && spec->target &&
        *spec->target != '/')
        loader_warn(
            written->loader, written->name,
            "probe \"%.128s\" cannot reach its target without a network; remove \"network\"",
            written->name->text);
}

static void finish_cadence(const Written *written, ProbeDraft *draft)
{
    ProbeConfig *probe = &draft->config;
    usec_t tick = written->loader->config->settings.tick;

    if (!probe->per_on_battery)
        probe->per_on_battery = probe->per ?: draft->wakes_hardware ? WAKING_PER_ON_BATTERY : tick;
    if (!probe->per)
        probe->per = draft->wakes_hardware ? WAKING_PER : tick;

    if (probe->stale_after && probe->stale_after < probe->per && probe->per != PER_ON_DEMAND)
        loader_warn(written->loader, node_get(written->body, "stale_after"),
                    "each result goes stale before the next is due; raise \"stale_after\" above %s",
                    FORMAT_DURATION(probe->per));
    if (draft->spec.warn_slower_than >= draft->spec.timeout)
        loader_warn(written->loader, node_get(written->body, "warn_slower_than"),
                    "the probe times out at %s, before it can warn; raise \"timeout\"",
                    FORMAT_DURATION(draft->spec.timeout));
}

static void check_side_effects(const Written *written, ProbeDraft *draft)
{
    const ProbeConfig *probe = &draft->config;
    const Node *effects = node_get(written->body, "side_effects");

    draft->spec.writes_disk = probe->side_effects == SIDE_EFFECTS_DISK;
    if (probe->side_effects == SIDE_EFFECTS_MEASUREMENT ||
        probe->side_effects == SIDE_EFFECTS_NONE) {
        if (probe->role == ROLE_READINESS && probe->per == PER_ON_DEMAND)
            loader_warn(
                written->loader, node_get(written->body, "per"),
                "the unit is unknown until someone runs this probe; add \"role: diagnostic\"");
    } else if (probe->role != ROLE_DIAGNOSTIC || probe->per != PER_ON_DEMAND ||
               probe->per_on_battery != PER_ON_DEMAND) {
        loader_mistake(written->loader, effects,
                       "a probe with %s side effects cannot count for readiness or run by itself; "
                       "give it \"role: diagnostic\" and \"per: on-demand\"",
                       effects->text);
    }
}

static bool read_probe(const Value *value)
{
    Loader *loader = value->loader;
    Written written = {loader, value->name, value->node};

    if (++loader->probes > PROBES_MAX) {
        loader_mistake(loader, value->name,
                       "too many probes: the limit is 100,000 once aliases are expanded");
        loader->stopped = true;
        return true;
    }
    check_name(loader, value->name, "a probe's name");
    if (value->node->type != NODE_MAPPING && !node_is_null(value->node))
        return false;

    int kind = find_kind(value);
    if (kind == -EINVAL)
        return true;

    ProbeSpec *spec = probe_spec_new(MAX(kind, 0));
    ProbeDraft draft = {{xstrdup(value->name->text), spec}, *spec, value->record};
    size_t mentions_before = loader->mentions.n;

    record_read(loader, value->key->keys, kind >= 0 ? 1U << kind : 0, value->node, &draft);
    if (kind >= 0)
        finish_kind(&written, &draft);
    finish_cadence(&written, &draft);
    check_side_effects(&written, &draft);

    for (size_t i = mentions_before; i < loader->mentions.n; i++)
        if (draft.config.role == ROLE_READINESS)
            loader->mentions.items[i].established_by = draft.unit;
    free(draft.send);
    *spec = draft.spec;
    VECTOR_PUSH(draft.unit->config.probes, draft.config);
    return true;
}

const Type type_probe = {"named probes, as in {health: {http: URL}}", NULL, read_probe,
                         .structured = true};
