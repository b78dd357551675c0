/* rejudges/NAME/: staged rejudges, at the top and in each contest. */
#include "fs/tree/explain.h"
#include "grader/base/units.h"

/* Whatever is written to `apply` means the same. */
#define MAX_APPLY (4 * KIB)

static const char *contest_of(const Place *place)
{
    return place->contest ? place->contest->id : "";
}

/* rejudges/ */

static void list_stagings(Place *place)
{
    char *last = g_strdup(place->call->cursor ?: "");
    for (int count = 0; last && count < PAGE; count++) {
        g_autoptr(Staging) staging = core_staging_after(place->core, contest_of(place), last);
        g_free(last);
        last = staging ? g_strdup(staging->name) : NULL;
        if (last)
            tree_add_entry(place->call, last, true);
    }
    cursor_set(place, last);
}

static bool find_staging(Place *place)
{
    place->staging = core_staging(place->core, contest_of(place), place->name);
    if (place->staging)
        place->mtime = place->staging->made_at;
    return place->staging;
}

static void make_staging(Place *place)
{
    TreeCall *call = place->call;
    place_explain(place);
    call->stat = (TreeStat){TREE_FOLDER, .mtime = g_get_real_time()};
    core_staging_open(place->core, &call->caller, contest_of(place), place->name, place_done, call);
}

static void remove_staging(Place *place)
{
    place_explain(place);
    core_staging_remove(place->core, &place->call->caller, place->staging, place_done, place->call);
}

/* select and apply */

static void open_select(Place *place)
{
    place_opened(place, WRITE_BY_LINE, core_settings(place->core)->max_request);
}

static void write_select(Place *place)
{
    TreeCall *call = place->call;
    place_explain(place);
    core_staging_select(place->core, &call->caller, place->staging, call->data, place_done, call);
}

static void open_apply(Place *place)
{
    place_opened(place, WRITE_BY_LINE, MAX_APPLY);
}

static void write_apply(Place *place)
{
    place_explain(place);
    core_staging_apply(place->core, &place->call->caller, place->staging, place_done, place->call);
}

/* state and changes */

static bool choose(Place *place, StagingFile file)
{
    g_free(place->view);
    place->view = staging_view_argument(place->staging, file);
    return is_live(place);
}

static bool is_open(Place *place)
{
    return !place->staging->applied;
}

static bool find_state(Place *place)
{
    return choose(place, STAGING_STATE);
}

static bool find_changes_text(Place *place)
{
    return is_open(place) && choose(place, STAGING_CHANGES_TEXT);
}

static bool find_changes_json(Place *place)
{
    return is_open(place) && choose(place, STAGING_CHANGES_JSON);
}

static GBytes *view(Place *place)
{
    return core_view(place->core, &STAGING_VIEW, place->view, &place->call->error);
}

static gint64 view_size(Place *place)
{
    return core_view_size(place->core, &STAGING_VIEW, place->view);
}

static Watch *view_watch(Place *place, WatchCheck check, void *data)
{
    return watch_view(place->core, &STAGING_VIEW, place->view, check, data);
}

static GBytes *changes(Place *place)
{
    return core_staging_is_judging(place->core, place->staging) ? NULL : view(place);
}

static Watch *watch_changes(Place *place, WatchCheck check, void *data)
{
    if (core_staging_is_judging(place->core, place->staging))
        return watch_ledger(place->core, check, data);
    return view_watch(place, check, data);
}

#define AS_CHANGES .content = changes, .size = size_unknown, .watch = watch_changes, .watches_anew = true

/* runs/ID/ */

static void list_staged_runs(Place *place)
{
    g_autoptr(GArray) ids = core_list_staged_runs(place->core, place->staging, cursor_number(place, 0), PAGE);
    place_list_ids(place, ids);
}

static bool find_staged_run(Place *place)
{
    g_autoptr(StagedRun) staged = core_staged_run(place->core, place->staging, run_number_parse(place->name));
    place->run = staged ? core_run(place->core, staged->run_id) : NULL;
    if (place->run && staged->serial)
        place->result = core_result(place->core, staged->run_id, staged->serial);
    return place->run;
}

static const Node STAGED_RUN_NODES[] = {
    {"*", TREE_FOLDER, .find = find_staged_run, .steady = true, .children = RUN_RESULT_NODES},
    {NULL},
};

static const Node STAGING_NODES[] = {
    {"state", TREE_FILE, .find = find_state, .content = view, .size = view_size, .watch = view_watch},
    {"select", TREE_FILE, .open = open_select, .write = write_select},
    {"changes", TREE_WAIT, .find = find_changes_text, AS_CHANGES},
    {"changes.json", TREE_WAIT, .find = find_changes_json, AS_CHANGES},
    {"runs", TREE_FOLDER, .find = is_open, .children = STAGED_RUN_NODES, .list = list_staged_runs},
    {"apply", TREE_FILE, .open = open_apply, .write = write_apply, .touch = write_apply},
    {.rows = EXPLANATION_NODES},
    {NULL},
};

static const Node STAGINGS_NODES[] = {
    {.rows = EXPLANATION_NODES},
    {"*", TREE_FOLDER, .find = find_staging, .steady = true, .children = STAGING_NODES, .make = make_staging,
     .remove = remove_staging},
    {NULL},
};

const Node REJUDGES_FOLDER[] = {
    {"rejudges", TREE_FOLDER, .needs = SIGHT_ALL, .children = STAGINGS_NODES, .list = list_stagings},
    {NULL},
};
