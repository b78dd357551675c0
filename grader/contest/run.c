/* Making, copying and sharing runs, messages and snapshots. */
#include "grader/contest/run.h"

#include "grader/score/result.h"

ContestRun *contest_run_new(gint64 id, const char *team, const char *problem, const char *language, gint64 time)
{
    ContestRun *run = g_atomic_rc_box_new0(ContestRun);
    run->id = id;
    run->team = g_intern_string(team);
    run->problem = g_intern_string(problem);
    run->language = g_intern_string(language);
    run->time = time;
    run->listed_at = time;
    run->judged_at = time;
    run->pending = true;
    mpq_init(run->score);
    return run;
}

ContestRun *contest_run_copy(const ContestRun *run)
{
    ContestRun *copy = g_atomic_rc_box_new(ContestRun);
    *copy = *run;
    mpq_init(copy->score);
    mpq_set(copy->score, run->score);
    copy->subtasks = NULL;
    copy->subtask_count = 0;
    for (guint i = 0; i < run->subtask_count; i++)
        contest_run_add_subtask(copy, run->subtasks[i].name, run->subtasks[i].score);
    return copy;
}

static void clear_subtasks(ContestRun *run)
{
    for (guint i = 0; i < run->subtask_count; i++)
        mpq_clear(run->subtasks[i].score);
    g_clear_pointer(&run->subtasks, g_free);
    run->subtask_count = 0;
}

static void run_clear(void *data)
{
    ContestRun *run = data;
    clear_subtasks(run);
    mpq_clear(run->score);
}

ContestRun *contest_run_ref(const ContestRun *run)
{
    return g_atomic_rc_box_acquire((ContestRun *)run);
}

void contest_run_unref(ContestRun *run)
{
    g_atomic_rc_box_release_full(run, run_clear);
}

void contest_run_set_verdict(ContestRun *run, Verdict verdict, mpq_srcptr score)
{
    clear_subtasks(run);
    run->pending = false;
    run->verdict = verdict;
    if (score)
        mpq_set(run->score, score);
    else
        mpq_set_ui(run->score, verdict == VERDICT_AC, 1);
}

void contest_run_add_subtask(ContestRun *run, const char *name, const mpq_t score)
{
    run->subtasks = g_renew(ContestSubtask, run->subtasks, run->subtask_count + 1);
    ContestSubtask *subtask = &run->subtasks[run->subtask_count++];
    subtask->name = g_intern_string(name);
    mpq_init(subtask->score);
    mpq_set(subtask->score, score);
}

void contest_run_set_result(ContestRun *run, const json_t *result)
{
    g_auto(Fraction) score, sum;
    mpq_inits(score, sum, NULL);
    result_score(result, score);
    contest_run_set_verdict(run, result_verdict(result), score);

    const json_t *groups = json_object_get(result, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const char *name = json_string_value(json_object_get(group, "group"));
        const json_t *share = json_object_get(group, "score_exact") ?: json_object_get(group, "score");
        if (!name || !fraction_from_json(score, share) || mpq_sgn(score) == 0)
            continue;
        contest_run_add_subtask(run, name, score);
        mpq_add(sum, sum, score);
    }
    /* Where the score is not the sum of the groups, as with all or nothing, they cannot be earned one by one. */
    if (!mpq_equal(sum, run->score))
        clear_subtasks(run);
}

bool contest_run_is_settled(const ContestRun *run)
{
    return !run->pending && run->verdict != VERDICT_JE && run->verdict != VERDICT_VE;
}

bool contest_run_counts(const ContestClock *clock, const ContestRun *run)
{
    if (run->ignored || run->time < clock->start || run->time >= contest_team_end(clock, run->team))
        return false;
    return contest_has_team(clock->contest, run->team) && contest_problem_by_id(clock->contest, run->problem);
}

ContestMessage *contest_message_new(const ContestMessage *fields)
{
    ContestMessage *message = g_atomic_rc_box_new(ContestMessage);
    *message = *fields;
    message->from = g_intern_string(fields->from);
    message->to = g_intern_string(fields->to);
    message->problem = g_intern_string(fields->problem);
    message->text = g_strdup(fields->text);
    return message;
}

static void message_clear(void *message)
{
    g_free(((ContestMessage *)message)->text);
}

void contest_message_unref(ContestMessage *message)
{
    g_atomic_rc_box_release_full(message, message_clear);
}

GPtrArray *contest_unanswered(const GPtrArray *messages)
{
    g_autoptr(GHashTable) answered = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < messages->len; i++) {
        ContestMessage *message = messages->pdata[i];
        g_hash_table_add(answered, &message->reply_to);
    }
    GPtrArray *questions = g_ptr_array_new();
    for (guint i = 0; i < messages->len; i++) {
        ContestMessage *message = messages->pdata[i];
        if (message->from && !g_hash_table_contains(answered, &message->id))
            g_ptr_array_add(questions, message);
    }
    return questions;
}

static GPtrArray *share_all(const GPtrArray *items, GDestroyNotify unref)
{
    guint count = items ? items->len : 0;
    GPtrArray *shared = g_ptr_array_new_full(count, unref);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(shared, g_atomic_rc_box_acquire(items->pdata[i]));
    return shared;
}

ContestSnapshot *contest_snapshot_new(const ContestClock *clock, const GPtrArray *runs, const GPtrArray *messages,
                                      gint64 now)
{
    ContestSnapshot *snapshot = g_new0(ContestSnapshot, 1);
    snapshot->clock = contest_clock_ref(clock);
    snapshot->runs = share_all(runs, (GDestroyNotify)contest_run_unref);
    snapshot->messages = share_all(messages, (GDestroyNotify)contest_message_unref);
    snapshot->now = now;
    return snapshot;
}

void contest_snapshot_free(ContestSnapshot *snapshot)
{
    contest_clock_unref(snapshot->clock);
    g_ptr_array_unref(snapshot->runs);
    g_ptr_array_unref(snapshot->messages);
    g_free(snapshot);
}
