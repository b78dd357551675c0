/* Times and lengths of time as organisers write them, and as ICPC's formats want them. All are in microseconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A time that is not set, and so never comes. */
#define CONTEST_NEVER G_MAXINT64

/* No length, and no sum of extensions, is longer: ten years. */
#define CONTEST_LONGEST (3660 * G_TIME_SPAN_DAY)

/* "2026-03-01T09:00:00+01:00", or "2026-03-01 09:00 Europe/Madrid". A time without a zone is refused.
 * The message continues a sentence that names the value: "has no time zone. ..." */
bool contest_time_parse(const char *text, gint64 *time, GError **error);

/* The zone of a time that parses, for g_time_zone_new_identifier: "Europe/Madrid", "+01:00" or "UTC". */
char *contest_time_zone(const char *text);

/* "5:00:00", "0:20:00.000", or with units: "90m", "2d". */
bool contest_length_parse(const char *text, gint64 *length);

/* "4:59:00.000" */
char *contest_length_text(gint64 length);

/* A time moved by a length. CONTEST_NEVER stays as it is. */
gint64 contest_time_add(gint64 time, gint64 length);
