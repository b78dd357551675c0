/* runs/ID/: a run, its result and its earlier results. Each caller gets as much as their sight allows. */
#include "fs/tree/node.h"
#include "grader/base/text.h"

void runs_list(Place *place)
{
    const char *owner = place_sight(place) != SIGHT_NONE ? NULL : place->scope.owner;
    g_autoptr(GArray) ids = core_list_runs(place->core, owner, cursor_number(place, G_MININT64), PAGE);
    gint64 id = 0;
    for (guint i = 0; i < ids->len; i++) {
        id = g_array_index(ids, gint64, i);
        g_autoptr(Run) ephemeral = id < 0 ? core_run(place->core, id) : NULL;
        g_autofree char *label = run_label(ephemeral ? ephemeral : &(Run){.id = id});
        tree_add_entry(place->call, label, true);
    }
    cursor_set(place, ids->len == PAGE ? g_strdup_printf("%" G_GINT64_FORMAT, id) : NULL);
}

/* A name that is no run's id stands for the run that it has now. It is not listed. */
static gint64 find_id(Place *place)
{
    gint64 id = core_run_by_label(place->core, place->name);
    if (id)
        return id;
    g_auto(NameState) state = core_name(place->core, place->scope.owner, place->name);
    return state.run_id;
}

/* Someone else's run is not there, rather than forbidden. */
static bool find_run(Place *place)
{
    gint64 id = find_id(place);
    place->run = id ? core_run(place->core, id) : NULL;
    if (!place->run || place_sight(place) == SIGHT_NONE)
        return false;
    if (place->contest && g_strcmp0(run_contest(place->run), place->contest->id) != 0)
        return false;
    place->mtime = place->run->submitted_at;
    place->result = core_result(place->core, id, 0);
    return true;
}

static gint64 run_id_of(const Place *place)
{
    return place->run ? place->run->id : place->entry.run_id;
}

GBytes *run_job_text(Place *place)
{
    g_autoptr(json_t) job = place->claim ? claim_job(place->core, place->claim) : NULL;
    if (job)
        return json_line(job);
    g_autoptr(Run) queued = place->run ? NULL : core_run_to_judge(place->core, place->entry.run_id);
    if (!place->run && !queued)
        return NULL;
    job = run_job(place->run ?: queued);
    return json_line(job);
}

void run_source(Place *place)
{
    run_files_read_source(place->files, run_id_of(place), place_fetched, place->call);
}

gint64 run_source_size(Place *place)
{
    if (place->run)
        return place->run->source_size;
    g_autoptr(Run) run = core_run(place->core, place->entry.run_id);
    return run ? run->source_size : 0;
}

static bool is_project(Place *place)
{
    return place->run->file_count > 0;
}

static GBytes *state(Place *place)
{
    g_autofree char *text = core_run_state(place->core, place->run->id);
    return text_bytes("%s\n", text);
}

static bool has_result(Place *place)
{
    if (place->result)
        place->mtime = place->result->finished_at;
    return place->result;
}

GBytes *run_verdict(Place *place)
{
    g_autofree char *line = sight_line(place_sight(place), place->result->line);
    return text_bytes("%s\n", line);
}

static void fetch(Place *place, RunFileKind kind)
{
    run_files_read(place->files, place->result, kind, place_sight(place), place_fetched, place->call);
}

void run_details(Place *place)
{
    fetch(place, RUN_FILE_DETAILS);
}

/* A shortened or overruled copy has no size until it is made. */
gint64 run_details_size(Place *place)
{
    return place_sight(place) == SIGHT_ALL && !place->result->rulings ? place->result->details_size : -1;
}

static void report(Place *place)
{
    fetch(place, RUN_FILE_REPORT);
}

static gint64 artifact_size(Place *place)
{
    return core_artifact_size(place->core, place->result, place->name);
}

static bool has_artifact(Place *place)
{
    return has_result(place) && artifact_size(place) >= 0;
}

static void logs(Place *place)
{
    fetch(place, RUN_FILE_LOGS);
}

static void outputs(Place *place)
{
    fetch(place, RUN_FILE_OUTPUTS);
}

static void list_history(Place *place)
{
    for (gint64 serial = 1; serial < place->result->serial; serial++) {
        g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, serial);
        tree_add_entry(place->call, name, true);
    }
    cursor_set(place, NULL);
}

static bool find_earlier(Place *place)
{
    gint64 serial = 0;
    if (*place->name < '1' || !place->result->serial ||
        !g_ascii_string_to_signed(place->name, 10, 1, place->result->serial, &serial, NULL) ||
        serial == place->result->serial)
        return false;
    result_free(place->result);
    place->result = core_result(place->core, place->run->id, serial);
    return has_result(place);
}

const Node RUN_RESULT_NODES[] = {
    {"verdict", TREE_FILE, .find = has_result, .content = run_verdict},
    {"details.json", TREE_FILE, .find = has_result, .fetch = run_details, .size = run_details_size},
    {"report.txt", TREE_FILE, .find = has_result, .fetch = report},
    {"logs.txt", TREE_FILE, .needs = SIGHT_ALL, .find = has_artifact, .fetch = logs, .size = artifact_size},
    {"files.zip", TREE_FILE, .needs = SIGHT_ALL, .find = has_artifact, .fetch = outputs, .size = artifact_size},
    {NULL},
};

static const Node HISTORY_NODES[] = {{"*", TREE_FOLDER, .find = find_earlier, .children = RUN_RESULT_NODES}, {NULL}};

static const Node RUN_NODES[] = {
    {"job.json", TREE_FILE, .content = run_job_text},
    {"source", TREE_FILE, .fetch = run_source, .size = run_source_size},
    {"files", TREE_FOLDER, .find = is_project, .children = SUBMITTED_NODES, .list = submitted_list},
    {"state", TREE_FILE, .content = state},
    {.rows = RUN_RESULT_NODES},
    {.rows = RULING_NODES},
    {"history", TREE_FOLDER, .find = has_result, .children = HISTORY_NODES, .list = list_history},
    {NULL},
};

const Node RUNS_NODES[] = {{"*", TREE_FOLDER, .find = find_run, .steady = true, .children = RUN_NODES}, {NULL}};
