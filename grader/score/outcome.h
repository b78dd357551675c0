/* What became of one case, and the JSON for it. Plain values: whoever holds one clears it. */
#pragma once

#include "grader/score/fraction.h"
#include "grader/score/verdict.h"

/* The exit statuses of an ICPC validator. */
#define ICPC_ACCEPTED 42
#define ICPC_REJECTED 43

/* A validator's score may pass its limit by this part of it, as when it prints 100/6 with two places. */
#define SCORE_ROUNDING 1e-3

/* How one process ended: a meta object of details.json. */
typedef struct {
    Verdict verdict;       /* the sandbox's, so OK for a program that ran cleanly */
    gint64 time, sys_time; /* microseconds of CPU: all that counts against the limit, and the kernel's part of it */
    gint64 wall_time;      /* microseconds */
    gint64 memory, output_size; /* bytes */
    int exit_status;            /* ignored when there is a signal */
    int signal;                 /* its number, or 0 */
    char syscall[32];           /* the forbidden call's name, or "" */
} Meta;

/* Where the output first differs. The texts are shortened, with invisible characters spelled out. */
typedef struct {
    gint64 line, column;     /* in the output, from 1; a column counts characters. A line of 0 means no mismatch. */
    char *expected, *output; /* the two tokens; NULL on a side that had ended */
} Mismatch;

void mismatch_clear(Mismatch *mismatch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mismatch, mismatch_clear)

/* `line 2, column 5: expected "7", but the output has "8"` */
char *mismatch_text(const Mismatch *mismatch);

/* From the `mismatch` of a checked case object; NULL gives none. */
Mismatch mismatch_from_json(const json_t *object);

typedef struct {
    Verdict verdict; /* never OK or CE. WA, PA and AC go with a score of 0, between, and 1; the others with 0. */
    mpq_t score;
    mpq_t surplus; /* what it scored beyond 1, where cases share their points; see PlanCase */
    bool skipped;  /* it did not run, as when an overall limit was already passed */
    Meta meta;
    bool has_validator_meta;
    Meta validator_meta;
    Mismatch mismatch;
    char *message; /* what the validator said, or why the case is VE or JE; any bytes; or NULL */
    char *errors;  /* the end of the program's stderr, when that explains a failure; any bytes; or NULL */
    json_t *shown; /* of a failed case of an exercise: what it was given, and excerpts (excerpt.h); or NULL */
} CaseOutcome;

/* `g_auto(CaseOutcome) outcome; case_outcome_init(&outcome);` is a JE with nothing in it. */
void case_outcome_init(CaseOutcome *outcome);
void case_outcome_clear(CaseOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseOutcome, case_outcome_clear)

/* Sets the score to a validator's, and the verdict to WA, PA or AC. Any more than 1 becomes the surplus. */
void case_outcome_score(CaseOutcome *outcome, const mpq_t score);

/* Whether it is worse than PA. An output that an ICPC validator accepts with no points is WA, but no failure. */
bool case_outcome_failed(const CaseOutcome *outcome);

/* "SIGSEGV"; or "SIG34" for a signal without a name. */
char *signal_name(int number);

json_t *meta_json(const Meta *meta);

/* A case object of details.json, where the case is worth `points`. */
json_t *case_outcome_json(const CaseOutcome *outcome, const char *name, const mpq_t points);

/* Fills a new outcome from a case object that result_parse_part has checked. */
void case_outcome_from_json(CaseOutcome *outcome, const json_t *part);
