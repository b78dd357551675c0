/* queue/: where runs come in, wait, and are taken out. */
#include "fs/tree/node.h"
#include "grader/base/text.h"

/* The folder below queue/ is named after its level. */
static Level level_of(const Place *place)
{
    Level level = 0;
    while (!g_str_equal(LEVEL_NAMES[level], place->segments[1]))
        level++;
    return level;
}

static void list_level(Place *place)
{
    Level level = level_of(place);
    QueueEntry entry = {.position = cursor_number(place, 0)};
    int count = 0;
    for (; count < PAGE && core_entry_after(place->core, level, entry.position, &entry); count++) {
        g_autofree char *name = core_entry_name(place->core, &entry);
        tree_add_entry(place->call, name, true);
    }
    cursor_set(place, count == PAGE ? g_strdup_printf("%" G_GINT64_FORMAT, entry.position) : NULL);
}

static bool find_entry(Place *place)
{
    return core_entry(place->core, place->name, &place->entry) && place->entry.level == level_of(place);
}

/* Answered before anything is stored: a claim that a crash forgets only repeats work. */
static void claim_entry(Place *place, Place *target)
{
    if (!target->runner || g_strv_length(target->segments) != 3 || !g_str_equal(place->name, target->name)) {
        place_refuse(place, ERROR_DENIED, "To claim %s, move it into runners/NAME/ under the same name.", place->name);
        return;
    }
    core_claim(place->core, target->runner, &place->entry, &place->call->error);
    tree_finish(place->call);
}

GBytes *next_offer(Place *place)
{
    QueueEntry entry;
    if (!core_offer(place->core, place->runner, &entry))
        return NULL;
    g_autofree char *name = core_entry_name(place->core, &entry);
    return text_bytes("%s/%s\n", LEVEL_NAMES[entry.level], name);
}

gint64 size_unknown(Place *place)
{
    return 0;
}

Watch *next_watch(Place *place, WatchCheck check, void *data)
{
    return watch_work(place->core, place->runner, check, data);
}

static void open_rejudge(Place *place)
{
    place_opened(place, WRITE_BY_LINE, core_settings(place->core)->max_request);
}

/* A mount can tell its user only an errno. */
static void rejudged(gint64 no_run, const GError *error, void *call)
{
    if (error)
        g_message("A rejudge is refused. %s", error->message);
    tree_finish_with(call, error);
}

static void write_rejudge(Place *place)
{
    core_rejudge(place->core, place->call->caller.name, place->call->data, rejudged, place->call);
}

static gint64 drop_limit(Place *place)
{
    const Settings *settings = core_settings(place->core);
    gint64 source = MAX(settings->max_source, settings->max_output_source);
    gint64 project = MAX(settings->max_archive, settings->max_project);
    return MAX(settings->max_request, MAX(source, project));
}

static gint64 tmp_limit(Place *place)
{
    return MAX(drop_limit(place), package_limit(place));
}

static const Node ENTRY_NODES[] = {
    {"job.json", TREE_FILE, .content = run_job_text},
    {"source", TREE_FILE, .fetch = run_source, .size = run_source_size},
    {NULL},
};
static const Node LEVEL_NODES[] = {
    {"*", TREE_FOLDER, .find = find_entry, .children = ENTRY_NODES, .rename = claim_entry},
    {NULL},
};
static const Node NEW_NODES[] = {
    {"*", TREE_FILE, .find = never, .open = drop_node_open, .write = drop_node_write, .make = drop_node_make,
     .takes_folders = true},
    {NULL},
};

const Node SCOPED_QUEUE_NODES[] = {
    {"new", TREE_FOLDER, ROLES_SUBMITTING, .children = NEW_NODES, .staging_limit = drop_limit},
    {"tmp", TREE_FOLDER, ROLES_SUBMITTING, .staging_limit = tmp_limit},
    {.rows = REJECTED_FOLDER},
    {NULL},
};

const Node QUEUE_NODES[] = {
    {.rows = SCOPED_QUEUE_NODES},
    {"high", TREE_FOLDER, ROLES_GRADING, .children = LEVEL_NODES, .list = list_level},
    {"normal", TREE_FOLDER, ROLES_GRADING, .children = LEVEL_NODES, .list = list_level},
    {"low", TREE_FOLDER, ROLES_GRADING, .children = LEVEL_NODES, .list = list_level},
    {"ephemeral", TREE_FOLDER, ROLES_GRADING, .children = LEVEL_NODES, .list = list_level},
    {"next", TREE_WAIT, ROLES_GRADING, .content = next_offer, .size = size_unknown, .watch = next_watch},
    {"rejudge", TREE_FILE, ROLES_STAFF, .open = open_rejudge, .write = write_rejudge},
    {NULL},
};
