/* What the tests of contests share. */
#pragma once

#include "grader/contest/control.h"
#include "grader/contest/read.h"
#include "grader/contest/sight.h"
#include "tests/unit/support.h"

#define START_TEXT "2026-03-01T09:00:00Z"
#define START (G_GINT64_CONSTANT(1772355600) * G_USEC_PER_SEC)
#define MINUTE(n) (START + (n)*G_TIME_SPAN_MINUTE)

/* Five hours, of which the last is frozen. */
#define FIVE_HOURS "start_time: 2026-03-01T09:00:00Z\nduration: 5:00:00\nscoreboard_freeze_duration: 1:00:00\n"

/* File names and their texts, in turn. */
#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

#define STAFF (&(ContestReader){READER_STAFF})
#define PUBLIC (&(ContestReader){READER_PUBLIC})
#define TEAM(id) (&(ContestReader){READER_TEAM, id})

/* Reads a folder of these files, with the problems "mean" (A) and "sum" (B). */
Contest *read_files(const char *const *files, GHashTable **passwords, GError **error);

/* A contest being played. Its snapshot is changed in place, which only a test may do. */
ContestSnapshot *play(const char *const *files);

/* Adds a run. `result` is "?" for pending, or a verdict with a score and subtasks' scores: "PA 1/2 0 1/2". */
ContestRun *play_run(ContestSnapshot *game, gint64 time, const char *team, const char *problem, const char *result);
void play_result(ContestRun *run, const char *result);

/* Writes a line to `control`. Returns "" or the refusal, which lasts until the next call. */
const char *play_control(ContestSnapshot *game, gint64 time, const char *line);
