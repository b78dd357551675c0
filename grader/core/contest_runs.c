/* A contest's runs in memory: reading how one stands from the store, and noting who can see that it has changed. */
#include "grader/core/contests.h"
#include "grader/core/notify.h"
#include "grader/store/rulings.h"
#include "grader/store/stagings.h"

/* Subtasks */

char *subtasks_text(const Run *of, const json_t *result)
{
    if (!run_contest(of))
        return NULL;
    g_autoptr(ContestRun) run = contest_run_new(0, "", "", "", 0);
    contest_run_set_result(run, result);
    if (run->subtask_count == 0)
        return NULL;
    g_autoptr(json_t) scores = json_object();
    for (guint i = 0; i < run->subtask_count; i++)
        json_object_set_new(scores, run->subtasks[i].name, fraction_exact_json(run->subtasks[i].score));
    return json_print(scores);
}

static void read_subtasks(ContestRun *run, const char *text)
{
    g_autoptr(json_t) scores = text ? json_loads(text, 0, NULL) : NULL;
    g_auto(Fraction) score;
    mpq_init(score);
    const char *name;
    json_t *value;
    json_object_foreach (scores, name, value)
        if (fraction_from_json(score, value))
            contest_run_add_subtask(run, name, score);
}

/* How a run stands */

static void set_verdict(ContestRun *run, const char *verdict_text, const char *score_text)
{
    g_auto(Fraction) score;
    mpq_init(score);
    Verdict verdict;
    if (verdict_parse(verdict_text, &verdict) && fraction_parse(score, score_text))
        contest_run_set_verdict(run, verdict, score);
}

/* With `staged`, its result stands in for the run's own. */
static void read_result(Db *db, ContestRun *run, const StagedRun *staged)
{
    bool final = store_is_final(db, run->id);
    g_autoptr(Result) result = store_result(db, run->id, staged ? staged->serial : 0);
    if (!result)
        return;
    run->rejudged = !final || result->serial > 1;
    run->judged_at = result->finished_at;
    if (final)
        set_verdict(run, result->verdict, result->score);
    if (mpq_sgn(run->score) > 0) {
        g_autofree char *subtasks = staged ? g_strdup(staged->subtasks) : store_subtasks(db, run->id);
        read_subtasks(run, subtasks);
    }
}

/* Fills in a run that is new and pending. This is the only way from the store to the standings. */
static void read_standing(Db *db, ContestRun *run, const StagedRun *staged)
{
    read_result(db, run, staged);
    if (!store_is_ruled(db, run->id))
        return;
    g_autoptr(Ruling) ignored = store_ruling(db, run->id, RULING_IGNORED);
    run->ignored = ignored;
    g_autoptr(Ruling) override = store_ruling(db, run->id, RULING_OVERRIDE);
    if (override) {
        set_verdict(run, override->verdict, override->score);
        run->judged_at = MAX(run->judged_at, override->made_at);
    }
}

static bool has_same_subtasks(const ContestRun *one, const ContestRun *other)
{
    if (one->subtask_count != other->subtask_count)
        return false;
    for (guint i = 0; i < one->subtask_count; i++) {
        const ContestSubtask *mine = &one->subtasks[i], *theirs = &other->subtasks[i];
        if (mine->name != theirs->name || !mpq_equal(mine->score, theirs->score))
            return false;
    }
    return true;
}

/* A staged rejudge moves runs through the queue, and nobody must learn of that from the feed. */
static bool stands_the_same(const ContestRun *one, const ContestRun *other)
{
    if (one->pending != other->pending || one->rejudged != other->rejudged || one->ignored != other->ignored)
        return false;
    if (one->pending)
        return true;
    return one->verdict == other->verdict && mpq_equal(one->score, other->score) && has_same_subtasks(one, other);
}

static ContestRun *pending_run(const Run *run)
{
    const char *problem = strstr(run->problem, CONTEST_SEPARATOR) + 1;
    return contest_run_new(run->id, run->user ?: "", problem, run->language, run->submitted_at);
}

ContestRun *contest_read_try_out(Core *core, gint64 id)
{
    g_autoptr(Run) stored = store_run(core->db, id);
    if (!stored)
        return NULL;
    ContestRun *run = pending_run(stored);
    read_standing(core->db, run, NULL);
    return run;
}

GPtrArray *contest_read_runs(Db *db, const char *contest, gint64 staging)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)contest_run_unref);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_runs_of_contest(db, contest, ids);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Run) run = store_run(db, g_array_index(ids, gint64, i));
        if (!run || !run_contest(run) || !run->user)
            continue;
        g_autoptr(StagedRun) staged = store_staged_run(db, run->id);
        bool stands_in = staged && staged->staging == staging && staged->state == STAGED_JUDGED;
        ContestRun *listed = pending_run(run);
        read_standing(db, listed, stands_in ? staged : NULL);
        g_ptr_array_add(runs, listed);
    }
    return runs;
}

/* The lists */

HostedTeam *hosted_team(HostedContest *hosted, const char *team)
{
    HostedTeam *found = g_hash_table_lookup(hosted->teams, team);
    if (!found) {
        found = g_new0(HostedTeam, 1);
        found->runs = g_ptr_array_new();
        g_hash_table_insert(hosted->teams, (void *)g_intern_string(team), found);
    }
    return found;
}

const GPtrArray *contest_team_runs(const HostedContest *hosted, const char *team)
{
    const HostedTeam *found = g_hash_table_lookup(hosted->teams, team);
    return found ? found->runs : NULL;
}

static int compare_id(const void *id, const void *slot)
{
    gint64 wanted = *(const gint64 *)id;
    gint64 found = (*(ContestRun *const *)slot)->id;
    return (wanted > found) - (wanted < found);
}

static ContestRun **find_slot(const GPtrArray *runs, gint64 id)
{
    return runs->len ? bsearch(&id, runs->pdata, runs->len, sizeof(void *), compare_id) : NULL;
}

const ContestRun *contest_find_run(const HostedContest *hosted, gint64 id)
{
    ContestRun **slot = find_slot(hosted->runs, id);
    return slot ? *slot : NULL;
}

GArray *contest_list_runs(const HostedContest *hosted, const ContestReader *reader, gint64 after, guint limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    const GPtrArray *own = reader->team ? contest_team_runs(hosted, reader->team) : NULL;
    guint count = own ? own->len : 0;
    if (reader->kind == READER_STAFF)
        count = hosted->run_ids->len;
    for (guint i = 0; i < count && ids->len < limit; i++) {
        gint64 id = own ? ((const ContestRun *)own->pdata[i])->id : g_array_index(hosted->run_ids, gint64, i);
        if (id > after)
            g_array_append_val(ids, id);
    }
    return ids;
}

static HostedContest *contest_of(Core *core, gint64 id)
{
    return g_hash_table_lookup(core->contests->by_run, GSIZE_TO_POINTER(id));
}

/* Ids only grow, so the lists stay in order. Gives NULL for a try-out. */
static ContestRun *append(Core *core, HostedContest *hosted, const Run *run)
{
    g_array_append_val(hosted->run_ids, run->id);
    g_hash_table_insert(core->contests->by_run, GSIZE_TO_POINTER(run->id), hosted);
    if (!run->user)
        return NULL;
    ContestRun *listed = pending_run(run);
    g_ptr_array_add(hosted->runs, listed);
    g_ptr_array_add(hosted_team(hosted, run->user)->runs, listed);
    return listed;
}

static void remove_last(Core *core, HostedContest *hosted, gint64 id)
{
    g_array_set_size(hosted->run_ids, hosted->run_ids->len - 1);
    g_hash_table_remove(core->contests->by_run, GSIZE_TO_POINTER(id));
    const ContestRun *run = contest_find_run(hosted, id);
    if (!run)
        return;
    GPtrArray *of_team = hosted_team(hosted, run->team)->runs;
    g_ptr_array_remove_index(of_team, of_team->len - 1);
    g_ptr_array_remove_index(hosted->runs, hosted->runs->len - 1);
}

void contest_load_runs(Core *core, HostedContest *hosted)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_runs_of_contest(core->db, hosted->id, ids);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Run) run = store_run(core->db, g_array_index(ids, gint64, i));
        ContestRun *listed = run && run_contest(run) ? append(core, hosted, run) : NULL;
        if (listed)
            read_standing(core->db, listed, NULL);
    }
}

/* Changes */

/* A file is made anew only for a change that its reader can see, or its time would tell when a frozen run was judged.
 * `before` is NULL for a new run. */
static void note_change(Core *core, HostedContest *hosted, const ContestRun *before, const ContestRun *after)
{
    gint64 now = contests_now(core);
    for (ContestReaderKind kind = READER_PUBLIC; kind <= READER_STAFF; kind++) {
        ContestReader anyone = {kind, ""};
        Sight had = before ? contest_scoreboard_sight(hosted->clock, &anyone, before, now) : SIGHT_NONE;
        Sight has = contest_scoreboard_sight(hosted->clock, &anyone, after, now);
        if (has != had || has > SIGHT_EXISTS)
            hosted->revisions[kind]++;
    }
    hosted_team(hosted, after->team)->revision++;
    notify_contest(core, hosted->id, false);
}

void contest_add_run(Core *core, const Run *run)
{
    ContestRun *listed = append(core, core_contest(core, run->contest), run);
    if (listed) {
        listed->listed_at = contests_now(core);
        listed->judged_at = 0;
    }
    g_array_append_val(core->contests->fresh_runs, run->id);
}

void contests_settle_runs(Core *core, bool stored)
{
    GArray *fresh = core->contests->fresh_runs;
    for (guint i = fresh->len; i-- > 0;) {
        gint64 id = g_array_index(fresh, gint64, i);
        HostedContest *hosted = contest_of(core, id);
        const ContestRun *run = contest_find_run(hosted, id);
        if (!stored)
            remove_last(core, hosted, id);
        else if (run)
            note_change(core, hosted, NULL, run);
    }
    g_array_set_size(fresh, 0);
}

void contests_refresh_run(Core *core, gint64 id)
{
    HostedContest *hosted = contest_of(core, id);
    ContestRun **slot = hosted ? find_slot(hosted->runs, id) : NULL;
    if (!slot)
        return;
    const ContestRun *before = *slot;
    g_autoptr(ContestRun) after = contest_run_new(id, before->team, before->problem, before->language, before->time);
    read_standing(core->db, after, NULL);
    /* What was read in part could be a wrong mark. */
    if (db_has_failed(core->db)) {
        g_warning("Run %" G_GINT64_FORMAT " cannot be read, so it counts as pending until the next start.", id);
        after->pending = true;
    }
    if (stands_the_same(before, after))
        return;

    after->judged_at = contests_now(core);
    after->listed_at = after->ignored == before->ignored ? before->listed_at : after->judged_at;
    note_change(core, hosted, before, after);
    *find_slot(hosted_team(hosted, after->team)->runs, id) = after;
    contest_run_unref(*slot);
    *slot = g_steal_pointer(&after);
}
