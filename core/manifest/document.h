/* core/manifest/document.h: YAML as a tree that knows where each part was written.
 *
 * An alias shares its anchor's node, merge keys are already applied, and no mapping repeats a key.
 * The loader owns the nodes. */
#pragma once
#include "base/vector.h"

#define NESTING_MAX 32

typedef struct Loader Loader;

typedef enum NodeType {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAPPING,
} NodeType;

typedef struct Node {
    const char *text; /* NULL unless it is a scalar. First, so that it is the key in a Map. */
    const char *file;
    unsigned line;
    unsigned column;
    NodeType type;
    bool quoted;
    uint8_t height;
    VECTOR(const struct Node *) items; /* A mapping's keys, all scalars, alternate with values. */
} Node;

typedef VECTOR(const Node *) Nodes;

#define WHOLE_FILE(path) (&(Node){.file = (path), .line = 1, .column = 1})

/* pair[0] is each key in turn, and pair[1] its value. */
#define NODE_FOREACH_PAIR(pair, mapping)                                                      \
    for (const Node **pair = (mapping)->type == NODE_MAPPING ? (mapping)->items.items : NULL; \
         pair && pair < (mapping)->items.items + (mapping)->items.n; pair += 2)

/* Appends the root of each document in the text. The nodes borrow the file's name. */
void document_parse(Loader *loader, const char *file, const char *text, size_t size, Nodes *roots);
void document_free_nodes(Loader *loader);

/* Nothing was written, or null or ~. */
bool node_is_null(const Node *node);
/* The value under that key in any letter case; NULL if there is none, or no mapping. */
const Node *node_get(const Node *mapping, const char *key);
