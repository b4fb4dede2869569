#include "cli/render.h"

#include <langinfo.h>
#include <libsmartcols.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strv.h"
#include "base/text.h"

struct Table {
    struct libscols_table *columns;
    struct libscols_line *row;
    size_t cells;
};

static bool has_colour(void)
{
    static int known = -1;

    if (known < 0)
        known =
            isatty(STDOUT_FILENO) && isempty(getenv("NO_COLOR")) && !streq(getenv("TERM"), "dumb");
    return known;
}

const char *style(Style which)
{
    static const char *const sequences[] = {"\033[0m",  "\033[1m",    "\033[2m", "\033[32m",
                                            "\033[33m", "\033[1;31m", "\033[36m"};

    return has_colour() ? sequences[which] : "";
}

Style style_of(const char *word)
{
    if (strv_contains(STRV("running", "pass", "ok"), word))
        return STYLE_GOOD;
    if (strv_contains(STRV("degraded", "warn", "cooling"), word))
        return STYLE_WARN;
    if (strv_contains(STRV("failed", "fail", "open"), word))
        return STYLE_BAD;
    if (strv_contains(STRV("unknown", "starting", "timeout", "error", "abandoned"), word))
        return STYLE_DOUBT;
    return STYLE_FAINT;
}

bool render_unicode(void)
{
    return streq(nl_langinfo(CODESET), "UTF-8");
}

void render_json(const json_t *value)
{
    size_t layout = isatty(STDOUT_FILENO) ? JSON_INDENT(2) | JSON_ENSURE_ASCII : JSON_COMPACT;

    json_dumpf(value, stdout, layout | JSON_REAL_PRECISION(12));
    putchar('\n');
}

_printf_(1, 0) static char *format_escaped(const char *format, va_list arguments)
{
    _cleanup_free_ char *text = xvasprintf(format, arguments);

    return text_escape(text);
}

_printf_(2, 0) static void print_styled(Style which, const char *format, va_list arguments)
{
    _cleanup_free_ char *text = format_escaped(format, arguments);

    printf("%s%s%s", which ? style(which) : "", text, which ? style(STYLE_PLAIN) : "");
}

void render_text(Style which, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_styled(which, format, arguments);
    va_end(arguments);
}

void render_line(Style which, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_styled(which, format, arguments);
    va_end(arguments);
    putchar('\n');
}

void render_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *text = format_escaped(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", text);
}

Table *table_new(const char *const *headings)
{
    Table *table = new0(Table, 1);

    table->columns = scols_new_table();
    scols_table_enable_colors(table->columns, has_colour());
    scols_table_set_column_separator(table->columns, "  ");
    scols_table_enable_noencoding(table->columns, true);
    STRV_FOREACH(heading, headings) {
        int flags = **heading == '>' ? SCOLS_FL_RIGHT : **heading == '~' ? SCOLS_FL_TRUNC : 0;

        scols_table_new_column(table->columns, *heading + (flags != 0), 0, flags);
    }
    return table;
}

void table_cell(Table *table, Style which, const char *format, ...)
{
    size_t column = table->cells++ % scols_table_get_ncols(table->columns);
    va_list arguments;

    if (column == 0)
        table->row = scols_table_new_line(table->columns, NULL);

    struct libscols_cell *cell = scols_line_get_cell(table->row, column);
    va_start(arguments, format);
    scols_cell_refer_data(cell, format_escaped(format, arguments));
    va_end(arguments);
    if (which != STYLE_PLAIN && has_colour())
        scols_cell_set_color(cell, style(which));
}

void table_text(Table *table, Style which, const char *text)
{
    table_cell(table, which, "%s", text ?: "");
}

void table_print(Table *table)
{
    scols_print_table(table->columns);
    scols_unref_table(table->columns);
    free(table);
}
