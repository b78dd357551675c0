/* The ways in which one team's runs on one problem become a result. */
#include "grader/contest/cell.h"

static gint64 days_late(const ContestClock *clock, const ContestRun *run)
{
    return contest_days_late(contest_team_due(clock, run->team), run->time);
}

/* These leave cell->points as a share of the problem, from 0 to 1. */

static void count_until_solved(const ContestClock *clock, const SeenRun *runs, guint count, StandingsCell *cell)
{
    for (const SeenRun *seen = runs; seen < runs + count && !cell->solved; seen++) {
        if (seen->pending) {
            cell->pending++;
        } else if (seen->run->verdict == VERDICT_AC) {
            cell->judged++;
            cell->solved = true;
            cell->time = (seen->run->time - clock->start) / G_TIME_SPAN_MINUTE * G_TIME_SPAN_MINUTE;
            cell->days_late = days_late(clock, seen->run);
            mpq_set_ui(cell->points, 1, 1);
        } else if (seen->run->verdict == VERDICT_CE) {
            cell->compile_errors++;
        } else {
            cell->judged++;
        }
    }
    cell->uncertain = cell->pending > 0 && !cell->solved;
}

static void free_share(void *share)
{
    mpq_clear(share);
    g_free(share);
}

/* Raises each subtask's best share in `best` by this run's, and keeps `sum` as their sum. */
static void raise_subtasks(const ContestClock *clock, const ContestRun *run, GHashTable *best, mpq_t sum)
{
    g_auto(Fraction) share;
    mpq_init(share);
    gint64 days = days_late(clock, run);
    for (const ContestSubtask *subtask = run->subtasks; subtask < run->subtasks + run->subtask_count; subtask++) {
        mpq_ptr kept = g_hash_table_lookup(best, subtask->name);
        if (!kept) {
            kept = g_malloc(sizeof *kept);
            mpq_init(kept);
            g_hash_table_insert(best, (void *)subtask->name, kept);
        }
        mpq_set(share, subtask->score);
        contest_penalise(&clock->contest->terms, days, share);
        if (mpq_cmp(share, kept) > 0) {
            mpq_sub(sum, sum, kept);
            mpq_add(sum, sum, share);
            mpq_set(kept, share);
        }
    }
}

static void count_scores(const ContestClock *clock, const SeenRun *runs, guint count, StandingsCell *cell)
{
    const ContestTerms *terms = &clock->contest->terms;
    g_autoptr(GHashTable) best_subtasks = g_hash_table_new_full(NULL, NULL, NULL, free_share);
    g_auto(Fraction) share, subtask_sum;
    mpq_inits(share, subtask_sum, NULL);
    for (const SeenRun *seen = runs; seen < runs + count; seen++) {
        if (seen->pending) {
            cell->pending++;
            cell->uncertain = true;
            continue;
        }
        gint64 days = days_late(clock, seen->run);
        mpq_set(share, seen->run->score);
        contest_penalise(terms, days, share);
        /* An override has a score and no subtasks, so a whole run competes with the sum. */
        if (terms->counts == COUNTS_BEST_SUBTASK && seen->run->subtask_count > 0) {
            raise_subtasks(clock, seen->run, best_subtasks, subtask_sum);
            if (mpq_cmp(subtask_sum, share) > 0)
                mpq_set(share, subtask_sum);
        }
        /* Runs judged under two versions of a problem may name different subtasks. */
        if (mpq_cmp_ui(share, 1, 1) > 0)
            mpq_set_ui(share, 1, 1);

        bool is_first = cell->judged++ == 0;
        if (is_first || terms->counts == COUNTS_LAST || mpq_cmp(share, cell->points) > 0) {
            mpq_set(cell->points, share);
            cell->time = seen->run->time - clock->start;
            cell->days_late = days;
        }
    }
    cell->solved = mpq_cmp_ui(cell->points, 1, 1) == 0;
    if (terms->counts == COUNTS_LAST)
        cell->uncertain = runs[count - 1].pending;
    else if (cell->solved)
        cell->uncertain = false;
}

void cell_add_up(const ContestClock *clock, const SeenRun *runs, guint count)
{
    const Contest *contest = clock->contest;
    StandingsRow *row = runs->row;
    StandingsCell *cell = &row->cells[runs->problem];
    if (contest->terms.ranking == RANKING_SCORE)
        count_scores(clock, runs, count, cell);
    else
        count_until_solved(clock, runs, count, cell);

    if (mpq_sgn(cell->points) == 0)
        cell->time = 0;
    mpq_mul(cell->points, cell->points, contest->problems[runs->problem].points);
    mpq_add(row->points, row->points, cell->points);
    row->time = MAX(row->time, cell->time);
    row->solved += cell->solved;
    if (cell->solved && contest->terms.ranking == RANKING_PASS_FAIL)
        row->total_time += cell->time + (cell->judged - 1) * contest->terms.penalty;
}
