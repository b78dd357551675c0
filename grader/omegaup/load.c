/* The steps of loading a run. Their order is what makes a crash harmless: the core is asked before the row is marked
 * waiting, and the row is marked before the core gets the run. So a row that waits while the core has nothing
 * under way for it always needs grading. */
#include "grader/omegaup/load.h"

#include "grader/base/file.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/omegaup/delivery.h"
#include "grader/omegaup/folders.h"
#include "grader/routes/routes.h"

typedef bool (*Step)(const LoadTools *tools, Load *load, GError **error);

Load *load_new(gint64 id, bool fresh)
{
    return g_memdup2(&(Load){.id = id, .fresh = fresh, .name = http_run_name(id)}, sizeof(Load));
}

void load_free(Load *load)
{
    g_clear_pointer(&load->submission, submission_free);
    g_clear_error(&load->refusal);
    g_clear_error(&load->error);
    row_free(load->row);
    g_free(load->name);
    g_free(load);
}

char *load_problem_key(const RunRow *row)
{
    return g_strconcat(row->problem, "/", row->version, NULL);
}

gint64 load_source_limit(const Site *site, const char *language)
{
    const Settings *settings = core_settings(site->core);
    return g_str_equal(language, "cat") ? settings->max_output_source : settings->max_source;
}

static void give_up(Load *load, const GError *error)
{
    load->state = LOAD_FAILED;
    load->error = g_error_copy(error);
    g_prefix_error(&load->error, "%s: ", load->name);
}

/* Forgets the last load's failure, unless it found MySQL down: the rest are not kept waiting for that. */
static bool may_try(GError **error)
{
    if (*error && error_code(*error) != ERROR_UNREACHABLE)
        g_clear_error(error);
    return !*error;
}

/* Takes each load that is going through a step. */
static void each(const LoadTools *tools, GPtrArray *loads, Step step)
{
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < loads->len; i++) {
        Load *load = loads->pdata[i];
        if (load->state != LOAD_GOING)
            continue;
        if (!may_try(&error) || !step(tools, load, &error))
            give_up(load, error);
    }
}

/* The loads that one transaction serves. */
typedef struct {
    Load **loads;
    guint count;
} LoadGroup;

/* One transaction for the batch; if that fails, one each, so that a row that is at fault holds up no other. */
static void transact_each(const LoadTools *tools, GPtrArray *loads, SqlWork work)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < loads->len; i++)
        if (((Load *)loads->pdata[i])->state == LOAD_GOING)
            g_ptr_array_add(all, loads->pdata[i]);
    LoadGroup group = {(Load **)all->pdata, all->len};
    if (group.count == 0 || sql_transact(tools->site->database, work, &group, NULL))
        return;
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < group.count; i++)
        if (!may_try(&error) || !sql_transact(tools->site->database, work, &(LoadGroup){&group.loads[i], 1}, &error))
            give_up(group.loads[i], error);
}

static GArray *ids_of(const LoadGroup *group)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < group->count; i++)
        g_array_append_val(ids, group->loads[i]->id);
    return ids;
}

static bool read_rows(Sql *sql, void *data, GError **error)
{
    const LoadGroup *group = data;
    g_autoptr(GArray) ids = ids_of(group);
    g_autoptr(GPtrArray) rows = tables_rows(sql, ids);
    for (guint i = 0; i < group->count; i++) {
        row_free(group->loads[i]->row);
        group->loads[i]->row = g_steal_pointer(&rows->pdata[i]);
    }
    return true;
}

static bool drop_if_ready(const LoadTools *tools, Load *load, GError **error)
{
    if (load->row && load->row->status != ROW_READY)
        load->fresh = load->row->fresh;
    else
        load->state = LOAD_DONE;
    return true;
}

static bool in_outbox(Core *core, gint64 run_id)
{
    g_autoptr(GArray) next = core_outbox(core, run_id - 1, 1);
    return next->len == 1 && g_array_index(next, gint64, 0) == run_id;
}

static void find_in_core(Core *core, void *data)
{
    GPtrArray *loads = data;
    for (guint i = 0; i < loads->len; i++) {
        Load *load = loads->pdata[i];
        if (load->state != LOAD_GOING)
            continue;
        g_auto(NameState) name = core_name(core, "", load->name);
        g_autoptr(Run) run = name.run_id ? core_run(core, name.run_id) : NULL;
        load->known = run && run->origin && g_strcmp0(run->guid, load->row->guid) == 0;
        load->busy = load->known && (!core_is_final(core, run->id) || in_outbox(core, run->id));
    }
}

static void ask_core(const LoadTools *tools, GPtrArray *loads)
{
    g_autoptr(GError) error = NULL;
    bool answered = site_ask(tools->site, find_in_core, loads, &error);
    for (guint i = 0; i < loads->len; i++) {
        Load *load = loads->pdata[i];
        if (load->state == LOAD_GOING && !answered)
            give_up(load, error);
        else if (load->state == LOAD_GOING && load->busy)
            load->state = load->row->status == ROW_WAITING ? LOAD_DONE : LOAD_NEEDS_RELEASE;
    }
}

/* Whether the fault lies with the run itself, so that waiting will not help. */
static bool is_hopeless(const GError *error)
{
    ErrorCode code = error_code(error);
    return code == ERROR_INVALID || code == ERROR_TOO_BIG || code == ERROR_NOT_FOUND;
}

static bool refuse_or_fail(Load *load, const GError *cause, GError **error)
{
    if (!is_hopeless(cause)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    load->refusal = g_error_copy(cause);
    return true;
}

static char *optional(const char *text)
{
    return *text ? g_strdup(text) : NULL;
}

/* omegaUp stores the partial score in every mode, and applies the contest's mode when it reads. */
static Submission *submission_of(const Load *load)
{
    const RunRow *row = load->row;
    Submission *submission = submission_new();
    submission->problem = g_strdup(row->problem);
    submission->language = g_strdup(row->language);
    submission->user = optional(row->user);
    submission->contest = optional(row->contest);
    fraction_snap(submission->max_score, MAX(row->points, 0));
    submission->low_priority = !row->fresh;
    submission->guid = g_strdup(row->guid);
    submission->origin = g_strdup_printf("%" G_GINT64_FORMAT, row->id);
    submission->repeat = load->known ? REPEAT_REJUDGES : REPEAT_REPLACES;
    return submission;
}

/* A row that is uploading and has no source is the frontend's still: it will send the source or delete the row. */
static bool read_source(const LoadTools *tools, Load *load, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *path = folders_source_path(tools->site->config, load->row->guid, &cause);
    GBytes *source = path ? file_read(path, load_source_limit(tools->site, load->row->language), &cause) : NULL;
    if (source) {
        load->submission = submission_of(load);
        load->submission->source = source;
        return true;
    }
    if (load->row->status == ROW_UPLOADING && is_hopeless(cause))
        load->state = LOAD_DONE;
    return refuse_or_fail(load, cause, error);
}

/* It goes into URLs as it is. */
static bool check_alias(const char *alias, GError **error)
{
    size_t allowed = strspn(alias, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    if (allowed > 0 && !alias[allowed])
        return true;
    return fail(error, ERROR_INVALID, "The run has no row in Problems with an alias of letters, digits, _ and -.");
}

static bool find_problem(const LoadTools *tools, Load *load, GError **error)
{
    const RunRow *row = load->row;
    if (load->refusal || !check_alias(row->problem, &load->refusal))
        return true;
    g_autofree char *key = load_problem_key(row);
    const GError *unusable = g_hash_table_lookup(tools->unusable, key);
    if (unusable)
        return refuse_or_fail(load, unusable, error);
    g_autoptr(GError) cause = NULL;
    load->submission->version = versions_open(tools->versions, row->problem, row->version, &cause);
    if (cause && error_code(cause) != ERROR_NOT_FOUND)
        return refuse_or_fail(load, cause, error);
    if (cause)
        load->state = LOAD_NEEDS_PROBLEM;
    return true;
}

/* A row may have been deleted or written back since it was looked up. */
static bool mark_rows(Sql *sql, void *data, GError **error)
{
    const LoadGroup *group = data;
    g_autoptr(GArray) ids = ids_of(group);
    g_autoptr(GPtrArray) rows = tables_lock(sql, ids, group->count == 1);
    g_autoptr(GArray) marked = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < group->count; i++) {
        Load *load = group->loads[i];
        const LockedRow *row = rows->pdata[i];
        load->marked = row && row->status != ROW_READY && g_str_equal(row->guid, load->row->guid);
        if (load->marked)
            g_array_append_val(marked, load->id);
    }
    tables_mark(sql, marked, ROW_WAITING);
    return true;
}

static bool drop_if_unmarked(const LoadTools *tools, Load *load, GError **error)
{
    if (!load->marked)
        load->state = LOAD_DONE;
    return true;
}

static void submit(Core *core, void *item, CoreDone done, void *done_data)
{
    Load *load = item;
    core_submit(core, "", load->name, g_steal_pointer(&load->submission), done, done_data);
}

static GPtrArray *going(GPtrArray *loads, bool refused)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < loads->len; i++) {
        Load *load = loads->pdata[i];
        if (load->state == LOAD_GOING && (load->refusal != NULL) == refused)
            g_ptr_array_add(chosen, load);
    }
    return chosen;
}

static void submit_all(const LoadTools *tools, GPtrArray *loads)
{
    g_autoptr(GPtrArray) sound = going(loads, false);
    g_autoptr(GPtrArray) errors = site_change(tools->site, submit, sound);
    for (guint i = 0; i < sound->len; i++) {
        Load *load = sound->pdata[i];
        const GError *error = errors->pdata[i];
        if (!error)
            load->state = LOAD_DONE;
        else if (is_hopeless(error))
            load->refusal = g_error_copy(error);
        else
            give_up(load, error);
    }
}

static void note_refusal(Core *core, void *item, CoreDone done, void *done_data)
{
    const Load *load = item;
    drop_refuse(drop_open(core, "", load->name), load->refusal, done, done_data);
}

/* Puts the reasons in queue/rejected/ and the ledger. Each change ends in its own refusal, which is no news. */
static void note_refusals(const LoadTools *tools, GPtrArray *loads)
{
    g_autoptr(GPtrArray) refused = going(loads, true);
    if (refused->len > 0)
        g_ptr_array_unref(site_change(tools->site, note_refusal, refused));
}

static bool end_in_judge_error(const LoadTools *tools, Load *load, GError **error)
{
    g_auto(Fraction) points;
    mpq_init(points);
    fraction_snap(points, MAX(load->row->points, 0));
    g_autoptr(json_t) result = result_failure(load->refusal->message);
    result_settle(result, points, SCORE_MODE_PARTIAL);
    g_autoptr(GBytes) details = json_line(result);
    SiteResult failure = {.id = load->id, .guid = load->row->guid, .details = details};
    g_autoptr(Delivery) delivery = delivery_new(&failure, error);
    if (!delivery || !deliver(tools->site, tools->broadcaster, &delivery, 1, true, error))
        return false;
    g_warning("%s cannot be graded and is JE: %s", load->name, load->refusal->message);
    load->state = LOAD_DONE;
    return true;
}

void load_batch(const LoadTools *tools, GPtrArray *loads)
{
    transact_each(tools, loads, read_rows);
    each(tools, loads, drop_if_ready);
    ask_core(tools, loads);
    each(tools, loads, read_source);
    each(tools, loads, find_problem);
    transact_each(tools, loads, mark_rows);
    each(tools, loads, drop_if_unmarked);
    submit_all(tools, loads);
    note_refusals(tools, loads);
    each(tools, loads, end_in_judge_error);
}
