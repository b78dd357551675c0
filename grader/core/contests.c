/* The table of hosted contests, and their clocks. */
#include "grader/core/contests.h"

#include "grader/contest/control.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"

/* The wall clock may be set, or the machine may sleep, while we wait for a time on it. */
#define LONGEST_SLEEP (5 * G_TIME_SPAN_SECOND)

static void team_free(void *data)
{
    HostedTeam *team = data;
    g_ptr_array_unref(team->runs);
    g_free(team);
}

static void hosted_free(void *data)
{
    HostedContest *hosted = data;
    g_clear_pointer(&hosted->clock, contest_clock_unref);
    g_clear_pointer(&hosted->stored_clock, contest_clock_unref);
    json_decref(hosted->handouts);
    g_hash_table_unref(hosted->teams);
    g_ptr_array_unref(hosted->runs);
    g_array_unref(hosted->run_ids);
    g_ptr_array_unref(hosted->messages);
    g_free(hosted);
}

static int compare_ids(const void *one, const void *other, void *unused)
{
    return strcmp(one, other);
}

ContestTable *contests_new(void)
{
    ContestTable *table = g_new0(ContestTable, 1);
    table->by_id = g_tree_new_full(compare_ids, NULL, NULL, hosted_free);
    table->by_run = g_hash_table_new(NULL, NULL);
    table->fresh_runs = g_array_new(FALSE, FALSE, sizeof(gint64));
    return table;
}

void contests_free(ContestTable *table)
{
    g_tree_unref(table->by_id);
    g_hash_table_unref(table->by_run);
    g_array_unref(table->fresh_runs);
    json_decref(table->languages);
    g_free(table);
}

gint64 contests_now(Core *core)
{
    core->contests->now = MAX(core->contests->now, core_wall_time(core));
    return core->contests->now;
}

/* The clock */

static void ask_to_be_woken(Core *core, const HostedContest *hosted)
{
    if (hosted->next_turn != CONTEST_NEVER)
        core_wake_at(core, core_now(core) + MIN(hosted->next_turn - contests_now(core), LONGEST_SLEEP));
}

/* A new state, decision or model can change what anyone sees. */
static void take_turn(Core *core, HostedContest *hosted)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(hosted->revisions); kind++)
        hosted->revisions[kind]++;
    hosted->next_turn = contest_next_change(hosted->clock, contests_now(core));
    notify_contest(core, hosted->id, true);
    ask_to_be_woken(core, hosted);
}

static HostedContest *up_to_date(Core *core, HostedContest *hosted)
{
    if (hosted && contests_now(core) >= hosted->next_turn)
        take_turn(core, hosted);
    return hosted;
}

HostedContest *core_contest(Core *core, const char *id)
{
    return up_to_date(core, g_tree_lookup(core->contests->by_id, id));
}

GPtrArray *core_contests(Core *core)
{
    GPtrArray *all = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(core->contests->by_id); node; node = g_tree_node_next(node))
        g_ptr_array_add(all, up_to_date(core, g_tree_node_value(node)));
    return all;
}

void contests_keep_time(Core *core)
{
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++)
        ask_to_be_woken(core, all->pdata[i]);
}

HostedContest *contest_set_clock(Core *core, ContestClock *clock)
{
    HostedContest *hosted = g_tree_lookup(core->contests->by_id, clock->contest->id);
    if (!hosted) {
        hosted = g_new(HostedContest, 1);
        *hosted = (HostedContest){
            .id = g_intern_string(clock->contest->id),
            .runs = g_ptr_array_new_with_free_func((GDestroyNotify)contest_run_unref),
            .run_ids = g_array_new(FALSE, FALSE, sizeof(gint64)),
            .messages = g_ptr_array_new_with_free_func((GDestroyNotify)contest_message_unref),
            .teams = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, team_free),
            .next_turn = CONTEST_NEVER,
        };
        g_tree_insert(core->contests->by_id, (void *)hosted->id, hosted);
    }
    g_clear_pointer(&hosted->clock, contest_clock_unref);
    hosted->clock = clock;
    core->contests->clock_changed = true;
    return hosted;
}

static void settle_clock(Core *core, HostedContest *hosted, bool stored)
{
    if (hosted->clock == hosted->stored_clock)
        return;
    if (stored) {
        g_clear_pointer(&hosted->stored_clock, contest_clock_unref);
        hosted->stored_clock = contest_clock_ref(hosted->clock);
        take_turn(core, hosted);
    } else if (hosted->stored_clock) {
        contest_clock_unref(hosted->clock);
        hosted->clock = contest_clock_ref(hosted->stored_clock);
        take_turn(core, hosted);
    } else {
        g_tree_remove(core->contests->by_id, hosted->id);
    }
}

void contests_settle(Core *core, bool stored)
{
    contests_settle_runs(core, stored);
    if (!core->contests->clock_changed)
        return;
    core->contests->clock_changed = false;
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++)
        settle_clock(core, all->pdata[i], stored);
}

/* Loading */

typedef struct {
    GArray *decisions;
    GError *error;
} DecisionReading;

static void read_decision(const DecisionRow *row, void *data)
{
    DecisionReading *reading = data;
    ContestDecision decision;
    if (reading->error || !contest_decision_parse(row->line, row->made_at, &decision, &reading->error))
        return;
    decision.length = row->length;
    g_array_append_val(reading->decisions, decision);
}

ContestMessage *contest_message_from(const MessageRow *row)
{
    return contest_message_new(&(ContestMessage){.id = row->id,
                                                 .reply_to = row->reply_to,
                                                 .from = row->from,
                                                 .to = row->to,
                                                 .problem = row->problem,
                                                 .text = (char *)row->text,
                                                 .time = row->made_at});
}

static void read_message(const MessageRow *row, void *messages)
{
    g_ptr_array_add(messages, contest_message_from(row));
}

static bool load_contest(Core *core, const ContestRow *row, GError **error)
{
    g_autoptr(Contest) contest = contest_from_json(row->model, error);
    if (!contest)
        return false;
    g_autoptr(json_t) handouts = json_parse_object(row->handouts, strlen(row->handouts), "Its handouts", error);
    if (!handouts)
        return false;
    g_autoptr(GArray) decisions = g_array_new(FALSE, FALSE, sizeof(ContestDecision));
    DecisionReading reading = {decisions};
    store_each_decision(core->db, row->id, read_decision, &reading);
    if (reading.error) {
        g_propagate_error(error, reading.error);
        return false;
    }
    ContestClock *clock = contest_clock_new(contest, (const ContestDecision *)(void *)decisions->data, decisions->len);
    HostedContest *hosted = contest_set_clock(core, clock);
    hosted->handouts = g_steal_pointer(&handouts);
    contest_load_runs(core, hosted);
    store_each_message(core->db, hosted->id, read_message, hosted->messages);
    return true;
}

bool contests_load(Core *core, GError **error)
{
    core->contests->opened_at = contests_now(core);
    g_autofree char *id = store_contest_after(core->db, "");
    while (id) {
        g_auto(ContestRow) row = {0};
        if (store_contest(core->db, id, &row) && !load_contest(core, &row, error)) {
            g_prefix_error(error, "The stored contest %s cannot be read. ", id);
            return false;
        }
        g_autofree char *last = id;
        id = store_contest_after(core->db, last);
    }
    contests_settle(core, true);
    return core_check(core, error);
}

/* Readers */

ContestReader contest_caller(const HostedContest *hosted, const Caller *caller)
{
    const char *person = caller->role == ROLE_SUBMITTER ? caller->name : NULL;
    return contest_reader(hosted->clock->contest, person, caller->role & ROLES_STAFF);
}

const char *contest_owner(const HostedContest *hosted, const Caller *caller)
{
    ContestReader reader = contest_caller(hosted, caller);
    g_autoptr(GString) owner = g_string_new(hosted->id);
    g_string_append(owner, CONTEST_SEPARATOR);
    if (reader.kind == READER_TEAM)
        g_string_append(owner, reader.team);
    /* Someone who takes no part has only refusals. They may be named like a team. */
    if (reader.kind == READER_PUBLIC)
        g_string_append_printf(owner, CONTEST_SEPARATOR "%s", caller->name ?: "");
    return g_intern_string(owner->str);
}

char *contest_problem_alias(const char *contest, const char *problem)
{
    return g_strconcat(contest, CONTEST_SEPARATOR, problem, NULL);
}

ContestSnapshot *contest_snapshot(Core *core, const HostedContest *hosted)
{
    ContestSnapshot *snapshot = contest_snapshot_new(hosted->clock, hosted->runs, hosted->messages, contests_now(core));
    snapshot->timed_from = core->contests->opened_at;
    return snapshot;
}

gint64 contest_revision(const HostedContest *hosted, const ContestReader *reader)
{
    const HostedTeam *team = reader->team ? g_hash_table_lookup(hosted->teams, reader->team) : NULL;
    return hosted->revisions[reader->kind] + (team ? team->revision : 0);
}

gint64 contest_own_revision(const HostedContest *hosted, const ContestReader *reader)
{
    if (reader->kind != READER_TEAM)
        return reader->kind == READER_STAFF ? contest_revision(hosted, reader) : 0;
    const HostedTeam *team = g_hash_table_lookup(hosted->teams, reader->team);
    gint64 revision = team ? team->revision : 0;
    for (guint i = 0; i < hosted->messages->len; i++)
        revision += contest_sees_message(hosted->clock->contest, reader, hosted->messages->pdata[i]);
    return revision;
}

Watch *watch_contest(Core *core, const HostedContest *hosted, WatchCheck check, void *data)
{
    return watch_contest_topic(core, hosted->id, false, check, data);
}

Watch *watch_contest_clock(Core *core, const HostedContest *hosted, WatchCheck check, void *data)
{
    return watch_contest_topic(core, hosted->id, true, check, data);
}

bool contest_check_not_final(const HostedContest *hosted, GError **error)
{
    if (hosted->clock->finalized == CONTEST_NEVER)
        return true;
    return fail(error, ERROR_DENIED,
                "%s is final. To change it, the jury first writes \"undo finalize\" to its control.", hosted->id);
}

void contest_add_message(Core *core, HostedContest *hosted, ContestMessage *message)
{
    g_ptr_array_add(hosted->messages, message);
    const char *team = message->from ?: message->to;
    if (team)
        hosted_team(hosted, team)->revision++;
    for (size_t kind = team ? READER_STAFF : 0; kind < G_N_ELEMENTS(hosted->revisions); kind++)
        hosted->revisions[kind]++;
    notify_contest(core, hosted->id, false);
}

void core_set_languages(Core *core, json_t *languages)
{
    json_decref(core->contests->languages);
    core->contests->languages = languages;
}

json_t *core_languages(Core *core)
{
    return core->contests->languages;
}
