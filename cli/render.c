#include "cli/render.h"

#include <langinfo.h>
#include <libsmartcols.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/vector.h"

enum {
    GAP = 2,
    /* With less room than this beside its row, a detail says nothing and goes below it. */
    DETAIL_WIDTH_MIN = 40,
    DETAIL_INDENT = 4,
};

struct Table {
    struct libscols_table *columns;
    struct libscols_line *row;
    size_t cells;
    VECTOR(size_t) widths; /* In characters, which is near enough to choose a layout. */
    bool has_detail;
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

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t characters(const char *text)
{
    size_t n = 0;

    for (; *text; text++)
        n += !continues_character(*text);
    return n;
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
        VECTOR_PUSH(table->widths, strlen(*heading + (flags != 0)));
        table->has_detail = flags == SCOLS_FL_TRUNC;
    }
    return table;
}

void table_text(Table *table, Style which, const char *text)
{
    size_t column = table->cells++ % scols_table_get_ncols(table->columns);

    if (column == 0)
        table->row = scols_table_new_line(table->columns, NULL);

    struct libscols_cell *cell = scols_line_get_cell(table->row, column);
    if (!isempty(text)) {
        char *escaped = text_escape(text);

        table->widths.items[column] = MAX(table->widths.items[column], characters(escaped));
        scols_cell_refer_data(cell, escaped);
    }
    if (which != STYLE_PLAIN && has_colour())
        scols_cell_set_color(cell, style(which));
}

void table_cell(Table *table, Style which, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *text = xvasprintf(format, arguments);
    va_end(arguments);
    table_text(table, which, text);
}

static bool details_go_below(const Table *table)
{
    size_t last = table->widths.n - 1, needed = MIN(table->widths.items[last], DETAIL_WIDTH_MIN);

    for (size_t i = 0; i < last; i++)
        needed += table->widths.items[i] + GAP;
    return table->has_detail && isatty(STDOUT_FILENO) &&
           needed > scols_table_get_termwidth(table->columns);
}

static const char *detail_of(const Table *table, struct libscols_line *row)
{
    return scols_cell_get_data(scols_line_get_cell(row, table->widths.n - 1));
}

static void print_below(const Table *table, const char *detail)
{
    size_t width = MAX(scols_table_get_termwidth(table->columns), DETAIL_WIDTH_MIN);
    size_t length = strnlen(detail, width - DETAIL_INDENT);

    while (continues_character(detail[length]))
        length--;
    printf("%*s%.*s\n", DETAIL_INDENT, "", (int)length, detail);
}

/* Returns how many rows fitted, below the headings. */
static size_t print_rows(const Table *table, bool below, size_t *lines)
{
    struct libscols_iter *iterator = scols_new_iter(SCOLS_ITER_FORWARD);
    struct libscols_line *row;
    _cleanup_free_ char *text = NULL;
    size_t n = 0;

    scols_print_table_to_string(table->columns, &text);
    char *rest = text, *headings = strsep(&rest, "\n");
    for (; rest && scols_table_next_line(table->columns, iterator, &row) == 0; n++) {
        bool second_line = below && !isempty(detail_of(table, row));
        size_t height = (n == 0) + 1 + second_line;

        if (height > *lines)
            break;
        *lines -= height;
        if (n == 0)
            puts(headings);
        puts(strsep(&rest, "\n"));
        if (second_line)
            print_below(table, detail_of(table, row));
    }
    scols_free_iter(iterator);
    return n;
}

size_t table_print_within(Table *table, size_t *lines)
{
    bool below = details_go_below(table);

    if (below)
        scols_column_set_flags(scols_table_get_column(table->columns, table->widths.n - 1),
                               SCOLS_FL_HIDDEN);
    /* Otherwise a row that is too wide would be broken into several lines. */
    if (below || !table->has_detail)
        scols_table_set_termforce(table->columns, SCOLS_TERMFORCE_NEVER);

    size_t n = print_rows(table, below, lines);
    scols_unref_table(table->columns);
    VECTOR_CLEAR(table->widths);
    free(table);
    return n;
}

void table_print(Table *table)
{
    table_print_within(table, &(size_t){SIZE_MAX});
}

size_t render_height(void)
{
    struct winsize size = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_row > 1 ? size.ws_row : 24;
}
