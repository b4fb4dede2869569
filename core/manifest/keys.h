/* core/manifest/keys.h: the table of keys, from which reading, suggestions and the schema derive.
 */
#pragma once
#include "core/manifest/loader.h"

typedef struct Key Key;

/* One value on its way from the YAML to its field. */
typedef struct Value {
    Loader *loader;
    const Key *key;
    const Node *name; /* The key as written, or under FORM_NAMED the entry's name. */
    const Node *node;
    const char *text; /* The node's. */
    void *record;     /* The struct being filled. */
    void *field;
    const Node *mapping; /* The one that holds the key. */
} Value;

typedef struct Type {
    const char *wanted; /* Completes "KEY must be …". */
    const char *schema; /* JSON Schema, with ' for ". NULL: just the key's choices or keys. */
    /* Returns false to have the value reported as not what is wanted. */
    bool (*read)(const Value *value);
    bool structured; /* It also takes lists or mappings, for which text is NULL. */
} Type;

#define SCHEMA_STRING "{'type':'string'}"
#define SCHEMA_SCALAR "{'type':['string','number','boolean']}"

typedef enum Form {
    FORM_ONE,
    FORM_LIST,  /* A list of the type, or a single value. */
    FORM_NAMED, /* A mapping from names of the user's choice to the type. */
} Form;

/* Tables end in a zeroed row. */
struct Key {
    const char *name;
    const Type *type;
    size_t offset;
    const char *fallback; /* The default, as it would be written. */
    const char *help;
    Form form;
    bool unbounded; /* It may hold more than LIST_LENGTH_MAX entries. */
    bool required;
    unsigned kinds; /* The probe kinds that it applies to; 0 is all. */
    uint64_t min;
    uint64_t max;               /* 0: none. Of an amount, its percentage. */
    const char *const *choices; /* In the order of the field's enum, and ending in NULL. */
    const Key *keys;
    const char *aliases; /* What other tools call it, to suggest it by. */
};

#define LIST_LENGTH_MAX 1000
#define KIND(id) (1U << PROBE_##id)

/* The records that the tables fill, where the configuration has no struct of that shape. */
typedef struct ProbeDraft {
    ProbeConfig config;
    ProbeSpec spec;
    UnitDraft *unit;
    bool wakes_hardware;
    char *send;
} ProbeDraft;

typedef struct Exchange {
    char *send;
    char *expect;
} Exchange;

extern const Key manifest_keys[], settings_keys[];

/* record.c: fills a record from a mapping, or from NULL with the defaults alone. Only the keys for
 * one of those probe kinds apply, unless kinds is 0. */
void record_read(Loader *loader, const Key *keys, unsigned kinds, const Node *mapping,
                 void *record);
/* The same for a value whose key has keys. False if it is no mapping. */
bool value_read_record(const Value *value, void *record);
const Key *key_find(const Key *keys, const char *name, unsigned kinds);
void value_mistake(const Value *value, const char *format, ...) _printf_(2, 3);
/* The index of the text among the key's choices, in any letter case; or negative, and reported. */
int value_choose(const Value *value, const char *text);
/* Both put the text, which they copy, into the value's field and return true. */
bool value_set(const Value *value, const char *text);
bool value_append(const Value *value, const char *text);

/* values.c */
extern const Type type_section, type_text, type_word, type_words, type_flag, type_count,
    type_duration, type_size, type_percentage, type_choice, type_choice_flag, type_choice_text,
    type_path, type_pattern, type_environment;
/* Reports a text that is too long. */
bool value_fits_length(const Value *value, const char *text);
/* A number without a sign or an exponent, and then suffix. */
bool parse_decimal(const char *text, const char *suffix, double *ret);

/* command.c */
extern const Type type_command, type_root_command;
/* Has a check report a command that root will refuse to run. argv may be NULL. */
void command_check_trust(Loader *loader, const Node *at, char *const *argv);

/* address.c */
extern const Type type_url, type_proxy, type_endpoint, type_socket, type_server, type_host,
    type_interface, type_route;
/* NULL if the text is valid, else what is wrong, which never quotes it. */
const char *url_fault(const char *url);
const char *endpoint_fault(const char *endpoint);
/* Sets the target, and moves a user and password in the URL to fields that no result shows. */
void spec_set_url(ProbeSpec *spec, const char *url);

/* secret.c */
extern const Type type_secret_file, type_certificate_file, type_key_file;
void secrets_forget(Loader *loader);

/* probe-values.c */
extern const Type type_per, type_fail_after, type_status, type_http_method, type_header, type_json,
    type_exchange, type_bus, type_bus_name, type_bus_path, type_bus_interface, type_bus_member,
    type_size_or_share, type_count_or_share;
void dialog_add(char ***dialog, const Exchange *exchange);

/* probe.c, unit.c and settings.c */
extern const Type type_probe;
extern const Type type_unit, type_systemd_unit, type_desired, type_device_property,
    type_requirement, type_suspect, type_repair_step;
extern const Type type_notify_target, type_collector, type_window, type_weekdays, type_time_of_day,
    type_time_zone, type_unit_id;

/* The target, and the rules among the keys, of an http probe or a webhook. */
void request_finish(Loader *loader, const Node *body, ProbeSpec *spec);
/* Reports a name that is unfit for a unit or a probe. */
void check_name(Loader *loader, const Node *name, const char *what);
/* Both read the text of a whole file. */
void settings_read(Loader *loader, const char *file, const char *text, size_t size);
void manifest_read(Loader *loader, const char *file, const char *text, size_t size);
