/* prober/session/session.h: the parts of planarian-prober that look into a login session. */
#pragma once
#include "prober/worker/attempt.h"

/* Session mode. Answers each byte on standard input with one on standard output, the session's
 * ForegroundSignal bits, until the input ends. Returns the exit status. */
int session_main(const char *session);

extern const KindOperations display_operations;
