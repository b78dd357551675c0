/* Adding up one run: shares, group policies, the stop rule and the run's verdict. */
#include "grader/score/tally.h"

#include <stdint.h>

#include "grader/score/schema.h"

/* A case's full score is a double, so points that add up to the whole may miss it by a hair. */
#define ALL_OF_IT (1 - 1e-12)

struct Tally {
    const Plan *plan;
    ScoreMode mode;
    mpq_t max_score;
    mpq_t total_weight;     /* what a weight is divided by to give a share */
    CaseOutcome **outcomes; /* by case; NULL until recorded */
    mpq_t *grades;          /* by group: see tally_grade_group; negative where there is none */
    size_t *first_failure;  /* by stop_scope: the earliest case that failed, or SIZE_MAX */
    size_t *first_failed;   /* by group: the same, whether or not the group keeps going */
    size_t *first_short;    /* by group: the earliest case that is not AC, or SIZE_MAX */
    size_t *blocked_by;     /* by group: the case of an earlier group that it is skipped for, or SIZE_MAX */
    bool has_dependencies;  /* without any, the three above stay as they start */
};

/* The figures of a whole run, as its groups are added. */
typedef struct {
    Verdict verdict;
    mpq_t score;
    double time, wall_time; /* microseconds */
    gint64 memory;
    const char *judge_error;
    bool has_surplus, has_failure; /* in any case */
} Totals;

Tally *tally_new(const Plan *plan, const mpq_t max_score, ScoreMode mode)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){.plan = plan, .mode = mode, .outcomes = g_new0(CaseOutcome *, plan->case_count)};
    mpq_inits(tally->max_score, tally->total_weight, NULL);
    mpq_set(tally->max_score, max_score);
    for (size_t i = 0; i < plan->case_count; i++)
        mpq_add(tally->total_weight, tally->total_weight, plan->cases[i].weight);
    if (mpq_sgn(tally->total_weight) <= 0)
        mpq_set_ui(tally->total_weight, 1, 1);
    tally->grades = g_new(mpq_t, plan->group_count);
    tally->first_failure = g_new(size_t, plan->group_count);
    tally->first_failed = g_new(size_t, plan->group_count);
    tally->first_short = g_new(size_t, plan->group_count);
    tally->blocked_by = g_new(size_t, plan->group_count);
    for (size_t i = 0; i < plan->group_count; i++) {
        tally->first_failure[i] = tally->first_failed[i] = tally->first_short[i] = tally->blocked_by[i] = SIZE_MAX;
        mpq_init(tally->grades[i]);
        mpq_set_si(tally->grades[i], -1, 1);
        tally->has_dependencies |= plan->groups[i].after_count > 0;
    }
    return tally;
}

void tally_free(Tally *tally)
{
    for (size_t i = 0; i < tally->plan->case_count; i++) {
        if (tally->outcomes[i])
            case_outcome_clear(tally->outcomes[i]);
        g_free(tally->outcomes[i]);
    }
    mpq_clears(tally->max_score, tally->total_weight, NULL);
    for (size_t i = 0; i < tally->plan->group_count; i++)
        mpq_clear(tally->grades[i]);
    g_free(tally->grades);
    g_free(tally->outcomes);
    g_free(tally->first_failure);
    g_free(tally->first_failed);
    g_free(tally->first_short);
    g_free(tally->blocked_by);
    g_free(tally);
}

/* A failure stops the later cases of the same scope. */
static size_t stop_scope(const Tally *tally, size_t index)
{
    return tally->plan->stop == STOP_GROUP ? tally->plan->cases[index].group : 0;
}

/* The failed case that this one is skipped for, or NULL. */
static const CaseOutcome *stopped_by(const Tally *tally, size_t index)
{
    size_t failure = tally->blocked_by[tally->plan->cases[index].group];
    if (tally->plan->stop != STOP_NEVER)
        failure = MIN(failure, tally->first_failure[stop_scope(tally, index)]);
    return failure < index ? tally->outcomes[failure] : NULL;
}

/* Notes a case that is not AC, and passes it on to the groups that come after its own, and to those after them. */
static void block_later_groups(Tally *tally, size_t index, bool failed)
{
    const Plan *plan = tally->plan;
    size_t own = plan->cases[index].group;
    if (index > tally->first_short[own] && (!failed || index > tally->first_failed[own]))
        return;
    tally->first_short[own] = MIN(tally->first_short[own], index);
    if (failed)
        tally->first_failed[own] = MIN(tally->first_failed[own], index);
    for (size_t i = own + 1; i < plan->group_count; i++) {
        const PlanGroup *group = &plan->groups[i];
        const size_t *first = group->after_in_full ? tally->first_short : tally->first_failed;
        for (size_t j = 0; j < group->after_count; j++) {
            size_t cause = MIN(first[group->after[j]], tally->blocked_by[group->after[j]]);
            tally->blocked_by[i] = MIN(tally->blocked_by[i], cause);
        }
    }
}

bool tally_needs(const Tally *tally, size_t index)
{
    return !tally->outcomes[index] && !stopped_by(tally, index);
}

void tally_add(Tally *tally, size_t index, CaseOutcome *outcome)
{
    g_assert(!tally->outcomes[index]);
    size_t *failure = &tally->first_failure[stop_scope(tally, index)];
    if (case_outcome_failed(outcome) && !tally->plan->groups[tally->plan->cases[index].group].keep_going)
        *failure = MIN(*failure, index);
    if (tally->has_dependencies && outcome->verdict != VERDICT_AC)
        block_later_groups(tally, index, case_outcome_failed(outcome));
    tally->outcomes[index] = g_memdup2(outcome, sizeof *outcome);
    case_outcome_init(outcome);
}

bool tally_restore(Tally *tally, size_t index, const json_t *part)
{
    g_autoptr(json_t) checked = part ? result_check_part(part, tally->plan->cases[index].name, NULL) : NULL;
    if (!checked || schema_verdict(checked) == VERDICT_JE)
        return false;
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    case_outcome_from_json(&outcome, checked);
    tally_add(tally, index, &outcome);
    return true;
}

const CaseOutcome *tally_outcome(const Tally *tally, size_t index)
{
    return tally->outcomes[index];
}

void tally_grade_group(Tally *tally, size_t group, const mpq_t score)
{
    mpq_set(tally->grades[group], score);
}

static void case_share(const Tally *tally, size_t index, mpq_t share)
{
    mpq_div(share, tally->plan->cases[index].weight, tally->total_weight);
}

static json_t *case_json(const Tally *tally, size_t index, const CaseOutcome *outcome)
{
    g_auto(Fraction) points;
    mpq_init(points);
    case_share(tally, index, points);
    mpq_mul(points, points, tally->max_score);
    const PlanCase *planned = &tally->plan->cases[index];
    json_t *object = case_outcome_json(outcome, planned->name, points);
    if (planned->visibility != VISIBILITY_USUAL)
        json_object_set_new(object, "hidden", json_boolean(planned->visibility == VISIBILITY_HIDDEN));
    return object;
}

json_t *tally_part(const Tally *tally, size_t index)
{
    return case_json(tally, index, tally->outcomes[index]);
}

/* The outcome that counts for a case. `blank` becomes it for one that was skipped, or that a faulty caller left out. */
static const CaseOutcome *counted_outcome(const Tally *tally, size_t index, CaseOutcome *blank)
{
    const CaseOutcome *failure = stopped_by(tally, index);
    if (!failure && tally->outcomes[index])
        return tally->outcomes[index];
    blank->verdict = failure ? MIN(failure->verdict, VERDICT_WA) : VERDICT_JE;
    blank->meta.verdict = failure ? failure->meta.verdict : VERDICT_JE;
    blank->skipped = true;
    return blank;
}

static void add_usage(Totals *totals, const CaseOutcome *outcome)
{
    totals->time += (double)outcome->meta.time;
    totals->wall_time += (double)outcome->meta.wall_time;
    totals->memory = MAX(totals->memory, outcome->meta.memory);
}

/* Turns the weighted sum of a group's cases into its part of the run's score. `lowest` is their lowest score, or
 * under POLICY_PRODUCT their product. */
static void apply_policy(GroupPolicy policy, Verdict worst, const mpq_t lowest, const mpq_t shares, mpq_t score)
{
    if (policy != POLICY_EACH && worst < (policy == POLICY_SUM ? VERDICT_WA : VERDICT_PA))
        mpq_set_ui(score, 0, 1);
    else if (policy == POLICY_MIN || policy == POLICY_PRODUCT)
        mpq_mul(score, lowest, shares);
}

/* A full grade is AC whatever the cases got. Any other is explained by the worst of them, if that failed. */
static Verdict graded_verdict(const mpq_t grade, Verdict worst)
{
    if (mpq_cmp_ui(grade, 1, 1) == 0)
        return VERDICT_AC;
    return MIN(worst, mpq_sgn(grade) > 0 ? VERDICT_PA : VERDICT_WA);
}

static json_t *add_group(const Tally *tally, const PlanGroup *group, Totals *totals)
{
    g_auto(Fraction) share, shares, earned, lowest, score, points;
    mpq_inits(share, shares, earned, lowest, score, points, NULL);
    bool has_surplus = false, has_failure = false;
    g_auto(CaseOutcome) blank;
    case_outcome_init(&blank);
    Verdict worst = VERDICT_AC;
    json_t *cases = json_array();
    for (size_t i = group->first; i < group->first + group->count; i++) {
        const CaseOutcome *outcome = counted_outcome(tally, i, &blank);
        json_array_append_new(cases, case_json(tally, i, outcome));
        /* A program could spell out a hidden input in the time or memory that it takes. */
        if (tally->plan->cases[i].visibility != VISIBILITY_HIDDEN)
            add_usage(totals, outcome);
        if (outcome->verdict == VERDICT_JE && !totals->judge_error)
            totals->judge_error = outcome->message;
        worst = MIN(worst, outcome->verdict);
        has_surplus |= mpq_sgn(outcome->surplus) > 0;
        has_failure |= case_outcome_failed(outcome);
        mpq_add(earned, outcome->score, outcome->surplus);
        if (i > group->first && group->policy == POLICY_PRODUCT)
            mpq_mul(lowest, lowest, earned);
        else if (i == group->first || mpq_cmp(earned, lowest) < 0)
            mpq_set(lowest, earned);
        case_share(tally, i, share);
        mpq_add(shares, shares, share);
        mpq_mul(share, share, earned);
        mpq_add(score, score, share);
    }
    apply_policy(group->policy, worst, lowest, shares, score);
    mpq_srcptr grade = tally->grades[group - tally->plan->groups];
    if (mpq_sgn(grade) >= 0) {
        mpq_mul(score, grade, shares);
        worst = graded_verdict(grade, worst);
        has_surplus = false;
    }
    totals->verdict = MIN(totals->verdict, worst);
    mpq_add(totals->score, totals->score, score);
    totals->has_surplus |= has_surplus;
    totals->has_failure |= has_failure;

    /* One case's surplus can make up for another's want. A total above 1 is dealt with for the whole run. */
    if (has_surplus && !has_failure && mpq_get_d(score) >= mpq_get_d(shares) * ALL_OF_IT)
        worst = VERDICT_AC;
    if (mpq_cmp_ui(score, 1, 1) > 0)
        mpq_set_ui(score, 1, 1);

    json_t *object = json_pack("{so ss}", "group", json_text(group->name, -1), "verdict", verdict_name(worst));
    schema_set_score(object, score);
    mpq_mul(points, score, tally->max_score);
    json_object_set_new(object, "contest_score", fraction_json(points));
    mpq_mul(points, shares, tally->max_score);
    json_object_set_new(object, "max_score", fraction_json(points));
    json_object_set_new(object, "cases", cases);
    return object;
}

/* Where cases share their points, all of them is AC however they were earned, and more is the problem's fault. */
static void settle_surplus(Totals *totals)
{
    if (!totals->has_surplus || mpq_get_d(totals->score) < ALL_OF_IT)
        return;
    if (mpq_get_d(totals->score) > 1 + SCORE_ROUNDING) {
        totals->verdict = VERDICT_JE;
        totals->judge_error = "The validator's scores add up to more than the upper end of \"range\" in testdata.yaml. "
                              "Raise that, or mend the validator.";
        mpq_set_ui(totals->score, 0, 1);
        return;
    }
    mpq_set_ui(totals->score, 1, 1);
    if (!totals->has_failure)
        totals->verdict = VERDICT_AC;
}

static void apply_verdict_rule(VerdictRule rule, Totals *totals)
{
    if (totals->verdict == VERDICT_AC)
        mpq_set_ui(totals->score, 1, 1);
    else if (rule == VERDICT_RULE_OMEGAUP && totals->verdict >= VERDICT_WA)
        totals->verdict = mpq_sgn(totals->score) == 0 ? VERDICT_WA : VERDICT_PA;
}

/* The members that every result opens with, in their order; result_settle gives the points their values. */
static json_t *begin_result(Verdict verdict, const mpq_t score, const Meta *compile)
{
    json_t *result = json_pack("{ss}", "verdict", verdict_name(verdict));
    schema_set_score(result, score);
    json_object_set_new(result, "contest_score", json_integer(0));
    json_object_set_new(result, "max_score", json_integer(0));
    json_object_set_new(result, "compile_meta",
                        compile ? json_pack("{so}", "Main", meta_json(compile)) : json_object());
    return result;
}

json_t *tally_result(const Tally *tally, const Meta *compile)
{
    Totals totals = {.verdict = VERDICT_AC};
    mpq_init(totals.score);
    json_t *groups = json_array();
    for (size_t i = 0; i < tally->plan->group_count; i++)
        json_array_append_new(groups, add_group(tally, &tally->plan->groups[i], &totals));
    settle_surplus(&totals);
    apply_verdict_rule(tally->plan->verdict_rule, &totals);

    json_t *result = begin_result(totals.verdict, totals.score, compile);
    mpq_clear(totals.score);
    json_object_set_new(result, "time", json_plain_number(totals.time / G_USEC_PER_SEC));
    json_object_set_new(result, "wall_time", json_plain_number(totals.wall_time / G_USEC_PER_SEC));
    json_object_set_new(result, "memory", json_integer(totals.memory));
    if (totals.verdict == VERDICT_JE)
        json_object_set_new(result, "judge_error", json_text(totals.judge_error ?: "A case could not be run.", -1));
    result_settle(result, tally->max_score, tally->mode);
    json_object_set_new(result, "groups", groups);
    return result;
}

json_t *tally_compile_error(const Tally *tally, const Meta *compile, const char *message)
{
    g_auto(Fraction) zero;
    mpq_init(zero);
    g_autofree char *text = g_strconcat("Main:\n", message, NULL);
    json_t *result = begin_result(VERDICT_CE, zero, compile);
    json_object_set_new(result, "compile_error", json_text(text, -1));
    result_settle(result, tally->max_score, tally->mode);
    return result;
}
