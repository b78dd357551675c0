/* What a claim gathers while it lasts: checkpoints and artifacts. Nothing here is stored. */
#include "grader/core/claim.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/attempt.h"
#include "grader/core/conclusion.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/core/scheduler.h"

json_t *claim_job(Core *core, const Claim *claim)
{
    g_autoptr(Run) run = core_run_to_judge(core, claim->run_id);
    json_t *job = run ? run_job(run) : json_object();
    json_object_set_new(job, "attempt", json_integer(claim->attempt));
    json_object_set_new(job, "attempt_id", json_integer(claim->attempt_id));
    return job;
}

/* Parts that are being read, perhaps on another thread. */
typedef struct {
    Core *core;
    gint64 attempt_id, run_id;
    Problem *problem;
    size_t next_case; /* cases mostly finish in order, so the search for a name starts here */
    char *case_name;  /* NULL if the text is an object of parts */
    GBytes *text;
    json_t *checked; /* by case name: those before the first that was refused */
    GError *error;
    CoreDone done;
    void *data;
} PartReading;

static bool check_case(PartReading *reading, const char *case_name)
{
    const Plan *plan = &reading->problem->plan;
    for (size_t i = 0; i < plan->case_count; i++) {
        size_t index = (reading->next_case + i) % plan->case_count;
        if (g_str_equal(plan->cases[index].name, case_name)) {
            reading->next_case = index + 1;
            return true;
        }
    }
    g_autofree char *shown = text_quote(case_name);
    return fail(&reading->error, ERROR_INVALID, "The part is not valid: the problem has no case \"%s\".", shown);
}

static void read_one_part(PartReading *reading)
{
    if (!check_case(reading, reading->case_name))
        return;
    if (!results_check_size(reading->core->settings, reading->text, "The part", &reading->error))
        return;
    json_t *part = result_parse_part(reading->text, reading->case_name, &reading->error);
    if (part)
        json_object_set_new(reading->checked, reading->case_name, part);
}

static bool check_member(PartReading *reading, const char *case_name, const json_t *sent)
{
    if (!json_is_object(sent))
        return fail(&reading->error, ERROR_INVALID, "The part must be a JSON object: {...}.");
    if (!check_case(reading, case_name))
        return false;
    json_t *part = result_check_part(sent, case_name, &reading->error);
    if (!part)
        return false;
    json_object_set_new(reading->checked, case_name, part);
    return true;
}

static void read_object_of_parts(PartReading *reading)
{
    if (!results_check_size(reading->core->settings, reading->text, "The request", &reading->error))
        return;
    g_autoptr(json_t) sent = json_parse_bytes(reading->text, "The request", &reading->error);
    for (void *at = json_object_iter(sent); at; at = json_object_iter_next(sent, at))
        if (!check_member(reading, json_object_iter_key(at), json_object_iter_value(at)))
            return;
}

/* Any thread. */
static void read_parts(void *data)
{
    PartReading *reading = data;
    if (!reading->problem)
        return;
    if (reading->case_name)
        read_one_part(reading);
    else
        read_object_of_parts(reading);
}

static PartReading *begin_reading(Core *core, Claim *claim, const char *case_name, GBytes *text)
{
    claim_renew(core, claim);
    PartReading *reading = g_new(PartReading, 1);
    *reading = (PartReading){
        .core = core,
        .attempt_id = claim->attempt_id,
        .run_id = claim->run_id,
        .next_case = json_object_size(claim_parts(core, claim)),
        .case_name = g_strdup(case_name),
        .text = g_bytes_ref(text),
        .checked = json_object(),
    };
    g_autoptr(Run) run = core_run_to_judge(core, claim->run_id);
    reading->problem = core_problem(core, run ? run->version : NULL, &reading->error);
    return reading;
}

/* Keeps the good parts, and notes a refusal for the runner to read. Frees `reading`. */
static bool end_reading(PartReading *reading, GError **error)
{
    /* A rejudge may have ended the attempt meanwhile, and then its parts are of no use. */
    Claim *claim = core_claim_by_id(reading->core, reading->attempt_id);
    json_t *checked = reading->checked;
    for (void *at = json_object_iter(checked); claim && at; at = json_object_iter_next(checked, at))
        scheduler_add_part(reading->core, reading->run_id, json_object_iter_key(at),
                           json_incref(json_object_iter_value(at)));
    GError *refusal = reading->error;
    json_decref(checked);
    g_clear_pointer(&reading->problem, problem_unref);
    g_bytes_unref(reading->text);
    g_free(reading->case_name);
    g_free(reading);
    if (!refusal)
        return true;
    if (claim) {
        g_free(claim->refusal);
        claim->refusal = g_strdup(refusal->message);
    }
    g_propagate_error(error, refusal);
    return false;
}

bool claim_checkpoint(Core *core, Claim *claim, const char *case_name, GBytes *part, GError **error)
{
    PartReading *reading = begin_reading(core, claim, case_name, part);
    read_parts(reading);
    return end_reading(reading, error);
}

static void parts_are_read(void *data)
{
    const PartReading asked = *(PartReading *)data;
    g_autoptr(GError) error = NULL;
    end_reading(data, &error);
    attempt_resume(asked.core, asked.attempt_id);
    asked.done(0, error, asked.data);
}

void claim_checkpoints(Core *core, Claim *claim, const char *case_name, GBytes *text, CoreDone done, void *data)
{
    PartReading *reading = begin_reading(core, claim, case_name, text);
    reading->done = done;
    reading->data = data;
    attempt_pause(core, claim->attempt_id);
    core_offload_if_large(core, (gint64)g_bytes_get_size(text), read_parts, parts_are_read, reading);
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
