/* prober/probe.h: what a probe asks, and what it found. The core and the workers share these. */
#pragma once
#include <sys/types.h>

#include "base/time-util.h"

/* How a kind is run. */
typedef enum ProbeLane {
    LANE_SHARED,   /* Never blocks: many at once on one worker's event loop. */
    LANE_BLOCKING, /* May block in the kernel: a worker runs one at a time. */
    LANE_COMMAND,  /* Runs foreign code: one at a time, in namespaces of the worker's own. */
} ProbeLane;

/* X(ID, name, lane, has a network by default) */
#define PROBE_KINDS(X)                              \
    X(HTTP, http, LANE_SHARED, true)                \
    X(TCP, tcp, LANE_SHARED, true)                  \
    X(DNS, dns, LANE_SHARED, true)                  \
    X(DBUS, dbus, LANE_SHARED, false)               \
    X(FILE, file, LANE_BLOCKING, false)             \
    X(FILESYSTEM, filesystem, LANE_BLOCKING, false) \
    X(PROCESS, process, LANE_BLOCKING, false)       \
    X(LINK, link, LANE_BLOCKING, false)             \
    X(ROUTE, route, LANE_BLOCKING, false)           \
    X(RESOURCE, resource, LANE_BLOCKING, false)     \
    X(COMMAND, command, LANE_COMMAND, false)        \
    X(DISPLAY, display, LANE_BLOCKING, false)

#define AS_ENUM(id, ...) PROBE_##id,
typedef enum ProbeKind {
    PROBE_KINDS(AS_ENUM) PROBE_KIND_COUNT
} ProbeKind;
#undef AS_ENUM

typedef struct ProbeKindInfo {
    const char *name;
    ProbeLane lane;
    bool network;
} ProbeKindInfo;

extern const ProbeKindInfo probe_kinds[PROBE_KIND_COUNT];

/* A limit given outright (bytes, inodes, a load) or as a percentage of the whole. */
typedef struct Amount {
    double value;
    bool percent;
    bool set;
} Amount;

static inline double amount_of(Amount amount, double whole, double otherwise)
{
    return !amount.set ? otherwise : amount.percent ? whole * amount.value / 100 : amount.value;
}

/* The types of a spec's fields. NULL, 0 and false mean "not given". */
typedef char *ProbeText;
typedef char *ProbeSecret; /* Text that is blanked out of every result. */
typedef char **ProbeList;
typedef uint64_t ProbeNumber;
typedef bool ProbeFlag;
typedef Amount ProbeAmount;

/* X(type, name). Freeing, comparing and the wire all derive from this list. */
#define PROBE_FIELDS(X)                                                                          \
    X(Text, target) /* The kind key's value; NULL for a command. */                              \
    X(Number, timeout)                                                                           \
    X(Number, bytes_max)                                                                         \
    X(Text, expect)                                                                              \
    X(Text, reject)                                                                              \
    X(Flag, warn_only)                                                                           \
    X(Number, warn_slower_than)                                                                  \
    /* The sandbox. */                                                                           \
    X(Flag, network)                                                                             \
    X(Flag, writes_disk)                                                                         \
    X(List, groups)  /* Names or numbers. */                                                     \
    X(Flag, as_user) /* Run as uid, with that user's bus, not as the dedicated user. */          \
    X(Number, uid)                                                                               \
    /* TLS. The core reads the files, so these hold PEM text. */                                 \
    X(Flag, tls)                                                                                 \
    X(Flag, verify)                                                                              \
    X(Text, ca_pem)                                                                              \
    X(Text, cert_pem)                                                                            \
    X(Secret, key_pem)                                                                           \
    X(Text, server_name)                                                                         \
    X(Number, cert_warn)                                                                         \
    /* http */                                                                                   \
    X(List, status)  /* "200" or "200-299". */                                                   \
    X(Text, method)  /* Also dbus. */                                                            \
    X(List, headers) /* "Name: value". */                                                        \
    X(Text, body)                                                                                \
    X(List, json) /* In pairs: a JSON pointer, then the wanted value as JSON. */                 \
    X(Text, unix_socket)                                                                         \
    X(Text, username)                                                                            \
    X(Secret, password)                                                                          \
    X(Secret, token)                                                                             \
    X(Text, proxy)                                                                               \
    /* tcp: ">" and text to send, or "<" and a pattern. "send" and "expect" become steps too. */ \
    X(List, dialog)                                                                              \
    /* dns */                                                                                    \
    X(Text, type)                                                                                \
    X(Text, server)                                                                              \
    /* dbus */                                                                                   \
    X(Text, bus) /* "system", "session" or an address. */                                        \
    X(Text, path)                                                                                \
    X(Text, interface)                                                                           \
    X(Text, property)                                                                            \
    /* file */                                                                                   \
    X(Number, max_age)                                                                           \
    X(Number, min_size)                                                                          \
    /* filesystem. Without min_free: 2 GB or 5% if more, but a quarter if under 8 GB in all. */  \
    X(Amount, min_free)                                                                          \
    X(Amount, min_free_inodes)                                                                   \
    X(Flag, read_only) /* A read-only mount is as it should be. */                               \
    /* process */                                                                                \
    X(Number, max_memory)                                                                        \
    /* resource */                                                                               \
    X(Amount, max)                                                                               \
    /* command */                                                                                \
    X(List, argv)                                                                                \
    X(List, env) /* "NAME=value". */                                                             \
    X(Flag, monitoring_exit_codes)                                                               \
    X(Flag, sees_processes) /* The machine's, not only its own. */                               \
    /* display */                                                                                \
    X(Text, session) /* The logind session of a per-session unit. */

#define AS_MEMBER(type, name) Probe##type name;
typedef struct ProbeSpec {
    unsigned references;
    ProbeKind kind;
    PROBE_FIELDS(AS_MEMBER)
} ProbeSpec;
#undef AS_MEMBER

/* A spec with the kind's defaults. Once shared it is not changed. */
ProbeSpec *probe_spec_new(ProbeKind kind);
ProbeSpec *probe_spec_copy(const ProbeSpec *spec);
ProbeSpec *probe_spec_ref(ProbeSpec *spec);
ProbeSpec *probe_spec_unref(ProbeSpec *spec);
DEFINE_CLEANUP(ProbeSpec *, probe_spec_unref);

bool probe_spec_equal(const ProbeSpec *a, const ProbeSpec *b);

/* Identifies the probe as it is written, and reaches the disk. Secrets are left out, and so are
 * fields that are not given, so that a new field changes no fingerprint. Never 0. */
uint64_t probe_spec_fingerprint(const ProbeSpec *spec);

typedef enum Outcome {
    OUTCOME_PASS,
    OUTCOME_WARN,
    OUTCOME_FAIL,
    OUTCOME_TIMEOUT,
    OUTCOME_ERROR, /* Our side could not ask. */
    OUTCOME_ABANDONED,
    OUTCOME_COUNT,
} Outcome;

static inline bool outcome_is_good(Outcome outcome)
{
    return outcome == OUTCOME_PASS || outcome == OUTCOME_WARN;
}

static inline bool outcome_is_unknown(Outcome outcome)
{
    return outcome >= OUTCOME_TIMEOUT;
}

typedef enum Phase {
    PHASE_RESOLVE,
    PHASE_CONNECT,
    PHASE_TLS,
    PHASE_WRITE,
    PHASE_READ,
    PHASE_RUN,
    PHASE_COUNT,
} Phase;

/* The reasons for a failure that change what is done about it. */
typedef enum Fault {
    FAULT_OTHER,
    FAULT_RESOLUTION,
    FAULT_CERTIFICATE,
    FAULT_PROCESS_DEAD,
    FAULT_NO_SPACE, /* Bytes or inodes. */
    FAULT_READ_ONLY,
    FAULT_UNREACHABLE, /* No way leads to the host. */
    FAULT_COUNT,
} Fault;

extern const char *const outcome_names[OUTCOME_COUNT];
extern const char *const phase_names[PHASE_COUNT];

typedef struct ProbeResult {
    Outcome outcome;
    Fault fault;
    Phase phase;     /* Where it ended. */
    usec_t duration; /* From dispatch to the verdict. */
    usec_t phase_duration[PHASE_COUNT];
    const char *detail; /* One line; never NULL. Untrusted, as is the output. */
    const char *output;
    size_t output_size;
    bool truncated;
    pid_t pid;          /* process: the one found alive. */
    uint64_t memo;      /* The kind's own: unless 0, its later attempts get it back. */
    usec_t cert_expiry; /* TLS: when the verified chain ends, on the wall clock; else 0. */
} ProbeResult;
