/* planarian graph */
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/map.h"
#include "cli/client.h"
#include "cli/render.h"

/* A deeper branch goes on as a tree of its own, so that lines stay short. */
enum {
    DEPTH_MAX = 12
};

typedef struct Node {
    const char *id;
    const char *status;
    json_t *dependencies;
    size_t affected;
    bool has_dependents;
    bool drawn;
} Node;

typedef struct Graph {
    Node *nodes;
    Map by_id;
    VECTOR(Node *) roots;
    Buffer indent;
    size_t lines;
} Graph;

static void graph_done(Graph *graph)
{
    map_clear(&graph->by_id, NULL);
    VECTOR_CLEAR(graph->roots);
    buffer_done(&graph->indent);
    free(graph->nodes);
}

static void graph_init(Graph *graph, const json_t *units)
{
    const json_t *unit;
    size_t i;

    graph->nodes = new0(Node, json_array_size(units));
    json_array_foreach(units, i, unit) {
        graph->nodes[i] = (Node){json_get_string(unit, "id"), json_get_string(unit, "status"),
                                 json_object_get(unit, "dependencies")};
        map_put(&graph->by_id, &graph->nodes[i]);
    }
    json_array_foreach(units, i, unit) {
        Node *cause = map_get(&graph->by_id, json_get_string(unit, "cause"));

        if (cause)
            cause->affected++;
        /* A reload may have come while the daemon was writing the list. */
        for (size_t j = json_array_size(graph->nodes[i].dependencies); j-- > 0;) {
            const json_t *id = json_array_get(graph->nodes[i].dependencies, j);
            Node *dependency = map_get(&graph->by_id, json_string_value(id));

            if (dependency)
                dependency->has_dependents = true;
            else
                json_array_remove(graph->nodes[i].dependencies, j);
        }
    }
}

static void draw_label(const Node *node)
{
    render_text(STYLE_PLAIN, "%s ", node->id);
    render_text(style_of(node->status), "%s", node->status);
    if (node->affected > 0)
        render_text(STYLE_BAD, "  <- the cause, for %zu unit%s", node->affected,
                    node->affected == 1 ? "" : "s");
}

static void draw(Graph *graph, Node *node, const char *branch, const char *below, unsigned depth)
{
    size_t n = json_array_size(node->dependencies), indent = graph->indent.size, i;
    bool repeated = node->drawn && n > 0, too_deep = !repeated && n > 0 && depth == DEPTH_MAX;
    bool unicode = render_unicode();
    const json_t *id;

    render_text(STYLE_FAINT, "%s%s", buffer_text(&graph->indent), branch);
    draw_label(node);
    graph->lines++;
    render_line(STYLE_FAINT, "%s",
                repeated   ? "  (drawn above)"
                : too_deep ? "  (continued below)"
                           : "");

    if (too_deep)
        VECTOR_PUSH(graph->roots, node);
    if (repeated || too_deep)
        return;
    node->drawn = true;
    buffer_printf(&graph->indent, "%s", below);
    json_array_foreach(node->dependencies, i, id) {
        Node *child = map_get(&graph->by_id, json_string_value(id));

        if (i + 1 < n)
            draw(graph, child, unicode ? "├─ " : "|- ", unicode ? "│  " : "|  ", depth + 1);
        else
            draw(graph, child, unicode ? "└─ " : "`- ", "   ", depth + 1);
    }
    buffer_truncate(&graph->indent, indent);
}

static void show_tree(const Invocation *invocation, const json_t *result)
{
    _cleanup_(graph_done) Graph graph = {0};

    graph_init(&graph, json_object_get(result, "units"));
    for (size_t i = 0; i < graph.by_id.n; i++)
        if (!graph.nodes[i].has_dependents)
            VECTOR_PUSH(graph.roots, &graph.nodes[i]);
    for (size_t i = 0; i < graph.roots.n; i++)
        if (!graph.roots.items[i]->drawn)
            draw(&graph, graph.roots.items[i], "", "", 0);

    /* The causes again, if they may have scrolled out of sight. */
    if (!isatty(STDOUT_FILENO) || graph.lines < render_height())
        return;
    const char *gap = "\n";
    for (size_t i = 0; i < graph.by_id.n; i++)
        if (graph.nodes[i].affected > 0) {
            fputs(TAKE(gap, ""), stdout);
            draw_label(&graph.nodes[i]);
            putchar('\n');
        }
}

/* DOT quotes a string as JSON does. */
static void put_quoted(const char *before, const json_t *string)
{
    fputs(before, stdout);
    json_dumpf(string, stdout, JSON_ENCODE_ANY);
}

static void put_edges(const json_t *unit, const char *key, const char *attributes)
{
    const json_t *to;
    size_t i;

    json_array_foreach(json_object_get(unit, key), i, to) {
        put_quoted("  ", json_object_get(unit, "id"));
        put_quoted(" -> ", to);
        printf("%s;\n", attributes);
    }
}

static void show_dot(const Invocation *invocation, const json_t *result)
{
    static const char *const colours[] = {[STYLE_FAINT] = "gray90",
                                          [STYLE_GOOD] = "palegreen",
                                          [STYLE_WARN] = "gold",
                                          [STYLE_BAD] = "salmon",
                                          [STYLE_DOUBT] = "lightblue"};
    const json_t *units = json_object_get(result, "units"), *unit;
    _cleanup_(graph_done) Graph graph = {0};
    size_t i;

    graph_init(&graph, units);
    puts("digraph planarian {\n  rankdir=LR;\n  node [shape=box, style=filled];");
    json_array_foreach(units, i, unit) {
        const Node *node = &graph.nodes[i];

        put_quoted("  ", json_object_get(unit, "id"));
        printf(" [label=\"\\N\\n%s%s\", fillcolor=%s%s];\n", node->status,
               node->affected > 0 ? ", the cause" : "", colours[style_of(node->status)],
               node->affected > 0 ? ", penwidth=3" : "");
        put_edges(unit, "dependencies", "");
        put_edges(unit, "suspects", " [style=dashed]");
    }
    puts("}");
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "graph", NULL,
                       option_value(invocation, "dot") ? show_dot : show_tree);
}

const Command command_graph = {
    .name = "graph",
    .summary = "Draw what depends on what, with the cause of a failure marked",
    .group = GROUP_LOOK,
    .options = OPTIONS({"dot", NULL, "Print it for Graphviz, with the weak edges dashed"}),
    .run = run,
};
