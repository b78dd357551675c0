/* The files of contests/ID/ that are derived from its runs: scoreboards, marks, and ICPC's feed and objects. */
#include "fs/tree/node.h"
#include "grader/contest/feed.h"
#include "grader/contest/scoreboard.h"
#include "grader/core/contest_views.h"

#define OBJECTS_ENDING ".json"

/* Views. Each row's `find` names one, and these three serve it. */

static bool choose(Place *place, ContestFile file, const char *detail)
{
    g_free(place->view);
    place->view = contest_view_argument(place->contest, file, &place->reader, detail);
    return is_live(place);
}

static GBytes *view(Place *place)
{
    return core_view(place->core, &CONTEST_VIEW, place->view, &place->call->error);
}

static gint64 view_size(Place *place)
{
    return core_view_size(place->core, &CONTEST_VIEW, place->view);
}

static Watch *view_watch(Place *place, WatchCheck check, void *data)
{
    return watch_view(place->core, &CONTEST_VIEW, place->view, check, data);
}

#define AS_VIEW .content = view, .size = view_size, .watch = view_watch

/* Scoreboards */

static bool sees_standings(Place *place)
{
    return contest_sees_standings(place->contest->clock->contest, &place->reader);
}

static bool find_text(Place *place)
{
    return sees_standings(place) && choose(place, CONTEST_SCOREBOARD_TEXT, place->group);
}

static bool find_csv(Place *place)
{
    return sees_standings(place) && choose(place, CONTEST_SCOREBOARD_CSV, place->group);
}

static bool find_json(Place *place)
{
    return sees_standings(place) && choose(place, CONTEST_SCOREBOARD_JSON, place->group);
}

static bool find_marks(Place *place)
{
    return choose(place, CONTEST_MARKS, NULL);
}

static bool is_shown(const Place *place, const ContestGroup *group)
{
    return group && (!group->hidden || place->reader.kind == READER_STAFF);
}

static bool find_group(Place *place)
{
    const ContestGroup *group = contest_group(place->contest->clock->contest, place->name);
    place->group = group ? group->id : NULL;
    return is_shown(place, group);
}

static void list_groups(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    for (guint i = 0; i < contest->group_count; i++)
        if (is_shown(place, &contest->groups[i]) && tree_is_name(contest->groups[i].id))
            tree_add_entry(place->call, contest->groups[i].id, true);
    cursor_set(place, NULL);
}

/* All below it is as the public sees it. A listing of the contest only asks whether it is there. */
static bool find_public(Place *place)
{
    ContestReader anyone = {READER_PUBLIC};
    if (g_strv_length(place->segments) > 2)
        place->reader = anyone;
    return contest_sees_standings(place->contest->clock->contest, &anyone);
}

/* score.json costs only as much as the team's own runs. */

static bool is_team(Place *place)
{
    return place->reader.kind == READER_TEAM && is_live(place);
}

static GBytes *own_score(Place *place)
{
    const char *team = place->reader.team;
    g_autoptr(ContestSnapshot) snapshot = contest_snapshot_new(
        place->contest->clock, contest_team_runs(place->contest, team), NULL, contests_now(place->core));
    g_autoptr(Standings) standings = standings_of_team(snapshot, team);
    g_autoptr(json_t) object = scoreboard_own(standings);
    return json_line(object);
}

/* ICPC's feed and objects */

static bool takes_part_or_may_watch(Place *place)
{
    return place->reader.kind != READER_PUBLIC || sees_standings(place);
}

static bool find_feed(Place *place)
{
    return takes_part_or_may_watch(place) && choose(place, CONTEST_FEED, NULL);
}

static bool find_token(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    if (!contest_feed_resumes(contest, &place->reader, place->name, contests_now(place->core)))
        return false;
    return choose(place, CONTEST_FEED, place->name);
}

/* An empty view says that nothing has happened since the token. */
static GBytes *more_of_feed(Place *place)
{
    g_autoptr(GBytes) lines = view(place);
    return lines && g_bytes_get_size(lines) ? g_steal_pointer(&lines) : NULL;
}

static Watch *watch_feed(Place *place, WatchCheck check, void *data)
{
    if (core_view_is_current(place->core, &CONTEST_VIEW, place->view))
        return watch_contest(place->core, place->contest, check, data);
    return view_watch(place, check, data);
}

static bool find_objects(Place *place)
{
    if (!g_str_has_suffix(place->name, OBJECTS_ENDING))
        return false;
    g_autofree char *endpoint = g_strndup(place->name, strlen(place->name) - strlen(OBJECTS_ENDING));
    for (size_t i = 0; clics_endpoint_name(i); i++)
        if (g_str_equal(clics_endpoint_name(i), endpoint))
            return choose(place, CONTEST_OBJECTS, endpoint);
    return false;
}

static void list_objects(Place *place)
{
    for (size_t i = 0; clics_endpoint_name(i); i++) {
        g_autofree char *name = g_strconcat(clics_endpoint_name(i), OBJECTS_ENDING, NULL);
        tree_add_entry(place->call, name, false);
    }
    cursor_set(place, NULL);
}

/* clics/submission/ID costs no more in a large contest. */
static json_t *submission_object(Place *place)
{
    const ContestRun *run = contest_find_run(place->contest, run_number_parse(place->name));
    g_autoptr(ContestSnapshot) snapshot =
        contest_snapshot_new(place->contest->clock, NULL, NULL, contests_now(place->core));
    return run ? clics_submission(&(ClicsView){snapshot, place->reader}, run) : NULL;
}

static bool find_submission(Place *place)
{
    g_autoptr(json_t) object = submission_object(place);
    return object != NULL;
}

static GBytes *submission(Place *place)
{
    g_autoptr(json_t) object = submission_object(place);
    return json_line(object);
}

static const Node SCOREBOARD_NODES[] = {
    {"scoreboard.txt", TREE_FILE, .find = find_text, AS_VIEW},
    {"scoreboard.csv", TREE_FILE, .find = find_csv, AS_VIEW},
    {"scoreboard.json", TREE_FILE, .find = find_json, AS_VIEW},
    {NULL},
};

static const Node GROUP_NODES[] = {{"*", TREE_FOLDER, .find = find_group, .children = SCOREBOARD_NODES}, {NULL}};
static const Node SUBMISSION_NODES[] = {{"*", TREE_FILE, .find = find_submission, .content = submission}, {NULL}};

static const Node OBJECT_NODES[] = {
    {"submission", TREE_FOLDER, .children = SUBMISSION_NODES},
    {"*", TREE_FILE, .find = find_objects, AS_VIEW},
    {NULL},
};

static const Node FEED_NODES[] = {
    {"*", TREE_WAIT, .find = find_token, .content = more_of_feed, .size = size_unknown, .watch = watch_feed,
     .watches_anew = true},
    {NULL},
};

static const Node PUBLISHED_NODES[] = {
    {.rows = SCOREBOARD_NODES},
    {"groups", TREE_FOLDER, .find = sees_standings, .children = GROUP_NODES, .list = list_groups},
    {"event-feed.ndjson", TREE_FILE, .find = find_feed, AS_VIEW},
    {"feed", TREE_FOLDER, .find = takes_part_or_may_watch, .children = FEED_NODES},
    {"clics", TREE_FOLDER, .find = takes_part_or_may_watch, .children = OBJECT_NODES, .list = list_objects},
    {NULL},
};

const Node STANDINGS_NODES[] = {
    {.rows = PUBLISHED_NODES},
    {"score.json", TREE_FILE, .find = is_team, .content = own_score},
    {"marks.csv", TREE_FILE, .needs = SIGHT_ALL, .find = find_marks, AS_VIEW},
    {"public", TREE_FOLDER, .find = find_public, .children = PUBLISHED_NODES},
    {NULL},
};
