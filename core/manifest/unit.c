/* core/manifest/unit.c: one unit: its edges, its repairs, and the rules among its keys. */
#include <ctype.h>

#include "base/strv.h"
#include "base/text.h"
#include "core/manifest/keys.h"
#include "core/targets.h"

#define NAME_LENGTH_MAX 128

void check_name(Loader *loader, const Node *name, const char *what)
{
    if (strlen(name->text) > NAME_LENGTH_MAX) {
        loader_mistake(loader, name, "%s is too long: the limit is %d bytes", what,
                       NAME_LENGTH_MAX);
        return;
    }

    _cleanup_free_ char *escaped = text_escape(name->text);
    if (!*name->text || *name->text == '-' || strpbrk(name->text, " /") ||
        !streq(escaped, name->text))
        loader_mistake(loader, name,
                       "\"%s\" cannot be %s; use printable characters, with no space, no slash and "
                       "no leading dash",
                       name->text, what);
}

static bool read_unit_id(const Value *value)
{
    VECTOR_PUSH(value->loader->mentions, (Mention){value->node});
    return value_append(value, value->text);
}

const Type type_unit_id = {"a unit's id, or a list of them", SCHEMA_STRING, read_unit_id};

static bool read_systemd_unit(const Value *value)
{
    static const char *const types[] = {".service",   ".socket", ".target", ".mount",
                                        ".automount", ".swap",   ".timer",  ".path",
                                        ".device",    ".slice",  ".scope"};
    const char *name = value->text, *suffix = ".service";

    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(":-_.\\@", *c))
            return false;
    for (size_t i = 0; i < ELEMENTSOF(types); i++)
        if (endswith(name, types[i]))
            suffix = "";

    _cleanup_free_ char *full = xasprintf("%s%s", name, suffix);
    if (strstr(full, "@.") && strchr(full, '@') + 1 == strrchr(full, '.'))
        value_mistake(value, "names a template; put an instance after the @");
    return *full != '.' && strlen(full) <= NAME_MAX && value_set(value, full);
}

const Type type_systemd_unit = {"a systemd unit's name such as nginx.service", SCHEMA_STRING,
                                read_systemd_unit};

static bool read_device_property(const Value *value)
{
    const char *name = value->name->text;
    _cleanup_free_ char *match =
        xasprintf("%s=%s", strcasecmp(name, "subsystem") == 0 ? "SUBSYSTEM" : name, value->text);

    return value_append(value, match);
}

const Type type_device_property = {"a value for each udev property", "{'type':['string','number']}",
                                   read_device_property};

static bool read_desired(const Value *value)
{
    UnitConfig *unit = value->record;

    if (value->text)
        return type_choice.read(value);

    unit->desired = DESIRED_DEVICE;
    if (!value_read_record(value, unit))
        return false;
    if (!node_get(node_get(value->node, "device"), "subsystem"))
        value_mistake(value,
                      "names no subsystem; write {device: {subsystem: usb, PROPERTY: value}}");
    return true;
}

const Type type_desired = {"a condition such as on-ac, or {device: {subsystem: …}}", NULL,
                           read_desired, .structured = true};

static bool add_edge(const Value *value, const Node *name, double confidence)
{
    UnitDraft *draft = value->record;

    VECTOR_PUSH(draft->config.edges, (EdgeConfig){xstrdup(name->text), confidence});
    VECTOR_PUSH(draft->edge_names, name);
    VECTOR_PUSH(value->loader->mentions, (Mention){name});
    return true;
}

static bool read_requirement(const Value *value)
{
    return add_edge(value, value->node, 1);
}

static bool read_suspect(const Value *value)
{
    double confidence;

    return parse_decimal(value->text, "", &confidence) && confidence <= 1 &&
           add_edge(value, value->name, confidence);
}

const Type type_requirement = {"a unit's id, or a list of them", SCHEMA_STRING, read_requirement};
const Type type_suspect = {"a confidence from 0 to 1 for each unit",
                           "{'type':'number','minimum':0,'maximum':1}", read_suspect};

static bool read_repair_step(const Value *value)
{
    /* In the order of the key's choices, which end in "none". */
    static const RepairAction actions[] = {REPAIR_RESTART, REPAIR_RELOAD, REPAIR_COLLECT_GARBAGE};
    UnitDraft *draft = value->record;
    RepairStep step = {REPAIR_COMMAND};

    if (value->text) {
        int index = value_choose(value, value->text);

        if (index == ELEMENTSOF(actions) && node_get(draft->body, "repair")->items.n > 1)
            value_mistake(value, "has \"none\" beside other steps; remove it or them");
        if (index < 0 || index == ELEMENTSOF(actions))
            return true;
        step.action = actions[index];
        if (step.action != REPAIR_COLLECT_GARBAGE && !node_get(draft->body, "systemd"))
            value_mistake(value,
                          "can %s only a systemd unit; name one with \"systemd\", or repair with "
                          "{command: […]}",
                          value->key->choices[index]);
    } else if (!value_read_record(value, &step)) {
        return false;
    }
    VECTOR_PUSH(draft->config.repair, step);
    return true;
}

const Type type_repair_step = {"a list of restart, reload and {command: […]}, or none", NULL,
                               read_repair_step, .structured = true};

static void finish_external(Loader *loader, const UnitDraft *draft)
{
    if (draft->config.repair.n > 0)
        loader_mistake(loader, node_get(draft->body, "repair"),
                       "an external unit is never repaired from here; remove \"repair\"");
    if (draft->config.canonical)
        loader_mistake(loader, node_get(draft->body, "canonical"),
                       "an external unit cannot judge a generation; remove \"canonical\"");
}

static void check_session_probe(Loader *loader, const UnitDraft *draft, const ProbeConfig *probe)
{
    const UnitConfig *unit = &draft->config;
    const char *needs = NULL;

    if (streq(probe->spec->bus, "session") && !unit->user_scope)
        needs = "\"scope: user\"";
    if (probe->spec->kind == PROBE_DISPLAY &&
        !(unit->user_scope && unit->desired == DESIRED_GRAPHICAL_SESSION))
        needs = "\"scope: user\" and \"desired: graphical-session\"";
    if (needs)
        loader_mistake(loader, draft->name,
                       "probe \"%.128s\" looks into a user's session; give its unit %s",
                       probe->name, needs);
}

static void finish_unit(Loader *loader, UnitDraft *draft, bool read_cleanly)
{
    UnitConfig *unit = &draft->config;
    bool counted = unit->systemd;

    if (unit->external) {
        finish_external(loader, draft);
    } else if (!node_get(draft->body, "repair")) {
        if (unit->storage != STORAGE_NONE && unit->storage != STORAGE_BOOT)
            VECTOR_PUSH(unit->repair, (RepairStep){REPAIR_COLLECT_GARBAGE});
        else if (unit->systemd)
            VECTOR_PUSH(unit->repair, (RepairStep){REPAIR_RESTART});
    }
    unit->grace_given = node_get(draft->body, "grace");
    if (!node_get(draft->body, "canonical"))
        unit->canonical = !unit->external && !unit->user_scope;

    if (!unit->user_scope)
        VECTOR_FOREACH(step, unit->repair)
            command_check_trust(loader, node_get(draft->body, "repair"), step->argv);

    VECTOR_FOREACH(probe, unit->probes) {
        check_session_probe(loader, draft, probe);
        counted |= probe->role == ROLE_READINESS;
    }
    /* A misspelt key has been reported, and explains the lack. */
    if (counted || !read_cleanly)
        return;
    if (unit->probes.n > 0)
        loader_warn(loader, draft->name,
                    "%s has only diagnostic probes, so its status is never known; add a readiness "
                    "probe",
                    unit->id);
    else
        loader_mistake(
            loader, draft->name,
            "%s has neither a probe nor a systemd unit, so nothing shows its health; add "
            "\"probes\" or \"systemd\"",
            unit->id);
}

static bool read_unit(const Value *value)
{
    Loader *loader = value->loader;
    const char *id = value->name->text;
    const UnitDraft *earlier = map_get(&loader->units, id);
    size_t errors_before = loader->errors;

    if (earlier) {
        loader_mistake(loader, value->name,
                       "duplicate unit %.128s, first defined at %s:%u:%u; remove or rename one", id,
                       earlier->name->file, earlier->name->line, earlier->name->column);
        return true;
    }
    check_name(loader, value->name, "a unit's id");
    if (strv_contains(STRV(OWN_TARGETS), id))
        loader_mistake(loader, value->name,
                       "\"%s\" names incidents of planarian's own; call the unit service:%s", id,
                       id);

    UnitDraft *draft = new0(UnitDraft, 1);
    *draft =
        (UnitDraft){.name = value->name, .body = value->node, .first_mention = loader->mentions.n};
    draft->config = (UnitConfig){
        .id = xstrdup(id),
        .external = startswith(id, "service:external:"),
        .storage = builtin_storage(id),
    };
    map_put(&loader->units, draft);

    if (!value_read_record(value, draft))
        return false;
    draft->end_mention = loader->mentions.n;
    finish_unit(loader, draft, loader->errors == errors_before);
    return true;
}

const Type type_unit = {"named units, as in {service:web: {systemd: nginx.service}}", NULL,
                        read_unit, .structured = true};

void manifest_read(Loader *loader, const char *file, const char *text, size_t size)
{
    Nodes roots = {0};

    if (size == 0)
        loader_warn(loader, WHOLE_FILE(file), "the file is empty; fill it or remove it");
    document_parse(loader, file, text, size, &roots);
    VECTOR_FOREACH(root, roots)
        record_read(loader, manifest_keys, 0, *root, loader->config);
    VECTOR_CLEAR(roots);
}
