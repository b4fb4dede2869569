/* prober/session/session.c: session mode, which reads the foreground as the session's user. */
#include "prober/session/session.h"

#include <unistd.h>

#include "prober/session/compositor.h"
#include "prober/session/user-bus.h"

int session_main(const char *session)
{
    _cleanup_(user_bus_done) UserBus user = {0};
    uint8_t byte;

    while (read(STDIN_FILENO, &byte, 1) == 1) {
        byte = compositor_signals(session) | user_bus_signals(&user);
        if (write(STDOUT_FILENO, &byte, 1) != 1)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
