/* Offering and claiming runs, and following the store. Nothing here is stored. */
#include "grader/core/scheduler.h"

#include "grader/base/digest.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"

/* What the earlier attempts of an unfinished run have left. */
typedef struct {
    gint64 run_id;
    json_t *parts;
    GPtrArray *decliners; /* runners' names, sorted, and NULL after the last */
} EarlierAttempts;

struct Scheduler {
    Queue queue;
    GHashTable *claims_by_id, *claims_by_run;
    GHashTable *earlier_attempts; /* by run id */
    gint64 last_position;
    gint64 offers_until; /* the end of the last offer: monotonic, in microseconds */
    Delays delays[LEVEL_COUNT + 1];
};

static void earlier_attempts_free(void *data)
{
    EarlierAttempts *earlier = data;
    json_decref(earlier->parts);
    g_ptr_array_unref(earlier->decliners);
    g_free(earlier);
}

static void claim_free(void *data)
{
    Claim *claim = data;
    g_queue_remove(&claim->runner->claims, claim);
    g_hash_table_unref(claim->artifacts);
    json_decref(claim->skipped);
    g_free(claim->name);
    g_free(claim->refusal);
    g_free(claim->lost);
    g_free(claim);
}

Scheduler *scheduler_new(void)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);
    queue_init(&scheduler->queue);
    scheduler->claims_by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, claim_free);
    scheduler->claims_by_run = g_hash_table_new(g_int64_hash, g_int64_equal);
    scheduler->earlier_attempts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, earlier_attempts_free);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    g_hash_table_unref(scheduler->claims_by_run);
    g_hash_table_unref(scheduler->claims_by_id);
    g_hash_table_unref(scheduler->earlier_attempts);
    queue_clear(&scheduler->queue);
    g_free(scheduler);
}

/* Earlier attempts */

static EarlierAttempts *find_earlier(Core *core, gint64 run_id)
{
    return g_hash_table_lookup(core->scheduler->earlier_attempts, &run_id);
}

static EarlierAttempts *find_or_add_earlier(Core *core, gint64 run_id)
{
    EarlierAttempts *earlier = find_earlier(core, run_id);
    if (!earlier) {
        earlier = g_new(EarlierAttempts, 1);
        *earlier = (EarlierAttempts){run_id, json_object(), g_ptr_array_new_null_terminated(1, g_free, TRUE)};
        g_hash_table_insert(core->scheduler->earlier_attempts, &earlier->run_id, earlier);
    }
    return earlier;
}

json_t *claim_parts(Core *core, const Claim *claim)
{
    const EarlierAttempts *earlier = find_earlier(core, claim->run_id);
    return earlier && json_object_size(earlier->parts) ? earlier->parts : NULL;
}

void scheduler_add_part(Core *core, gint64 run_id, const char *case_name, json_t *part)
{
    json_object_set_new(find_or_add_earlier(core, run_id)->parts, case_name, part);
}

void scheduler_forget_parts(Core *core, gint64 run_id)
{
    EarlierAttempts *earlier = find_earlier(core, run_id);
    if (earlier)
        json_object_clear(earlier->parts);
}

void scheduler_forget_attempts(Core *core, gint64 run_id)
{
    g_hash_table_remove(core->scheduler->earlier_attempts, &run_id);
}

static char *const *decliners_of(const EarlierAttempts *earlier)
{
    return earlier ? (char *const *)earlier->decliners->pdata : NULL;
}

static void move_to_lane(Core *core, const EarlierAttempts *earlier)
{
    WaitingRun *waiting = queue_find(&core->scheduler->queue, earlier->run_id);
    if (waiting)
        queue_set_decliners(&core->scheduler->queue, waiting, decliners_of(earlier));
}

static int by_text(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

void scheduler_add_decliner(Core *core, gint64 run_id, const char *runner)
{
    EarlierAttempts *earlier = find_or_add_earlier(core, run_id);
    if (g_ptr_array_find_with_equal_func(earlier->decliners, runner, g_str_equal, NULL))
        return;
    g_ptr_array_add(earlier->decliners, g_strdup(runner));
    g_ptr_array_sort(earlier->decliners, by_text);
    move_to_lane(core, earlier);
}

void scheduler_forget_decliner(Core *core, const char *runner)
{
    GHashTableIter each;
    void *found = NULL;
    g_hash_table_iter_init(&each, core->scheduler->earlier_attempts);
    while (g_hash_table_iter_next(&each, NULL, &found)) {
        EarlierAttempts *earlier = found;
        guint index = 0;
        if (!g_ptr_array_find_with_equal_func(earlier->decliners, runner, g_str_equal, &index))
            continue;
        g_ptr_array_remove_index(earlier->decliners, index);
        move_to_lane(core, earlier);
    }
}

/* The queue */

static void add_waiting(Core *core, const Unfinished *row)
{
    if (row->ignored && !row->staged)
        return;
    char *const *decliners = decliners_of(find_earlier(core, row->run_id));
    queue_push(&core->scheduler->queue, row, row->attempt_base + core->epoch, decliners);
    watches_set_has_work(core, true);
}

static void remove_waiting(Core *core, WaitingRun *waiting)
{
    queue_remove(&core->scheduler->queue, waiting);
    watches_set_has_work(core, queue_length(&core->scheduler->queue) > 0);
}

static void load_run(const Unfinished *row, void *data)
{
    Core *core = data;
    core->scheduler->last_position = MAX(core->scheduler->last_position, row->position);
    if (row->level >= 0 && row->level < LEVEL_COUNT && row->requirements && *row->requirements)
        add_waiting(core, row);
    else
        g_warning("Run %" G_GINT64_FORMAT " has no valid priority or language, and is not queued.", row->run_id);
}

void scheduler_load(Core *core)
{
    store_each_unfinished(core->db, load_run, core);
}

gint64 scheduler_next_position(Core *core)
{
    return ++core->scheduler->last_position;
}

const Queue *scheduler_queue(Core *core)
{
    return &core->scheduler->queue;
}

char *core_entry_name(Core *core, const QueueEntry *entry)
{
    g_autoptr(Run) run = entry->run_id < 0 ? core_run(core, entry->run_id) : NULL;
    g_autofree char *label = run_label(run ? run : &(Run){.id = entry->run_id});
    return g_strdup_printf("%s.%" G_GINT64_FORMAT, label, entry->attempt);
}

static bool entry_of(const WaitingRun *waiting, QueueEntry *entry)
{
    if (waiting)
        *entry = waiting->entry;
    return waiting;
}

bool core_entry(Core *core, const char *name, QueueEntry *entry)
{
    g_autofree char *label = g_strndup(name, strcspn(name, "."));
    gint64 run_id = g_ascii_isdigit(*label) ? run_number_parse(label) : core_run_by_label(core, label);
    if (!entry_of(queue_find(&core->scheduler->queue, run_id), entry))
        return false;
    g_autofree char *own_name = core_entry_name(core, entry);
    return g_str_equal(own_name, name);
}

bool core_entry_after(Core *core, Level level, gint64 position, QueueEntry *entry)
{
    return entry_of(queue_after(&core->scheduler->queue, level, position), entry);
}

bool core_peek(Core *core, const Runner *runner, QueueEntry *entry)
{
    return entry_of(queue_first(&core->scheduler->queue, runner, core_now(core)), entry);
}

bool core_offer(Core *core, const Runner *runner, QueueEntry *entry)
{
    gint64 now = core_now(core);
    WaitingRun *waiting = queue_first(&core->scheduler->queue, runner, now);
    if (waiting) {
        queue_end_turn(&core->scheduler->queue, waiting);
        waiting->offered_until = now + core->settings->offer_time;
        core->scheduler->offers_until = waiting->offered_until;
        core_wake_at(core, waiting->offered_until);
    }
    return entry_of(waiting, entry);
}

/* An offer that has run out is work again. Offers are not tracked one by one, so look often while there are any. */
void scheduler_expire_offers(Core *core, gint64 now)
{
    gint64 last = core->scheduler->offers_until;
    notify_work(core);
    if (now < last)
        core_wake_at(core, MIN(last, now + core->settings->offer_time / 10 + 1));
}

/* Claims */

static void extend(Core *core, Claim *claim, gint64 time)
{
    claim->runner->last_seen = core_now(core);
    claim->deadline = claim->runner->last_seen + time;
    core_wake_at(core, claim->deadline);
}

void claim_renew(Core *core, Claim *claim)
{
    extend(core, claim, core->settings->result_deadline);
}

static json_t *part_names(json_t *parts)
{
    json_t *names = json_array();
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at))
        json_array_append_new(names, json_string(json_object_iter_key(at)));
    return names;
}

static void note_delay(Delays *delays, gint64 delay)
{
    delays->recent[delays->count % RECENT_DELAYS] = delay;
    delays->count++;
    delays->sum += delay;
}

const Delays *scheduler_delays(Core *core, Level level)
{
    return &core->scheduler->delays[level];
}

Claim *scheduler_claim(Core *core, Runner *runner, WaitingRun *waiting)
{
    Scheduler *scheduler = core->scheduler;
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){
        .attempt_id = digest_random_id(),
        .run_id = waiting->entry.run_id,
        .attempt = waiting->entry.attempt,
        .level = waiting->entry.level,
        .name = core_entry_name(core, &waiting->entry),
        .runner = runner,
        .started_at = core_wall_time(core),
        .artifacts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
    claim->skipped = part_names(claim_parts(core, claim));
    gint64 delay = MAX(0, claim->started_at - waiting->queued_at);
    note_delay(&scheduler->delays[waiting->entry.level], delay);
    note_delay(&scheduler->delays[LEVEL_COUNT], delay);
    /* An offer has ended the turn already. */
    if (!waiting->offered_until)
        queue_end_turn(&scheduler->queue, waiting);
    remove_waiting(core, waiting);
    g_hash_table_insert(scheduler->claims_by_id, &claim->attempt_id, claim);
    g_hash_table_insert(scheduler->claims_by_run, &claim->run_id, claim);
    g_queue_push_tail(&runner->claims, claim);
    extend(core, claim, core->settings->start_deadline);
    notify_run(core, claim->run_id);
    return claim;
}

static void remove_claim(Core *core, Claim *claim)
{
    claim->runner->last_seen = core_now(core);
    g_hash_table_remove(core->scheduler->claims_by_run, &claim->run_id);
    g_hash_table_remove(core->scheduler->claims_by_id, &claim->attempt_id);
}

Claim *core_claim_by_id(Core *core, gint64 attempt_id)
{
    return g_hash_table_lookup(core->scheduler->claims_by_id, &attempt_id);
}

Claim *core_claim_of_run(Core *core, gint64 run_id)
{
    return g_hash_table_lookup(core->scheduler->claims_by_run, &run_id);
}

GList *scheduler_claims(Core *core)
{
    return g_hash_table_get_values(core->scheduler->claims_by_id);
}

gint64 scheduler_claim_count(Core *core)
{
    return g_hash_table_size(core->scheduler->claims_by_id);
}

void scheduler_refresh(Core *core, gint64 run_id)
{
    Unfinished row = {0};
    bool unfinished = store_unfinished(db_of(core, run_id), run_id, &row);
    g_autoptr(GError) error = NULL;
    if (!core_check(core, &error))
        g_error("What was just committed cannot be read: %s", error->message);
    Claim *claim = core_claim_of_run(core, run_id);
    if (claim && unfinished && claim->attempt == row.attempt_base + core->epoch)
        return;
    if (claim)
        remove_claim(core, claim);
    WaitingRun *waiting = queue_find(&core->scheduler->queue, run_id);
    if (waiting)
        remove_waiting(core, waiting);
    if (unfinished) {
        add_waiting(core, &row);
        notify_work(core);
    } else {
        scheduler_forget_attempts(core, run_id);
    }
    notify_run(core, run_id);
}
