/* What a caller may see of a run. */
#include "grader/core/sight.h"

#include "grader/core/contests.h"
#include "grader/score/result.h"

/* What others may learn of a team's run is on the scoreboard and in the feed, and nowhere else. */
static Sight sight_in_contest(Core *core, const Caller *caller, const Run *run)
{
    const HostedContest *hosted = core_contest(core, run_contest(run));
    if (!hosted)
        return SIGHT_NONE;
    ContestReader reader = contest_caller(hosted, caller);
    if (reader.kind == READER_STAFF)
        return SIGHT_ALL;
    const ContestRun *listed = contest_find_run(hosted, run->id);
    if (!listed || !contest_sees_source(&reader, listed))
        return SIGHT_NONE;
    Sight sight = contest_sight(hosted->clock, &reader, listed, contests_now(core));
    if (sight == SIGHT_VERDICT && hosted->clock->contest->terms.ranking == RANKING_PASS_FAIL)
        return SIGHT_PASS_FAIL;
    return sight;
}

Sight caller_sight(Core *core, const Caller *caller, const Run *run)
{
    if (caller->role & ROLES_STAFF)
        return SIGHT_ALL;
    /* A runner sees only the jobs that it may claim, and has those through the queue. */
    if (caller->role != ROLE_SUBMITTER || !run)
        return SIGHT_NONE;
    if (run_contest(run))
        return sight_in_contest(core, caller, run);
    bool own = *run->owner && g_str_equal(caller->name, run->owner);
    return own ? SIGHT_SUBMITTER : SIGHT_NONE;
}

static json_t *only_members(json_t *object, const char *const *keys)
{
    json_t *kept = json_object();
    for (; *keys; keys++)
        if (json_object_get(object, *keys))
            json_object_set(kept, *keys, json_object_get(object, *keys));
    return kept;
}

/* A score tells how many cases passed. */
static void hide_score(json_t *result)
{
    Verdict verdict = result_verdict(result);
    if (verdict == VERDICT_AC)
        return;
    if (verdict == VERDICT_PA)
        json_object_set_new(result, "verdict", json_string(verdict_name(VERDICT_WA)));
    json_object_set_new(result, "score", json_integer(0));
    json_object_set_new(result, "score_exact", json_string("0/1"));
    json_object_set_new(result, "contest_score", json_integer(0));
}

/* Time and memory are left out with the cases: they tell how far a run got, and a program can spell a case in them. */
static json_t *without_cases(Sight sight, json_t *result)
{
    static const char *const OF_RUN[] = {"verdict",   "score",         "score_exact", "contest_score",
                                         "max_score", "compile_error", "source_note", NULL};
    static const char *const OF_GROUP[] = {"group",         "verdict",   "score", "score_exact",
                                           "contest_score", "max_score", NULL};
    json_t *shown = only_members(result, OF_RUN);
    json_t *groups = json_array();
    json_object_set_new(shown, "groups", groups);
    const json_t *all = json_object_get(result, "groups");
    for (size_t i = 0; sight == SIGHT_GROUPS && i < json_array_size(all); i++)
        json_array_append_new(groups, only_members(json_array_get(all, i), OF_GROUP));
    if (sight == SIGHT_PASS_FAIL)
        hide_score(shown);
    return shown;
}

json_t *sight_result(Sight sight, json_t *result)
{
    if (sight == SIGHT_ALL)
        return json_incref(result);
    if (sight < SIGHT_PASS_FAIL)
        return json_object();
    g_autoptr(json_t) redacted = result_redact(result);
    return sight == SIGHT_SUBMITTER ? g_steal_pointer(&redacted) : without_cases(sight, redacted);
}

char *sight_line(Sight sight, const char *line)
{
    if (sight >= SIGHT_SUBMITTER)
        return g_strdup(line);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    bool hides_score = sight == SIGHT_PASS_FAIL && g_strcmp0(words[0], verdict_name(VERDICT_AC)) != 0;
    GString *shown = g_string_new(NULL);
    for (int i = 0; words[i]; i++) {
        const char *word = words[i];
        if (g_str_has_prefix(word, "time=") || g_str_has_prefix(word, "memory="))
            continue;
        if (i > 0)
            g_string_append_c(shown, ' ');
        if (hides_score && g_str_equal(word, verdict_name(VERDICT_PA)))
            g_string_append(shown, verdict_name(VERDICT_WA));
        else if (hides_score && i == 1)
            g_string_append(shown, "0");
        else if (hides_score && g_str_has_prefix(word, "points="))
            g_string_append_printf(shown, "points=0%s", strchrnul(word, '/'));
        else
            g_string_append(shown, word);
    }
    return g_string_free(shown, FALSE);
}
