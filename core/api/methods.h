/* core/api/methods.h: every method on the socket, and who may call it. */
#pragma once
#include "core/api/request.h"

typedef enum Access {
    ACCESS_ANYONE, /* The handler leaves out what the caller may not see. */
    ACCESS_OWNER,  /* Also the user whose instance the "unit" parameter names. */
    ACCESS_ADMINISTRATOR,
} Access;

typedef enum Needs {
    NEEDS_NOTHING,
    NEEDS_JOURNAL, /* It records a decision, so it is refused unless the journal can be written. */
} Needs;

/* X(name, handler, access, needs) */
#define METHODS(X)                                                \
    X("status", status, ANYONE, NOTHING)                          \
    X("incidents", incidents, ANYONE, NOTHING)                    \
    X("explain", explain, OWNER, NOTHING)                         \
    X("history", history, OWNER, NOTHING)                         \
    X("sessions", sessions, ANYONE, NOTHING)                      \
    X("probe-run", probe_run, OWNER, NOTHING)                     \
    X("reload", reload, ADMINISTRATOR, NOTHING)                   \
    X("desired-accept", desired_accept, ADMINISTRATOR, JOURNAL)   \
    X("repair", repair, ADMINISTRATOR, JOURNAL)                   \
    X("clear", clear, ADMINISTRATOR, JOURNAL)                     \
    X("acknowledge", acknowledge, ADMINISTRATOR, JOURNAL)         \
    X("suppress", suppress, OWNER, JOURNAL)                       \
    X("lift", lift, OWNER, JOURNAL)                               \
    X("hold", hold, OWNER, JOURNAL)                               \
    X("release", release, OWNER, JOURNAL)                         \
    X("journal-compact", journal_compact, ADMINISTRATOR, NOTHING) \
    X("journal-recover", journal_recover, ADMINISTRATOR, NOTHING) \
    X("transactions", transactions, ANYONE, NOTHING)              \
    X("generations", generations, ADMINISTRATOR, NOTHING)         \
    X("admission", admission, ANYONE, NOTHING)                    \
    X("apply", apply, ADMINISTRATOR, JOURNAL)                     \
    X("rollback", rollback, ADMINISTRATOR, JOURNAL)               \
    X("accept-baseline", accept_baseline, ADMINISTRATOR, JOURNAL) \
    X("gc", gc, ADMINISTRATOR, JOURNAL)                           \
    X("approvals", approvals, ADMINISTRATOR, NOTHING)             \
    X("approve", approve, ADMINISTRATOR, JOURNAL)                 \
    X("deny", deny, ADMINISTRATOR, JOURNAL)                       \
    X("resolve", resolve, ADMINISTRATOR, JOURNAL)                 \
    X("report", report, ADMINISTRATOR, NOTHING)                   \
    X("boot-report", boot_report, ADMINISTRATOR, NOTHING)         \
    X("graph", graph, ANYONE, NOTHING)                            \
    X("metrics", metrics, ANYONE, NOTHING)

#define DECLARE(name, handler, ...) void method_##handler(Request *request);
METHODS(DECLARE)
#undef DECLARE

/* Checks that the caller may use the method, and runs it. */
void method_dispatch(Request *request, const char *name);
