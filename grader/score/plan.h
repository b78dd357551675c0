/* How a problem's cases add up to a score: its groups, weights and rules. Immutable once built. */
#pragma once

#include "grader/score/fraction.h"

typedef enum {
    POLICY_SUM_IF_NOT_ZERO,
    POLICY_MIN,
    POLICY_SUM,
    POLICY_EACH, /* the weighted sum, which no failure zeroes */
    POLICY_PRODUCT,
} GroupPolicy;

typedef enum {
    VERDICT_RULE_OMEGAUP, /* WA counts as PA unless the total is 0 */
    VERDICT_RULE_WORST,
} VerdictRule;

/* What is skipped after a case that fails. */
typedef enum {
    STOP_NEVER,
    STOP_GROUP, /* the rest of its group */
    STOP_RUN,   /* all later cases: a pass-fail problem */
} StopRule;

/* What a submitter sees of a case. */
typedef enum {
    VISIBILITY_USUAL,   /* its verdict, and how the program ended: any case but an exercise's */
    VISIBILITY_VISIBLE, /* everything */
    VISIBILITY_HIDDEN,  /* only its verdict */
} Visibility;

typedef struct {
    char *name;
    Visibility visibility;
    mpq_t weight;
    size_t group; /* index in groups */
    GStrv flags;  /* the validator's, if it is one of the additions; else NULL */

    /* Where a validator gives points: those that earn the case's weight, and the most that it may give. More
     * than the first makes up for other cases. Both are negative where it gives none. */
    double full_score, max_score;

    /* How many cases back is one that differs only in its name and weight, and whose outcome may be copied; or 0. */
    size_t twin_distance;
} PlanCase;

typedef struct {
    char *name;
    GroupPolicy policy;
    bool keep_going;     /* its failures stop nothing, whatever the stop rule */
    size_t first, count; /* its cases, which are consecutive */

    /* The indices of earlier groups. If a case of theirs fails or is skipped, this one is skipped and scores 0. */
    size_t *after, after_count;
    bool after_in_full; /* a partial score there counts as a failure */

    json_t *grading; /* how its score is found in place of the policy, or NULL: see runner/judge/graders.h */
} PlanGroup;

typedef struct {
    PlanCase *cases; /* in running order */
    size_t case_count;
    PlanGroup *groups;
    size_t group_count;
    VerdictRule verdict_rule;
    StopRule stop;
} Plan;
