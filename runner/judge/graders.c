/* Working through a group's tree, with ICPC's default grader or the problem's own. */
#include "runner/judge/graders.h"

#include "grader/base/error.h"
#include "grader/base/units.h"

#define MAX_ANSWER KIB

/* The format's verdicts, the worst first. */
typedef enum {
    GRADE_RTE,
    GRADE_TLE,
    GRADE_WA,
    GRADE_AC,
} GradeVerdict;

static const char *const GRADE_NAMES[] = {
    [GRADE_RTE] = "RTE", [GRADE_TLE] = "TLE", [GRADE_WA] = "WA", [GRADE_AC] = "AC", NULL};

typedef struct {
    GradeVerdict verdict;
    mpq_t points;
} Grade;

typedef struct {
    JobGrading *grading;
    Program *grader; /* NULL until it is needed */
    size_t next;     /* the case of the next leaf */
} GradeWalk;

static Grade *grade_new(void)
{
    Grade *grade = g_new0(Grade, 1);
    mpq_init(grade->points);
    return grade;
}

static void grade_free(Grade *grade)
{
    mpq_clear(grade->points);
    g_free(grade);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grade, grade_free)

static bool fail_bad_tree(GError **error)
{
    return fail(error, ERROR_INVALID,
                "settings.json: a \"Grading\" does not fit its group's cases. Install the problem again.");
}

static GradeVerdict verdict_of_case(const CaseOutcome *outcome)
{
    if (!case_outcome_failed(outcome))
        return GRADE_AC;
    if (outcome->verdict == VERDICT_TLE)
        return GRADE_TLE;
    return outcome->verdict == VERDICT_WA || outcome->verdict == VERDICT_OLE ? GRADE_WA : GRADE_RTE;
}

static bool grade_case(GradeWalk *walk, const json_t *node, Grade *grade, GError **error)
{
    if (!fraction_from_json(grade->points, json_object_get(node, "Points")))
        return fail_bad_tree(error);
    const CaseOutcome *outcome = tally_outcome(walk->grading->tally, walk->next++);
    g_auto(Fraction) earned;
    mpq_init(earned);
    mpq_add(earned, outcome->score, outcome->surplus);
    mpq_mul(grade->points, grade->points, earned);
    grade->verdict = verdict_of_case(outcome);
    return true;
}

/* Of flags that exclude each other, the last holds. The first of `choices` is the default. */
static const char *chosen_flag(const json_t *node, const char *const *choices)
{
    const json_t *flags = json_object_get(node, "Flags");
    const char *chosen = *choices;
    for (size_t i = 0; i < json_array_size(flags); i++)
        for (const char *const *choice = choices; *choice; choice++)
            if (g_ascii_strcasecmp(json_string_value(json_array_get(flags, i)) ?: "", *choice) == 0)
                chosen = *choice;
    return chosen;
}

static GradeVerdict default_verdict(const json_t *node, const GPtrArray *parts)
{
    const char *mode = chosen_flag(node, (const char *const[]){"worst_error", "first_error", "always_accept", NULL});
    bool any_will_do = *chosen_flag(node, (const char *const[]){"", "accept_if_any_accepted", NULL});
    GradeVerdict verdict = GRADE_AC;
    for (guint i = 0; i < parts->len; i++) {
        GradeVerdict own = ((const Grade *)parts->pdata[i])->verdict;
        if (g_str_equal(mode, "always_accept") || (any_will_do && own == GRADE_AC))
            return GRADE_AC;
        if (verdict == GRADE_AC || g_str_equal(mode, "worst_error"))
            verdict = MIN(verdict, own);
    }
    return verdict;
}

static void grade_by_default(const json_t *node, const GPtrArray *parts, Grade *grade)
{
    const char *mode = chosen_flag(node, (const char *const[]){"sum", "avg", "min", "max", NULL});
    bool adds = g_str_equal(mode, "sum") || g_str_equal(mode, "avg");
    for (guint i = 0; i < parts->len; i++) {
        const Grade *part = parts->pdata[i];
        if (adds)
            mpq_add(grade->points, grade->points, part->points);
        else if (i == 0 || (mpq_cmp(part->points, grade->points) > 0) == g_str_equal(mode, "max"))
            mpq_set(grade->points, part->points);
    }
    if (g_str_equal(mode, "avg")) {
        mpz_mul_ui(mpq_denref(grade->points), mpq_denref(grade->points), parts->len);
        mpq_canonicalize(grade->points);
    }
    grade->verdict = default_verdict(node, parts);
}

static bool load_grader(GradeWalk *walk, GError **error)
{
    Judge *judge = walk->grading->judge;
    const Problem *problem = walk->grading->job->problem;
    if (!problem->grader.files)
        return fail_bad_tree(error);
    g_autoptr(Project) project = checker_project(problem, &problem->grader, judge->languages, error);
    if (!project)
        return false;
    Order order = {.project = project, .shared = true, .pulse = grading_pulse(walk->grading)};
    walk->grader = compiler_build(judge->compiler, judge->sandbox, &order, error);
    if (!walk->grader)
        return false;
    artifacts_add_compilation(walk->grading->artifacts, "grader", walk->grader);
    if (!program_compiled(walk->grader))
        return fail(error, ERROR_INVALID, "The problem's grader does not compile:\n%s", walk->grader->messages);
    Limits limits = problem->grader.limits;
    limits.output = MAX_ANSWER;
    return program_load(walk->grader, judge->sandbox, &limits, error);
}

static GBytes *list_grades(const GPtrArray *parts)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const Grade *part = parts->pdata[i];
        g_autofree char *points = fraction_places(part->points, 12);
        g_string_append_printf(text, "%s %s\n", GRADE_NAMES[part->verdict], points);
    }
    return g_string_free_to_bytes(text);
}

/* A verdict and a score, which counts only with AC. */
static bool read_answer(GBytes *printed, Grade *grade, GError **error)
{
    g_autofree char *text = g_strstrip(bytes_text(printed));
    g_auto(GStrv) words = g_regex_split_simple("\\s+", text, G_REGEX_RAW, 0);
    bool has_score = g_strv_length(words) == 2 && fraction_parse(grade->points, words[1]);
    for (GradeVerdict verdict = 0; has_score && GRADE_NAMES[verdict]; verdict++) {
        if (!g_str_equal(words[0], GRADE_NAMES[verdict]))
            continue;
        grade->verdict = verdict;
        if (verdict != GRADE_AC)
            mpq_set_ui(grade->points, 0, 1);
        return true;
    }
    return fail(error, ERROR_INVALID,
                "The problem's grader printed \"%.100s\", but must print AC, WA, RTE or TLE, and a score.", text);
}

static bool grade_by_program(GradeWalk *walk, const json_t *node, const GPtrArray *parts, Grade *grade, GError **error)
{
    if (!walk->grader && !load_grader(walk, error))
        return false;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)walk->grader->command);
    const json_t *flags = json_object_get(node, "Flags");
    for (size_t i = 0; i < json_array_size(flags); i++)
        g_strv_builder_add(words, json_string_value(json_array_get(flags, i)) ?: "");
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_autoptr(GBytes) input = list_grades(parts);
    SandboxRun run = program_run(walk->grader, grading_pulse(walk->grading));
    run.argv = (const char *const *)command;
    run.input.bytes = input;
    g_auto(SandboxReport) report = {0};
    if (!sandbox_run(walk->grading->judge->sandbox, &run, &report, error))
        return false;
    Meta meta = program_meta(walk->grader, &report);
    if (meta.verdict == VERDICT_OK)
        return read_answer(report.output, grade, error);
    g_autofree char *failure = command_failure_text(&meta);
    g_autofree char *said = errors_to_show(report.errors);
    return fail(error, ERROR_INVALID, "The problem's grader %s.\n%s", failure, said ?: "");
}

static size_t count_cases(const json_t *node)
{
    const json_t *parts = json_object_get(node, "Parts");
    size_t count = parts ? 0 : 1;
    for (size_t i = 0; i < json_array_size(parts); i++)
        count += count_cases(json_array_get(parts, i));
    return count;
}

static bool grade_node(GradeWalk *walk, const json_t *node, Grade *grade, GError **error)
{
    const json_t *nodes = json_object_get(node, "Parts");
    if (!nodes)
        return grade_case(walk, node, grade, error);
    if (json_array_size(nodes) == 0)
        return fail_bad_tree(error);
    size_t after = walk->next + count_cases(node);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)grade_free);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        Grade *part = grade_new();
        g_ptr_array_add(parts, part);
        if (!grade_node(walk, json_array_get(nodes, i), part, error))
            return false;
        if (part->verdict != GRADE_AC && json_is_true(json_object_get(node, "Break")))
            break;
    }
    walk->next = after;
    if (json_is_true(json_object_get(node, "Custom")))
        return grade_by_program(walk, node, parts, grade, error);
    grade_by_default(node, parts, grade);
    return true;
}

/* A group with a case that was skipped, or on which the validator failed, has nothing to grade and scores 0. */
static bool is_ready(const Tally *tally, const PlanGroup *group)
{
    for (size_t i = group->first; i < group->first + group->count; i++) {
        const CaseOutcome *outcome = tally_outcome(tally, i);
        if (!outcome || outcome->verdict == VERDICT_VE || outcome->verdict == VERDICT_JE)
            return false;
    }
    return true;
}

/* Turns the root's points into a score from 0 to 1. A grader that prints 100/3 with few places may miss by a little. */
static bool scale(Grade *grade, const mpq_t most, const PlanGroup *group, GError **error)
{
    double points = mpq_get_d(grade->points);
    if (points < 0 || points > mpq_get_d(most) * (1 + SCORE_ROUNDING))
        return fail(error, ERROR_INVALID,
                    "The group %s was given %g points, but allows 0 to %g. Correct its range, or the grader.",
                    group->name, points, mpq_get_d(most));
    if (mpq_sgn(most) == 0)
        mpq_set_ui(grade->points, grade->verdict == GRADE_AC, 1);
    else if (points >= mpq_get_d(most) * (1 - 1e-9))
        mpq_set_ui(grade->points, 1, 1);
    else
        mpq_div(grade->points, grade->points, most);
    return true;
}

static bool grade_group(GradeWalk *walk, size_t index, GError **error)
{
    const PlanGroup *group = &walk->grading->job->problem->plan.groups[index];
    if (!group->grading || !is_ready(walk->grading->tally, group))
        return true;
    g_auto(Fraction) most;
    mpq_init(most);
    if (count_cases(group->grading) != group->count ||
        !fraction_from_json(most, json_object_get(group->grading, "Points")))
        return fail_bad_tree(error);
    walk->next = group->first;
    g_autoptr(Grade) grade = grade_new();
    if (!grade_node(walk, group->grading, grade, error) || !scale(grade, most, group, error))
        return false;
    tally_grade_group(walk->grading->tally, index, grade->points);
    return true;
}

bool graders_run(JobGrading *grading, GError **error)
{
    GradeWalk walk = {grading};
    bool graded = true;
    for (size_t i = 0; graded && i < grading->job->problem->plan.group_count; i++)
        graded = grade_group(&walk, i, error);
    if (graded && walk.grader)
        graded = cache_entry_check(walk.grader->entry, error);
    g_clear_pointer(&walk.grader, program_free);
    return graded;
}
