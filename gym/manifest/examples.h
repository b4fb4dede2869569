/* gym/manifest/examples.h: the examples in the manual, as files. */
#pragma once

/* Writes a page's Nth example to manifests/PAGE-N.yaml, or to settings/PAGE-N/planarian.yaml. */
void extract_examples(const char *path);
