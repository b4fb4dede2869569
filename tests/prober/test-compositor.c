#include "prober/session/compositor.h"
#include "tests/test.h"

#define PLAYER "\"type\": \"con\", \"visible\": true, \"inhibit_idle\": true"
#define WORKSPACE(list, nodes) \
    "{\"nodes\": [{\"type\": \"workspace\", \"fullscreen_mode\": 1, \"" list "\": [" nodes "]}]}"

static const struct {
    const char *name;
    bool (*judge)(const json_t *);
    const char *reply;
    bool want;
} rows[] = {
    {"a tiled player", sway_tree_inhibits, WORKSPACE("nodes", "{" PLAYER "}"), false},
    {"a fullscreen player", sway_tree_inhibits,
     WORKSPACE("nodes", "{" PLAYER ", \"fullscreen_mode\": 1}"), true},
    {"a floating player across all outputs", sway_tree_inhibits,
     WORKSPACE("floating_nodes", "{" PLAYER ", \"fullscreen_mode\": 2}"), true},
    {"a player in a fullscreen container", sway_tree_inhibits,
     WORKSPACE("nodes", "{\"fullscreen_mode\": 1, \"nodes\": [{" PLAYER "}]}"), true},
    {"a player beside a fullscreen window", sway_tree_inhibits,
     WORKSPACE("nodes", "{\"fullscreen_mode\": 1, \"visible\": true}, {" PLAYER "}"), false},
    {"a tree of the wrong shape", sway_tree_inhibits, "{\"nodes\": [1, {\"nodes\": {}}]}", false},
    {"fullscreen", hyprland_clients_inhibit, "[{}, {\"fullscreen\": 2, \"inhibitingIdle\": true}]",
     true},
    {"only maximized", hyprland_clients_inhibit, "[{\"fullscreen\": 1, \"inhibitingIdle\": true}]",
     false},
    {"not inhibiting", hyprland_clients_inhibit, "[{\"fullscreen\": 3, \"inhibitingIdle\": false}]",
     false},
    {"an old release", hyprland_clients_inhibit, "[{\"fullscreen\": true}]", false},
};

TEST_LOOP(finds_fullscreen_inhibitors, ELEMENTSOF(rows))
{
    json_auto_t *reply = json_loads(rows[_i].reply, 0, NULL);

    ck_assert_ptr_nonnull(reply);
    ck_assert_msg(rows[_i].judge(reply) == rows[_i].want, "%s", rows[_i].name);
}
