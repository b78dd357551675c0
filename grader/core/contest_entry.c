/* A submission's way into a contest. */
#include "grader/core/contest_entry.h"

#include "grader/base/text.h"
#include "grader/contest/admit.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/runners.h"

bool contest_entry_check_name(Core *core, const ReadySubmission *ready, bool is_folder, gint64 *limit, GError **error)
{
    const ContestClock *clock = core_contest(core, ready->contest)->clock;
    g_autofree char *problem = NULL;
    if (!request_read_name(core, ready->name, is_folder, limit, &problem, error))
        return false;
    const char *team = ready->by_staff ? NULL : contest_team_of(clock->contest, ready->person);
    ContestSubmission asked = {team, problem, .time = core_wall_time(core), .by_staff = ready->by_staff};
    return contest_admit(clock, &asked, NULL, NULL, error);
}

static bool check_members(const Contest *contest, const ReadySubmission *ready, GError **error)
{
    const Submission *submission = ready->submission;
    if (submission->input)
        return fail(error, ERROR_INVALID, "%s takes no inline problem. Name one of its own in \"problem\".",
                    contest->id);
    if (submission->contest && !g_str_equal(submission->contest, contest->id))
        return fail(error, ERROR_INVALID, "\"contest\" names another contest than %s. Leave it out.", contest->id);
    if (submission->has_max_score || submission->score_mode != SCORE_MODE_PARTIAL)
        return fail(error, ERROR_INVALID, "%s sets the points itself. Leave out \"max_score\" and \"score_mode\".",
                    contest->id);
    if (submission->submitted_at && !ready->by_staff)
        return fail(error, ERROR_DENIED, "A submitter cannot set \"submitted_at\". Leave it out.");
    return true;
}

static bool read_time(ReadySubmission *ready, GError **error)
{
    const char *text = ready->submission->submitted_at;
    gint64 time = 0;
    if (!text)
        return true;
    if (!contest_time_parse(text, &time, error)) {
        g_prefix_error(error, "\"submitted_at\" ");
        return false;
    }
    if (time > ready->arrived_at)
        return fail(error, ERROR_INVALID, "\"submitted_at\" is in the future. Give the time when it was handed in.");
    ready->arrived_at = time;
    return true;
}

/* Leaves the team's id in `user`. Staff who name no team, and are listed in none, are trying a problem out. */
static bool find_team(const Contest *contest, ReadySubmission *ready, GError **error)
{
    Submission *submission = ready->submission;
    const char *team = NULL;
    if (ready->by_staff && submission->user) {
        team = contest_team(contest, submission->user) ? submission->user : contest_team_of(contest, submission->user);
        g_autofree char *shown = text_quote(submission->user);
        if (!team || !*team)
            return fail(error, ERROR_INVALID, "%s has no team \"%s\". Give \"user\" a team's id or a member's name.",
                        contest->id, shown);
    } else if (!ready->by_staff || contest_account(contest, ready->person)) {
        team = contest_team_of(contest, ready->person);
    }
    char *id = g_strdup(team);
    g_free(submission->user);
    submission->user = id;
    return true;
}

static ContestSubmission describe(const ReadySubmission *ready, const char *problem)
{
    return (ContestSubmission){ready->submission->user, problem, .time = ready->arrived_at,
                               .by_staff = ready->by_staff};
}

static bool take_terms(Core *core, const Contest *contest, Submission *submission, GError **error)
{
    const ContestProblem *problem = contest_problem(contest, submission->problem);
    g_free(submission->problem);
    submission->problem = contest_problem_alias(contest->id, problem->id);
    g_free(submission->contest);
    submission->contest = g_strdup(contest->id);
    mpq_set(submission->max_score, problem->points);
    submission->has_max_score = true;
    g_autofree char *version = core_problem_version(core, submission->problem);
    submission->version = core_problem(core, version, error);
    return submission->version != NULL;
}

bool contest_entry_prepare(Core *core, ReadySubmission *ready, GError **error)
{
    const ContestClock *clock = core_contest(core, ready->contest)->clock;
    if (!check_members(clock->contest, ready, error))
        return false;
    if (!read_time(ready, error))
        return false;
    if (!find_team(clock->contest, ready, error))
        return false;
    ContestSubmission asked = describe(ready, ready->submission->problem);
    if (!contest_admit(clock, &asked, NULL, NULL, error))
        return false;
    return take_terms(core, clock->contest, ready->submission, error);
}

static GStrv extensions_of(Core *core, const char *language)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    GHashTableIter each;
    void *extension, *id;
    g_hash_table_iter_init(&each, core->extensions);
    while (g_hash_table_iter_next(&each, &extension, &id))
        if (g_str_equal(id, language))
            g_strv_builder_add(found, extension);
    return g_strv_builder_end(found);
}

json_t *contest_languages(Core *core, const Contest *contest)
{
    json_t *offered = json_array();
    const json_t *all = core_languages(core);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *language = json_array_get(all, i);
        const char *id = json_string_value(json_object_get(language, "id"));
        g_auto(GStrv) extensions = extensions_of(core, id);
        if (!*extensions || !contest_allows_language(contest, id, (const char *const *)extensions))
            continue;
        json_t *copy = json_deep_copy(language);
        json_object_set_new(copy, "has_runner", json_boolean(runners_have_language(core, id)));
        json_array_append_new(offered, copy);
    }
    return offered;
}

bool contest_entry_admit(Core *core, const ReadySubmission *ready, const Run *run, bool is_new, GError **error)
{
    const HostedContest *hosted = core_contest(core, ready->contest);
    g_auto(GStrv) extensions = extensions_of(core, run->language);
    ContestSubmission asked = describe(ready, strstr(run->problem, CONTEST_SEPARATOR) + 1);
    asked.language = run->language;
    asked.extensions = (const char *const *)extensions;
    const GPtrArray *runs = is_new && asked.team ? contest_team_runs(hosted, asked.team) : NULL;
    return contest_admit(hosted->clock, &asked, runs, NULL, error);
}

/* Where the last run counts, going back to an earlier program must make a new one. */
bool contest_entry_may_repeat(Core *core, const Run *run)
{
    const HostedContest *hosted = core_contest(core, run->contest);
    const ContestRun *listed = contest_find_run(hosted, run->id);
    if (!listed)
        return true;
    const GPtrArray *runs = contest_team_runs(hosted, listed->team);
    for (guint i = runs->len - 1; runs->pdata[i] != listed; i--) {
        const ContestRun *later = runs->pdata[i];
        if (g_ascii_strcasecmp(later->problem, listed->problem) == 0)
            return false;
    }
    return contest_run_counts(hosted->clock, listed);
}
