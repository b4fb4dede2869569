/* cli/draft/blackbox.h: turns blackbox_exporter's modules, and their targets, into units.
 *
 * Each module becomes an anchor, and each target a probe that merges it. */
#pragma once
#include "cli/draft/draft.h"
#include "core/manifest/loader.h"

typedef struct Blackbox {
    Draft *draft;
    Loader loader; /* Owns the nodes. */
    Mistakes mistakes;
    json_t *modules; /* By name: {"kind", "anchor"}. */
} Blackbox;

void blackbox_init(Blackbox *blackbox, Draft *draft);
void blackbox_done(Blackbox *blackbox);

/* A file that cannot be read or parsed adds to the mistakes. */
void blackbox_read_modules(Blackbox *blackbox, const char *path);
/* prometheus.c: the targets of the jobs that scrape /probe. */
void blackbox_read_prometheus(Blackbox *blackbox, const char *path);

/* interval may be NULL. */
void blackbox_add_target(Blackbox *blackbox, Origin origin, const char *module, const char *target,
                         const char *interval);

/* The file's first document, or NULL. */
const Node *blackbox_parse(Blackbox *blackbox, const char *path);

static inline Origin origin_of(const Node *node)
{
    return (Origin){node->file, node->line, node->column};
}

/* The text of a scalar, or of the first in a list; NULL if there is none. */
const char *node_text(const Node *node);

/* item points to each node of a list, which may be NULL. */
#define NODE_FOREACH_ITEM(item, list)                                                          \
    for (const Node **item = (list) && (list)->type == NODE_LIST ? (list)->items.items : NULL; \
         item && item < (list)->items.items + (list)->items.n; item++)
