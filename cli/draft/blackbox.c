#include "cli/draft/blackbox.h"

#include <ctype.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/load.h"
#include "prober/secrets.h"

/* A module on its way to being a probe. */
typedef struct Module {
    Blackbox *blackbox;
    json_t *probe; /* With a stand-in for the target, so that it can be checked. */
    const Node *options;
} Module;

/* Turns an option's value into a key's. NULL: there is nothing to set. */
typedef json_t *(*Convert)(Module *module, const Node *value);

typedef struct Conversion {
    const char *option; /* "outer.inner" for a nested one. */
    const char *key;
    Convert convert;
} Conversion;

void blackbox_init(Blackbox *blackbox, Draft *draft)
{
    *blackbox = (Blackbox){draft, {.mistakes = &blackbox->mistakes}, .modules = json_object()};
}

void blackbox_done(Blackbox *blackbox)
{
    document_free_nodes(&blackbox->loader);
    mistakes_done(&blackbox->mistakes);
    json_decref(blackbox->modules);
}

const Node *blackbox_parse(Blackbox *blackbox, const char *path)
{
    _cleanup_(buffer_done) Buffer text = {0};
    int r = file_read(path, MANIFEST_SIZE_MAX, &text);
    Nodes roots = {0};

    if (r < 0) {
        loader_mistake(&blackbox->loader, WHOLE_FILE(path), "cannot be read: %s", strerror(-r));
        return NULL;
    }
    document_parse(&blackbox->loader, *VECTOR_PUSH(blackbox->loader.paths, xstrdup(path)),
                   buffer_text(&text), text.size, &roots);
    for (size_t i = 1; i < roots.n; i++)
        if (!node_is_null(roots.items[i]))
            draft_omit(blackbox->draft, origin_of(roots.items[i]), "a further document");

    const Node *root = roots.n > 0 ? roots.items[0] : NULL;
    VECTOR_CLEAR(roots);
    return root;
}

const char *node_text(const Node *node)
{
    if (node && node->type == NODE_LIST && node->items.n > 0)
        node = node->items.items[0];
    return node && !node_is_null(node) ? node->text : NULL;
}

static bool is_true(const Node *node)
{
    bool value = false;

    return node_text(node) && parse_boolean(node_text(node), &value) == 0 && value;
}

static json_t *as_text(Module *module, const Node *value)
{
    return node_text(value) ? json_text(node_text(value)) : NULL;
}

static json_t *as_flag(Module *module, const Node *value)
{
    return is_true(value) ? json_true() : NULL;
}

static json_t *as_opposite(Module *module, const Node *value)
{
    return is_true(value) ? json_false() : NULL;
}

/* The exporter's sizes count in 1024s, and 0 is no limit. */
static json_t *as_size(Module *module, const Node *value)
{
    const char *text = node_text(value) ?: "0";

    return streq(text, "0") ? NULL : json_textf("%.*s", (int)strcspn(text, "iBb"), text);
}

static json_t *as_list(Module *module, const Node *value)
{
    json_t *list = value->items.n > 0 ? json_array() : NULL;

    NODE_FOREACH_ITEM(item, value)
        json_array_append_new(list, json_text((*item)->text));
    return list ?: as_text(module, value);
}

static json_t *as_headers(Module *module, const Node *value)
{
    json_t *headers = value->items.n > 0 ? json_object() : NULL;

    NODE_FOREACH_PAIR(pair, value)
        if (name_suggests_secret(pair[0]->text) || !isalpha((unsigned char)*pair[0]->text))
            draft_omit(module->blackbox->draft, origin_of(pair[0]),
                       "the header %s: use token_file or password_file, or copy it by hand",
                       pair[0]->text);
        else
            json_object_set_new(headers, pair[0]->text, json_text(pair[1]->text));
    return headers;
}

/* In the exporter, ^ and $ are the ends of the whole body. */
static json_t *join_patterns(const Node *list, const char *first, const char *before,
                             const char *between)
{
    _cleanup_(buffer_done) Buffer joined = {0};

    if (list->items.n < 2 && node_text(list))
        buffer_printf(&joined, "%s", node_text(list));
    else
        NODE_FOREACH_ITEM(item, list)
            buffer_printf(&joined, "%s%s(?:%s))", joined.size > 0 ? between : first, before,
                          node_text(*item) ?: "");
    if (joined.size == 0)
        return NULL;
    return json_textf("%s%s", strpbrk(joined.data, "^$") ? "(?-m)" : "", joined.data);
}

static json_t *as_all_patterns(Module *module, const Node *value)
{
    return join_patterns(value, "\\A", "(?=[\\s\\S]*?", "");
}

static json_t *as_any_pattern(Module *module, const Node *value)
{
    return join_patterns(value, "", "(?:", "|");
}

/* The exporter ends what it sends with a line feed. */
static json_t *as_dialog(Module *module, const Node *value)
{
    json_t *dialog = value->items.n > 0 ? json_array() : NULL;

    NODE_FOREACH_ITEM(step, value) {
        const char *expect = node_text(node_get(*step, "expect"));
        const char *send = node_text(node_get(*step, "send"));

        /* The stock module for POP3 has "^+OK", which only Go accepts. */
        if (expect)
            json_array_append_new(dialog, json_pack("{so}", "expect",
                                                    startswith(expect, "^+")
                                                        ? json_textf("^\\%s", expect + 1)
                                                        : json_text(expect)));
        if ((*step)->items.n > 2 * (size_t)(!!expect + !!send) ||
            (expect && send && strchr(send, '$'))) {
            draft_omit(module->blackbox->draft, origin_of(*step),
                       "the dialog from here: it can only send fixed text and expect patterns");
            break;
        }
        if (send)
            json_array_append_new(dialog, json_pack("{so}", "send", json_textf("%s\n", send)));
    }
    return dialog;
}

/* In order: a key comes after those that it needs. */
static const Conversion conversions[] = {
    {"method", "method", as_text},
    {"valid_status_codes", "status", as_list},
    {"headers", "headers", as_headers},
    {"body", "body", as_text},
    {"fail_if_body_not_matches_regexp", "expect", as_all_patterns},
    {"fail_if_body_matches_regexp", "reject", as_any_pattern},
    {"fail_if_not_matches_regexp", "expect", as_all_patterns},
    {"fail_if_matches_regexp", "reject", as_any_pattern},
    {"body_size_limit", "bytes_max", as_size},
    {"basic_auth.username", "username", as_text},
    {"basic_auth.password_file", "password_file", as_text},
    {"bearer_token_file", "token_file", as_text},
    {"authorization.credentials_file", "token_file", as_text},
    {"proxy_url", "proxy", as_text},
    {"query_response", "dialog", as_dialog},
    {"tls", "tls", as_flag},
    {"tls_config.insecure_skip_verify", "verify", as_opposite},
    {"tls_config.ca_file", "ca_file", as_text},
    {"tls_config.cert_file", "cert_file", as_text},
    {"tls_config.key_file", "key_file", as_text},
    {"tls_config.server_name", "server_name", as_text},
    {"query_name", "dns", as_text},
    {"query_type", "type", as_text},
};

/* Options that ask for what a probe does anyway. */
static const char *const usual[] = {
    "follow_redirects=true",     "no_follow_redirects=false", "fail_if_ssl=false",
    "fail_if_not_ssl=false",     "ip_protocol_fallback=true", "skip_resolve_phase_with_proxy=true",
    "enable_http2=false",        "transport_protocol=udp",    "query_class=IN",
    "recursion_desired=true",    "valid_rcodes=NOERROR",      "dns_over_tls=false",
    "authorization.type=Bearer",
};

static void set_key(Module *module, const Node *at, const char *option, const char *key,
                    json_t *value)
{
    if (!value)
        return;

    json_auto_t *trial = json_copy(module->probe);
    json_object_set_new(trial, key, value);

    _cleanup_free_ char *fault = draft_probe_fault(trial);
    if (fault)
        draft_omit(module->blackbox->draft, origin_of(at), "%s: %s", option, fault);
    else
        json_object_set(module->probe, key, value);
}

static void convert_options(Module *module)
{
    for (const Conversion *row = conversions; row < conversions + ELEMENTSOF(conversions); row++) {
        _cleanup_strv_ char **path = strv_split(row->option, ".");
        const Node *value = module->options;

        STRV_FOREACH(name, path)
            value = node_get(value, *name);
        if (value)
            set_key(module, value, row->option, row->key, row->convert(module, value));
    }
}

static bool is_carried(const char *option, const Node *value)
{
    _cleanup_free_ char *setting = xasprintf("%s=%s", option, node_text(value) ?: "");

    for (size_t i = 0; i < ELEMENTSOF(conversions); i++)
        if (strcasecmp(conversions[i].option, option) == 0)
            return true;
    return value->items.n < 2 && name_lookup(usual, ELEMENTSOF(usual), setting) >= 0;
}

static void omit_other_options(Module *module, const Node *options, const char *outer)
{
    NODE_FOREACH_PAIR(pair, options) {
        _cleanup_free_ char *option = xasprintf("%s%s%s", outer, *outer ? "." : "", pair[0]->text);
        bool secret = endswith(option, "password") || endswith(option, "token") ||
                      endswith(option, "credentials");

        if (pair[1]->type == NODE_MAPPING && !is_carried(option, pair[1]))
            omit_other_options(module, pair[1], option);
        else if (!is_carried(option, pair[1]))
            draft_omit(module->blackbox->draft, origin_of(pair[0]), "%s: %s", option,
                       secret ? "put it in a file, for password_file or token_file"
                              : "a probe has no such option");
    }
}

static void read_module(Blackbox *blackbox, json_t *anchors, const Node *name, const Node *body)
{
    const char *kind = node_text(node_get(body, "prober")) ?: "";
    const Node *timeout = node_get(body, "timeout");

    if (!strv_contains(STRV("http", "tcp", "dns"), kind)) {
        draft_omit(blackbox->draft, origin_of(name),
                   "module %s: there is no probe like the prober \"%s\"", name->text, kind);
        return;
    }

    /* Without a timeout it has what Prometheus allows a scrape. */
    json_auto_t *probe = json_pack("{ss ss}", kind,
                                   *kind == 'h'   ? "http://a"
                                   : *kind == 't' ? "a:1"
                                                  : ".",
                                   "timeout", "10s");
    Module module = {blackbox, probe, node_get(body, kind)};

    set_key(&module, timeout, "timeout", "timeout", as_text(&module, timeout));
    convert_options(&module);
    if (module.options)
        omit_other_options(&module, module.options, "");
    NODE_FOREACH_PAIR(pair, body)
        if (!strv_contains(STRV("prober", "timeout", kind), pair[0]->text))
            draft_omit(blackbox->draft, origin_of(pair[0]), "%s: the prober does not read it",
                       pair[0]->text);

    /* The exporter matches the whole body. */
    if ((json_object_get(probe, "expect") || json_object_get(probe, "reject")) &&
        !json_object_get(probe, "bytes_max"))
        json_object_set_new(probe, "bytes_max", json_string("4MiB"));
    if (!streq(kind, "dns"))
        json_object_del(probe, kind);

    _cleanup_free_ char *plain = xstrdup(name->text);
    for (char *c = plain; (c = strpbrk(c, ":.@"));)
        *c = '_';
    _cleanup_free_ char *anchor = draft_name(anchors, "%s", plain);
    json_object_set_new(probe, "&", json_string(anchor));
    json_object_set(anchors, anchor, probe);
    json_object_set_new(blackbox->modules, name->text,
                        json_pack("{ss ss}", "kind", kind, "anchor", anchor));
}

void blackbox_read_modules(Blackbox *blackbox, const char *path)
{
    const Node *root = blackbox_parse(blackbox, path), *modules = node_get(root, "modules");
    json_t *anchors = json_object();

    json_object_set_new(blackbox->draft->root, "x-modules", anchors);
    if (!modules || modules->type != NODE_MAPPING) {
        if (blackbox->mistakes.n == 0)
            loader_mistake(&blackbox->loader, WHOLE_FILE(path),
                           "there are no \"modules\"; name the exporter's blackbox.yml");
        return;
    }
    NODE_FOREACH_PAIR(pair, root)
        if (pair[1] != modules)
            draft_omit(blackbox->draft, origin_of(pair[0]), "%s: it is not a module",
                       pair[0]->text);
    NODE_FOREACH_PAIR(pair, modules)
        read_module(blackbox, anchors, pair[0], pair[1]);
}

/* A unit for each host elsewhere, and for each port here. */
static json_t *unit_for(Blackbox *blackbox, const char *target)
{
    const char *scheme_end = strstr(target, "://"), *start = scheme_end ? scheme_end + 3 : target;
    _cleanup_free_ char *authority = xmemdup(start, strcspn(start, "/?#"));
    _cleanup_free_ char *host = *authority == '['
                                    ? xmemdup(authority + 1, strcspn(authority + 1, "]"))
                                    : xmemdup(authority, strcspn(authority, ":"));
    _cleanup_free_ char *id = draft_is_local(host) ? draft_name(NULL, "service:%s", authority)
                                                   : draft_name(NULL, "service:external:%s", host);

    if (!json_object_get(blackbox->draft->units, id))
        json_object_set_new(blackbox->draft->units, id, json_object());
    return json_object_get(blackbox->draft->units, id);
}

void blackbox_add_target(Blackbox *blackbox, Origin origin, const char *module, const char *target,
                         const char *interval)
{
    const json_t *known = json_object_get(blackbox->modules, module);
    const char *kind = json_get_string(known, "kind"), *at = strchr(target, '@');

    if (!known ||
        (at && at < strchrnul(strstr(target, "//") ? strstr(target, "//") + 2 : target, '/'))) {
        draft_omit(blackbox->draft, origin, "a target of module %s: %s", module,
                   known ? "move its password to a file, for password_file"
                         : "the module is not carried over");
        return;
    }

    bool dns = streq(kind, "dns"), bare = streq(kind, "http") && !strstr(target, "://");
    json_auto_t *probe = json_pack("{so so*}", dns ? "server" : kind,
                                   json_textf("%s%s", bare ? "http://" : "", target), "per",
                                   interval ? json_text(interval) : NULL);
    json_auto_t *trial = json_copy(probe);
    if (dns)
        json_object_set_new(trial, "dns", json_string("."));

    _cleanup_free_ char *fault = draft_probe_fault(trial);
    if (fault) {
        draft_omit(blackbox->draft, origin, "a target of module %s: %s", module, fault);
        return;
    }

    json_t *merged = json_pack("{sO}", "<<", json_object_get(known, "anchor"));
    json_object_update(merged, probe);
    draft_add_probe(unit_for(blackbox, target), module, merged);
}
