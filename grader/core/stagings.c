/* Opening a staging, and the three sliced changes: selecting, applying and discarding. */
#include "grader/core/stagings.h"

#include "grader/base/text.h"
#include "grader/core/attempt.h"
#include "grader/core/change.h"
#include "grader/core/lookup.h"
#include "grader/core/rejudge.h"
#include "grader/core/requirements.h"
#include "grader/core/runs.h"
#include "grader/core/selection.h"
#include "grader/core/slices.h"

#define MAX_NAME 64

/* Each selection is compared with all of them. */
#define MAX_OPEN 100

/* As much of a selection's lines as the ledger keeps. Each run has its own line there too. */
#define MAX_RECORDED_LINES 1000

Staging *core_staging(Core *core, const char *contest, const char *name)
{
    return store_staging_named(core->db, contest, name);
}

Staging *core_staging_after(Core *core, const char *contest, const char *name)
{
    return store_staging_after(core->db, contest, name);
}

bool core_staging_is_judging(Core *core, const Staging *staging)
{
    return store_staging_is_judging(core->db, staging->id);
}

GArray *core_list_staged_runs(Core *core, const Staging *staging, gint64 after, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_list_staged_runs(core->db, staging->id, after, limit, ids);
    return ids;
}

static StagedRun *staged_in(Core *core, gint64 staging, gint64 run_id)
{
    g_autoptr(StagedRun) staged = store_staged_run(core->db, run_id);
    return staged && staged->staging == staging ? g_steal_pointer(&staged) : NULL;
}

StagedRun *core_staged_run(Core *core, const Staging *staging, gint64 run_id)
{
    return staged_in(core, staging->id, run_id);
}

/* `selected` is only for a selection. */
static void record(Core *core, const char *event, const Staging *staging, const char *by, const char *selected)
{
    ledger_add(core->ledger, event, 0, "", staging->name,
               json_pack("{sI ss* so* so}", "rejudge_id", (json_int_t)staging->id, "contest",
                         *staging->contest ? staging->contest : NULL, "select",
                         selected ? json_text(selected, -1) : NULL, "by", json_text(by, -1)));
}

/* Opening */

typedef struct {
    Change change;
    const char *contest, *by; /* interned */
    char *name;
} StagingOpening;

static bool check_name(const char *name, GError **error)
{
    size_t length = strlen(name);
    size_t plain = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (g_str_equal(name, "rejected"))
        return fail(error, ERROR_INVALID, "\"rejected\" is the file that explains a refusal. Choose another name.");
    if (length <= MAX_NAME && plain == length && g_ascii_isalnum(*name))
        return true;
    return fail(error, ERROR_INVALID,
                "A rejudge's name has up to %d letters, digits, dots, dashes and underscores, and begins with a letter "
                "or a digit.",
                MAX_NAME);
}

static void apply_opening(Core *core, Change *change)
{
    const StagingOpening *opening = (StagingOpening *)change;
    if (!check_name(opening->name, &change->error))
        return;
    g_autoptr(Staging) present = core_staging(core, opening->contest, opening->name);
    if (present) {
        fail(&change->error, ERROR_CONFLICT, "It exists already.");
        return;
    }
    if (store_open_staging_count(core->db) >= MAX_OPEN) {
        fail(&change->error, ERROR_BUSY, "%d rejudges are open. Apply or remove one of them first.", MAX_OPEN);
        return;
    }
    gint64 id = store_add_staging(core->db, opening->contest, opening->name, core_wall_time(core));
    record(core, "rejudge_opened", &(Staging){id, (char *)opening->contest, opening->name}, opening->by, NULL);
}

static void settle_opening(Core *core, Change *change)
{
    g_free(((StagingOpening *)change)->name);
}

void core_staging_open(Core *core, const Caller *caller, const char *contest, const char *name, CoreDone done,
                       void *data)
{
    StagingOpening *opening = g_new(StagingOpening, 1);
    *opening = (StagingOpening){{apply_opening, settle_opening, done, data, .rewind = change_needs_no_rewinding},
                                g_intern_string(contest),
                                caller->name,
                                g_strdup(name)};
    change_park(core, &opening->change);
}

/* The argument of each sliced change is the staging's id, who asked, and any selected lines: one after the other. */

static char *make_argument(gint64 staging, const char *by, const char *selected)
{
    return g_strdup_printf("%" G_GINT64_FORMAT "\n%s\n%s", staging, by, selected);
}

static gint64 staging_in(const char *argument)
{
    return g_ascii_strtoll(argument, NULL, 10);
}

static GStrv split_argument(const char *argument)
{
    return g_strsplit(argument, "\n", 3);
}

static Staging *find_staging(Core *core, const char *argument, GError **error)
{
    Staging *staging = store_staging(core->db, staging_in(argument));
    if (!staging)
        fail(error, ERROR_NOT_FOUND, "That rejudge has been removed.");
    return staging;
}

/* Makes the change one of all the staging's runs. */
static void take_selection(Core *core, const Staging *staging, SlicedChangeRow *row)
{
    g_bytes_unref(row->runs);
    row->runs = store_staging_selection(core->db, staging->id);
}

static void begin_with_no_runs(Core *core, const SliceKind *kind, const Caller *caller, const Staging *staging,
                               CoreDone done, void *data)
{
    g_autofree char *argument = make_argument(staging->id, caller->name, "");
    g_autoptr(GBytes) none = g_bytes_new(NULL, 0);
    slices_begin(core, kind, argument, none, done, data);
}

/* Selecting */

static bool check_runs_are_free(Core *core, const Staging *staging, GBytes *runs, GError **error)
{
    for (gint64 id = 0;;) {
        g_autoptr(Staging) other = store_open_staging_after(core->db, id);
        if (!other)
            return true;
        id = other->id;
        g_autoptr(GBytes) theirs = store_staging_selection(core->db, id);
        gint64 shared = id == staging->id ? 0 : run_set_first_shared(runs, theirs);
        if (!shared)
            continue;
        g_autofree char *folder = *other->contest ? g_strdup_printf("contests/%s/", other->contest) : g_strdup("");
        return fail(error, ERROR_CONFLICT,
                    "Run %" G_GINT64_FORMAT " is selected in %srejudges/%s. Apply or remove that one first.", shared,
                    folder, other->name);
    }
}

static bool begin_selecting(Core *core, SlicedChangeRow *row, GError **error)
{
    g_autoptr(Staging) staging = find_staging(core, row->argument, error);
    if (!staging)
        return false;
    if (staging->applied)
        return fail(error, ERROR_CONFLICT, "That rejudge has been applied. Make another one.");
    if (!selection_check_not_final(core, row->runs, error) || !check_runs_are_free(core, staging, row->runs, error))
        return false;
    if (!run_set_next(row->runs, 1))
        return true;
    g_autoptr(GBytes) before = store_staging_selection(core->db, staging->id);
    g_autoptr(GBytes) after = run_set_union(before, row->runs);
    store_set_staging_selection(core->db, staging->id, after);
    g_auto(GStrv) parts = split_argument(row->argument);
    record(core, "rejudge_selected", staging, parts[1], parts[2]);
    return true;
}

static bool is_still_good(Core *core, const StagedRun *staged, const Run *run)
{
    if (!g_str_equal(staged->version, run->version))
        return false;
    g_autoptr(Result) result = staged->serial ? store_result(core->db, run->id, staged->serial) : NULL;
    return !result || !g_str_equal(result->verdict, verdict_name(VERDICT_JE));
}

static bool select_run(Core *core, gint64 id, const char *argument, GError **error)
{
    g_autoptr(Run) run = core_run(core, id);
    if (!run)
        return true;
    g_autoptr(Problem) version = rejudge_take_terms(core, run, error);
    if (!version)
        return false;
    g_autoptr(StagedRun) present = store_staged_run(core->db, id);
    if (present && is_still_good(core, present, run))
        return true;
    run_unstage(core, id, "The run was selected again.");
    run_stage(core, run, staging_in(argument), requirements_of(core, run, version));
    return true;
}

const SliceKind SELECTING_SLICES = {SLICES_OF_SELECTING, select_run, begin_selecting};

void core_staging_select(Core *core, const Caller *caller, const Staging *staging, GBytes *lines, CoreDone done,
                         void *data)
{
    size_t size = g_bytes_get_size(lines);
    const char *text = text_skip_bom(size ? g_bytes_get_data(lines, NULL) : "", &size);
    g_autofree char *start = g_utf8_make_valid(text, (gssize)MIN(size, MAX_RECORDED_LINES));
    g_autofree char *argument = make_argument(staging->id, caller->name, g_strstrip(start));
    rejudge_select(core, *staging->contest ? staging->contest : NULL, lines, &SELECTING_SLICES, argument, done, data);
}

/* Applying */

static bool begin_applying(Core *core, SlicedChangeRow *row, GError **error)
{
    g_autoptr(Staging) staging = find_staging(core, row->argument, error);
    if (!staging)
        return false;
    if (staging->applied)
        return true;
    take_selection(core, staging, row);
    if (!run_set_next(row->runs, 1))
        return fail(error, ERROR_INVALID, "No run is selected, so there is nothing to apply. Write to select first.");
    if (core_staging_is_judging(core, staging))
        return fail(error, ERROR_BUSY, "Some of its runs are not judged yet. Read changes, which waits for them.");
    if (!selection_check_not_final(core, row->runs, error))
        return false;
    store_mark_staging_applied(core->db, staging->id);
    g_auto(GStrv) parts = split_argument(row->argument);
    record(core, "rejudge_applied", staging, parts[1], NULL);
    return true;
}

static bool apply_run(Core *core, gint64 id, const char *argument, GError **error)
{
    g_autoptr(StagedRun) staged = staged_in(core, staging_in(argument), id);
    if (!staged)
        return true;
    g_auto(GStrv) parts = split_argument(argument);
    /* It was ignored before it had a result. If it counts again, it is judged on the new version. */
    if (staged->state != STAGED_JUDGED)
        return rejudge_run(core, id, parts[1], error);
    run_adopt_staged(core, staged, parts[1]);
    return true;
}

const SliceKind APPLYING_SLICES = {"apply", apply_run, begin_applying};

void core_staging_apply(Core *core, const Caller *caller, const Staging *staging, CoreDone done, void *data)
{
    begin_with_no_runs(core, &APPLYING_SLICES, caller, staging, done, data);
}

/* Discarding */

static bool begin_discarding(Core *core, SlicedChangeRow *row, GError **error)
{
    g_autoptr(Staging) staging = find_staging(core, row->argument, error);
    if (!staging)
        return false;
    take_selection(core, staging, row);
    store_delete_staging(core->db, staging->id);
    g_auto(GStrv) parts = split_argument(row->argument);
    record(core, staging->applied ? "rejudge_removed" : "rejudge_discarded", staging, parts[1], NULL);
    return true;
}

static bool discard_run(Core *core, gint64 id, const char *argument, GError **error)
{
    g_autoptr(StagedRun) staged = staged_in(core, staging_in(argument), id);
    if (staged)
        run_unstage(core, id, "Its rejudge was discarded.");
    return true;
}

const SliceKind DISCARDING_SLICES = {"discard", discard_run, begin_discarding};

void core_staging_remove(Core *core, const Caller *caller, const Staging *staging, CoreDone done, void *data)
{
    begin_with_no_runs(core, &DISCARDING_SLICES, caller, staging, done, data);
}
