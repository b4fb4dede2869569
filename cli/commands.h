/* cli/commands.h: every command. Each X(name) is a Command called command_name. */
#pragma once

#define COMMANDS(X)  \
    X(admit)         \
    X(boot_report)   \
    X(check)         \
    X(reload)        \
    X(report)        \
    X(report_key)    \
    X(report_verify) \
    X(schema)        \
    X(sessions)
