/* Which units the open maintenance windows cover. */
#include "base/strv.h"
#include "core/model/model-private.h"

void maintenance_update(Model *model)
{
    const Config *config = model->config;

    free(model->in_maintenance);
    model->in_maintenance = new0(bool, config->units.n + 1);
    VECTOR_FOREACH(window, model->circumstances.open_windows) {
        if (!(*window)->units)
            memset(model->in_maintenance, true, config->units.n);
        STRV_FOREACH(id, (*window)->units) {
            const UnitConfig *unit = config_find_unit(config, *id);

            if (unit)
                model->in_maintenance[unit - config->units.items] = true;
        }
    }
}

bool unit_is_in_maintenance(const Model *model, const Unit *unit)
{
    return model->in_maintenance[unit->config - model->config->units.items];
}
