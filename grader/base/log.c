/* Levelled messages on stderr. */
#include "grader/base/log.h"

#include <stdio.h>

#include "grader/base/text.h"
#include "grader/base/units.h"

const char *const LOG_LEVEL_NAMES[] = {"error", "warning", "info", "debug", NULL};

static LogLevel shown;
static bool stamped;

static LogLevel level_of(GLogLevelFlags flags)
{
    if (flags & G_LOG_LEVEL_DEBUG)
        return LOG_LEVEL_DEBUG;
    if (flags & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_MESSAGE))
        return LOG_LEVEL_INFO;
    return flags & G_LOG_LEVEL_WARNING ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR;
}

static void write_message(const char *domain, GLogLevelFlags flags, const char *message, void *unused)
{
    LogLevel level = level_of(flags);
    if (level > shown)
        return;
    g_autofree char *text = text_visible(message, -1);
    g_autofree char *prefix = stamped ? timestamp_text(g_get_real_time()) : g_strdup("gradefs:");
    fprintf(stderr, "%s %s: %s\n", prefix, LOG_LEVEL_NAMES[level], text);
}

void log_setup(LogLevel level, bool timestamps)
{
    shown = level;
    stamped = timestamps;
    g_log_set_default_handler(write_message, NULL);
}
