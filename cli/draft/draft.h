/* cli/draft/draft.h: a manifest that a command writes for a person to read and edit.
 *
 * It is built as JSON, whose objects keep their order. Three members are not keys: "#" is a comment
 * above the object, "&" its anchor, and "<<" the anchor that it merges. */
#pragma once
#include "cli/command.h"
#include "core/manifest/load.h"

typedef struct Origin {
    const char *file;
    unsigned line;
    unsigned column;
} Origin;

typedef struct Draft {
    json_t *root;
    json_t *units;
    Mistakes omitted; /* What was not carried over. */
} Draft;

void draft_init(Draft *draft, const char *comment);
void draft_done(Draft *draft);

void draft_omit(Draft *draft, Origin origin, const char *format, ...) _printf_(3, 4);
/* Adds a line to the object's comment. */
void draft_remark(json_t *object, const char *format, ...) _printf_(2, 3);

/* Text made fit to be an id or a name, and numbered if the object already has such a key. */
char *draft_name(const json_t *object, const char *format, ...) _printf_(2, 3);
/* Adds a probe, which it takes, to a unit. */
void draft_add_probe(json_t *unit, const char *name, json_t *probe);

/* Why "planarian check" would refuse this unit. NULL if it would not. */
char *draft_unit_fault(json_t *unit);
/* The same for a probe, which is also unfit if printing it would show a secret. */
char *draft_probe_fault(json_t *probe);
/* A configuration of that unit alone, or NULL and the same fault. */
Config *draft_load_unit(json_t *unit, char **ret_fault);

/* HOST:PORT, with the brackets that an IPv6 address needs. */
char *draft_endpoint(const char *host, const char *port);
bool draft_is_local(const char *host);

/* The manifest. The list of omissions stays with it, for whoever reads it later. */
char *draft_text(Draft *draft);
/* Prints the manifest, lists the omissions, and fails if the manifest does not pass the check. */
ExitStatus draft_print(const Invocation *invocation, Draft *draft);

/* yaml.c */
char *draft_to_yaml(const json_t *root);
