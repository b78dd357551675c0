/* A problem version's folder, read into the model. */
#include "grader/problem/problem.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/manifest.h"

const char *validator_kind_name(ValidatorKind kind)
{
    return VALIDATOR_NAMES[kind];
}

bool validator_kind_parse(const char *name, ValidatorKind *kind)
{
    for (int i = 0; VALIDATOR_NAMES[i]; i++) {
        if (g_ascii_strcasecmp(name, VALIDATOR_NAMES[i]) == 0) {
            *kind = i;
            return true;
        }
    }
    return false;
}

bool validator_is_program(ValidatorKind kind)
{
    return kind == VALIDATOR_CUSTOM || kind == VALIDATOR_ICPC_CUSTOM || kind == VALIDATOR_ICPC_INTERACTIVE;
}

bool validator_is_icpc(ValidatorKind kind)
{
    return kind == VALIDATOR_ICPC || kind == VALIDATOR_ICPC_CUSTOM || kind == VALIDATOR_ICPC_INTERACTIVE;
}

bool problem_is_version(const char *text)
{
    return strspn(text, "0123456789abcdef") == 40 && text[40] == '\0';
}

static Plan make_plan(const Manifest *manifest)
{
    Plan plan = {.cases = g_new0(PlanCase, manifest->cases->len),
                 .case_count = manifest->cases->len,
                 .groups = g_new0(PlanGroup, manifest->groups->len),
                 .verdict_rule = manifest->verdict_rule,
                 .stop = manifest->stop};
    const Group *group = NULL;
    for (size_t i = 0; i < plan.case_count; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (item->group != group) {
            group = item->group;
            plan.groups[plan.group_count++] =
                (PlanGroup){.name = g_strdup(group->name),
                            .policy = group->policy == UNSTATED ? manifest->policy : group->policy,
                            .keep_going = group->keep_going,
                            .first = i};
        }
        plan.cases[i] = (PlanCase){.name = g_strdup(item->name), .group = plan.group_count - 1};
        mpq_init(plan.cases[i].weight);
        mpq_set(plan.cases[i].weight, item->weight);
        plan.groups[plan.group_count - 1].count++;
    }
    return plan;
}

static void add_case_arguments(Validator *validator, const Manifest *manifest)
{
    validator->flags = g_new0(GStrv, manifest->cases->len);
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        GStrv flags = item->flags ? item->flags : manifest->flags;
        validator->flags[i] = flags ? g_strdupv(flags) : g_new0(char *, 1);
        if (item->full_score == UNSTATED)
            continue;
        if (!validator->full_scores)
            validator->full_scores = g_new0(double, manifest->cases->len);
        validator->full_scores[i] = item->full_score;
    }
}

static Validator make_validator(const Manifest *manifest)
{
    Validator validator = {.kind = manifest->validator,
                           .tolerance = manifest->tolerance,
                           .language = g_strdup(manifest->language),
                           .limits = manifest_validator_limits(manifest),
                           .timed = manifest->validator_timed};
    if (validator.kind == VALIDATOR_CUSTOM) {
        validator.files = g_new0(char *, 2);
        validator.files[0] = g_strconcat("validator.", manifest->language, NULL);
    } else if (validator_is_icpc(validator.kind)) {
        validator.files = g_strdupv(manifest->files);
        add_case_arguments(&validator, manifest);
    }
    return validator;
}

static Audience find_audience(const Problem *problem, const Manifest *manifest)
{
    if (manifest->libinteractive)
        return AUDIENCE_OMEGAUP;
    const Plan *plan = &problem->plan;
    bool additions = validator_is_icpc(problem->validator.kind) || plan->verdict_rule != VERDICT_RULE_OMEGAUP ||
                     plan->stop != STOP_NEVER || manifest->policy == POLICY_SUM || manifest->policy == POLICY_EACH;
    for (size_t i = 0; i < plan->group_count; i++)
        additions |= (int)plan->groups[i].policy != manifest->policy;
    return additions ? AUDIENCE_GRADEFS : AUDIENCE_ANY;
}

static bool check_program(const Manifest *manifest, GError **error)
{
    bool has_files = manifest->validator == VALIDATOR_CUSTOM || (manifest->files && manifest->files[0]);
    return !validator_is_program(manifest->validator) || (manifest->language && has_files) ||
           fail(error, ERROR_INVALID,
                "settings.json: the validator is \"%s\", but its \"Lang\" or \"Files\" is missing.",
                VALIDATOR_NAMES[manifest->validator]);
}

Problem *problem_open_as(const char *folder, const char *version, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "settings.json", NULL);
    g_autoptr(GBytes) text = file_read(path, 256 * MIB, error);
    g_autoptr(Manifest) manifest = text ? manifest_parse(text, ORIGIN_VERSION, error) : NULL;
    if (!manifest || !check_program(manifest, error) || !manifest_check_weights(manifest, error))
        return NULL;
    manifest_complete(manifest, SCORING_OMEGAUP);

    Problem *problem = g_atomic_rc_box_new0(Problem);
    problem->folder = g_canonicalize_filename(folder, NULL);
    g_strlcpy(problem->version, version, sizeof problem->version);
    problem->plan = make_plan(manifest);
    problem->limits = manifest->limits;
    problem->validator = make_validator(manifest);
    problem->slow = manifest_is_slow(manifest);
    problem->audience = find_audience(problem, manifest);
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

static void problem_clear(void *data)
{
    Problem *problem = data;
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        g_free(problem->plan.cases[i].name);
        mpq_clear(problem->plan.cases[i].weight);
        if (problem->validator.flags)
            g_strfreev(problem->validator.flags[i]);
    }
    for (size_t i = 0; i < problem->plan.group_count; i++)
        g_free(problem->plan.groups[i].name);
    g_free(problem->plan.cases);
    g_free(problem->plan.groups);
    g_free(problem->validator.flags);
    g_free(problem->validator.full_scores);
    g_free(problem->validator.language);
    g_strfreev(problem->validator.files);
    g_free(problem->folder);
}

void problem_unref(Problem *problem)
{
    g_atomic_rc_box_release_full(problem, problem_clear);
}

char *problem_case_path(const Problem *problem, size_t index, const char *suffix)
{
    return g_strconcat(problem->folder, "/cases/", problem->plan.cases[index].name, suffix, NULL);
}
