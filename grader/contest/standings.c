/* Sorting runs into cells, and ranking the rows. cell.c adds one cell up. */
#include "grader/contest/standings.h"

#include <stdint.h>
#include <string.h>

#include "grader/contest/cell.h"

/* While standings are being made. */
typedef struct {
    Standings *standings;
    const Contest *contest;
    const ContestReader *reader;
    const char *group; /* or NULL */
    bool own;          /* only the reader's row is wanted */
    GHashTable *rows;  /* by team */
    GArray *seen;      /* of SeenRun */
} Ranker;

/* Orders names as a dictionary does, whatever the machine's locale: accents and letter case do not matter. */
static char *sort_key(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    g_autofree char *decomposed = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKD);
    GString *key = g_string_new(NULL);
    for (const char *at = decomposed; *at; at = g_utf8_next_char(at))
        if (!g_unichar_ismark(g_utf8_get_char(at)))
            g_string_append_unichar(key, g_utf8_get_char(at));
    return g_string_free(key, FALSE);
}

static bool is_ranked(const Ranker *ranker, const char *team)
{
    const ContestTeam *listed = contest_team(ranker->contest, team);
    if (ranker->own || contest_is_disqualified(ranker->standings->clock, team))
        return false;
    return listed ? !listed->hidden : ranker->contest->open_to_all;
}

static bool is_wanted(const Ranker *ranker, const char *team)
{
    if (ranker->own)
        return g_str_equal(team, ranker->reader->team);
    const ContestTeam *listed = contest_team(ranker->contest, team);
    if (ranker->group && !(listed && g_strv_contains(listed->groups, ranker->group)))
        return false;
    if (ranker->reader->kind == READER_STAFF)
        return true;
    return contest_sees_standings(ranker->contest, ranker->reader) && is_ranked(ranker, team);
}

/* The team's row, made if this is the first time; or NULL if it gets none. `team` must outlive the standings. */
static StandingsRow *row_of(Ranker *ranker, const char *team)
{
    StandingsRow *row = g_hash_table_lookup(ranker->rows, team);
    if (row || !is_wanted(ranker, team))
        return row;
    row = g_new0(StandingsRow, 1);
    row->team = team;
    row->name = contest_team_name(ranker->contest, team);
    row->sort_key = sort_key(row->name);
    row->rank = is_ranked(ranker, team); /* its real one comes after sorting */
    mpq_init(row->points);
    row->cells = g_new0(StandingsCell, ranker->standings->problem_count);
    for (guint i = 0; i < ranker->standings->problem_count; i++)
        mpq_init(row->cells[i].points);
    g_hash_table_insert(ranker->rows, (void *)team, row);
    g_ptr_array_add(ranker->standings->rows, row);
    return row;
}

static void see_run(Ranker *ranker, const ContestRun *run)
{
    const ContestClock *clock = ranker->standings->clock;
    gint64 now = ranker->standings->now;
    Sight sight = ranker->own ? contest_sight(clock, ranker->reader, run, now)
                              : contest_scoreboard_sight(clock, ranker->reader, run, now);
    const ContestProblem *problem = contest_problem_by_id(ranker->contest, run->problem);
    if (sight == SIGHT_NONE || run->ignored || !problem)
        return;
    StandingsRow *row = row_of(ranker, run->team);
    if (!row)
        return;
    SeenRun seen = {run, row, problem - ranker->contest->problems};
    seen.pending = sight == SIGHT_EXISTS || !contest_run_is_settled(run);
    if (run->time < clock->start || run->time >= contest_team_end(clock, run->team))
        row->cells[seen.problem].uncounted++;
    else
        g_array_append_val(ranker->seen, seen);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Brings each cell's runs together, in the order in which they were submitted. */
static int compare_seen(const void *left, const void *right)
{
    const SeenRun *a = left, *b = right;
    if (a->row != b->row)
        return COMPARE((uintptr_t)a->row, (uintptr_t)b->row);
    if (a->problem != b->problem)
        return COMPARE(a->problem, b->problem);
    if (a->run->time != b->run->time)
        return COMPARE(a->run->time, b->run->time);
    return COMPARE(a->run->id, b->run->id);
}

static void add_up_cells(Ranker *ranker)
{
    g_array_sort(ranker->seen, compare_seen);
    for (guint first = 0, count; first < ranker->seen->len; first += count) {
        SeenRun *runs = &g_array_index(ranker->seen, SeenRun, first);
        count = 1;
        while (first + count < ranker->seen->len && runs[count].row == runs->row &&
               runs[count].problem == runs->problem)
            count++;
        cell_add_up(ranker->standings->clock, runs, count);
    }
}

/* A solve is the first only if no earlier run could still turn out to be one. */
static void mark_first_solves(Ranker *ranker)
{
    g_autofree gint64 *earliest = g_new(gint64, ranker->contest->problem_count);
    for (guint i = 0; i < ranker->contest->problem_count; i++)
        earliest[i] = CONTEST_NEVER;
    for (guint i = 0; i < ranker->seen->len; i++) {
        const SeenRun *seen = &g_array_index(ranker->seen, SeenRun, i);
        if (seen->row->rank && (seen->pending || seen->run->verdict == VERDICT_AC))
            earliest[seen->problem] = MIN(earliest[seen->problem], seen->run->time);
    }
    for (guint i = 0; i < ranker->seen->len; i++) {
        const SeenRun *seen = &g_array_index(ranker->seen, SeenRun, i);
        StandingsCell *cell = &seen->row->cells[seen->problem];
        bool accepted = !seen->pending && seen->run->verdict == VERDICT_AC;
        if (seen->row->rank && accepted && seen->run->time == earliest[seen->problem])
            cell->first_solve = cell->solved;
    }
}

/* Below 0 if `a` is better, and 0 for a tie. */
static int compare_results(const Standings *standings, const StandingsRow *a, const StandingsRow *b)
{
    if (standings->clock->contest->terms.ranking == RANKING_SCORE)
        return mpq_cmp(b->points, a->points);
    if (a->solved != b->solved)
        return COMPARE(b->solved, a->solved);
    if (a->total_time != b->total_time)
        return COMPARE(a->total_time, b->total_time);
    return COMPARE(a->time, b->time);
}

static int compare_rows(const void *left, const void *right, void *standings)
{
    const StandingsRow *a = *(StandingsRow *const *)left, *b = *(StandingsRow *const *)right;
    if (a->rank != b->rank)
        return a->rank ? -1 : 1;
    return compare_results(standings, a, b) ?: strcmp(a->sort_key, b->sort_key) ?: strcmp(a->team, b->team);
}

static void rank_rows(Standings *standings)
{
    g_ptr_array_sort_with_data(standings->rows, compare_rows, standings);
    for (guint i = 1; i < standings->rows->len; i++) {
        StandingsRow *row = standings->rows->pdata[i];
        const StandingsRow *above = standings->rows->pdata[i - 1];
        if (row->rank)
            row->rank = compare_results(standings, above, row) == 0 ? above->rank : i + 1;
    }
}

static Standings *make(const ContestSnapshot *snapshot, const ContestReader *reader, const char *group, bool own)
{
    const Contest *contest = snapshot->clock->contest;
    Standings *standings = g_new0(Standings, 1);
    standings->clock = contest_clock_ref(snapshot->clock);
    standings->now = snapshot->now;
    standings->frozen = !own && reader->kind != READER_STAFF && contest_is_frozen(snapshot->clock, snapshot->now);
    if (contest_sees_problems(snapshot->clock, reader, snapshot->now))
        standings->problem_count = contest->problem_count;
    standings->rows = g_ptr_array_new();

    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) seen = g_array_sized_new(FALSE, FALSE, sizeof(SeenRun), snapshot->runs->len);
    Ranker ranker = {standings, contest, reader, group, own, rows, seen};
    if (own)
        row_of(&ranker, reader->team);
    for (guint i = 0; !own && i < contest->team_count; i++)
        row_of(&ranker, contest->teams[i].id);
    for (guint i = 0; standings->problem_count > 0 && i < snapshot->runs->len; i++)
        see_run(&ranker, snapshot->runs->pdata[i]);

    add_up_cells(&ranker);
    mark_first_solves(&ranker);
    rank_rows(standings);
    return standings;
}

Standings *standings_new(const ContestSnapshot *snapshot, const ContestReader *reader, const char *group)
{
    return make(snapshot, reader, group, false);
}

Standings *standings_of_team(const ContestSnapshot *snapshot, const char *team)
{
    ContestReader reader = {READER_TEAM, g_intern_string(team)};
    return make(snapshot, &reader, NULL, true);
}

void standings_free(Standings *standings)
{
    for (guint i = 0; i < standings->rows->len; i++) {
        StandingsRow *row = standings->rows->pdata[i];
        for (guint problem = 0; problem < standings->problem_count; problem++)
            mpq_clear(row->cells[problem].points);
        mpq_clear(row->points);
        g_free(row->cells);
        g_free(row->sort_key);
        g_free(row);
    }
    g_ptr_array_unref(standings->rows);
    contest_clock_unref(standings->clock);
    g_free(standings);
}
