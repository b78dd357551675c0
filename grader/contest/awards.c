/* The awards that follow from the standings. */
#include "grader/contest/awards.h"

static void award_clear(void *data)
{
    ContestAward *award = data;
    g_free(award->id);
    g_free(award->citation);
    g_ptr_array_unref(award->teams);
}

/* Takes the texts, and returns the award's list of teams. */
static GPtrArray *add_award(GArray *awards, char *id, char *citation)
{
    ContestAward award = {id, citation, g_ptr_array_new()};
    g_array_append_val(awards, award);
    return award.teams;
}

/* Of one group, or of all if it is NULL. */
static void add_leaders(GPtrArray *teams, const Standings *standings, const char *group)
{
    guint best_rank = 0;
    for (guint i = 0; i < standings->rows->len; i++) {
        const StandingsRow *row = standings->rows->pdata[i];
        bool has_scored = row->solved > 0 || mpq_sgn(row->points) > 0;
        if (!row->rank || !has_scored || (best_rank && row->rank != best_rank))
            return;
        const ContestTeam *team = contest_team(standings->clock->contest, row->team);
        if (group && !(team && g_strv_contains(team->groups, group)))
            continue;
        best_rank = row->rank;
        g_ptr_array_add(teams, (void *)row->team);
    }
}

static void add_first_solvers(GPtrArray *teams, const Standings *standings, guint problem)
{
    for (guint i = 0; i < standings->rows->len; i++) {
        const StandingsRow *row = standings->rows->pdata[i];
        if (row->cells[problem].first_solve)
            g_ptr_array_add(teams, (void *)row->team);
    }
}

GArray *contest_awards(const ContestSnapshot *snapshot, const ContestReader *reader)
{
    const Contest *contest = snapshot->clock->contest;
    GArray *awards = g_array_new(FALSE, FALSE, sizeof(ContestAward));
    g_array_set_clear_func(awards, award_clear);
    if (!contest_sees_standings(contest, reader))
        return awards;

    g_autoptr(Standings) standings = standings_new(snapshot, reader, NULL);
    add_leaders(add_award(awards, g_strdup("winner"), g_strdup("Winner")), standings, NULL);
    for (guint i = 0; i < contest->group_count; i++) {
        const ContestGroup *group = &contest->groups[i];
        if (group->hidden)
            continue;
        GPtrArray *teams = add_award(awards, g_strconcat("group-winner-", group->id, NULL),
                                     g_strconcat("Winner of ", group->name, NULL));
        add_leaders(teams, standings, group->id);
    }
    for (guint i = 0; i < standings->problem_count; i++) {
        const ContestProblem *problem = &contest->problems[i];
        GPtrArray *teams = add_award(awards, g_strconcat("first-to-solve-", problem->id, NULL),
                                     g_strconcat("First to solve problem ", problem->label, NULL));
        add_first_solvers(teams, standings, i);
    }
    return awards;
}
