/* core/model/record.h: what the journal's records mean, and their bytes.
 *
 * Every number in these tables reaches the disk: never reuse one. Those from 100 up are about
 * system changes. */
#pragma once
#include "base/buffer.h"
#include "base/time-util.h"
#include "core/model/conditions.h"

/* The types of fields. A field that is 0 or NULL is not written. */
typedef const char *RecordTEXT;
typedef uint64_t RecordNUMBER;
typedef uint64_t RecordFLAG;
typedef uint64_t RecordUSER; /* The uid plus one, so that root is not taken for nobody at all. */
typedef usec_t RecordTIME;   /* On the wall clock: for people, never for decisions. */
typedef usec_t RecordCLOCK;  /* On the steady clock; see Moment. */
typedef usec_t RecordDURATION;

/* X(number, name, type) */
#define RECORD_FIELDS(X)             \
    X(1, time, TIME)                 \
    X(2, clock, CLOCK)               \
    X(3, id, NUMBER)                 \
    X(4, unit, TEXT)                 \
    X(5, probe, TEXT)                \
    X(6, detail, TEXT)               \
    X(7, reason, TEXT)               \
    X(8, uid, USER)                  \
    X(9, session, TEXT)              \
    X(10, seat, TEXT)                \
    X(11, active, FLAG)              \
    X(12, skipped_kind, NUMBER)      \
    X(13, boot_id, TEXT)             \
    X(14, clock_offset, NUMBER)      \
    X(15, version, TEXT)             \
    X(16, fingerprint, NUMBER)       \
    X(17, status, TEXT)              \
    X(18, previous, TEXT)            \
    X(19, invocation, NUMBER)        \
    X(20, incident, NUMBER)          \
    X(21, type, TEXT)                \
    X(22, verdict, TEXT)             \
    X(23, until, CLOCK)              \
    X(24, action, TEXT)              \
    X(25, next_step, NUMBER)         \
    X(26, succeeded, FLAG)           \
    X(27, repairs, NUMBER)           \
    X(28, regressions, NUMBER)       \
    X(29, duration, DURATION)        \
    X(30, withdraws, NUMBER)         \
    X(31, start, FLAG)               \
    X(32, event, TEXT)               \
    X(33, channel, NUMBER)           \
    X(34, purpose, TEXT)             \
    X(35, subject, NUMBER)           \
    X(36, sequence, NUMBER)          \
    X(37, digest, TEXT)              \
    X(100, state, TEXT)              \
    X(101, step, TEXT)               \
    X(102, epoch, NUMBER)            \
    X(103, holder, TEXT)             \
    X(104, generation, TEXT)         \
    X(105, base, TEXT)               \
    X(106, override, TEXT)           \
    X(107, site, TEXT)               \
    X(108, boot, FLAG)               \
    X(109, boot_diff, TEXT)          \
    X(110, override_hash, TEXT)      \
    X(111, base_override_hash, TEXT) \
    X(112, entry, TEXT)              \
    X(113, position, NUMBER)         \
    X(114, level, NUMBER)            \
    X(115, activated, FLAG)          \
    X(116, published, FLAG)          \
    X(117, promoted, FLAG)           \
    X(118, admitted_at, CLOCK)       \
    X(119, attempts, NUMBER)         \
    X(120, asked, FLAG)              \
    X(121, approved, FLAG)           \
    X(122, no_space, FLAG)           \
    X(123, failed_step, TEXT)        \
    X(124, observed, TEXT)           \
    X(125, resolution, TEXT)         \
    X(126, opened, TIME)             \
    X(127, mark, TEXT)               \
    X(128, topic, TEXT)              \
    X(129, value, TEXT)              \
    X(130, approver, TEXT)           \
    X(131, nonce, TEXT)              \
    X(132, emergency, FLAG)

/* X(number, ID, name, class, the fields that the fold decides from). Any record may carry other
 * fields, for people to read. An informational kind has no decisive field. */
#define RECORD_KINDS(X)                                                                            \
    X(1, SKIPPED, "Skipped", INFORMATIONAL, "")                                                    \
    X(2, BOOTED, "Booted", DECISIVE, "time clock boot_id clock_offset")                            \
    X(3, DAEMON_STARTED, "DaemonStarted", INFORMATIONAL, "")                                       \
    X(4, DAEMON_STOPPED, "DaemonStopped", INFORMATIONAL, "")                                       \
    X(5, CONFIG_CHANGED, "ConfigChanged", INFORMATIONAL, "")                                       \
    X(6, STATUS_CHANGED, "StatusChanged", INFORMATIONAL, "")                                       \
    X(7, PASSED, "Passed", DECISIVE, "unit probe fingerprint invocation")                          \
    X(8, WARNED, "Warned", DECISIVE, "unit probe")                                                 \
    X(9, WARNING_ENDED, "WarningEnded", DECISIVE, "unit probe")                                    \
    X(10, FORGOTTEN, "Forgotten", DECISIVE, "unit probe")                                          \
    X(11, INCIDENT_OPENED, "IncidentOpened", DECISIVE,                                             \
      "clock incident unit type repairs regressions next_step")                                    \
    X(12, INCIDENT_AFFECTS, "IncidentAffects", DECISIVE, "incident unit")                          \
    X(13, INCIDENT_RECLASSIFIED, "IncidentReclassified", DECISIVE, "incident type")                \
    X(14, REPAIR_WITHHELD, "RepairWithheld", DECISIVE, "incident verdict")                         \
    X(15, GAVE_UP, "GaveUp", DECISIVE, "incident")                                                 \
    X(16, INCIDENT_HEALED, "IncidentHealed", DECISIVE, "incident until")                           \
    X(17, INCIDENT_REGRESSED, "IncidentRegressed", DECISIVE, "clock incident type")                \
    X(18, INCIDENT_CLOSED, "IncidentClosed", DECISIVE, "incident")                                 \
    X(19, REPAIR_STARTED, "RepairStarted", DECISIVE, "clock id unit incident action next_step")    \
    X(20, REPAIR_FINISHED, "RepairFinished", DECISIVE, "clock unit succeeded")                     \
    X(21, BUDGET_CHARGED, "BudgetCharged", DECISIVE, "clock unit until")                           \
    X(22, BUDGET_CLEARED, "BudgetCleared", DECISIVE, "unit")                                       \
    X(23, RESUMED, "Resumed", DECISIVE, "duration")                                                \
    X(24, SUPPRESSED, "StopAndSuppress", DECISIVE, "unit until boot_id uid")                       \
    X(25, LIFTED, "Lifted", DECISIVE, "unit start")                                                \
    X(26, STOP_ISSUED, "StopIssued", INFORMATIONAL, "")                                            \
    X(27, START_ISSUED, "StartIssued", INFORMATIONAL, "")                                          \
    X(28, RESTORED, "Restored", DECISIVE, "unit")                                                  \
    X(29, HOLD, "Hold", DECISIVE, "id unit until uid")                                             \
    X(30, WITHDRAWAL, "Withdrawal", DECISIVE, "withdraws")                                         \
    X(31, AGENT_STARTED, "AgentStarted", DECISIVE, "id purpose unit subject channel")              \
    X(32, AGENT_ENDED, "AgentEnded", DECISIVE, "id")                                               \
    X(33, NOTICE_QUEUED, "NoticeQueued", DECISIVE, "clock id")                                     \
    X(34, NOTICE_DELIVERED, "NoticeDelivered", DECISIVE, "id channel")                             \
    X(35, NOTICE_CLOSED, "NoticeClosed", DECISIVE, "id")                                           \
    X(36, DESIRED_ACCEPTED, "DesiredAccepted", DECISIVE, "sequence digest")                        \
    X(37, JOURNAL_RECOVERED, "JournalRecovered", INFORMATIONAL, "")                                \
    X(39, REQUESTED, "Requested", INFORMATIONAL, "")                                               \
    X(40, BOOT_REPORT, "BootReport", INFORMATIONAL, "")                                            \
    X(41, BUDGET_REFUNDED, "BudgetRefunded", DECISIVE, "unit")                                     \
    X(100, TRANSACTION, "Transaction", DECISIVE,                                                   \
      "clock id epoch until boot_id state step generation base override site boot entry position " \
      "level activated published promoted admitted_at attempts asked approved no_space "           \
      "resolution")                                                                                \
    X(101, LEASE, "Lease", DECISIVE, "id epoch until")                                             \
    X(102, EXCUSED, "Excused", DECISIVE, "id unit")                                                \
    X(103, RESOLVED, "Resolved", DECISIVE, "id resolution")                                        \
    X(104, MARKED, "GenerationMarked", DECISIVE, "clock mark generation boot_id")                  \
    X(105, FLOOR_RAISED, "SecurityFloorRaised", DECISIVE, "level")                                 \
    X(106, APPROVAL_REQUESTED, "ApprovalRequested", DECISIVE, "id topic value subject approver")   \
    X(107, APPROVED, "Approved", DECISIVE, "clock id nonce until")                                 \
    X(108, GRANTED, "Granted", DECISIVE, "topic value")                                            \
    X(109, COLLECT_GARBAGE, "CollectGarbage", INFORMATIONAL, "")                                   \
    X(110, SENTINEL_RESOLVED, "SentinelResolved", INFORMATIONAL, "")

#define AS_ENUM(number, id, ...) RECORD_##id = number,
typedef enum RecordKind {
    RECORD_KINDS(AS_ENUM)
} RecordKind;
#undef AS_ENUM

/* Its strings are borrowed. */
#define AS_MEMBER(number, name, type) Record##type name;
typedef struct Record {
    RecordKind kind;
    uint64_t seq; /* 0 inside a checkpoint. */
    RECORD_FIELDS(AS_MEMBER)
} Record;
#undef AS_MEMBER

typedef enum FieldType {
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_FLAG,
    FIELD_USER,
    FIELD_TIME,
    FIELD_CLOCK,
    FIELD_DURATION,
} FieldType;

typedef struct RecordField {
    const char *name;
    FieldType type;
    size_t offset;
} RecordField;

typedef struct RecordKindInfo {
    const char *name;
    bool decisive;
    const char *decisive_fields;
} RecordKindInfo;

/* Kinds and fields are numbered below this. */
enum {
    RECORD_NUMBERS = 256
};
/* Longer text is cut when it is written, so none that is decisive may be longer. */
enum {
    RECORD_TEXT_MAX = 8192
};

/* NULL for a number that this build does not know. */
const RecordKindInfo *record_kind_info(unsigned kind);
const RecordField *record_field(unsigned number);
bool record_field_is_decisive(RecordKind kind, unsigned number);

/* A field's value: the first for FIELD_TEXT, the second for every other type. */
#define RECORD_TEXT(record, field) (*(const char **)((char *)(record) + (field)->offset))
#define RECORD_VALUE(record, field) (*(uint64_t *)((char *)(record) + (field)->offset))

/* Names who asked. Accepts NULL, for what the daemon does unasked. */
void record_set_actor(Record *record, const Actor *actor);

/* Appends the payload. Each field is a 16-bit tag, whose top bit says that it is decisive, a
 * 16-bit length, and 8 bytes of number or NUL-terminated text; all little-endian. */
void record_encode(const Record *record, Buffer *payload);

/* The record borrows its text from the payload. Returns -EBADMSG if that is malformed, or
 * -EPROTONOSUPPORT, and the field's number in *ret_unknown, for a decisive field that this build
 * does not decide from. The kind must be known. */
int record_decode(RecordKind kind, const void *payload, size_t size, Record *ret,
                  unsigned *ret_unknown);
