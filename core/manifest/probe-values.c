/* core/manifest/probe-values.c: the types of value that only a probe's keys have. */
#include <ctype.h>
#include <systemd/sd-bus.h>

#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/keys.h"

#define SCHEMA_AMOUNT "{'type':['string','number'],'pattern':'^[0-9.]'}"

static bool read_per(const Value *value)
{
    if (strcasecmp(value->text, "on-demand") != 0)
        return type_duration.read(value);
    *(usec_t *)value->field = PER_ON_DEMAND;
    return true;
}

const Type type_per = {"a duration such as 30s, or on-demand",
                       "{'type':['string','number'],'pattern':'^([0-9.]|on-demand$)'}", read_per};

/* "A" or "A" separator "B", with spaces allowed around the separator. Without B, it is A. */
static bool parse_pair(const char *text, char separator, uint64_t *first, uint64_t *second)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return false;
    *first = *second = strtoull(text, &end, 10);
    end += strspn(end, " ");
    return !*end || (*end == separator && parse_u64(end + 1 + strspn(end + 1, " "), second) == 0);
}

static bool read_fail_after(const Value *value)
{
    ProbeConfig *probe = value->field;
    uint64_t failures, window;

    if (!parse_pair(value->text, '/', &failures, &window) || failures < 1 || failures > window ||
        window > 32)
        return false;
    probe->fail_after = failures;
    probe->fail_window = window;
    return true;
}

const Type type_fail_after = {"a count from 1 to 32, or a share of the latest results such as 3/5",
                              "{'type':['integer','string'],'pattern':'^[0-9]+( */ *[0-9]+)?$'}",
                              read_fail_after};

static bool read_status(const Value *value)
{
    const char *text = value->text;
    uint64_t low, high;

    if (isdigit((unsigned char)*text) && strcasecmp(text + 1, "xx") == 0) {
        low = (uint64_t)(*text - '0') * 100;
        high = low + 99;
    } else if (!parse_pair(text, '-', &low, &high)) {
        return false;
    }
    if (low < 100 || low > high || high > 599)
        return false;

    _cleanup_free_ char *range =
        low == high ? xasprintf("%d", (int)low) : xasprintf("%d-%d", (int)low, (int)high);
    return value_append(value, range);
}

const Type type_status = {
    "a code from 100 to 599, a range such as 200-299 or 2xx, or a list of them",
    "{'type':['integer','string'],'pattern':'^[1-5]'}", read_status};

static bool is_http_token(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("!#$%&'*+-.^_`|~", *c))
            return false;
    return *text && strlen(text) <= NAME_MAX;
}

static bool read_method(const Value *value)
{
    if (!is_http_token(value->text))
        return false;
    value_set(value, value->text);
    for (char *c = *(char **)value->field; *c; c++)
        *c = (char)toupper(*c);
    return true;
}

const Type type_http_method = {"an HTTP method such as GET", SCHEMA_STRING, read_method};

static bool read_header(const Value *value)
{
    _cleanup_free_ char *header = xasprintf("%s: %s", value->name->text, value->text);

    if (!is_http_token(value->name->text))
        loader_mistake(value->loader, value->name, "not a header's name; write Name: value");
    return !strpbrk(value->text, "\r\n") && strlen(header) <= 8 * KIB &&
           value_append(value, header);
}

const Type type_header = {"one line of at most 8 KiB for each header", SCHEMA_SCALAR, read_header};

/* Unquoted, what JSON would read as a number, true, false or null is one. */
static json_t *scalar_to_json(const Node *node)
{
    if (node_is_null(node))
        return json_null();
    if (node->quoted)
        return json_text(node->text);
    if (strcasecmp(node->text, "true") == 0 || strcasecmp(node->text, "false") == 0)
        return json_boolean(tolower(*node->text) == 't');
    return json_loads(node->text, JSON_DECODE_ANY, NULL) ?: json_text(node->text);
}

static json_t *node_to_json(const Node *node)
{
    if (node->text)
        return scalar_to_json(node);

    json_t *json = node->type == NODE_LIST ? json_array() : json_object();
    NODE_FOREACH_PAIR(pair, node)
        json_object_set_new(json, pair[0]->text, node_to_json(pair[1]));
    if (node->type == NODE_LIST)
        VECTOR_FOREACH(item, node->items)
            json_array_append_new(json, node_to_json(*item));
    return json;
}

static bool read_json(const Value *value)
{
    const char *pointer = value->name->text;
    json_auto_t *wanted = node_to_json(value->node);
    _cleanup_free_ char *text = json_dumps(wanted, JSON_ENCODE_ANY | JSON_COMPACT);

    if (*pointer && *pointer != '/')
        loader_mistake(value->loader, value->name,
                       "a JSON pointer starts with a slash; did you mean \"/%.128s\"?", pointer);
    return value_append(value, pointer) && value_append(value, text);
}

const Type type_json = {"a value for each pointer", "{}", read_json, .structured = true};

void dialog_add(char ***dialog, const Exchange *exchange)
{
    _cleanup_free_ char *send = exchange->send ? xasprintf(">%s", exchange->send) : NULL;
    _cleanup_free_ char *expect = exchange->expect ? xasprintf("<%s", exchange->expect) : NULL;

    if (send)
        strv_add(dialog, send);
    if (expect)
        strv_add(dialog, expect);
}

/* A step with both keys does them in the order written. */
static bool read_exchange(const Value *value)
{
    const Node *node = value->node;
    Exchange step = {0};

    if (node->type != NODE_MAPPING || node->items.n == 0)
        return false;
    value_read_record(value, &step);

    bool expects_first = strcasecmp(node->items.items[0]->text, "expect") == 0;
    dialog_add(value->field, &(Exchange){.expect = expects_first ? step.expect : NULL});
    dialog_add(value->field, &(Exchange){step.send, expects_first ? NULL : step.expect});
    free(step.send);
    free(step.expect);
    return true;
}

const Type type_exchange = {"a list of {send: TEXT} and {expect: PATTERN}", NULL, read_exchange,
                            .structured = true};

static bool read_bus(const Value *value)
{
    static const char *const buses[] = {"system", "session"};
    int index = name_lookup(buses, ELEMENTSOF(buses), value->text);

    if (index >= 0)
        return value_set(value, buses[index]);
    return startswith(value->text, "unix:") && strlen(value->text) < PATH_MAX &&
           value_set(value, value->text);
}

const Type type_bus = {"system, session, or an address such as unix:path=/run/bus", SCHEMA_STRING,
                       read_bus};

#define BUS_TYPE(name, is_valid, wanted)                                   \
    static bool read_##name(const Value *value)                            \
    {                                                                      \
        return is_valid(value->text) > 0 && value_set(value, value->text); \
    }                                                                      \
    const Type type_##name = {wanted, SCHEMA_STRING, read_##name}

BUS_TYPE(bus_name, sd_bus_service_name_is_valid, "a bus name such as org.freedesktop.login1");
BUS_TYPE(bus_path, sd_bus_object_path_is_valid, "an object's path such as /org/freedesktop/login1");
BUS_TYPE(bus_interface, sd_bus_interface_name_is_valid, "a name such as org.freedesktop.DBus.Peer");
BUS_TYPE(bus_member, sd_bus_member_name_is_valid, "a member's name without its interface");

static bool read_share(const Value *value)
{
    Amount *amount = value->field;

    amount->set = true;
    return amount->percent = parse_decimal(value->text, "%", &amount->value) &&
                             (!value->key->max || amount->value <= (double)value->key->max);
}

static bool read_count_or_share(const Value *value)
{
    return read_share(value) || parse_decimal(value->text, "", &((Amount *)value->field)->value);
}

static bool read_size_or_share(const Value *value)
{
    uint64_t size;

    if (read_count_or_share(value))
        return true;
    if (parse_size(value->text, &size) < 0)
        return false;
    ((Amount *)value->field)->value = (double)size;
    return true;
}

const Type type_count_or_share = {"a number, or a percentage up to 100%", SCHEMA_AMOUNT,
                                  read_count_or_share};
const Type type_size_or_share = {"an amount such as 2GB, or a percentage up to 100%", SCHEMA_AMOUNT,
                                 read_size_or_share};
