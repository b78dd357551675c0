/* What the samples so far say: the last status, the latest results, and how many came in each recent second. */
#pragma once

#include "fs/top/feed.h"

#define SUMMARY_SECONDS 60

typedef struct {
    json_t *status;
    json_t *results; /* lines of the ledger, oldest first */
    struct {
        gint64 second;
        int count;
    } recent[SUMMARY_SECONDS];
    gint64 known_since; /* results before this time were not read */
} Summary;

void summary_add(Summary *summary, const Sample *sample);
void summary_clear(Summary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summary, summary_clear)

/* Results in that second since 1970; and in the minute up to `now`, estimated if only its end was read. */
int summary_count(const Summary *summary, gint64 second);
gint64 summary_per_minute(const Summary *summary, gint64 now);

/* A member that is a timestamp, in microseconds since 1970; 0 if it is not one. */
gint64 member_time(const json_t *object, const char *key);
