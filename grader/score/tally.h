/* Adding up one run: from the outcomes of its cases to its details.json.
 *
 *     for each index in the plan:  tally_restore(tally, index, earlier part), if there is one
 *     for each index in the plan:  if (tally_needs(tally, index)) { run it; tally_add(); checkpoint tally_part() }
 *     tally_result()
 *
 * Outcomes may arrive in any order, and the result does not depend on it. Arithmetic is exact. Nothing here does I/O
 * or locks: a Tally belongs to one thread at a time. */
#pragma once

#include "grader/score/outcome.h"
#include "grader/score/plan.h"
#include "grader/score/result.h"

typedef struct Tally Tally;

/* The plan must outlive the tally. */
Tally *tally_new(const Plan *plan, const mpq_t max_score, ScoreMode mode);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Whether a case is still to be run: it has no outcome, and no failure before it has it skipped. */
bool tally_needs(const Tally *tally, size_t index);

/* Records a case, once. Takes what `outcome` holds and leaves it as new. */
void tally_add(Tally *tally, size_t index, CaseOutcome *outcome);

/* Records a case from an earlier attempt's checkpoint. An invalid one, a JE or NULL records nothing and gives false. */
bool tally_restore(Tally *tally, size_t index, const json_t *part);

/* What was recorded for a case, or NULL. */
const CaseOutcome *tally_outcome(const Tally *tally, size_t index);

/* The checkpoint of a recorded case. */
json_t *tally_part(const Tally *tally, size_t index);

/* Gives a group that has a `grading` its score, from 0 to 1. Without this, its policy does. */
void tally_grade_group(Tally *tally, size_t group, const mpq_t score);

/* The settled result, once no case is needed. `compile` is NULL if nothing was compiled. A case that the StopRule
 * skips is marked so, and takes the verdict of the one that failed. A JE case makes the run JE, for its `message`. */
json_t *tally_result(const Tally *tally, const Meta *compile);

/* The settled CE result. `message` is the compiler's, as any bytes; "Main:\n" is put before it. */
json_t *tally_compile_error(const Tally *tally, const Meta *compile, const char *message);
