/* contests/ID/problems/: from the start, each problem's handout and limits. Staff also find its version there. */
#include "fs/tree/node.h"
#include "grader/problem/handout.h"
#include "grader/store/store.h"

bool place_sees_problems(Place *place)
{
    return contest_sees_problems(place->contest->clock, &place->reader, contests_now(place->core));
}

/* The public knows the problems' names from the scoreboard, but only those who take part get the statements. */
static bool may_read(Place *place)
{
    return place->reader.kind != READER_PUBLIC && place_sees_problems(place);
}

void contest_problems_list(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    for (guint i = 0; may_read(place) && i < contest->problem_count; i++)
        tree_add_entry(place->call, contest->problems[i].id, true);
    cursor_set(place, NULL);
}

static bool find_problem(Place *place)
{
    place->problem = may_read(place) ? contest_problem(place->contest->clock->contest, place->name) : NULL;
    if (!place->problem)
        return false;
    const char *handout = json_string_value(json_object_get(place->contest->handouts, place->problem->id));
    place->disk = g_build_filename(core_settings(place->core)->state, STORE_PROBLEMS, HANDOUTS_FOLDER, handout, NULL);
    return handout != NULL;
}

static char *version_of(Place *place)
{
    g_autofree char *alias = contest_problem_alias(place->contest->id, place->problem->id);
    return core_problem_version(place->core, alias);
}

/* Times are in seconds, and sizes in bytes. */
static GBytes *description(Place *place)
{
    g_autofree char *hash = version_of(place);
    g_autoptr(Problem) version = core_problem(place->core, hash, &place->call->error);
    if (!version)
        return NULL;
    const ContestProblem *problem = place->problem;
    const Limits *limits = &version->limits;
    g_autoptr(json_t) object = json_pack(
        "{ss ss ss ss* ss* so so sI sI so}", "id", problem->id, "label", problem->label, "name", problem->name, "color",
        problem->color, "rgb", problem->rgb, "points", fraction_json(problem->points), "time_limit",
        json_plain_number((double)limits->time / G_USEC_PER_SEC), "memory_limit", (json_int_t)limits->memory,
        "output_limit", (json_int_t)limits->output, "languages", json_words(version->languages));
    g_autoptr(json_t) rules = language_rules_json(&version->language_rules);
    if (rules)
        json_object_update(object, rules);
    return json_line(object);
}

/* A listing asks only whether it is there, and then goes on with the handout. */
static bool find_version(Place *place)
{
    if (place->call->op == TREE_LIST && g_strv_length(place->segments) == 4)
        return true;
    g_autofree char *version = version_of(place);
    return disk_enter(place, version);
}

static const Node PROBLEM_NODES[] = {
    {"problem.json", TREE_FILE, .content = description},
    {"version", TREE_FOLDER, .needs = SIGHT_ALL, .find = find_version, .children = DISK_NODES, .list = disk_list},
    {.rows = DISK_NODES},
    {NULL},
};

const Node CONTEST_PROBLEMS_NODES[] = {
    {"*", TREE_FOLDER, .find = find_problem, .children = PROBLEM_NODES, .list = disk_list},
    {NULL},
};
