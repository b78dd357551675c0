/* Handing out work: claiming a run for a runner, checking its source, and polls that wait for one. */
#include "grader/core/attempt.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"
#include "grader/core/requirements.h"
#include "grader/core/runners.h"
#include "grader/core/scheduler.h"

/* Reading a claim's source, and comparing it with the hash that was stored beside it. */
typedef struct SourceCheck {
    Core *core;
    gint64 attempt_id, run_id;
    WorkPoll *poll; /* NULL if the runner reads the source for itself, or has left */
    GBytes *source; /* NULL unless it is sound */
} SourceCheck;

static bool look_for_work(void *data);

static void poll_end(WorkPoll *poll, Claim *claim, GBytes *source, const GError *error)
{
    g_clear_pointer(&poll->watch, watch_cancel);
    g_clear_pointer(&poll->asker, runner_free);
    poll->end(claim, source, error, poll->data);
}

static void poll_refuse(WorkPoll *poll)
{
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_CANCELLED, "The wait for work was cut short. Ask again.");
    poll_end(poll, NULL, NULL, error);
}

/* Its claim came to nothing, so it waits for the next run. */
static void poll_again(WorkPoll *poll)
{
    const Runner *runner = core_runner(poll->core, poll->asker->name);
    if (!runner || poll->never_waits) {
        poll_refuse(poll);
        return;
    }
    poll->watch = watch_work(poll->core, runner, look_for_work, poll);
    notify_work(poll->core);
}

static void read_source(Db *db, void *data)
{
    SourceCheck *check = data;
    check->source = store_sound_source(db, check->run_id);
}

static void spoil(Core *core, Claim *claim, const GError *read_error)
{
    g_autoptr(GError) cause = NULL;
    if (read_error)
        fail(&cause, error_code(read_error), "Its source cannot be read: %s Run gradefs fsck, and submit it again.",
             read_error->message);
    else
        fail(&cause, ERROR_DAMAGED,
             "Its stored source is damaged: it does not match its SHA-256. Run gradefs fsck, and submit it again.");
    g_warning("%s is not graded. %s", claim->name, cause->message);
    attempt_spoil(core, claim, cause);
}

static void source_is_read(const GError *error, void *data)
{
    g_autofree SourceCheck *check = data;
    g_autoptr(GBytes) source = check->source;
    Claim *claim = core_claim_by_id(check->core, check->attempt_id);
    if (claim && (error || !source))
        spoil(check->core, claim, error);
    attempt_resume(check->core, check->attempt_id);
    WorkPoll *poll = check->poll;
    if (!poll)
        return;
    poll->check = NULL;
    if (claim && !claim->lost)
        poll_end(poll, claim, source, NULL);
    else
        poll_again(poll);
}

/* No result is taken until the check is done, so a runner that reads the source for itself need not wait for it. */
static void check_source(Core *core, const Claim *claim, WorkPoll *poll)
{
    SourceCheck *check = g_new(SourceCheck, 1);
    *check = (SourceCheck){core, claim->attempt_id, claim->run_id, poll};
    if (poll)
        poll->check = check;
    attempt_pause(core, claim->attempt_id);

    /* What an earlier read ran into is not this run's fault. */
    g_autoptr(GError) error = NULL;
    if (!core_check(core, &error))
        g_warning("%s", error->message);
    g_clear_error(&error);

    Db *db = db_of(core, claim->run_id);
    if (claim->run_id > 0 && store_source_size(db, claim->run_id) > SMALL_SIZE) {
        core_read(core, read_source, source_is_read, check);
        return;
    }
    read_source(db, check);
    core_check(core, &error);
    source_is_read(error, check);
}

static bool check_features(const Runner *runner, const Lane *lane, GError **error)
{
    for (char **word = lane->requirements; *word; word++)
        if (**word == FEATURE_MARK && !runner_meets(runner, *word))
            return fail(error, ERROR_DENIED,
                        "That run needs the feature \"%s\", which %s has not announced. Read runners/%s/next for "
                        "one that it can grade.",
                        requirement_name(*word), runner->name, runner->name);
    return true;
}

Claim *core_claim(Core *core, Runner *runner, const QueueEntry *entry, GError **error)
{
    WaitingRun *waiting = queue_find(scheduler_queue(core), entry->run_id);
    if (!waiting || waiting->entry.attempt != entry->attempt) {
        fail(error, ERROR_NOT_FOUND, "Another runner has claimed that run.");
        return NULL;
    }
    if (!runner_check_not_embedded(runner, error) || !check_features(runner, waiting->lane, error))
        return NULL;
    Claim *claim = scheduler_claim(core, runner, waiting);
    check_source(core, claim, NULL);
    if (claim->lost) {
        fail(error, ERROR_NOT_FOUND, "%s has left the queue. %s", claim->name, claim->lost);
        return NULL;
    }
    return claim;
}

Claim *core_claim_next(Core *core, Runner *runner)
{
    QueueEntry entry;
    return core_peek(core, runner, &entry) ? core_claim(core, runner, &entry, NULL) : NULL;
}

/* Whether the poll has stopped waiting. It may have been freed by then. */
static bool look_for_work(void *data)
{
    WorkPoll *poll = data;
    Core *core = poll->core;
    Runner *runner = core_runner(core, poll->asker->name);
    WaitingRun *waiting = runner ? queue_first(scheduler_queue(core), poll->asker, core_now(core)) : NULL;
    if (runner && !waiting)
        return false;
    g_clear_pointer(&poll->watch, watch_cancel);
    if (!runner || (poll->has_left && poll->has_left(poll->data)))
        poll_refuse(poll);
    else
        check_source(core, scheduler_claim(core, runner, waiting), poll);
    return true;
}

void poll_start(Core *core, Runner *runner, WorkPoll *poll)
{
    poll->core = core;
    poll->asker = runner_copy(runner);
    if (look_for_work(poll))
        return;
    if (poll->never_waits) {
        poll_refuse(poll);
        return;
    }
    gint64 most = core->settings->max_readers;
    if (core_runner_waits(core, runner) < most) {
        poll->watch = watch_work(core, runner, look_for_work, poll);
        return;
    }
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_BUSY, "%s already has %" G_GINT64_FORMAT " polls waiting (max_readers). Use fewer slots.",
         runner->name, most);
    poll_end(poll, NULL, NULL, error);
}

void poll_cancel(WorkPoll *poll)
{
    g_clear_pointer(&poll->watch, watch_cancel);
    g_clear_pointer(&poll->asker, runner_free);
    SourceCheck *check = g_steal_pointer(&poll->check);
    if (!check)
        return;
    check->poll = NULL;
    Claim *claim = core_claim_by_id(poll->core, check->attempt_id);
    if (claim) {
        claim->blameless = true;
        claim_lose(poll->core, claim->attempt_id, "The runner left before it was given the run.");
    }
}
