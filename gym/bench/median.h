/* gym/bench/median.h: the figure that a few disturbed runs do not move. */
#pragma once
#include <stddef.h>

/* Sorts the values. */
double median(double *values, size_t n);
