/* cli/render.h: all that commands print. Text given to these functions reaches the terminal as
 * text. */
#pragma once
#include "base/json.h"

typedef enum Style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_DOUBT
} Style;

/* The escape sequence, or "" off a terminal and under $NO_COLOR. */
const char *style(Style which);
/* The style of a status, an outcome or another such word. */
Style style_of(const char *word);

/* Whether the terminal takes UTF-8. */
bool render_unicode(void);
/* The terminal's lines, or the usual number. */
size_t render_height(void);

/* One line, indented on a terminal. */
void render_json(const json_t *value);

/* Both escape the formatted text. The second ends the line. */
void render_text(Style which, const char *format, ...) _printf_(2, 3);
void render_line(Style which, const char *format, ...) _printf_(2, 3);
/* A line on standard error, without the name of the program. */
void render_error(const char *format, ...) _printf_(1, 2);

typedef struct Table Table;

/* A heading that starts with '>' is aligned right. One that starts with '~' is cut to fit a
 * terminal; if it is the last, a narrow terminal shows it on a line of its own. */
Table *table_new(const char *const *headings);
#define TABLE(...) table_new((const char *const[]){__VA_ARGS__, NULL})

/* Fills the next cell, row by row. */
void table_cell(Table *table, Style which, const char *format, ...) _printf_(3, 4);
/* The same for a string that may be NULL. */
void table_text(Table *table, Style which, const char *text);

/* Prints and frees the table. */
void table_print(Table *table);
/* The same, for as many rows as fit. Takes their lines from *lines, and returns how many rows. */
size_t table_print_within(Table *table, size_t *lines);
