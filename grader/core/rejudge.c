/* Rejudging. A few runs are rejudged in one transaction; more are selected on another thread, and done in slices. */
#include "grader/core/rejudge.h"

#include "grader/core/attempt.h"
#include "grader/core/change.h"
#include "grader/core/loop.h"
#include "grader/core/problems.h"
#include "grader/core/projects.h"
#include "grader/core/selection.h"
#include "grader/core/submit.h"

typedef struct {
    Change change;
    Core *core;
    GBytes *lines, *runs;
    const char *contest; /* interned; or NULL */
    const SliceKind *kind;
    char *argument; /* of the slices; for an ordinary rejudge, who asked */
} Rejudge;

/* Moves the run, in memory, to its problem's current version; one that the bridge brought keeps its own. */
static void take_next_version(Db *db, Run *run)
{
    char *current = run->origin ? NULL : store_problem_version(db, run->problem);
    if (current) {
        g_free(run->version);
        run->version = current;
    }
}

static char *folder_of(const Core *core, const Run *run, GError **error)
{
    char *folder = version_folder(core, run->version);
    if (!folder && run->origin)
        fail(error, ERROR_NOT_FOUND, "The problem of %s is no longer cached. Rejudge it from omegaUp.", run->name);
    else if (!folder)
        fail(error, ERROR_NOT_FOUND, "The grader does not have the problem version %s. Install %s again.", run->version,
             run->problem);
    return folder;
}

/* Whether every run's problem can be had. Only with the core's own `db` may this use the core's cache. */
static bool check_versions(Core *core, Db *db, GBytes *runs, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gint64 id = run_set_next(runs, 1); id; id = run_set_next(runs, id + 1)) {
        g_autoptr(Run) run = store_run(db, id);
        if (!run)
            continue;
        take_next_version(db, run);
        if (!g_hash_table_add(checked, g_strdup(run->version)))
            continue;
        g_autofree char *folder = folder_of(core, run, error);
        if (!folder)
            return false;
        g_autoptr(Problem) version =
            db == core->db ? core_problem(core, run->version, error) : problem_open(folder, error);
        if (!version)
            return false;
    }
    return true;
}

Problem *rejudge_take_terms(Core *core, Run *run, GError **error)
{
    take_next_version(core->db, run);
    Problem *version = core_problem(core, run->version, error);
    if (version)
        project_survey_again(core, run, version);
    return version;
}

bool rejudge_run(Core *core, gint64 id, const char *by, GError **error)
{
    g_autoptr(Run) run = core_run(core, id);
    if (!run)
        return true;
    g_autoptr(Problem) version = rejudge_take_terms(core, run, error);
    if (!version)
        return false;
    run_start_over(core, run, version, by);
    return true;
}

static bool begin_rejudging(Core *core, SlicedChangeRow *row, GError **error)
{
    return selection_check_not_final(core, row->runs, error);
}

const SliceKind REJUDGE_SLICES = {"rejudge", rejudge_run, begin_rejudging};

static bool select_runs(Rejudge *rejudge, Db *db)
{
    GError **error = &rejudge->change.error;
    rejudge->runs = selection_read(rejudge->core, db, rejudge->contest, rejudge->lines, error);
    return rejudge->runs && check_versions(rejudge->core, db, rejudge->runs, error);
}

static void apply_short(Core *core, Change *change)
{
    Rejudge *rejudge = (Rejudge *)change;
    if (!select_runs(rejudge, core->db) || !selection_check_not_final(core, rejudge->runs, &change->error))
        return;
    for (gint64 id = run_set_next(rejudge->runs, 1); id; id = run_set_next(rejudge->runs, id + 1))
        if (!rejudge_run(core, id, rejudge->argument, &change->error))
            return;
}

static void rejudge_clear(Core *core, Change *change)
{
    Rejudge *rejudge = (Rejudge *)change;
    g_bytes_unref(rejudge->lines);
    g_clear_pointer(&rejudge->runs, g_bytes_unref);
    g_free(rejudge->argument);
}

static void select_long(Db *db, void *rejudge)
{
    select_runs(rejudge, db);
}

static void long_is_selected(const GError *read_error, void *data)
{
    g_autofree Rejudge *rejudge = data;
    Change *change = &rejudge->change;
    if (read_error || change->error)
        change_refuse(change->done, change->data, read_error ? read_error : change->error);
    else
        slices_begin(rejudge->core, rejudge->kind, rejudge->argument, rejudge->runs, change->done, change->data);
    g_clear_error(&change->error);
    rejudge_clear(rejudge->core, change);
}

void rejudge_select(Core *core, const char *contest, GBytes *lines, const SliceKind *kind, const char *argument,
                    CoreDone done, void *data)
{
    Rejudge *rejudge = g_new(Rejudge, 1);
    *rejudge = (Rejudge){{.done = done, .data = data},        core,         g_bytes_ref(lines),
                         .contest = g_intern_string(contest), .kind = kind, .argument = g_strdup(argument)};
    core_read(core, select_long, long_is_selected, rejudge);
}

void core_rejudge(Core *core, const char *by, GBytes *lines, CoreDone done, void *data)
{
    if (!selection_is_short(lines)) {
        rejudge_select(core, NULL, lines, &REJUDGE_SLICES, by, done, data);
        return;
    }
    Rejudge *rejudge = g_new(Rejudge, 1);
    *rejudge = (Rejudge){{apply_short, rejudge_clear, done, data}, core, g_bytes_ref(lines), .argument = g_strdup(by)};
    change_park(core, &rejudge->change);
}
