#include "core/manifest/config.h"

#include "base/strv.h"

static int compare_id(const void *id, const void *unit)
{
    return strcmp(id, ((const UnitConfig *)unit)->id);
}

const UnitConfig *config_find_unit(const Config *config, const char *id)
{
    return config->units.n > 0
               ? bsearch(id, config->units.items, config->units.n, sizeof(UnitConfig), compare_id)
               : NULL;
}

static const UnitConfig *find_by_service(const Config *config, const char *name, bool user_scope)
{
    _cleanup_free_ char *service = xasprintf("%s.service", name);
    const UnitConfig *found = NULL;
    size_t n = 0;

    VECTOR_FOREACH(unit, config->units)
        if (unit->user_scope == user_scope &&
            (streq(unit->systemd, name) || streq(unit->systemd, service))) {
            found = unit;
            n++;
        }
    if (n == 0 && !user_scope)
        return find_by_service(config, name, true);
    /* If two units watch it, a guess could stop the wrong one. */
    return n == 1 ? found : NULL;
}

const UnitConfig *config_unit_named(const Config *config, const char *name)
{
    _cleanup_free_ char *id = xasprintf("service:%s", name);

    return config_find_unit(config, name) ?: config_find_unit(config, id) ?: find_by_service(config, name, false);
}

static void unit_done(UnitConfig *unit)
{
    VECTOR_FOREACH(edge, unit->edges)
        free(edge->unit);
    VECTOR_FOREACH(probe, unit->probes) {
        free(probe->name);
        probe_spec_unref(probe->spec);
        strv_free(probe->establishes);
    }
    VECTOR_FOREACH(step, unit->repair)
        strv_free(step->argv);
    VECTOR_CLEAR(unit->edges);
    VECTOR_CLEAR(unit->probes);
    VECTOR_CLEAR(unit->repair);
    free(unit->id);
    free(unit->description);
    free(unit->systemd);
    strv_free(unit->device);
}

static void changes_done(ChangeSettings *changes)
{
    free(changes->generations.baseline);
    free(changes->generations.profile);
    free(changes->generations.override_file);
    strv_free(changes->generations.build);
    VECTOR_FOREACH(argv, changes->gc_commands)
        strv_free(*argv);
    VECTOR_CLEAR(changes->gc_commands);
}

static void settings_done(Settings *settings)
{
    VECTOR_FOREACH(target, settings->notify) {
        strv_free(target->argv);
        probe_spec_unref(target->webhook);
    }
    VECTOR_FOREACH(window, settings->maintenance) {
        free(window->time_zone);
        strv_free(window->units);
    }
    VECTOR_CLEAR(settings->notify);
    VECTOR_CLEAR(settings->maintenance);
    free(settings->sandbox_user);
    changes_done(&settings->changes);
    free(settings->boot.directory);
    free(settings->boot.closure);
    free(settings->boot.signing_key);
    free(settings->boot.signature);
}

Config *config_free(Config *config)
{
    if (!config)
        return NULL;
    VECTOR_FOREACH(unit, config->units)
        unit_done(unit);
    VECTOR_CLEAR(config->units);
    settings_done(&config->settings);
    free(config);
    return NULL;
}
