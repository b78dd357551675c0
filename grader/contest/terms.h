/* A contest's terms: what contest.yaml or homework.yaml says, with the defaults filled in.
 * A term is a field here and a row of the table in terms.c. */
#pragma once

#include "grader/contest/times.h"
#include "grader/score/fraction.h"

typedef enum {
    RANKING_PASS_FAIL,
    RANKING_SCORE,
} ContestRanking;

typedef enum {
    COUNTS_BEST_SUBTASK,
    COUNTS_BEST,
    COUNTS_LAST,
} ContestCounts;

typedef enum {
    FEEDBACK_VERDICT,
    FEEDBACK_GROUPS,
    FEEDBACK_FULL,
} ContestFeedback;

/* Each kind of reader may see all that those before it may. */
typedef enum {
    READER_PUBLIC,
    READER_TEAM,
    READER_STAFF,
} ContestReaderKind;

/* Times are microseconds since 1970, or CONTEST_NEVER. Lengths are microseconds. A limit of 0 is none. */
typedef struct {
    bool homework;
    char *name, *formal_name; /* or NULL */

    gint64 start;       /* CONTEST_NEVER waits for `control`; 0 is open from the start */
    gint64 duration;    /* a length; 0 if `closes` ends it, or nothing does */
    gint64 closes;      /* a time */
    gint64 freeze;      /* a length, before the end */
    gint64 freeze_time; /* DOMjudge's way to say the same; `freeze` is set from it */
    gint64 thaw_time;

    int ranking;        /* ContestRanking */
    gint64 penalty;     /* a length, for each rejected run before a solve */
    int counts;         /* ContestCounts */
    gint64 due;         /* a time */
    char *due_zone;     /* in which it was written (see contest_time_zone), or NULL */
    mpq_t late_penalty; /* the share of a run's score that each day late takes away */

    int feedback;  /* ContestFeedback */
    int standings; /* ContestReaderKind: the first that may see them */

    GStrv languages;        /* ids or extensions; NULL allows all */
    char *python;           /* the language that runs Python 3, or NULL */
    json_t *time_factors;   /* as the file has them, or NULL; see grader/problem/language_rules.h */
    gint64 max_submissions; /* of one team to one problem */
    gint64 min_interval;    /* a length, between two of those */
    gint64 max_pending;     /* of one team, to all problems */
} ContestTerms;

/* "contest.yaml" or "homework.yaml" */
const char *contest_terms_file(bool homework);

/* The terms among a file's keys, each under its one proper name and with times in UTC. An unknown key is refused. */
json_t *contest_terms_tidy(json_t *file, bool homework, GError **error);

/* Reads tidied terms. Clear `terms` afterwards, whether it succeeds or not. */
bool contest_terms_parse(ContestTerms *terms, const json_t *tidy, bool homework, GError **error);
void contest_terms_clear(ContestTerms *terms);

/* What a team needs to know of them, with the defaults filled in, as a new object. */
json_t *contest_terms_json(const ContestTerms *terms);

/* The days begun after `due`: 0 at that very moment, and 1 just after it. */
gint64 contest_days_late(gint64 due, gint64 time);

/* Takes the late penalty off a score, down to 0 at most. */
void contest_penalise(const ContestTerms *terms, gint64 days_late, mpq_t score);
