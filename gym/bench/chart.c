/* Draws the first table of docs/performance.md, so that its figures are written only there:
 * "gym tool chart docs/performance.md >docs/performance.svg". */
#include <math.h>
#include <stdio.h>

#include "base/strv.h"
#include "gym/harness/shell.h"

enum {
    COLUMNS = 2,
    PANEL_WIDTH = 420,
    LINE = 17,
    NAME_WIDTH = 80,
    BAR_WIDTH = 250,
};

/* A row's cells, without the spaces around them. */
static char **row_split(const char *row)
{
    char **cells = strv_split(row, "|");

    STRV_FOREACH(cell, cells) {
        *cell += strspn(*cell, " ");
        (*cell)[usec_sub(strlen(*cell), 1)] = '\0';
    }
    return cells;
}

/* 0 for a cell without an exact figure, such as "over 2,500". */
static double cell_value(const char *cell)
{
    return strtod(strv_join(strv_split(cell, ","), ""), NULL);
}

/* A bar for each cell that is filled. One without a figure runs the whole width, and is faint. */
static void draw_panel(char **names, char **cells, int x, int y)
{
    double largest = 0;

    STRV_FOREACH(cell, cells + 1)
        largest = fmax(largest, cell_value(*cell));
    printf("<text x='%d' y='%d' font-weight='bold'>%s</text>\n", x, y, cells[0]);
    for (size_t i = 1; cells[i]; i++) {
        double value = cell_value(cells[i]);
        int width = value > 0 ? (int)ceil(BAR_WIDTH * value / largest) : BAR_WIDTH;

        if (isempty(cells[i]))
            continue;
        y += LINE;
        printf("<text x='%d' y='%d'>%s</text>", x, y, names[i]);
        printf("<rect x='%d' y='%d' width='%d' height='12' fill='%s'/>", x + NAME_WIDTH, y - 10,
               width,
               i == 1      ? "#0a7d5a"
               : value > 0 ? "#98a2ad"
                           : "#dde1e6");
        printf("<text x='%d' y='%d'>%s</text>\n", x + NAME_WIDTH + width + 5, y, cells[i]);
    }
}

TOOL(chart)
{
    expect(argc == 2);
    char *table = strstr(read_text(argv[1]), "\n|");
    expect(table && strstr(table, "\n\n"));
    *strstr(table, "\n\n") = '\0';

    char **rows = strv_split(table, "\n"), **names = row_split(rows[0]), **figures = rows + 2;
    int n = (int)strv_length(figures), panel_height = (int)strv_length(names) * LINE + LINE / 2;

    printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-size='12'"
           " font-family='sans-serif'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
           COLUMNS * PANEL_WIDTH + LINE, (n + COLUMNS - 1) / COLUMNS * panel_height + LINE);
    for (int i = 0; i < n; i++)
        draw_panel(names, row_split(figures[i]), LINE + i % COLUMNS * PANEL_WIDTH,
                   LINE + LINE / 2 + i / COLUMNS * panel_height);
    printf("</svg>\n");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

SCENARIO(the_chart_shows_the_present_figures)
{
    must("cd '%s/docs' && gym tool chart performance.md | diff - performance.svg", gym_source());
}
