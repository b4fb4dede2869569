/* cli/commands.h: every command. Each X(name) is a Command called command_name. */
#pragma once

#define COMMANDS(X)       \
    X(acknowledge)        \
    X(admit)              \
    X(apply)              \
    X(approvals)          \
    X(approve)            \
    X(boot_report)        \
    X(check)              \
    X(clear)              \
    X(deny)               \
    X(desired_accept)     \
    X(discover)           \
    X(doctor)             \
    X(explain)            \
    X(gc)                 \
    X(generations)        \
    X(generations_accept) \
    X(history)            \
    X(hold)               \
    X(import_blackbox)    \
    X(import_monit)       \
    X(incidents)          \
    X(journal_compact)    \
    X(journal_init)       \
    X(journal_kinds)      \
    X(journal_recover)    \
    X(journal_show)       \
    X(journal_verify)     \
    X(lift)               \
    X(probe_run)          \
    X(release)            \
    X(reload)             \
    X(repair)             \
    X(report)             \
    X(report_key)         \
    X(report_verify)      \
    X(resolve)            \
    X(rollback)           \
    X(schema)             \
    X(sessions)           \
    X(status)             \
    X(suppress)           \
    X(transactions)
