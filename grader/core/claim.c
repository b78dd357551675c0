/* Offering and claiming runs, and what a claim gathers while it lasts. Nothing here is stored. */
#include "grader/core/claim.h"

#include "grader/base/digest.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/internal.h"

#define VALUES_PER_CASE 50
#define OTHER_VALUES 100000

Leftovers *leftovers_of(Core *core, gint64 run_id, bool create)
{
    Leftovers *leftovers = g_hash_table_lookup(core->leftovers, &run_id);
    if (!leftovers && create) {
        leftovers = g_new(Leftovers, 1);
        *leftovers = (Leftovers){run_id, json_object(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        g_hash_table_insert(core->leftovers, &leftovers->run_id, leftovers);
    }
    return leftovers;
}

void leftovers_free(void *data)
{
    Leftovers *leftovers = data;
    json_decref(leftovers->parts);
    g_hash_table_unref(leftovers->decliners);
    g_free(leftovers);
}

char *core_entry_name(Core *core, const Entry *entry)
{
    g_autoptr(Run) run = entry->run_id < 0 ? core_run(core, entry->run_id) : NULL;
    g_autofree char *label = run_label(run ? run : &(Run){.id = entry->run_id});
    return g_strdup_printf("%s.%" G_GINT64_FORMAT, label, entry->attempt);
}

static bool entry_of(const Waiting *waiting, Entry *entry)
{
    if (waiting)
        *entry = waiting->entry;
    return waiting;
}

bool core_entry(Core *core, const char *name, Entry *entry)
{
    g_autofree char *label = g_strndup(name, strcspn(name, "."));
    gint64 run_id = g_ascii_isdigit(*label) ? g_ascii_strtoll(label, NULL, 10) : core_run_by_label(core, label);
    if (!entry_of(queue_find(&core->queue, run_id), entry))
        return false;
    g_autofree char *own_name = core_entry_name(core, entry);
    return g_str_equal(own_name, name);
}

bool core_entry_after(Core *core, Level level, gint64 position, Entry *entry)
{
    return entry_of(queue_after(&core->queue, level, position), entry);
}

typedef struct {
    Core *core;
    const Runner *runner;
    gint64 now;
} Search;

static bool is_on_offer(const Waiting *waiting, void *data)
{
    const Search *search = data;
    if (waiting->offered_until > search->now)
        return false;
    const Leftovers *leftovers = search->runner ? leftovers_of(search->core, waiting->entry.run_id, false) : NULL;
    return !leftovers || !g_hash_table_contains(leftovers->decliners, search->runner->name);
}

static Waiting *first_for(Core *core, const Runner *runner)
{
    return queue_first(&core->queue, runner, is_on_offer, &(Search){core, runner, core->clock()});
}

bool core_peek(Core *core, const Runner *runner, Entry *entry)
{
    return entry_of(first_for(core, runner), entry);
}

bool core_offer(Core *core, const Runner *runner, Entry *entry)
{
    Waiting *waiting = first_for(core, runner);
    if (waiting) {
        core->offers_until = waiting->offered_until = core->clock() + core->settings->offer_time;
        core_wake_at(core, core->offers_until);
    }
    return entry_of(waiting, entry);
}

static void extend(Core *core, Claim *claim, gint64 time)
{
    claim->runner->last_seen = core->clock();
    claim->deadline = claim->runner->last_seen + time;
    core_wake_at(core, claim->deadline);
}

static json_t *part_names(json_t *parts)
{
    json_t *names = json_array();
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at))
        json_array_append_new(names, json_string(json_object_iter_key(at)));
    return names;
}

Claim *core_claim(Core *core, Runner *runner, const Entry *entry)
{
    Waiting *waiting = queue_find(&core->queue, entry->run_id);
    if (!waiting || waiting->entry.attempt != entry->attempt)
        return NULL;
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){
        .attempt_id = digest_random_id(),
        .run_id = entry->run_id,
        .attempt = entry->attempt,
        .name = core_entry_name(core, entry),
        .runner = runner,
        .started_at = g_get_real_time(),
        .artifacts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
    claim->skipped = part_names(claim_parts(core, claim));
    delays_note(core, waiting->entry.level, MAX(0, claim->started_at - waiting->queued_at));
    queue_remove(&core->queue, waiting);
    g_hash_table_insert(core->claims_by_id, &claim->attempt_id, claim);
    g_hash_table_insert(core->claims_by_run, &claim->run_id, claim);
    g_queue_push_tail(&runner->claims, claim);
    extend(core, claim, core->settings->start_deadline);
    stir_run(core, claim->run_id);
    return claim;
}

void claim_free(Core *core, Claim *claim)
{
    g_hash_table_remove(core->claims_by_id, &claim->attempt_id);
    g_hash_table_remove(core->claims_by_run, &claim->run_id);
    g_queue_remove(&claim->runner->claims, claim);
    claim->runner->last_seen = core->clock();
    g_hash_table_unref(claim->artifacts);
    json_decref(claim->skipped);
    g_free(claim->name);
    g_free(claim->refusal);
    g_free(claim->lost);
    g_free(claim);
}

Claim *core_claim_next(Core *core, Runner *runner)
{
    Entry entry;
    return core_peek(core, runner, &entry) ? core_claim(core, runner, &entry) : NULL;
}

Claim *core_claim_by_id(Core *core, gint64 attempt_id)
{
    return g_hash_table_lookup(core->claims_by_id, &attempt_id);
}

Claim *core_claim_of_run(Core *core, gint64 run_id)
{
    return g_hash_table_lookup(core->claims_by_run, &run_id);
}

json_t *claim_job(Core *core, const Claim *claim)
{
    g_autoptr(Run) run = core_run(core, claim->run_id);
    json_t *job = run ? run_job(run) : json_object();
    json_object_set_new(job, "attempt", json_integer(claim->attempt));
    json_object_set_new(job, "attempt_id", json_integer(claim->attempt_id));
    return job;
}

json_t *claim_parts(Core *core, const Claim *claim)
{
    const Leftovers *leftovers = leftovers_of(core, claim->run_id, false);
    return leftovers && json_object_size(leftovers->parts) ? leftovers->parts : NULL;
}

void claim_renew(Core *core, Claim *claim)
{
    extend(core, claim, core->settings->result_deadline);
}

bool claim_refuse(Claim *claim, GError *cause, GError **error)
{
    g_free(claim->refusal);
    claim->refusal = g_strdup(cause->message);
    g_propagate_error(error, cause);
    return false;
}

bool core_check_results(Core *core, GBytes *text, const char *what, GError **error)
{
    gint64 most = MIN(core->settings->max_cases, G_MAXINT32) * VALUES_PER_CASE + OTHER_VALUES;
    return json_check_values(text, most, what, error);
}

static bool check_case(Core *core, const Claim *claim, const char *case_name, GError **error)
{
    g_autoptr(Run) run = core_run(core, claim->run_id);
    g_autoptr(Problem) problem = core_problem(core, run ? run->version : NULL, error);
    if (!problem)
        return false;
    /* Cases mostly finish in order, so the search starts where the parts end. */
    const Plan *plan = &problem->plan;
    size_t start = json_object_size(claim_parts(core, claim));
    for (size_t i = 0; i < plan->case_count; i++)
        if (g_str_equal(plan->cases[(start + i) % plan->case_count].name, case_name))
            return true;
    g_autofree char *shown = text_visible(case_name, -1);
    return fail(error, ERROR_INVALID, "The part is not valid: the problem has no case \"%s\".", shown);
}

bool claim_checkpoint(Core *core, Claim *claim, const char *case_name, GBytes *part, GError **error)
{
    claim_renew(core, claim);
    GError *cause = NULL;
    bool fits = check_case(core, claim, case_name, &cause) && core_check_results(core, part, "The part", &cause);
    json_t *checked = fits ? result_parse_part(part, case_name, &cause) : NULL;
    if (!checked)
        return claim_refuse(claim, cause, error);
    json_object_set_new(leftovers_of(core, claim->run_id, true)->parts, case_name, checked);
    return true;
}

bool claim_attach(Core *core, Claim *claim, const char *name, GBytes *data, GError **error)
{
    claim_renew(core, claim);
    if (!g_str_equal(name, "logs.txt") && !g_str_equal(name, "files.zip"))
        return fail(error, ERROR_INVALID, "Only logs.txt and files.zip are kept with a result.");
    if ((gint64)g_bytes_get_size(data) > core->settings->max_results) {
        g_autofree char *limit = size_text(core->settings->max_results);
        return fail(error, ERROR_TOO_BIG, "%s is larger than %s (max_results).", name, limit);
    }
    g_hash_table_insert(claim->artifacts, g_strdup(name), g_bytes_ref(data));
    return true;
}
