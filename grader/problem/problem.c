/* A problem version's folder, read into the model. */
#include "grader/problem/problem.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/manifest.h"
#include "grader/problem/suite.h"

#define SUBMISSION_LIMITS "submission-limits"
#define VALIDATOR_DATA "validator-data"
#define SHARED_POINTS "shared-points"
#define EXERCISE "exercise"
#define GROUP_RULES "group-rules"
#define NAMED_FILES "named-files"
#define DEFINES "defines"
#define LANGUAGE_RULES "language-rules"
#define INCLUDE "include"
#define MULTI_PASS "multi-pass"
#define SCRIPTS "validator-scripts"
#define GRADERS "graders"
#define LIBINTERACTIVE "libinteractive"
#define CASE_ARGUMENTS "case-arguments"

const char *const PROBLEM_FEATURES[] = {
    SUBMISSION_LIMITS, VALIDATOR_DATA, SHARED_POINTS, EXERCISE,    INCLUDE, CASE_ARGUMENTS, LIBINTERACTIVE, MULTI_PASS,
    SCRIPTS,           GRADERS,        GROUP_RULES,   NAMED_FILES, DEFINES, "lines",        "testlib",      "cms",
    LANGUAGE_RULES,    "terry",        "dmoj",        NULL};

bool problem_is_version(const char *text)
{
    return strspn(text, "0123456789abcdef") == 40 && text[40] == '\0';
}

bool program_has_scripts(GStrv files)
{
    return files && *files && (g_str_has_suffix(*files, "/build") || g_str_has_suffix(*files, "/run"));
}

static void fill_case(PlanCase *planned, const Case *item, const Manifest *manifest)
{
    planned->name = g_strdup(item->name);
    if (manifest->exercise)
        planned->visibility = exercise_visibility(item->name);
    mpq_init(planned->weight);
    mpq_set(planned->weight, item->weight);
    planned->full_score = item->full_score;
    planned->max_score = MAX(item->full_score, item->max_score);
    if (validator_is_addition(manifest->validator))
        planned->flags = g_strdupv(item->flags ?: manifest->flags);
}

/* `earlier` maps the name of each group before this one to the group. */
static void fill_after(Plan *plan, const Group *group, GHashTable *earlier)
{
    PlanGroup *planned = &plan->groups[plan->group_count - 1];
    planned->after_in_full = group->after_in_full;
    planned->after_count = group->after ? g_strv_length(group->after) : 0;
    planned->after = g_new(size_t, planned->after_count);
    for (size_t i = 0; i < planned->after_count; i++)
        planned->after[i] = (PlanGroup *)g_hash_table_lookup(earlier, group->after[i]) - plan->groups;
    g_hash_table_insert(earlier, planned->name, planned);
}

static Plan make_plan(const Manifest *manifest)
{
    Plan plan = {.cases = g_new0(PlanCase, manifest->cases->len),
                 .case_count = manifest->cases->len,
                 .groups = g_new0(PlanGroup, manifest->groups->len),
                 .verdict_rule = manifest->verdict_rule,
                 .stop = manifest->stop};
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    const Group *group = NULL;
    for (size_t i = 0; i < plan.case_count; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (item->group != group) {
            group = item->group;
            plan.groups[plan.group_count++] =
                (PlanGroup){.name = g_strdup(group->name),
                            .policy = group->policy == UNSTATED ? manifest->policy : group->policy,
                            .keep_going = group->keep_going,
                            .grading = json_incref(group->grading),
                            .first = i};
            fill_after(&plan, group, earlier);
        }
        fill_case(&plan.cases[i], item, manifest);
        plan.cases[i].group = plan.group_count - 1;
        plan.groups[plan.group_count - 1].count++;
    }
    return plan;
}

static Validator make_validator(const Manifest *manifest)
{
    Validator validator = {.kind = manifest->validator,
                           .tolerance = manifest->tolerance,
                           .language = g_strdup(manifest->language),
                           .data = g_strdupv(manifest->data),
                           .limits = manifest_validator_limits(manifest),
                           .passes = manifest->passes,
                           .timed = manifest->validator_timed,
                           .processes = MAX(manifest->processes, 1),
                           .uses_fifos = manifest->uses_fifos};
    if (validator.kind == VALIDATOR_CUSTOM) {
        validator.files = g_new0(char *, 2);
        validator.files[0] = g_strconcat("validator.", manifest->language, NULL);
    } else if (validator_is_addition(validator.kind)) {
        validator.files = g_strdupv(manifest->files);
    }
    return validator;
}

static Validator make_program(const Manifest *manifest, const ProgramFiles *program, ValidatorKind kind)
{
    return (Validator){.kind = kind,
                       .language = g_strdup(program->language),
                       .files = g_strdupv(program->files),
                       .data = g_strdupv(program->data),
                       .limits = manifest_validator_limits(manifest)};
}

static void validator_clear(Validator *validator)
{
    g_free(validator->language);
    g_strfreev(validator->files);
    g_strfreev(validator->data);
}

static bool has_group_rules(const Plan *plan)
{
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].after_count > 0 || plan->groups[i].policy == POLICY_PRODUCT)
            return true;
    return false;
}

static bool has_graded_group(const Plan *plan)
{
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].grading)
            return true;
    return false;
}

static bool limits_submissions(const Problem *problem)
{
    return problem->languages || problem->code_limit > 0;
}

static bool has_language_rules(const Problem *problem)
{
    return problem->language_rules.python || problem->language_rules.time_factors;
}

static bool shares_points(const Plan *plan)
{
    for (size_t i = 0; i < plan->case_count; i++)
        if (plan->cases[i].max_score > plan->cases[i].full_score)
            return true;
    return false;
}

static bool has_arguments_or_files(const Manifest *manifest)
{
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (item->setup.arguments || item->setup.files)
            return true;
    }
    return false;
}

/* Whether it uses anything that omegaUp's runners do not know. */
static bool has_additions(const Problem *problem, const Manifest *manifest)
{
    const Plan *plan = &problem->plan;
    if (validator_is_addition(problem->validator.kind) || problem->validator.data || limits_submissions(problem))
        return true;
    if (has_group_rules(plan) || problem->input_file || problem->output_file || problem->defines)
        return true;
    if (plan->verdict_rule != VERDICT_RULE_OMEGAUP || plan->stop != STOP_NEVER || has_language_rules(problem))
        return true;
    for (size_t i = 0; i < plan->group_count; i++)
        if ((int)plan->groups[i].policy != manifest->policy)
            return true;
    return manifest->policy == POLICY_SUM || manifest->policy == POLICY_EACH;
}

static void add_suite_needs(GStrvBuilder *needs, const Manifest *manifest)
{
    bool needed[SUITE_KINDS] = {false};
    for (guint i = 0; i < manifest->cases->len; i++) {
        Suite suite;
        if (suite_parse(&suite, ((const Case *)manifest->cases->pdata[i])->setup.suite))
            needed[suite.kind] = true;
    }
    for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++)
        if (needed[kind] && suite_need(kind))
            g_strv_builder_add(needs, suite_need(kind));
}

static GStrv find_needs(const Problem *problem, const Manifest *manifest)
{
    g_autoptr(GStrvBuilder) needs = g_strv_builder_new();
    if (manifest->interactive)
        g_strv_builder_add(needs, LIBINTERACTIVE);
    if (has_additions(problem, manifest))
        g_strv_builder_add(needs, "gradefs");
    if (limits_submissions(problem))
        g_strv_builder_add(needs, SUBMISSION_LIMITS);
    if (problem->validator.data)
        g_strv_builder_add(needs, VALIDATOR_DATA);
    if (shares_points(&problem->plan))
        g_strv_builder_add(needs, SHARED_POINTS);
    if (manifest->exercise)
        g_strv_builder_add(needs, EXERCISE);
    else if (has_arguments_or_files(manifest))
        g_strv_builder_add(needs, CASE_ARGUMENTS);
    if (problem->validator.passes > 0)
        g_strv_builder_add(needs, MULTI_PASS);
    if (program_has_scripts(problem->validator.files))
        g_strv_builder_add(needs, SCRIPTS);
    if (has_graded_group(&problem->plan))
        g_strv_builder_add(needs, GRADERS);
    if (manifest->saved_as)
        g_strv_builder_add(needs, INCLUDE);
    if (has_group_rules(&problem->plan))
        g_strv_builder_add(needs, GROUP_RULES);
    if (problem->input_file || problem->output_file)
        g_strv_builder_add(needs, NAMED_FILES);
    if (has_language_rules(problem))
        g_strv_builder_add(needs, LANGUAGE_RULES);
    if (problem->defines)
        g_strv_builder_add(needs, DEFINES);
    if (validator_need(problem->validator.kind))
        g_strv_builder_add(needs, validator_need(problem->validator.kind));
    add_suite_needs(needs, manifest);
    return g_strv_builder_end(needs);
}

static GStrv find_own_languages(const Manifest *manifest)
{
    g_autoptr(GStrvBuilder) languages = g_strv_builder_new();
    const char *parent = json_string_value(json_member(manifest->interactive, "ParentLang"));
    if (parent)
        g_strv_builder_add(languages, parent);
    if (manifest->checker.language)
        g_strv_builder_add(languages, manifest->checker.language);
    if (manifest->grader.language)
        g_strv_builder_add(languages, manifest->grader.language);
    return g_strv_builder_end(languages);
}

static bool check_program(const Manifest *manifest, GError **error)
{
    if (!validator_is_program(manifest->validator))
        return true;
    bool has_files = manifest->validator == VALIDATOR_CUSTOM || (manifest->files && manifest->files[0]);
    if (manifest->language && has_files)
        return true;
    return fail(error, ERROR_INVALID,
                "settings.json: the validator is \"%s\", but its \"Lang\" or \"Files\" is missing.",
                validator_kind_name(manifest->validator));
}

static void take_setups(Problem *problem, Manifest *manifest)
{
    problem->setups = g_new(CaseSetup, manifest->cases->len);
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        problem->setups[i] = item->setup;
        item->setup = (CaseSetup){0};
    }
}

Problem *problem_open_as(const char *folder, const char *version, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "settings.json", NULL);
    g_autoptr(GBytes) text = file_read(path, 256 * MIB, error);
    if (!text)
        return NULL;
    g_autoptr(Manifest) manifest = manifest_parse(text, ORIGIN_VERSION, error);
    if (!manifest || !check_program(manifest, error) || !manifest_check_weights(manifest, error))
        return NULL;
    manifest_complete(manifest, SCORING_OMEGAUP);

    Problem *problem = g_atomic_rc_box_new0(Problem);
    problem->folder = g_canonicalize_filename(folder, NULL);
    g_strlcpy(problem->version, version, sizeof problem->version);
    problem->plan = make_plan(manifest);
    problem->limits = manifest->limits;
    problem->validator = make_validator(manifest);
    problem->checker = make_program(manifest, &manifest->checker, VALIDATOR_TESTLIB);
    problem->grader = make_program(manifest, &manifest->grader, VALIDATOR_ICPC_CUSTOM);
    problem->input_file = g_strdup(manifest->input_file);
    problem->output_file = g_strdup(manifest->output_file);
    problem->defines = g_strdupv(manifest->defines);
    problem->languages = g_strdupv(manifest->languages);
    problem->language_rules = language_rules_copy(&manifest->language_rules);
    problem->code_limit = manifest->code_limit;
    problem->slow = manifest_is_slow(manifest);
    problem->needs = find_needs(problem, manifest);
    if (manifest->exercise || has_arguments_or_files(manifest))
        take_setups(problem, manifest);
    problem->exercise = g_steal_pointer(&manifest->exercise);
    problem->own_languages = find_own_languages(manifest);
    problem->interactive = g_steal_pointer(&manifest->interactive);
    problem->saved_as = g_steal_pointer(&manifest->saved_as);
    return problem;
}

Problem *problem_open(const char *folder, GError **error)
{
    g_autofree char *version = g_path_get_basename(folder);
    return problem_open_as(folder, version, error);
}

Problem *problem_ref(Problem *problem)
{
    return g_atomic_rc_box_acquire(problem);
}

static void clear_case(Problem *problem, size_t index)
{
    PlanCase *planned = &problem->plan.cases[index];
    g_free(planned->name);
    mpq_clear(planned->weight);
    g_strfreev(planned->flags);
    if (problem->setups)
        case_setup_clear(&problem->setups[index]);
}

static void clear_group(PlanGroup *group)
{
    g_free(group->name);
    g_free(group->after);
    json_decref(group->grading);
}

/* Moves the kept cases of a group to the end of those that the plan has so far. */
static void narrow_group(Problem *problem, PlanGroup old, const bool *kept)
{
    Plan *plan = &problem->plan;
    size_t first = plan->case_count;
    for (size_t i = old.first; i < old.first + old.count; i++) {
        if (!kept[i]) {
            clear_case(problem, i);
            continue;
        }
        plan->cases[i].group = plan->group_count;
        plan->cases[i].twin_distance = 0;
        if (problem->setups)
            problem->setups[plan->case_count] = problem->setups[i];
        plan->cases[plan->case_count++] = plan->cases[i];
    }
    if (plan->case_count > first)
        plan->groups[plan->group_count++] = (PlanGroup){.name = g_steal_pointer(&old.name),
                                                        .policy = old.policy,
                                                        .first = first,
                                                        .count = plan->case_count - first};
    clear_group(&old);
}

void problem_narrow(Problem *problem, const bool *kept)
{
    Plan *plan = &problem->plan;
    size_t groups = plan->group_count;
    plan->case_count = plan->group_count = 0;
    plan->stop = STOP_NEVER;
    plan->verdict_rule = VERDICT_RULE_WORST;
    for (size_t i = 0; i < groups; i++)
        narrow_group(problem, plan->groups[i], kept);
}

static void problem_clear(void *data)
{
    Problem *problem = data;
    for (size_t i = 0; i < problem->plan.case_count; i++)
        clear_case(problem, i);
    g_free(problem->setups);
    g_free(problem->saved_as);
    json_decref(problem->interactive);
    g_strfreev(problem->own_languages);
    g_clear_pointer(&problem->exercise, exercise_free);
    for (size_t i = 0; i < problem->plan.group_count; i++)
        clear_group(&problem->plan.groups[i]);
    g_free(problem->plan.cases);
    g_free(problem->plan.groups);
    validator_clear(&problem->validator);
    validator_clear(&problem->checker);
    validator_clear(&problem->grader);
    g_free(problem->input_file);
    g_free(problem->output_file);
    g_strfreev(problem->defines);
    g_strfreev(problem->languages);
    language_rules_clear(&problem->language_rules);
    g_strfreev(problem->needs);
    g_free(problem->folder);
}

void problem_unref(Problem *problem)
{
    g_atomic_rc_box_release_full(problem, problem_clear);
}

char *problem_check_text(const Problem *problem)
{
    if (problem->exercise)
        return g_strconcat("compare ", COMPARE_NAMES[problem->exercise->compare], NULL);
    return g_strconcat("validator ", validator_kind_name(problem->validator.kind), NULL);
}

bool problem_takes_only_outputs(const Problem *problem)
{
    return problem->languages && g_strv_equal((const char *const *)problem->languages, (const char *[]){"cat", NULL});
}

void problem_points(const Problem *problem, mpq_t points)
{
    if (problem->exercise)
        mpq_set(points, problem->exercise->points);
    else
        mpq_set_ui(points, 1, 1);
}

static bool accepts_language(const Problem *problem, const char *language, const char *extension)
{
    const char *const *accepted = (const char *const *)problem->languages;
    if (!accepted || g_strv_contains(accepted, language))
        return true;
    /* Python 2 shares its extension with Python 3, but is another language. */
    return g_strv_contains(accepted, extension) && !g_str_equal(language, "py2");
}

char *problem_objection(const Problem *problem, const char *language, const char *extension, gint64 size)
{
    /* A text file of answers would otherwise earn the marks of every visible case. */
    if (problem->exercise && !problem->languages && g_str_equal(language, "cat"))
        return g_strdup("The exercise takes a program, not a text file or its outputs. Hand in the source, with its "
                        "usual extension, such as .py.");
    if (!accepts_language(problem, language, extension)) {
        g_autofree char *accepted = g_strjoinv(", ", problem->languages);
        return g_strdup_printf("The problem does not accept the language %s. Use one of: %s.", language, accepted);
    }
    if (problem->code_limit > 0 && size > problem->code_limit)
        return g_strdup_printf("The source has %" G_GINT64_FORMAT
                               " bytes, and the problem accepts at most %" G_GINT64_FORMAT ". Shorten it.",
                               size, problem->code_limit);
    return NULL;
}

char *problem_case_path(const Problem *problem, size_t index, const char *suffix)
{
    return g_strconcat(problem->folder, "/cases/", problem->plan.cases[index].name, suffix, NULL);
}
