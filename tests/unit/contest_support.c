/* What the tests of contests share. */
#include "tests/unit/contest_support.h"

Contest *read_files(const char *const *files, GHashTable **passwords, GError **error)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "problems/mean/problem.yaml", "");
    scratch_write(folder, "problems/sum.zip", "");
    for (; *files; files += 2)
        scratch_write(folder, files[0], files[1]);
    return contest_read(folder, "final", passwords, error);
}

ContestSnapshot *play(const char *const *files)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Contest) contest = read_files(files, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(ContestClock) clock = contest_clock_new(contest, NULL, 0);
    return contest_snapshot_new(clock, NULL, NULL, START);
}

void play_result(ContestRun *run, const char *result)
{
    g_auto(GStrv) words = g_strsplit(result, " ", -1);
    Verdict verdict;
    run->pending = !verdict_parse(words[0], &verdict);
    if (run->pending)
        return;
    g_auto(Fraction) score;
    mpq_init(score);
    contest_run_set_verdict(run, verdict, fraction_parse(score, words[1]) ? score : NULL);
    for (guint i = 2; i < g_strv_length(words); i++) {
        g_autofree char *name = g_strdup_printf("subtask%u", i - 1);
        g_assert_true(fraction_parse(score, words[i]));
        contest_run_add_subtask(run, name, score);
    }
}

ContestRun *play_run(ContestSnapshot *game, gint64 time, const char *team, const char *problem, const char *result)
{
    ContestRun *run = contest_run_new(game->runs->len + 1, team, problem, "py3", time);
    play_result(run, result);
    g_ptr_array_add(game->runs, run);
    game->now = MAX(game->now, time);
    return run;
}

const char *play_control(ContestSnapshot *game, gint64 time, const char *line)
{
    static char refusal[400];
    g_autoptr(GError) error = NULL;
    ContestDecision decision;
    game->now = time;
    if (!contest_decision_parse(line, time, &decision, &error) || !contest_decision_check(game, &decision, &error)) {
        g_strlcpy(refusal, error->message, sizeof refusal);
        return refusal;
    }
    /* Through its text, as the store keeps it. */
    g_autofree char *text = contest_decision_text(&decision);
    g_assert_true(contest_decision_parse(text, time, &decision, NULL));
    g_autoptr(ContestClock) before = game->clock;
    game->clock = contest_clock_decide(before, &decision);
    return "";
}
