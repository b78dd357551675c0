/* Durations, sizes and timestamps as text. */
#include "grader/base/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    double factor;
} Unit;

/* Where one name begins another, the longer comes first. */
static const Unit DURATIONS[] = {{"ns", 1e-3}, {"us", 1},     {"µs", 1},      {"ms", 1e3}, {"s", 1e6},
                                 {"m", 60e6},  {"h", 3600e6}, {"d", 86400e6}, {NULL, 0}};
static const Unit SIZES[] = {{"TiB", 0x1p40}, {"GiB", 0x1p30}, {"MiB", 0x1p20}, {"KiB", 0x1p10},
                             {"B", 1},        {"", 1},         {NULL, 0}};

/* Adds one number with its unit to *total. Returns what follows, or NULL. */
static const char *add_term(const char *text, const Unit *units, double *total)
{
    size_t length = strspn(text, "0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (length == 0 || *end)
        return NULL;
    text += length + strspn(text + length, " ");
    for (; units->name; units++) {
        if (g_ascii_strncasecmp(text, units->name, strlen(units->name)) == 0) {
            *total += number * units->factor;
            return *total < 0x1p62 ? text + strlen(units->name) : NULL;
        }
    }
    return NULL;
}

bool duration_parse(const char *text, gint64 *microseconds)
{
    double total = 0;
    if (strcmp(text, "0") != 0) {
        do
            text = add_term(text, DURATIONS, &total);
        while (text && *text);
    }
    if (text)
        *microseconds = llround(total);
    return text != NULL;
}

char *duration_text(gint64 microseconds)
{
    if (microseconds > 0 && microseconds < G_USEC_PER_SEC)
        return g_strdup_printf("%.15gms", (double)microseconds / 1e3);
    return g_strdup_printf("%.15gs", (double)microseconds / 1e6);
}

bool size_parse(const char *text, gint64 *bytes)
{
    double total = 0;
    text = add_term(text, SIZES, &total);
    if (!text || *text)
        return false;
    *bytes = llround(total);
    return true;
}

char *size_text(gint64 bytes)
{
    const Unit *unit = SIZES;
    while (unit->factor > 1 && (double)bytes < unit->factor)
        unit++;
    return g_strdup_printf("%g %s", round((double)bytes / unit->factor * 10) / 10, unit->name);
}

char *timestamp_text(gint64 microseconds)
{
    time_t seconds = microseconds / G_USEC_PER_SEC;
    struct tm t = {0};
    gmtime_r(&seconds, &t);
    return g_strdup_printf("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday, t.tm_hour,
                           t.tm_min, t.tm_sec, (int)(microseconds % G_USEC_PER_SEC / 1000));
}
