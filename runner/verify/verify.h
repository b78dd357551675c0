/* Checking a package's solutions and inputs against what its author expects of them.
 *
 * verification_open prepares the package and reads its solutions. verification_run grades them on all cores. Each goes
 * through up to three rounds: as a submission would be graded; on every case, if its expectation needs that; and with
 * more time, to see how slow it is. check.c compares each result with its expectation, and timing.c says what the times
 * mean for the limit. inputs.c runs the input validators. show.c lays it all out as a table, JSON lines or a page. */
#pragma once

#include "grader/problem/solutions.h"
#include "runner/build/language.h"
#include "runner/report/page.h"

typedef enum {
    CHECK_SKIPPED,
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_UNDECIDED, /* it ran on some cases only, and what is expected may come from the others */
    CHECK_STATUS_COUNT,
} CheckStatus;

typedef enum {
    ROUND_USUAL,
    ROUND_EVERY_CASE,
    ROUND_MORE_TIME,
    ROUND_DONE,
} CheckRound;

typedef struct {
    const Solution *solution;
    CheckRound round; /* the one that it is in */
    CheckStatus status;
    json_t *result; /* NULL if it was skipped */
    char *note;     /* why it failed or was skipped, or a warning about a pass; or NULL */

    double time_factor; /* what the problem multiplies its language's time limit by */
    double needs;       /* the least limit that it would meet, in seconds, before that factor */
    bool needs_more;    /* it did not finish every case, so `needs` is only a lower bound */
} SolutionCheck;

/* What one input validator found; or, named after their folder, what all of them made of the invalid inputs. */
typedef struct {
    char *name;
    CheckStatus status;
    char *note;
} InputCheck;

typedef struct {
    GStrv solutions, cases; /* patterns, or NULL for all */
    gint64 time_limit;      /* microseconds, in place of the package's; or 0 */
} VerifyChoice;

typedef struct {
    char *name;
    const Languages *languages;
    const VerifyChoice *choice;
    Package *package;
    Problem *problem; /* with the chosen cases and limit */
    Solutions *solutions;
    SolutionCheck *checks; /* one for each chosen solution */
    size_t count;
    GArray *inputs;        /* of InputCheck */
    char *weight_mismatch; /* if the weights do not add up to what tests.json says, a sentence on it */
} Verification;

/* A package with no solution to check is ERROR_INVALID. The arguments must outlive the verification. */
Verification *verification_open(const char *path, const VerifyChoice *choice, const Settings *settings,
                                const Languages *languages, GError **error);
void verification_free(Verification *verification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verification, verification_free)

/* A new copy of the problem, with the chosen cases and limit, for the caller to change. */
Problem *verification_problem(const Verification *verification, GError **error);

/* Has each case that is identical to an earlier one take its outcome, in place of being run. */
bool verification_mark_twins(Problem *problem, GError **error);

/* Settles every check, calling `done` for each, in their order, as soon as it can. */
typedef void (*CheckDone)(const Verification *verification, const SolutionCheck *check, void *data);
bool verification_run(Verification *verification, CheckDone done, void *data, GError **error);

/* Fills `inputs`. */
bool verification_check_inputs(Verification *verification, GError **error);

/* Takes a reference to a settled result, and sets the status and the note. */
void check_settle(SolutionCheck *check, json_t *result, const Verification *verification);

/* Whether a check turns on cases that a run may have skipped. */
bool check_needs_every_case(const SolutionCheck *check);

/* Settles such a check again, from a result in which no case was skipped. */
void check_settle_by_cases(SolutionCheck *check, json_t *result);

/* Whether a pattern matches the name of a case, or its start up to a dot. */
bool check_names_case(const char *pattern, const char *name);

/* Puts a sentence after any note that the check has. */
void check_add_note(SolutionCheck *check, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The line of a compiler's or a program's messages that says most. */
char *check_telling_line(const char *text);

/* Sets `needs` from the check's own result. Returns whether to run it again with more time. */
bool timing_begin(SolutionCheck *check, const Verification *verification);

/* The problem for that round: the cases that it has not finished, with the margin added to the limit. */
Problem *timing_problem(const SolutionCheck *check, const Verification *verification, GError **error);
void timing_finish(SolutionCheck *check, const json_t *result, const Verification *verification);

/* Sentences on the time limit, once all checks are settled. */
GStrv timing_remarks(const Verification *verification);

/* The heading and the first line of the solution-by-group table; one row of it; and the notes below it. */
char *verification_heading(const Verification *verification);
char *verification_row(const Verification *verification, const SolutionCheck *check, bool colour);
char *verification_notes(const Verification *verification);

/* One JSON object, on a line. */
char *verification_json(const Verification *verification, const SolutionCheck *check);
void verification_add_to_page(const Verification *verification, Page *page);
