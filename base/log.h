/* base/log.h: one escaped line a message, to systemd's journal if standard error leads there. */
#pragma once
#include <syslog.h>

#include "base/macro.h"

void log_message(int level, const char *format, ...) _printf_(2, 3);

/* Drops messages less grave than this, unless $PLANARIAN_DEBUG is set. It starts as LOG_INFO. */
void log_set_threshold(int level);

/* Appends ": " and the error's text. Takes errno of either sign and returns it negative. */
int log_errno(int level, int error, const char *format, ...) _printf_(3, 4);

/* fields is a NULL-terminated list of "NAME=value", which only systemd's journal keeps. */
void log_structured(int level, char *const *fields, const char *message);

#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning_errno(error, ...) log_errno(LOG_WARNING, error, __VA_ARGS__)
#define log_error_errno(error, ...) log_errno(LOG_ERR, error, __VA_ARGS__)
