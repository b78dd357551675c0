/* Checking a package's solutions against what its author expects of them.
 *
 * verification_open prepares the package and reads its solutions; verification_run grades them on all cores, and
 * check.c compares each result with its expectation; show.c lays the checks out as a table, JSON lines or a page. */
#pragma once

#include "grader/problem/solutions.h"
#include "runner/build/language.h"
#include "runner/report/page.h"

typedef enum {
    CHECK_SKIPPED,
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_STATUS_COUNT,
} CheckStatus;

typedef struct {
    const Solution *solution;
    CheckStatus status;
    json_t *result; /* NULL if it was skipped */
    char *note;     /* why it failed or was skipped, or a warning about a pass; or NULL */
} SolutionCheck;

typedef struct {
    char *name;
    const Languages *languages;
    Package *package;
    Problem *problem;
    Solutions *solutions;
    SolutionCheck *checks; /* one for each solution */
    size_t count;
    char *weight_mismatch; /* if the weights do not add up to what tests.json says, a sentence on it */
} Verification;

/* A package with no solution to check is ERROR_INVALID. `settings` and `languages` must outlive the verification. */
Verification *verification_open(const char *path, const Settings *settings, const Languages *languages, GError **error);
void verification_free(Verification *verification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verification, verification_free)

/* Settles every check, calling `step` after each. */
bool verification_run(Verification *verification, void (*step)(void *data), void *data, GError **error);

/* Takes a reference to a settled result, and sets the status and the note. */
void check_settle(SolutionCheck *check, json_t *result, const Problem *problem);

/* Whether a check failed only on a verdict that its solution may have on the way to the expected one. */
bool check_needs_every_case(const SolutionCheck *check);

/* Settles such a check again, from a result in which no case was skipped. */
void check_settle_by_cases(SolutionCheck *check, json_t *result);

/* A heading, the solution-by-group table and the notes; one JSON object a line; a section of a page. */
char *verification_table(const Verification *verification, bool colour);
char *verification_json(const Verification *verification);
void verification_add_to_page(const Verification *verification, Page *page);
