#include "core/api/methods.h"

#define WEAK(name, handler, ...)                                  \
    __attribute__((weak)) void method_##handler(Request *request) \
    {                                                             \
        request_fail(request, EXIT_USAGE, "not built");           \
    }
METHODS(WEAK)
