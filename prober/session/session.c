/* prober/session/session.c: session mode, which reads the foreground as the session's user. */
#include "prober/session/session.h"

#include <unistd.h>

#include "prober/session/compositor.h"
#include "prober/session/socket.h"
#include "prober/session/user-bus.h"

/* A game can starve the compositor, and silence then does not mean that the game is over. So a
 * reading in which something timed out turns no signal off, for this long. */
#define BENEFIT_OF_DOUBT USEC_PER_MINUTE

int session_main(const char *session)
{
    _cleanup_(user_bus_done) UserBus user = {0};
    usec_t certain_at = 0;
    uint8_t question, signals = 0;

    while (read(STDIN_FILENO, &question, 1) == 1) {
        usec_t began = clock_now(CLOCK_MONOTONIC);
        unsigned seen = compositor_signals(session) | user_bus_signals(&user);

        if (clock_now(CLOCK_MONOTONIC) - began < DESKTOP_TIMEOUT)
            certain_at = began;
        else if (began - certain_at < BENEFIT_OF_DOUBT)
            seen |= signals;
        signals = seen;
        if (write(STDOUT_FILENO, &signals, 1) != 1)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
