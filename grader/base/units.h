/* Durations (in microseconds) and sizes (in bytes) as people and omegaUp write them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define KIB ((gint64)1 << 10)
#define MIB ((gint64)1 << 20)
#define GIB ((gint64)1 << 30)

/* "0", "250ms", "1.5s", "1m30s"; the units are ns, us, µs, ms, s, m, h and d. */
bool duration_parse(const char *text, gint64 *microseconds);
char *duration_text(gint64 microseconds);

/* "4096", "64KiB", "1.5 MiB". "MB" is refused: it could mean either of two sizes. */
bool size_parse(const char *text, gint64 *bytes);
char *size_text(gint64 bytes);

/* Microseconds since 1970 as "2026-01-31T12:00:00.123Z". */
char *timestamp_text(gint64 microseconds);
