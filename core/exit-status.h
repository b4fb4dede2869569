/* core/exit-status.h: how the programs end, and how a request on the socket did. */
#pragma once

typedef enum ExitStatus {
    EXIT_OK = 0,
    EXIT_WARN = 1,
    EXIT_FAILED = 2,
    EXIT_UNKNOWN = 3,
    EXIT_USAGE = 64,
    EXIT_INTEGRITY = 65,
    EXIT_NO_JOURNAL = 66,
    EXIT_NO_DAEMON = 69,
    EXIT_AWAITING_APPROVAL = 75,
    EXIT_DENIED = 77,
    EXIT_BAD_CONFIG = 78,
} ExitStatus;

/* Orders the four that describe health: failed outranks warn, which outranks unknown. */
static inline int exit_status_rank(ExitStatus status)
{
    return status == EXIT_UNKNOWN ? 1 : 2 * (int)status;
}

static inline ExitStatus exit_status_worse(ExitStatus a, ExitStatus b)
{
    return exit_status_rank(a) >= exit_status_rank(b) ? a : b;
}
