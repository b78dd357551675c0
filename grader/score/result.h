/* A run's result is its details.json: omegaUp's schema, plus `score_exact` ("n/d") and what docs/scoring.md lists.
 * These functions check one that a runner sent, and derive what people see from one that has been checked. */
#pragma once

#include "grader/score/fraction.h"
#include "grader/score/verdict.h"

typedef enum {
    SCORE_MODE_PARTIAL,
    SCORE_MODE_ALL_OR_NOTHING, /* a score below 1 becomes 0, and PA becomes WA; groups and cases keep theirs */
} ScoreMode;

const char *score_mode_name(ScoreMode mode);
bool score_mode_parse(const char *name, ScoreMode *mode);

/* Checks a result before it is believed: {"verdict":"AC","score":1} is enough. An unknown verdict, a score outside
 * 0 to 1, a member of the wrong type or malformed JSON is ERROR_INVALID, with the reason. */
json_t *result_parse(GBytes *text, GError **error);

/* Fills in, in place, what follows from the run's own terms: score_exact, max_score, contest_score, the effect of
 * `mode`, and any member of omegaUp's schema that is absent. Harmless to repeat. */
void result_settle(json_t *result, const mpq_t max_score, ScoreMode mode);

/* A JE result, with the reason in `judge_error`. */
json_t *result_failure(const char *reason);

/* Of a settled result. */
Verdict result_verdict(const json_t *result);
void result_score(const json_t *result, mpq_t score);

/* "AC 1 points=1/1 time=0.002 memory=1572864": points are earned/available. No newline. */
char *result_line(const json_t *result, const mpq_t max_score);

/* The case objects of a result, in order; the array borrows them. */
GPtrArray *result_cases(const json_t *result);

/* The CPU seconds of the slowest case, which is what the time limit is about. */
double result_slowest(const json_t *result);

/* The names of the cases that were run, as a new JSON array. */
json_t *result_case_names(const json_t *result);

/* A copy for a submitter: only members known to hold no token of a test case, of the program's output or of a
 * validator's messages. Of an exercise, it keeps all of a visible case and only the verdict of a hidden one. */
json_t *result_redact(const json_t *result);

/* report.txt, for a beginner. It shows only what `result` holds, and is safe to print on a terminal. */
char *result_report(const json_t *result);

/* The report of the submitter's copy: what a student may be shown of a whole result. */
char *result_feedback(const json_t *result);

/* Checks a checkpoint: one case object of details.json, for the case `name`. */
json_t *result_parse_part(GBytes *text, const char *name, GError **error);
json_t *result_check_part(const json_t *sent, const char *name, GError **error);
