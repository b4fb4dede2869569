/* cli/transactions.h: what the commands for system changes share. */
#pragma once
#include "cli/command.h"
#include "cli/render.h"

/* Asks the daemon, and returns whether it answered. If not, *ret is from the journal, or NULL. */
bool transactions_fetch(const Invocation *invocation, uint64_t id, json_t **ret);

Style transaction_style(const char *state);
/* Why it was rejected or reverted, and after a failed revert, what a person needs to know. */
void transaction_show_failure(const json_t *transaction);
