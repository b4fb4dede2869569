#include "gym/bench/sheet.h"

#include <stdio.h>

#define HELD "Loop held, ms"

enum {
    HELD_TARGET_MS = 50,
    NAME_WIDTH = 52,
};

/* jansson keeps keys in order. */
static json_t *rows, *columns;

static json_t *member(json_t **object, const char *key)
{
    *object = *object ?: json_object();
    if (!json_object_get(*object, key))
        json_object_set_new(*object, key, json_object());
    return json_object_get(*object, key);
}

void sheet_put(const char *row, const char *column, Timing timing)
{
    json_t *cells = member(&rows, row);

    member(&columns, column);
    json_object_set_new(cells, column, json_real(timing.cpu));
    json_object_set_new(cells, HELD, json_real(MAX(json_get_number(cells, HELD), timing.held)));
}

static int width_of(const char *column)
{
    return MAX((int)strlen(column), 6);
}

static void print_row(const char *name, const json_t *cells)
{
    const char *column;
    json_t *unused;

    printf("| %-*s |", NAME_WIDTH, name);
    json_object_foreach(columns, column, unused)
        if (json_object_get(cells, column))
            printf(" %*.0f |", width_of(column), json_get_number(cells, column));
        else
            printf(" %*s |", width_of(column), "");
    puts(json_get_number(cells, HELD) > HELD_TARGET_MS ? " MISSED" : "");
}

void sheet_print(const char *title)
{
    const char *key;
    json_t *value;

    member(&columns, HELD);
    printf("\n| %-*s |", NAME_WIDTH, title);
    json_object_foreach(columns, key, value)
        printf(" %*s |", width_of(key), key);
    printf("\n|---|");
    for (size_t i = 0; i < json_object_size(columns); i++)
        printf("--:|");
    putchar('\n');
    json_object_foreach(rows, key, value)
        print_row(key, value);
    putchar('\n');
    json_object_clear(rows);
    json_object_clear(columns);
}
