/* Runs and messages as the rules see them, and a snapshot of a whole contest for another thread to work on.
 * Times are microseconds since 1970. Names are interned strings. */
#pragma once

#include "grader/contest/clock.h"
#include "grader/score/verdict.h"

typedef struct {
    const char *name;
    mpq_t score; /* as a share of the whole problem */
} ContestSubtask;

/* Fill one in, and leave it alone once it is shared. A change replaces it with a changed copy. */
typedef struct {
    gint64 id;
    const char *team, *problem, *language; /* ids */
    gint64 time;                           /* when its last byte arrived */
    bool ignored;
    bool pending;  /* waiting or running, with no override */
    bool rejudged; /* it has had a result before */

    /* Unless it is pending. An override has replaced these, and has no subtasks. */
    Verdict verdict;
    mpq_t score; /* 0 to 1, before any late penalty */
    ContestSubtask *subtasks;
    guint subtask_count;

    /* For resuming the feed: when these changes were committed. Neither may be before the `now` of an earlier snapshot.
     */
    gint64 listed_at; /* it was made, ignored, or counted again */
    gint64 judged_at; /* its result came, changed or went */
} ContestRun;

/* A pending run. */
ContestRun *contest_run_new(gint64 id, const char *team, const char *problem, const char *language, gint64 time);
ContestRun *contest_run_copy(const ContestRun *run);
ContestRun *contest_run_ref(const ContestRun *run);
void contest_run_unref(ContestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ContestRun, contest_run_unref)

/* From a settled details.json (score/result.h). */
void contest_run_set_result(ContestRun *run, const json_t *result);

/* From an override. With no score, AC is 1 and the others are 0. */
void contest_run_set_verdict(ContestRun *run, Verdict verdict, mpq_srcptr score);
void contest_run_add_subtask(ContestRun *run, const char *name, const mpq_t score);

/* False while it is pending, and for JE and VE: those are the jury's to mend, and never count against a team. */
bool contest_run_is_settled(const ContestRun *run);

/* Whether it is not ignored, is of a team and a problem that the contest has, and came in its team's time. */
bool contest_run_counts(const ContestClock *clock, const ContestRun *run);

/* A team's question, an answer, or an announcement. */
typedef struct {
    gint64 id;             /* its place among the contest's messages, from 1 */
    gint64 reply_to;       /* the question's id, or 0 */
    const char *from, *to; /* teams; NULL for the jury, and for everyone */
    const char *problem;   /* the id of the one that it is about, or NULL */
    char *text;
    gint64 time; /* when it was committed */
} ContestMessage;

ContestMessage *contest_message_new(const ContestMessage *fields);
void contest_message_unref(ContestMessage *message);

/* The questions among `messages` that have no answer, oldest first. They are borrowed. */
GPtrArray *contest_unanswered(const GPtrArray *messages);

/* Everything that standings and the feed are derived from, at one moment. */
typedef struct {
    ContestClock *clock;
    GPtrArray *runs;     /* of ContestRun, in any order */
    GPtrArray *messages; /* of ContestMessage, oldest first */
    gint64 now;
    gint64 timed_from; /* the runs' listed_at and judged_at are exact only from then on, as after a restart */
} ContestSnapshot;

/* Takes a reference to the clock and to each item, and copies nothing else. Either array may be NULL. */
ContestSnapshot *contest_snapshot_new(const ContestClock *clock, const GPtrArray *runs, const GPtrArray *messages,
                                      gint64 now);
void contest_snapshot_free(ContestSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ContestSnapshot, contest_snapshot_free)
