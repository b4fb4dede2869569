/* core/manifest/config.h: the validated configuration. Plain data, with every default filled in. */
#pragma once
#include "base/vector.h"
#include "core/manifest/change-settings.h"
#include "prober/probe.h"

/* The confidence from which the diagnoser follows an edge. "requires" has 1. */
#define CONFIDENCE_TRAVERSABLE 0.7

/* The value of "per" for a probe that runs only when asked. */
#define PER_ON_DEMAND USEC_INFINITY

typedef enum ProbeRole {
    ROLE_READINESS,
    ROLE_DIAGNOSTIC
} ProbeRole;

typedef enum SideEffects {
    SIDE_EFFECTS_MEASUREMENT,
    SIDE_EFFECTS_NONE,
    SIDE_EFFECTS_AUDIBLE,
    SIDE_EFFECTS_VISIBLE,
    SIDE_EFFECTS_REMOTE_STATE_CHANGE,
    SIDE_EFFECTS_DISK,
} SideEffects;

typedef struct ProbeConfig {
    char *name;
    ProbeSpec *spec;
    ProbeRole role;
    SideEffects side_effects;
    usec_t per;
    usec_t per_on_battery;
    usec_t stale_after; /* 0: three times the current interval, plus the timeout. */
    /* An incident needs fail_after failures among the last fail_window results, 32 at most. */
    unsigned fail_after;
    unsigned fail_window;
    unsigned pass_after;
    char **establishes;
} ProbeConfig;

typedef struct EdgeConfig {
    char *unit;
    double confidence;
    size_t place; /* Of that unit, among the configuration's. */
} EdgeConfig;

typedef enum RepairAction {
    REPAIR_RESTART,
    REPAIR_RELOAD,
    REPAIR_COMMAND,
    REPAIR_COLLECT_GARBAGE,
} RepairAction;

typedef struct RepairStep {
    RepairAction action;
    char **argv;
} RepairStep;

typedef enum Desired {
    DESIRED_ALWAYS,
    DESIRED_SESSION,
    DESIRED_GRAPHICAL_SESSION,
    DESIRED_ON_AC,
    DESIRED_DEVICE,
} Desired;

/* Which of the built-in filesystem units this is. */
typedef enum Storage {
    STORAGE_NONE,
    STORAGE_ROOT,
    STORAGE_NIX,
    STORAGE_BOOT,
    STORAGE_JOURNAL
} Storage;

typedef struct UnitConfig {
    char *id;
    char *description;
    char *systemd;
    bool external; /* The id starts with "service:external:". */
    bool user_scope;
    Storage storage;
    Desired desired;
    char **device; /* "SUBSYSTEM=usb" and further udev properties, all of which must match. */
    VECTOR(EdgeConfig) edges;
    VECTOR(ProbeConfig) probes;
    VECTOR(RepairStep) repair;
    usec_t repair_timeout;
    unsigned budget_repairs;
    usec_t budget_window;
    usec_t grace;
    bool grace_given; /* It then counts from when the daemon first sees the unit, too. */
    usec_t cooling;
    bool canonical;
    bool disruptive;
    bool repair_starting;
} UnitConfig;

/* One of the two is set. */
typedef struct NotifyTarget {
    char **argv;
    ProbeSpec *webhook; /* A POST that lacks only its body. */
} NotifyTarget;

typedef struct MaintenanceWindow {
    unsigned weekdays;     /* The days it starts on; bit 0 is Sunday. */
    unsigned start_minute; /* After local midnight. */
    usec_t duration;
    char *time_zone; /* NULL: the machine's. */
    char **units;    /* NULL: all of them. */
} MaintenanceWindow;

/* The paths may be NULL, and need not exist. */
typedef struct BootSettings {
    usec_t ready_timeout;
    usec_t confirm_after;
    char *directory;
    char *closure;
    char *signing_key;
    char *signature;
} BootSettings;

typedef enum ReportProfile {
    PROFILE_MINIMAL,
    PROFILE_STANDARD,
    PROFILE_FULL,
} ReportProfile;

typedef struct ReportSettings {
    usec_t per;
    ReportProfile profile;
} ReportSettings;

typedef struct Settings {
    usec_t tick;
    bool observe_only;
    bool builtin_units;
    char *sandbox_user;
    uint64_t journal_size;
    /* Above this percentage of pressure, timeouts are laid to the machine and not to a service. */
    double overload;
    VECTOR(NotifyTarget) notify;
    VECTOR(MaintenanceWindow) maintenance;
    ChangeSettings changes;
    BootSettings boot;
    ReportSettings report;
} Settings;

typedef struct Config {
    Settings settings;
    VECTOR(UnitConfig) units; /* Sorted by id. */
    uint64_t fingerprint;     /* Of the files' contents. */
} Config;

/* NULL if there is no such unit. */
const UnitConfig *config_find_unit(const Config *config, const char *id);
/* The same by what a person may call it: its id, the id without "service:", or its systemd unit. */
const UnitConfig *config_unit_named(const Config *config, const char *name);

Config *config_free(Config *config);
DEFINE_CLEANUP(Config *, config_free);
