/* core/manifest/document.c: builds the tree from libyaml's events, within the limits. */
#include "core/manifest/document.h"

#include <yaml.h>

#include "base/strv.h"
#include "core/manifest/loader.h"

/* About what a node and its copy in the configuration take, beside their text. */
#define NODE_COST 128

typedef struct Anchor {
    char *name;
    const Node *node;
    size_t cost;
} Anchor;

typedef struct Parser {
    Loader *loader;
    const char *file;
    const char *text;
    size_t size;
    yaml_parser_t yaml;
    yaml_event_t event;
    Map anchors;
} Parser;

static const Node *parse_node(Parser *parser, unsigned depth);

static Node place(const Parser *parser, yaml_mark_t mark)
{
    return (Node){.file = parser->file, .line = mark.line + 1, .column = mark.column + 1};
}

static Node place_of_byte(const Parser *parser, size_t offset)
{
    Node at = place(parser, (yaml_mark_t){0});

    for (size_t i = 0; i < offset; i++) {
        at.line += parser->text[i] == '\n';
        at.column = parser->text[i] == '\n' ? 1 : at.column + 1;
    }
    return at;
}

static const char *syntax_mend(const char *problem)
{
    static const char *const mends[][2] = {
        {"tab character", "indent with spaces"},
        {"cannot start any token", "indent with spaces, not tabs, and quote a value that starts "
                                   "with %, @ or `"},
        {"mapping values are not allowed", "check the indentation, and quote a value that holds "
                                           "\": \""},
        {"escape character", "write patterns in single quotes, where a backslash is ordinary"},
        {"expected ':'", "write it as \"key: value\", with a space after the colon"},
        {"expected ','", "close the bracket, and quote a value that holds commas or brackets"},
        {"end of stream", "close the quotation"},
        {"UTF-", "save the file as UTF-8"},
        {"control characters", "save the file as UTF-8 text"},
    };

    for (size_t i = 0; i < ELEMENTSOF(mends); i++)
        if (strstr(problem, mends[i][0]))
            return mends[i][1];
    return "check the indentation and the quoting";
}

static void report_syntax(Parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ?: "out of memory";
    /* A wrong encoding comes with an offset and no line. */
    Node at = yaml->error == YAML_READER_ERROR ? place_of_byte(parser, yaml->problem_offset)
                                               : place(parser, yaml->problem_mark);
    _cleanup_free_ char *context =
        yaml->context && yaml->context_mark.line + 1 != at.line
            ? xasprintf(" %s from line %zu", yaml->context, yaml->context_mark.line + 1)
            : NULL;
    const char *no_break = memmem(parser->text, parser->size, "\xc2\xa0", 2);
    _cleanup_free_ char *mend =
        no_break ? xasprintf("%s, or retype the no-break space on line %u", syntax_mend(problem),
                             place_of_byte(parser, no_break - parser->text).line)
                 : xstrdup(syntax_mend(problem));

    loader_mistake(parser->loader, &at, "not valid YAML: %s%s; %s", problem, context ?: "", mend);
}

static bool next_event(Parser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    report_syntax(parser);
    return false;
}

static bool is_merge_key(const Node *key)
{
    return !key->quoted && streq(key->text, "<<");
}

static void add_pair(Node *mapping, const Node **pair)
{
    VECTOR_PUSH(mapping->items, pair[0]);
    VECTOR_PUSH(mapping->items, pair[1]);
}

static void merge(Loader *loader, Node *mapping, Map *keys, const Node *source)
{
    if (source->type != NODE_MAPPING)
        loader_mistake(loader, source, "\"<<\" merges mappings only; write <<: *anchor");
    NODE_FOREACH_PAIR(pair, source) {
        size_t before = keys->n;

        map_put(keys, (void *)pair[0]);
        if (keys->n > before)
            add_pair(mapping, pair);
    }
}

/* Keys written in the mapping win over merged ones, and an earlier merge over a later one. */
static void settle_keys(Loader *loader, Node *mapping)
{
    Node written = *mapping;
    Map keys = {0};

    mapping->items.items = NULL;
    mapping->items.n = 0;
    NODE_FOREACH_PAIR(pair, &written) {
        if (!pair[0]->text) {
            loader_mistake(loader, pair[0], "a key must be plain text; quote the value");
        } else if (!is_merge_key(pair[0])) {
            size_t before = keys.n;
            const Node *first = map_put(&keys, (void *)pair[0]);

            if (keys.n > before)
                add_pair(mapping, pair);
            else
                loader_mistake(
                    loader, pair[0],
                    "duplicate key \"%.128s\", first given at %s:%u; remove or rename one",
                    first->text, first->file, first->line);
        }
    }
    NODE_FOREACH_PAIR(pair, &written) {
        if (!is_merge_key(pair[0]))
            continue;
        if (pair[1]->type != NODE_LIST)
            merge(loader, mapping, &keys, pair[1]);
        else
            VECTOR_FOREACH(source, pair[1]->items)
                merge(loader, mapping, &keys, *source);
    }
    map_clear(&keys, NULL);
    VECTOR_CLEAR(written.items);
}

static bool fits_depth(Loader *loader, const Node *at, unsigned depth)
{
    if (depth > NESTING_MAX)
        loader_mistake(loader, at, "nested too deeply: the limit is %d levels", NESTING_MAX);
    return depth <= NESTING_MAX;
}

static bool parse_items(Parser *parser, Node *node, unsigned depth)
{
    if (!fits_depth(parser->loader, node, depth))
        return false;

    for (node->height = 1; next_event(parser);) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (parser->event.type == YAML_MAPPING_END_EVENT) {
            settle_keys(parser->loader, node);
            return true;
        }

        const Node *item = parse_node(parser, depth);
        if (!item)
            break;
        VECTOR_PUSH(node->items, item);
        node->height = MAX(node->height, item->height + 1);
    }
    return false;
}

/* An anchor is known only once its node is complete, so no node can contain itself. */
static const Node *parse_alias(Parser *parser, const Node *at, unsigned depth)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const Anchor *anchor = map_get(&parser->anchors, name);

    if (!anchor) {
        loader_mistake(parser->loader, at,
                       "no anchor &%.128s is complete before this alias; define it further up in "
                       "this document, or quote a value that starts with *",
                       name);
        return NULL;
    }
    return fits_depth(parser->loader, at, depth + anchor->node->height) &&
                   loader_charge(parser->loader, at, anchor->cost)
               ? anchor->node
               : NULL;
}

static void anchor_free(void *entry)
{
    free(((Anchor *)entry)->name);
    free(entry);
}

static void set_anchor(Parser *parser, const char *name, const Node *node, size_t cost)
{
    Anchor *anchor = map_get(&parser->anchors, name);

    if (!anchor) {
        anchor = new0(Anchor, 1);
        anchor->name = xstrdup(name);
        map_put(&parser->anchors, anchor);
    }
    anchor->node = node;
    anchor->cost = cost;
}

/* Parses the node that the current event starts, inside depth collections. NULL ends the file. */
static const Node *parse_node(Parser *parser, unsigned depth)
{
    const yaml_event_t *event = &parser->event;
    Loader *loader = parser->loader;
    Node at = place(parser, event->start_mark);

    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, &at, depth);

    /* The events that start a node all begin with its anchor and its tag. */
    _cleanup_free_ char *anchor = xstrdup((const char *)event->data.scalar.anchor);
    const char *tag = (const char *)event->data.scalar.tag;
    size_t length = event->type == YAML_SCALAR_EVENT ? event->data.scalar.length : 0;
    size_t cost_before = loader->expanded;

    if (tag && !streq(tag, YAML_STR_TAG))
        loader_mistake(loader, &at, "YAML reads \"!\" here as a tag; quote the value");
    if (!loader_charge(loader, &at, NODE_COST + length))
        return NULL;

    Node *node = *VECTOR_PUSH(loader->nodes, xcalloc(1, sizeof(Node) + length + 1));
    *node = at;
    if (event->type == YAML_SCALAR_EVENT) {
        node->text = memcpy(node + 1, event->data.scalar.value, length);
        node->quoted = tag || event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        if (strlen(node->text) != length)
            loader_mistake(loader, node, "text cannot hold a NUL byte; remove it");
    } else {
        node->type = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAPPING;
        if (!parse_items(parser, node, depth + 1))
            return NULL;
    }
    if (anchor)
        set_anchor(parser, anchor, node, loader->expanded - cost_before);
    return node;
}

static bool parse_stream(Parser *parser, Nodes *roots)
{
    while (next_event(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        const Node *root = next_event(parser) ? parse_node(parser, 0) : NULL;
        map_clear(&parser->anchors, anchor_free);
        if (!root)
            break;
        VECTOR_PUSH(*roots, root);
    }
    return false;
}

void document_parse(Loader *loader, const char *file, const char *text, size_t size, Nodes *roots)
{
    Parser parser = {.loader = loader, .file = file, .text = text, .size = size};

    if (!yaml_parser_initialize(&parser.yaml))
        abort();
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text, size);
    if (!parse_stream(&parser, roots))
        loader->incomplete = true;
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
}

void document_free_nodes(Loader *loader)
{
    VECTOR_FOREACH(node, loader->nodes) {
        VECTOR_CLEAR((*node)->items);
        free(*node);
    }
    VECTOR_CLEAR(loader->nodes);
    VECTOR_FOREACH(path, loader->paths)
        free(*path);
    VECTOR_CLEAR(loader->paths);
}

bool node_is_null(const Node *node)
{
    return node->text && !node->quoted &&
           strv_contains(STRV("", "~", "null", "Null", "NULL"), node->text);
}

const Node *node_get(const Node *mapping, const char *key)
{
    if (mapping)
        NODE_FOREACH_PAIR(pair, mapping)
            if (strcasecmp(pair[0]->text, key) == 0)
                return pair[1];
    return NULL;
}
