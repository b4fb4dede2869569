/* cli/commands.h: every command. Each X(name) is a Command called command_name. */
#pragma once

#define COMMANDS(X) \
    X(check)        \
    X(reload)       \
    X(schema)
