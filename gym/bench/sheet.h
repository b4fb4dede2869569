/* gym/bench/sheet.h: a table of timings, filled in any order and printed as Markdown. */
#pragma once
#include "gym/bench/stopwatch.h"

/* Rows and columns appear in the order in which they are first named. */
void sheet_put(const char *row, const char *column, Timing timing);

/* Prints each CPU figure, and for each row the longest that the loop was held. Empties it. */
void sheet_print(const char *title);
