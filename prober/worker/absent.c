/* prober/worker/absent.c: stands in for the kinds that are not built in. */
#include "prober/worker/attempt.h"

static void absent_start(Attempt *attempt)
{
    attempt_finish(attempt, OUTCOME_ERROR, "this kind is not built in");
}

#define AS_ABSENT(id, name, ...) \
    __attribute__((weak)) const KindOperations kind_##name = {absent_start};
PROBE_KINDS(AS_ABSENT)
