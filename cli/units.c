#include "cli/units.h"

#include <stdio.h>

#include "core/api/protocol.h"

enum {
    HOLDS_AT_A_GLANCE = 2,
    STRIP_MAX = 32,
};

static ShortText format_age(const json_t *milliseconds)
{
    usec_t age = (usec_t)json_number_value(milliseconds) * USEC_PER_MSEC;

    return json_is_number(milliseconds) ? format_duration(age - age % USEC_PER_SEC)
                                        : (ShortText){0};
}

ShortText units_format_age(const json_t *object, const char *key)
{
    return format_age(json_object_get(object, key));
}

/* Each outcome has a shape, to read without colour. */
static void put_strip(Table *table, const char *recent)
{
    static const char *const marks[][2] = {{".", "▁"}, {"!", "▄"}, {"?", "?"},
                                           {"?", "?"}, {"?", "?"}, {"X", "█"}};
    static const Style styles[] = {STYLE_GOOD,  STYLE_WARN,  STYLE_DOUBT,
                                   STYLE_DOUBT, STYLE_DOUBT, STYLE_BAD};
    char strip[STRIP_MAX * sizeof "█"] = "", *end = strip;
    const char *letters = API_OUTCOME_LETTERS, *letter;
    bool unicode = render_unicode();
    size_t rank = 0;

    for (size_t i = 0;
         recent && i < STRIP_MAX && recent[i] && (letter = strchr(letters, recent[i])); i++) {
        rank = letter - letters;
        end = stpcpy(end, marks[rank][unicode]);
    }
    table_text(table, styles[rank], strip);
}

static void put_latency(Table *table, usec_t duration)
{
    table_text(table, STYLE_FAINT,
               duration > 0 ? FORMAT_DURATION(duration - duration % (duration > 10000 ? 1000 : 10))
                            : "");
}

static const char *row_text(const json_t *row, size_t cell)
{
    return json_string_value(json_array_get(row, cell));
}

static void put_unit_detail(Table *table, const json_t *row)
{
    const char *cause = row_text(row, ROW_CAUSE), *verdict = row_text(row, ROW_VERDICT);
    const char *detail = row_text(row, ROW_DETAIL);

    if (cause)
        table_cell(table, STYLE_PLAIN, "because of %s", cause);
    else if (verdict)
        table_cell(table, STYLE_PLAIN, "[%s] %s", verdict, detail ?: "");
    else
        table_text(table, STYLE_PLAIN, detail);
}

Table *units_table(const json_t *rows)
{
    Table *table = TABLE("UNIT", "STATUS", ">FOR", "RECENT", ">TIME", "~DETAIL");
    const json_t *row;
    size_t i;

    json_array_foreach(rows, i, row) {
        const char *status = row_text(row, ROW_STATUS);

        table_text(table, STYLE_PLAIN, row_text(row, ROW_ID));
        table_text(table, style_of(status), status);
        table_text(table, STYLE_FAINT, format_age(json_array_get(row, ROW_FOR_MS)).text);
        put_strip(table, row_text(row, ROW_RECENT));
        put_latency(table, json_integer_value(json_array_get(row, ROW_DURATION_US)));
        put_unit_detail(table, row);
    }
    return table;
}

void units_show_probes(const json_t *probes)
{
    Table *table = TABLE("PROBE", "OUTCOME", ">AGE", "RECENT", ">TIME", "~DETAIL");
    const json_t *probe;
    size_t i;

    json_array_foreach(probes, i, probe) {
        const char *outcome = json_get_string(probe, "outcome");
        bool stale = outcome && json_get_boolean(probe, "stale");

        table_cell(table, STYLE_PLAIN, "%s%s", json_get_string(probe, "name"),
                   json_get_boolean(probe, "diagnostic") ? " (diagnostic)" : "");
        table_cell(table, stale ? STYLE_FAINT : style_of(outcome), "%s%s", outcome ?: "not run",
                   stale ? " (stale)" : "");
        table_text(table, STYLE_FAINT, units_format_age(probe, "age_ms").text);
        put_strip(table, json_get_string(probe, "recent"));
        put_latency(table, json_get_integer(probe, "duration_us"));
        table_text(table, STYLE_PLAIN, json_get_string(probe, "detail"));
    }
    table_print(table);
}

Table *units_incident_table(const json_t *incidents)
{
    Table *table =
        TABLE(">ID", "STATE", "KIND", "TARGET", ">AGE", ">REPAIRS", ">AFFECTS", "~DETAIL");
    const json_t *incident;
    size_t i;

    json_array_foreach(incidents, i, incident) {
        const char *state = json_get_string(incident, "state"),
                   *verdict = json_get_string(incident, "verdict");
        const char *detail = json_get_string(incident, "detail") ?: "";

        table_cell(table, STYLE_PLAIN, "%lld", json_get_integer(incident, "id"));
        table_text(table, style_of(state), state);
        table_text(table, STYLE_PLAIN, json_get_string(incident, "kind"));
        table_text(table, STYLE_PLAIN, json_get_string(incident, "target"));
        table_text(table, STYLE_FAINT, units_format_age(incident, "age_ms").text);
        table_cell(table, STYLE_PLAIN, "%lld", json_get_integer(incident, "repairs"));
        table_cell(table, STYLE_PLAIN, "%zu",
                   json_array_size(json_object_get(incident, "affected")));
        table_cell(table, STYLE_PLAIN, "%s%s%s%s", verdict ? "[" : "", verdict ?: "",
                   verdict ? "] " : "", detail);
    }
    return table;
}

static void show_counts(const json_t *counts)
{
    const char *status, *separator = "";
    json_t *count;

    json_object_foreach((json_t *)counts, status, count)
        if (json_integer_value(count) > 0) {
            fputs(TAKE(separator, ", "), stdout);
            render_text(style_of(status), "%lld %s", json_integer_value(count), status);
        }
    puts(*separator ? "" : "No units are configured; \"planarian discover\" suggests some.");
}

static void show_hold(const json_t *hold)
{
    const char *reason = json_get_string(hold, "reason");
    ShortText left = units_format_age(hold, "left_ms");

    render_line(STYLE_WARN, "%s is held %s%s%s%s", json_get_string(hold, "unit") ?: "The machine",
                *left.text ? "for another " : "until it is released", left.text,
                reason ? ": " : ".", reason ?: "");
}

/* A list that the daemon cut short is for one screen, most of which the units need. */
static size_t show_holds(const json_t *status)
{
    const json_t *holds = json_object_get(status, "holds");
    size_t omitted = json_get_integer(status, "holds_omitted"), listed = json_array_size(holds);
    size_t shown = omitted > 0 ? MIN(listed, HOLDS_AT_A_GLANCE) : listed;

    for (size_t i = 0; i < shown; i++)
        show_hold(json_array_get(holds, i));
    if (omitted > 0)
        render_line(STYLE_WARN, "and %zu more holds", omitted + listed - shown);
    return shown + (omitted > 0);
}

size_t units_show_summary(const json_t *status)
{
    const char *blocked = json_get_string(status, "blocked_because"),
               *problem = json_get_string(status, "journal_problem");
    const struct {
        bool applies;
        Style style;
        const char *text, *more;
    } lines[] = {
        {streq(json_get_string(status, "integrity"), "failed"), STYLE_BAD,
         "Integrity failure: see \"planarian incidents\"."},
        {blocked, STYLE_BAD, "Mutation is blocked: ", blocked},
        {problem, STYLE_BAD, "Journal: ", problem},
        {streq(json_get_string(status, "mode"), "observe"), STYLE_WARN,
         "The mode is \"observe\": nothing is repaired."},
        {json_get_boolean(status, "maintenance"), STYLE_WARN, "A maintenance window is open."},
        {json_get_boolean(status, "notices_failing"), STYLE_WARN,
         "Notices are not getting through; the log says why."},
    };
    size_t printed = 1;

    show_counts(json_object_get(status, "counts"));
    for (size_t i = 0; i < ELEMENTSOF(lines); i++)
        if (lines[i].applies) {
            render_line(lines[i].style, "%s%s", lines[i].text, lines[i].more ?: "");
            printed++;
        }
    return printed + show_holds(status);
}
