/* The members of details.json as tables, and the three walks over them: check, complete and redact.
 * Only grader/score uses this. */
#pragma once

#include "grader/score/fraction.h"
#include "grader/score/verdict.h"

typedef struct SchemaMember SchemaMember;
extern const SchemaMember *const SCHEMA_RUN, *const SCHEMA_CASE;

/* A copy of `object` in which known keys have their usual spelling and none is null; other keys are kept as they are.
 * A member that breaks the schema is ERROR_INVALID, by name; `what` is what the message calls the whole. */
json_t *schema_check(const SchemaMember *schema, const json_t *object, const char *what, GError **error);

/* Adds, in place, each member of omegaUp's schema that is absent. */
void schema_complete(const SchemaMember *schema, json_t *object);

/* A copy with only the members that a submitter may see. */
json_t *schema_redact(const SchemaMember *schema, const json_t *object);

/* Of a checked run, group, case or meta object. The score is `score_exact`, or else `score` snapped. */
Verdict schema_verdict(const json_t *object);
void schema_score(const json_t *object, mpq_t score);

/* Writes `score` and `score_exact`. */
void schema_set_score(json_t *object, const mpq_t score);
