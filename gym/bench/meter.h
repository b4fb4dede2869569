/* gym/bench/meter.h: what a program costs, with all its descendants, and how figures are shown. */
#pragma once
#include "gym/harness/shell.h"

/* In microseconds, including descendants that have ended. */
double meter_cpu(pid_t pid);
/* The same for one process alone. */
double meter_own_cpu(pid_t pid);
/* Proportional set size, in bytes. */
double meter_memory(pid_t pid);
/* How many threads run, or wait for a core or the disk. */
unsigned meter_awake(pid_t pid);

/* TCP connections attempted so far, by anything in the scenario. */
uint64_t meter_connections(void);
/* Returns within a few milliseconds of the count being reached. */
void meter_await_connections(uint64_t count);

double milliseconds_since(usec_t start);

void show_figure(const char *name, double value, const char *unit);
/* A target is met if the value is no more than the limit. Missing one fails nothing. */
void show_target(const char *name, double value, double limit, const char *unit);
