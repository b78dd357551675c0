/* Folding samples into a summary of bounded size. */
#include "fs/top/summary.h"

/* More than a screen has rows. */
#define KEPT_RESULTS 256

gint64 member_time(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return time ? MAX(0, g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time)) : 0;
}

void summary_clear(Summary *summary)
{
    json_decref(summary->status);
    json_decref(summary->results);
    *summary = (Summary){0};
}

static void add_result(Summary *summary, json_t *line)
{
    json_array_append(summary->results, line);
    if (json_array_size(summary->results) > KEPT_RESULTS)
        json_array_remove(summary->results, 0);
    gint64 second = member_time(line, "time") / G_USEC_PER_SEC;
    summary->recent[second % SUMMARY_SECONDS].count = summary_count(summary, second) + 1;
    summary->recent[second % SUMMARY_SECONDS].second = second;
}

void summary_add(Summary *summary, const Sample *sample)
{
    if (sample->afresh) {
        summary_clear(summary);
        summary->results = json_array();
        summary->known_since = sample->partial ? member_time(json_array_get(sample->lines, 0), "time") : 0;
    }
    json_decref(summary->status);
    summary->status = json_incref(sample->status);
    for (size_t i = 0; i < json_array_size(sample->lines); i++) {
        json_t *line = json_array_get(sample->lines, i);
        if (json_object_get(line, "verdict"))
            add_result(summary, line);
    }
}

int summary_count(const Summary *summary, gint64 second)
{
    gint64 slot = second % SUMMARY_SECONDS;
    return summary->recent[slot].second == second ? summary->recent[slot].count : 0;
}

gint64 summary_per_minute(const Summary *summary, gint64 now)
{
    gint64 total = 0;
    for (int ago = 0; ago < SUMMARY_SECONDS; ago++)
        total += summary_count(summary, now / G_USEC_PER_SEC - ago);
    return total * G_TIME_SPAN_MINUTE /
           CLAMP(now - summary->known_since, G_TIME_SPAN_SECOND, SUMMARY_SECONDS * G_TIME_SPAN_SECOND);
}
