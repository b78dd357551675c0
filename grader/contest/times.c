/* Reading and writing times and lengths of time. */
#include "grader/contest/times.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/units.h"

#define TIME_PATTERN "^(\\d{4}-\\d\\d-\\d\\d)(?:T| +)(\\d\\d?):(\\d\\d)(:\\d\\d(?:\\.\\d+)?)? *(.*)$"
#define TIME_EXAMPLE "2026-03-01T09:00:00+01:00 or 2026-03-01 09:00 Europe/Madrid"

/* The groups of `pattern`, from 1, or NULL if it does not match. */
static GStrv match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, text, 0, &found))
        return NULL;
    return g_match_info_fetch_all(found);
}

/* Short names such as EST or IST are refused: they mean different zones in different places and seasons. */
static GTimeZone *parse_zone(const char *text)
{
    g_auto(GStrv) utc = match("^(Z|UTC|GMT)$", text);
    if (utc)
        return g_time_zone_new_utc();
    g_auto(GStrv) plain = match("^([+-]\\d\\d(:?\\d\\d)?|[a-z]+(/[a-z_-]+)+)$", text);
    return plain ? g_time_zone_new_identifier(text) : NULL;
}

bool contest_time_parse(const char *text, gint64 *time, GError **error)
{
    g_auto(GStrv) parts = match(TIME_PATTERN, text);
    if (!parts)
        return fail(error, ERROR_INVALID, "is not a date with a time and a zone. Write it as " TIME_EXAMPLE ".");
    if (!*parts[5])
        return fail(error, ERROR_INVALID, "has no time zone. Add one, as in " TIME_EXAMPLE ".");
    g_autoptr(GTimeZone) zone = parse_zone(parts[5]);
    if (!zone)
        return fail(error, ERROR_INVALID, "does not end in a known time zone. Write it as " TIME_EXAMPLE ".");

    const char *padding = strlen(parts[2]) == 1 ? "0" : "";
    const char *seconds = *parts[4] ? parts[4] : ":00";
    g_autofree char *iso = g_strdup_printf("%sT%s%s:%s%s", parts[1], padding, parts[2], parts[3], seconds);
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(iso, zone);
    if (!parsed || g_date_time_get_year(parsed) < 1971 || g_date_time_get_year(parsed) > 2900)
        return fail(error, ERROR_INVALID, "is no real date and time. Write the year, the month and then the day.");
    *time = g_date_time_to_unix(parsed) * G_USEC_PER_SEC + g_date_time_get_microsecond(parsed);
    return true;
}

char *contest_time_zone(const char *text)
{
    g_auto(GStrv) parts = match(TIME_PATTERN, text);
    g_autoptr(GTimeZone) zone = parse_zone(parts[5]);
    return g_strdup(g_time_zone_get_identifier(zone));
}

bool contest_length_parse(const char *text, gint64 *length)
{
    g_auto(GStrv) parts = match("^(\\d+):([0-5]\\d):([0-5]\\d(?:\\.\\d+)?)$", text);
    g_autofree char *with_units = parts ? g_strdup_printf("%sh%sm%ss", parts[1], parts[2], parts[3]) : g_strdup(text);
    return duration_parse(with_units, length) && *length <= CONTEST_LONGEST;
}

char *contest_length_text(gint64 length)
{
    gint64 milliseconds = ABS(length) / 1000;
    gint64 seconds = milliseconds / 1000;
    return g_strdup_printf("%s%" G_GINT64_FORMAT ":%02d:%02d.%03d", length < 0 ? "-" : "", seconds / 3600,
                           (int)(seconds / 60 % 60), (int)(seconds % 60), (int)(milliseconds % 1000));
}

gint64 contest_time_add(gint64 time, gint64 length)
{
    return time == CONTEST_NEVER ? CONTEST_NEVER : time + length;
}
