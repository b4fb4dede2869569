/* core/model/change-records.h: the rows of record.h's tables for system changes, from 100 up. */
#pragma once

#define CHANGE_RECORD_FIELDS(X)      \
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

#define CHANGE_RECORD_KINDS(X)                                                                     \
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
