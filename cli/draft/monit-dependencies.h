/* cli/draft/monit-dependencies.h: turns "depends on" into "requires", once every check is known. */
#pragma once
#include "cli/draft/monitrc.h"

typedef struct Dependency {
    const char *dependent; /* A check's name. */
    const Token *name;
} Dependency;

typedef VECTOR(Dependency) Dependencies;

/* ids maps the names of checks to units. A dependency that would close a cycle is an omission. */
void monit_add_dependencies(Draft *draft, const json_t *ids, const Dependencies *dependencies);
