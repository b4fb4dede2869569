/* prober/session/session.h: planarian-prober in session mode. */
#pragma once

/* Answers each byte on standard input with one on standard output, the session's
 * ForegroundSignal bits, until the input ends. Returns the exit status. */
int session_main(const char *session);
