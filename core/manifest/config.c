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
