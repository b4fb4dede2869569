/* core/agent/protocol.h: what passes between an agent's starter and its supervisor, both as JSON.
 *
 * The order has argv, environment, input, timeout, configured and perhaps uid. The report, a locked
 * file, has the supervisor's pid while the command runs, and then status, killed, detail, output
 * and errors. */
#pragma once

enum {
    AGENT_ORDER_FD = 0,
    AGENT_REPORT_FD = 1
};
