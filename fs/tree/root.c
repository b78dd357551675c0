/* The top of the tree, and the files that lie there. */
#include "fs/tree/node.h"
#include "grader/base/units.h"
#include "grader/core/status.h"
#include "grader/core/views.h"

#define EVENTS_CHUNK (64 * KIB)

static const char README[] =
    "This folder is a grader. Submit by copying a file named PROBLEM.LABEL.EXT:\n"
    "\n"
    "    cp sum.alice.c queue/new/ && cat wait/sum.alice.c\n"
    "\n"
    "queue/new/           write a file here, or rename one from queue/tmp/ to hear a refusal at once\n"
    "queue/tmp/           copy a project's folder here, then move it to new/; a .zip can go straight there\n"
    "queue/rejected/NAME  why that file was refused\n"
    "wait/NAME            blocks until the verdict is in, then prints it\n"
    "verdicts/NAME        one line: verdict, score from 0 to 1, points, time, memory, run\n"
    "results/NAME         the whole result, as JSON\n"
    "runs/ID/             source, files/, state, report.txt (start here), details.json, history/\n"
    "problems/            the problems; copy ALIAS.zip or ALIAS.tar.gz here to install one\n"
    "contests/            contests and homework, each a tree of its own; copy ID.zip here to install one\n"
    "accounts/NAME/       a login for the site: password, role and state; see gradefs accounts\n"
    "scores.csv           one row for each name\n"
    "queue/rejudge        write run ids, names or problem=ALIAS, one per line\n"
    "rejudges/            to look first: mkdir NAME, write to its select, read its changes, write to its apply\n"
    "ledger, events       all that has happened; the same as it happens\n"
    "status, metrics      the queue and the runners, as JSON and for Prometheus\n"
    "\n"
    "To grade: mkdir runners/ME; entry=$(cat queue/next); mv queue/$entry runners/ME/\n"
    "Then write the result under a dot-name in that folder, and rename it to result.json.\n"
    "\n"
    "You see only what your role allows. More: man 5 gradefs\n";

static GBytes *readme(Place *place)
{
    return g_bytes_new_static(README, sizeof README - 1);
}

static GBytes *status(Place *place)
{
    g_autoptr(json_t) object = core_status(place->core);
    return json_line(object);
}

static GBytes *metrics(Place *place)
{
    return core_metrics(place->core);
}

static gint64 ledger_size(Place *place)
{
    return core_ledger_size(place->core);
}

static GBytes *ledger(Place *place)
{
    TreeCall *call = place->call;
    return core_ledger_read(place->core, MAX(0, call->offset), (size_t)MAX(0, call->size), &call->error);
}

/* Whole lines, unless one is longer than the chunk. */
static GBytes *events(Place *place)
{
    TreeCall *call = place->call;
    if (call->offset >= core_ledger_size(place->core))
        return NULL;
    g_autoptr(GBytes) chunk = core_ledger_read(place->core, MAX(0, call->offset), EVENTS_CHUNK, &call->error);
    size_t size = 0;
    const char *text = chunk ? g_bytes_get_data(chunk, &size) : NULL;
    const char *end = text ? memrchr(text, '\n', size) : NULL;
    return end ? g_bytes_new_from_bytes(chunk, 0, (size_t)(end + 1 - text)) : g_steal_pointer(&chunk);
}

static Watch *watch_events(Place *place, WatchCheck check, void *data)
{
    return watch_ledger(place->core, check, data);
}

static GBytes *scores(Place *place)
{
    return core_view(place->core, &SCORES_VIEW, "", &place->call->error);
}

static gint64 scores_size(Place *place)
{
    return core_view_size(place->core, &SCORES_VIEW, "");
}

static Watch *watch_scores(Place *place, WatchCheck check, void *data)
{
    return watch_view(place->core, &SCORES_VIEW, "", check, data);
}

#define ROLES_OPERATING (ROLES_STAFF | ROLE_RUNNER)

const Node ROOT_NODES[] = {
    {"README", TREE_FILE, .content = readme},
    {"status", TREE_FILE, ROLES_OPERATING, .find = is_live, .content = status},
    {"metrics", TREE_FILE, ROLES_OPERATING, .find = is_live, .content = metrics},
    {"ledger", TREE_RANGED, .needs = SIGHT_ALL, .content = ledger, .size = ledger_size},
    {"events", TREE_STREAM, .needs = SIGHT_ALL, .content = events, .size = ledger_size, .watch = watch_events},
    {"scores.csv", TREE_FILE, .needs = SIGHT_ALL, .find = is_live, .content = scores, .size = scores_size,
     .watch = watch_scores},
    {"queue", TREE_FOLDER, ROLES_ALL, .children = QUEUE_NODES},
    {"runners", TREE_FOLDER, ROLES_GRADING, .children = RUNNERS_NODES, .list = runners_list},
    {"runs", TREE_FOLDER, ROLES_SUBMITTING, .children = RUNS_NODES, .list = runs_list},
    {"problems", TREE_FOLDER, ROLES_SUBMITTING, .children = PROBLEMS_NODES, .list = problems_list,
     .staging_limit = package_limit},
    {"contests", TREE_FOLDER, ROLES_SUBMITTING | ROLE_PUBLIC, .children = CONTESTS_NODES, .list = contests_list,
     .staging_limit = package_limit},
    {"accounts", TREE_FOLDER, ROLES_SUBMITTING, .children = ACCOUNTS_NODES, .list = accounts_list},
    {.rows = NAME_FOLDERS},
    {.rows = REJUDGES_FOLDER},
    {NULL},
};
