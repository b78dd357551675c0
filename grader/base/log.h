/* Levelled messages on stderr. Log with g_debug, g_message, g_warning and g_critical ("error"). */
#pragma once

#include <stdbool.h>

typedef enum {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
} LogLevel;

extern const char *const LOG_LEVEL_NAMES[];

/* Shows `level` and worse. A long-running process asks for `timestamps`. Users' text in a message is made harmless. */
void log_setup(LogLevel level, bool timestamps);
