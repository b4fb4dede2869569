#include "core/report/witness.h"

enum {
    BOOTS_MAX = 1000
};

/* NULL if the report's "chain" does not say. */
static const char *hash_at(const json_t *chain, json_int_t seq)
{
    const json_t *head;
    size_t i;

    if (json_get_integer(chain, "seq") == seq)
        return json_get_string(chain, "head");
    json_array_foreach(json_object_get(chain, "earlier"), i, head)
        if (json_get_integer(head, "seq") == seq)
            return json_get_string(head, "head");
    return NULL;
}

static bool contradicts(const json_t *chain, const json_t *head)
{
    const char *hash = hash_at(chain, json_get_integer(head, "seq"));

    return hash && !streq(hash, json_get_string(head, "head"));
}

/* Reports are ordered by boot and uptime, which no step of the wall clock disturbs. */
static bool is_replay(const json_t *memory, const json_t *report)
{
    const json_t *boots = json_object_get(memory, "boots"), *boot;
    size_t i;

    json_array_foreach(boots, i, boot)
        if (json_equal(boot, json_object_get(report, "boot_id")))
            return i + 1 < json_array_size(boots) ||
                   json_get_integer(report, "uptime_us") <= json_get_integer(memory, "uptime_us");
    return false;
}

static Testimony weigh(const json_t *memory, const json_t *report)
{
    const json_t *seen = json_object_get(memory, "chain"), *head;
    const json_t *chain = json_object_get(report, "chain");
    size_t i;

    if (!seen)
        return TESTIMONY_FIRST;
    if (is_replay(memory, report))
        return TESTIMONY_REPLAYED;
    if (json_get_integer(chain, "seq") < json_get_integer(seen, "seq") || contradicts(chain, seen))
        return TESTIMONY_REWRITTEN;
    json_array_foreach(json_object_get(seen, "earlier"), i, head)
        if (contradicts(chain, head))
            return TESTIMONY_REWRITTEN;
    return hash_at(chain, json_get_integer(seen, "seq")) ? TESTIMONY_CONTINUES : TESTIMONY_UNLINKED;
}

Testimony witness_hear(json_t *memory, const json_t *report)
{
    Testimony testimony = weigh(memory, report);
    json_t *boot = json_object_get(report, "boot_id");

    if (testimony == TESTIMONY_REPLAYED || testimony == TESTIMONY_REWRITTEN)
        return testimony;

    if (!json_is_array(json_object_get(memory, "boots")))
        json_object_set_new(memory, "boots", json_array());
    json_t *boots = json_object_get(memory, "boots");
    if (!json_equal(json_array_get(boots, json_array_size(boots) - 1), boot))
        json_array_append(boots, boot);
    if (json_array_size(boots) > BOOTS_MAX)
        json_array_remove(boots, 0);
    json_object_set(memory, "uptime_us", json_object_get(report, "uptime_us"));
    json_object_set(memory, "chain", json_object_get(report, "chain"));
    return testimony;
}
