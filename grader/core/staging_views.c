/* How far a staging is, and what applying it would change. All of it is read from the store at one moment. */
#include "grader/base/text.h"
#include "grader/contest/standings.h"
#include "grader/core/contests.h"
#include "grader/core/stagings.h"
#include "grader/score/fraction.h"
#include "grader/store/rulings.h"

/* An argument, taken apart, with the clocks of all contests. */
typedef struct {
    gint64 staging;
    StagingFile file;
    GPtrArray *clocks;
    gint64 now;
} AskedStaging;

static GBytes *make_state(Db *db, gint64 id)
{
    g_autoptr(Staging) staging = store_staging(db, id);
    if (staging && staging->applied)
        return text_bytes("applied\n");
    gint64 judged = store_count_staged_runs(db, id, STAGED_JUDGED);
    gint64 waiting = store_count_staged_runs(db, id, STAGED_QUEUED) + store_count_staged_runs(db, id, STAGED_DEFERRED);
    const char *word = judged + waiting ? "ready" : "empty";
    if (store_staging_is_judging(db, id))
        word = "judging";
    return text_bytes("%s runs=%" G_GINT64_FORMAT " judged=%" G_GINT64_FORMAT "\n", word, judged + waiting, judged);
}

/* Runs */

typedef struct {
    json_t *runs, *ranks;
    json_int_t judged, outdated;
    GHashTable *contests; /* the interned ids of those that have a run in it */
} StagedChanges;

static json_t *score_json(const char *text)
{
    g_auto(Fraction) score;
    mpq_init(score);
    fraction_parse(score, text);
    return fraction_json(score);
}

static bool is_ruled(Db *db, gint64 id, RulingKind kind)
{
    g_autoptr(Ruling) ruling = store_ruling(db, id, kind);
    return ruling;
}

static json_t *describe_change(Db *db, const Run *run, const Result *old, const Result *new)
{
    const char *contest = run_contest(run);
    const char *problem = contest ? run->problem + strlen(contest) + 1 : run->problem;
    return json_pack("{sI so so ss? ss? so ss so ss so sb sb}", "run", (json_int_t)run->id, "owner",
                     json_text(run->owner, -1), "name", json_text(run->name, -1), "contest", contest, "team",
                     contest ? run->user : NULL, "problem", json_text(problem, -1), "old_verdict", old->verdict,
                     "old_score", score_json(old->score), "verdict", new->verdict, "score", score_json(new->score),
                     "overridden", is_ruled(db, run->id, RULING_OVERRIDE), "ignored",
                     is_ruled(db, run->id, RULING_IGNORED));
}

/* The same score may come from other subtasks, and then a total can change. */
static bool differs(Db *db, const StagedRun *staged, const Result *old, const Result *new)
{
    if (!g_str_equal(old->verdict, new->verdict) || !g_str_equal(old->score, new->score))
        return true;
    g_autofree char *subtasks = store_subtasks(db, staged->run_id);
    return !g_str_equal(new->score, "1/1") && g_strcmp0(subtasks, staged->subtasks) != 0;
}

static void compare_run(Db *db, gint64 id, StagedChanges *changes)
{
    g_autoptr(StagedRun) staged = store_staged_run(db, id);
    g_autoptr(Run) run = store_run(db, id);
    g_autoptr(Result) old = store_result(db, id, 0);
    g_autoptr(Result) new = staged && staged->serial ? store_result(db, id, staged->serial) : NULL;
    if (!run || !old || !new)
        return;
    g_autofree char *current = run->origin ? NULL : store_problem_version(db, run->problem);
    changes->judged++;
    changes->outdated += current && !g_str_equal(current, staged->version);
    if (run_contest(run))
        g_hash_table_add(changes->contests, (void *)g_intern_string(run_contest(run)));
    if (differs(db, staged, old, new))
        json_array_append_new(changes->runs, describe_change(db, run, old, new));
}

/* Ranks */

/* As the staff see them, with the results of `staging` in force; of none, if that is 0. */
static Standings *read_standings(Db *db, const ContestClock *clock, gint64 staging, gint64 now)
{
    g_autoptr(GPtrArray) runs = contest_read_runs(db, clock->contest->id, staging);
    g_autoptr(ContestSnapshot) snapshot = contest_snapshot_new(clock, runs, NULL, now);
    return standings_new(snapshot, &(ContestReader){READER_STAFF}, NULL);
}

static void compare_ranks(Db *db, const AskedStaging *asked, const ContestClock *clock, json_t *ranks)
{
    g_autoptr(Standings) before = read_standings(db, clock, 0, asked->now);
    g_autoptr(Standings) after = read_standings(db, clock, asked->staging, asked->now);
    g_autoptr(GHashTable) old_rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < before->rows->len; i++) {
        StandingsRow *row = before->rows->pdata[i];
        g_hash_table_insert(old_rows, (void *)row->team, row);
    }
    for (guint i = 0; i < after->rows->len; i++) {
        const StandingsRow *row = after->rows->pdata[i];
        const StandingsRow *old = g_hash_table_lookup(old_rows, row->team);
        if (old && old->rank != row->rank)
            json_array_append_new(ranks, json_pack("{ss so so si si}", "contest", clock->contest->id, "team",
                                                   json_text(row->team, -1), "name", json_text(row->name, -1),
                                                   "old_rank", old->rank, "rank", row->rank));
    }
}

/* The files */

static json_t *find_changes(Db *db, const AskedStaging *asked)
{
    g_autoptr(GHashTable) contests = g_hash_table_new(g_str_hash, g_str_equal);
    StagedChanges changes = {json_array(), json_array(), .contests = contests};
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_list_staged_runs(db, asked->staging, 0, -1, ids);
    for (guint i = 0; i < ids->len; i++)
        compare_run(db, g_array_index(ids, gint64, i), &changes);
    for (guint i = 0; i < asked->clocks->len; i++) {
        const ContestClock *clock = asked->clocks->pdata[i];
        if (g_hash_table_contains(contests, clock->contest->id))
            compare_ranks(db, asked, clock, changes.ranks);
    }
    return json_pack("{sI sI so so}", "judged", changes.judged, "outdated", changes.outdated, "runs", changes.runs,
                     "ranks", changes.ranks);
}

static char *shown(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        return text_visible(json_string_value(value), -1);
    return g_strdup_printf("%.10g", json_number_value(value));
}

/* In `pattern`, each {KEY} stands for that member. */
static void append_filled(GString *text, const char *pattern, const json_t *object)
{
    g_auto(GStrv) parts = g_strsplit_set(pattern, "{}", -1);
    for (size_t i = 0; parts[i]; i++) {
        g_autofree char *member = i % 2 ? shown(object, parts[i]) : NULL;
        g_string_append(text, member ?: parts[i]);
    }
}

static bool keeps(const json_t *run, const char *old_key, const char *key)
{
    return json_equal(json_object_get(run, old_key), json_object_get(run, key));
}

static GBytes *changes_text(const json_t *changes)
{
    GString *text = g_string_new(NULL);
    const json_t *runs = json_object_get(changes, "runs"), *ranks = json_object_get(changes, "ranks");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        bool has_owner = json_string_length(json_object_get(run, "owner")) > 0;
        append_filled(text, has_owner ? "run {run} {owner}/{name}: " : "run {run} {name}: ", run);
        append_filled(text, "{old_verdict} {old_score} -> {verdict} {score}", run);
        if (json_is_true(json_object_get(run, "ignored")))
            g_string_append(text, " (it stays ignored)");
        else if (json_is_true(json_object_get(run, "overridden")))
            g_string_append(text, " (its override stays)");
        else if (keeps(run, "old_verdict", "verdict") && keeps(run, "old_score", "score"))
            g_string_append(text, " (from other subtasks)");
        g_string_append_c(text, '\n');
    }
    for (size_t i = 0; i < json_array_size(ranks); i++)
        append_filled(text, "rank {contest}/{team}: {old_rank} -> {rank}\n", json_array_get(ranks, i));
    if (json_integer_value(json_object_get(changes, "outdated")))
        append_filled(text,
                      "WARNING The problem has changed since {outdated} of them were judged. Select them again.\n",
                      changes);
    append_filled(text, "judged={judged}", changes);
    g_string_append_printf(text, " changed=%zu ranks=%zu\n", json_array_size(runs), json_array_size(ranks));
    return g_string_free_to_bytes(text);
}

char *staging_view_argument(const Staging *staging, StagingFile file)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " %d", staging->id, file);
}

static void *capture(Core *core, const char *argument)
{
    AskedStaging *asked = g_new(AskedStaging, 1);
    char *rest = NULL;
    asked->staging = g_ascii_strtoll(argument, &rest, 10);
    asked->file = (StagingFile)g_ascii_strtoll(rest, NULL, 10);
    asked->now = contests_now(core);
    asked->clocks = g_ptr_array_new_with_free_func((GDestroyNotify)contest_clock_unref);
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(asked->clocks, contest_clock_ref(((const HostedContest *)all->pdata[i])->clock));
    return asked;
}

static GBytes *derive(Db *db, const void *captured)
{
    const AskedStaging *asked = captured;
    if (asked->file == STAGING_STATE)
        return make_state(db, asked->staging);
    g_autoptr(json_t) changes = find_changes(db, asked);
    return asked->file == STAGING_CHANGES_JSON ? json_line(changes) : changes_text(changes);
}

static void release(void *captured)
{
    AskedStaging *asked = captured;
    g_ptr_array_unref(asked->clocks);
    g_free(asked);
}

const ViewKind STAGING_VIEW = {"A rejudge's file", .capture = capture, .derive = derive, .release = release};
