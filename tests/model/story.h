/* tests/model/story.h: the words in which a test tells what happens in a world. */
#pragma once
#include "tests/model/world.h"

#define WEB "service:web"
#define DB "service:external:db"
#define HTTP "{http: 'http://web/'}"
#define WEB_WITH(more) "units:\n  service:web: {systemd: web, probes: {health: " HTTP "}" more "}\n"
#define DB_UNIT "  service:external:db: {probes: {reach: {tcp: 'db:5432', per: 10s}}}\n"

#define HEALTHY_WORLD(manifest)                                   \
    _cleanup_(world_freep) World *world = world_new(1, manifest); \
    world_run(world, SECONDS(6))

#define assert_repairs(id, n_) ck_assert_uint_eq(world_service(world, id)->repairs.n, n_)
#define assert_status(id, name) ck_assert_str_eq(status_names[world_unit(world, id)->status], name)
#define assert_verdict(id, name_) \
    ck_assert_str_eq(verdicts[world_unit(world, id)->verdict].name, name_)
#define assert_notices(text) ck_assert_str_eq(world_notices(world), text)

static inline void afflict(World *world, const char *id, Ailment ailment, unsigned seconds)
{
    world_service(world, id)->ailment = ailment;
    world_run(world, SECONDS(seconds));
}
