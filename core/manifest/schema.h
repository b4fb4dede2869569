/* core/manifest/schema.h: the table of keys as a JSON Schema, for editors. */
#pragma once
#include "base/json.h"

/* Of a manifest, or of the settings. It knows each key's shape, and none of the rules among keys.
 */
json_t *config_schema(bool settings);
