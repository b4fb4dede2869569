/* prober/session/compositor.h: the foreground signals that a compositor gives.
 *
 * Wayland lets no client see another's idle inhibitor, so each compositor is asked in its own way.
 */
#pragma once
#include "base/json.h"

/* ForegroundSignal bits. */
unsigned compositor_signals(const char *session);

/* Whether a fullscreen window inhibits idling, by sway's GET_TREE and Hyprland's "clients". */
bool sway_tree_inhibits(const json_t *tree);
bool hyprland_clients_inhibit(const json_t *clients);
