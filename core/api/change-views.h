/* core/api/change-views.h: transactions and generations as JSON, with or without a daemon. */
#pragma once
#include "base/json.h"
#include "core/model/change-state.h"

/* Paths and reasons are details, which are for administrators. */
json_t *transaction_to_json(const ChangeState *changes, const Transaction *transaction,
                            bool details);
/* {"transactions": […]}: all that are kept, or the one with that id unless it is 0. */
json_t *transactions_to_json(const ChangeState *changes, uint64_t id, bool details);

/* A member for each mark, "security_floor", and "generations": [{"generation", "marks"}]. */
json_t *generations_to_json(const ChangeState *changes);
