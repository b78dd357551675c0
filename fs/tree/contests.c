/* contests/ and contests/ID/: a tree of its own, with the top's queue and names under the contest's scope. */
#include "fs/tree/explain.h"
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/contest/control.h"
#include "grader/core/contest_changes.h"

#define MAX_CONTROL (64 * KIB)

static const char README[] =
    "This folder is a contest or a homework. Submit by copying a file named PROBLEM.EXT, by its id or its label:\n"
    "\n"
    "    cp A.cpp queue/new/ && cat wait/A.cpp\n"
    "\n"
    "state                pending, running, frozen, ended, thawed or final; then its times\n"
    "until/STATE          blocks until it has come that far\n"
    "problems/            from the start: statements, limits, samples and starter files\n"
    "queue/, wait/, verdicts/, results/, runs/   as at the top, for your team\n"
    "runs.json            your newest runs; find/problem=A,verdict=WA has only some\n"
    "try/request, result  run a program on your own input; it does not count\n"
    "score.json           how your team stands on each problem\n"
    "scoreboard.txt       the standings; also .csv and .json, and for each group in groups/\n"
    "event-feed.ndjson    ICPC's event feed; feed/TOKEN blocks until there is more\n"
    "questions/           write a question into new/; it becomes N/, and gets N/answer\n"
    "announcements        what the jury tells everyone\n"
    "rejudges/            staff: mkdir NAME, write to its select, read its changes, write to its apply\n"
    "control              staff write start, end, thaw, finalize, extend 10m [TEAM], disqualify TEAM, undo end ...\n"
    "marks.csv, public/   for staff: each team's marks; what the public sees\n"
    "\n"
    "You see only what your role allows. More: man 5 gradefs\n";

static GBytes *readme(Place *place)
{
    return g_bytes_new_static(README, sizeof README - 1);
}

/* The clock */

static GBytes *state(Place *place)
{
    char *line = contest_state_line(place->contest->clock, place->reader.team, contests_now(place->core));
    return g_bytes_new_take(line, strlen(line));
}

static int state_number(const char *text)
{
    for (int number = CONTEST_PENDING; number <= CONTEST_FINAL; number++)
        if (g_str_has_prefix(text, contest_state_name(number)))
            return number;
    return -1;
}

static bool find_state(Place *place)
{
    int number = state_number(place->name);
    return number >= 0 && g_str_equal(place->name, contest_state_name(number));
}

static void list_states(Place *place)
{
    for (int number = CONTEST_RUNNING; number <= CONTEST_FINAL; number++)
        tree_add_entry(place->call, contest_state_name(number), false);
    cursor_set(place, NULL);
}

/* By the reader's own line, as a team may have more time. */
static GBytes *state_once_reached(Place *place)
{
    g_autofree char *line = contest_state_line(place->contest->clock, place->reader.team, contests_now(place->core));
    return state_number(line) >= state_number(place->name) ? text_bytes("%s", line) : NULL;
}

static Watch *watch_clock(Place *place, WatchCheck check, void *data)
{
    return watch_contest_clock(place->core, place->contest, check, data);
}

static void open_control(Place *place)
{
    place_opened(place, WRITE_BY_LINE, MAX_CONTROL);
}

static void write_control(Place *place)
{
    place_explain(place);
    core_decide(place->core, place->contest, &place->call->caller, place->call->data, place_done, place->call);
}

/* The decisions so far. Writing appends, whatever the offset. */
static GBytes *decisions(Place *place)
{
    GString *text = g_string_new(NULL);
    const GArray *made = place->contest->clock->decisions;
    for (guint i = 0; i < made->len; i++) {
        const ContestDecision *decision = &g_array_index(made, ContestDecision, i);
        g_autofree char *time = timestamp_text(decision->time);
        g_autofree char *line = contest_decision_text(decision);
        g_string_append_printf(text, "%s %s\n", time, line);
    }
    return g_string_free_to_bytes(text);
}

/* contest.json */

static json_t *describe_reader(Place *place)
{
    static const char *const KINDS[] = {[READER_PUBLIC] = "public", [READER_TEAM] = "team", [READER_STAFF] = "staff"};
    const char *team = place->reader.team;
    json_t *you = json_pack("{ss}", "role", KINDS[place->reader.kind]);
    if (!team)
        return you;
    const ContestClock *clock = place->contest->clock;
    json_object_set_new(you, "team", json_text(team, -1));
    json_object_set_new(you, "name", json_text(contest_team_name(clock->contest, team), -1));
    json_object_set_new(you, "disqualified", json_boolean(contest_is_disqualified(clock, team)));
    return you;
}

static json_t *problem_ids(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    json_t *ids = json_array();
    for (guint i = 0; place_sees_problems(place) && i < contest->problem_count; i++)
        json_array_append_new(ids, json_string(contest->problems[i].id));
    return ids;
}

/* Without the present time, so that the file changes only when something has happened. */
static json_t *describe_state(Place *place)
{
    g_autofree char *line = contest_state_line(place->contest->clock, place->reader.team, contests_now(place->core));
    g_auto(GStrv) words = g_strsplit_set(g_strchomp(line), " =", -1);
    json_t *object = json_pack("{ss}", "name", words[0]);
    for (char **pair = words + 1; *pair; pair += 2)
        json_object_set_new(object, pair[0], json_string(pair[1]));
    json_object_del(object, "now");
    return object;
}

static GBytes *description(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    g_autoptr(json_t) object = json_pack("{ss ss}", "id", contest->id, "name", contest->name);
    json_object_update_new(object, contest_terms_json(&contest->terms));
    json_object_set_new(object, "problems", problem_ids(place));
    json_object_set_new(object, "you", describe_reader(place));
    json_object_set_new(object, "state", describe_state(place));
    json_object_set_new(object, "revision", json_integer(contest_own_revision(place->contest, &place->reader)));
    return json_line(object);
}

static GBytes *people(Place *place)
{
    const Contest *contest = place->contest->clock->contest;
    g_autoptr(json_t) all = json_array();
    for (guint i = 0; i < contest->account_count; i++) {
        const ContestAccount *account = &contest->accounts[i];
        json_array_append_new(all, json_pack("{ss ss* ss* ss}", "id", account->username, "name", account->name, "team",
                                             account->team, "role", CONTEST_ACCOUNT_ROLES[account->role]));
    }
    return json_line(all);
}

/* The count starts again with the grader, so the time of that start is part of it. */
static GBytes *revision(Place *place)
{
    return text_bytes("%" G_GINT64_FORMAT ".%" G_GINT64_FORMAT "\n", place->started_at,
                      contest_revision(place->contest, &place->reader));
}

/* runs/ */

static void list_runs(Place *place)
{
    g_autoptr(GArray) ids = contest_list_runs(place->contest, &place->reader, cursor_number(place, 0), PAGE);
    place_list_ids(place, ids);
}

/* contests/ */

/* A visitor is not told of a contest that shows them nothing. */
static bool is_shown(const Place *place, const HostedContest *hosted)
{
    ContestReader anyone = {READER_PUBLIC};
    return place->call->caller.role != ROLE_PUBLIC || contest_sees_standings(hosted->clock->contest, &anyone);
}

static bool find_contest(Place *place)
{
    HostedContest *hosted = core_contest(place->core, place->name);
    if (!hosted || !is_shown(place, hosted))
        return false;
    place->contest = hosted;
    place->reader = contest_caller(hosted, &place->call->caller);
    place->scope.owner = contest_owner(hosted, &place->call->caller);
    place->scope.of_staff = place->reader.kind == READER_STAFF;
    return true;
}

void contests_list(Place *place)
{
    g_autoptr(GPtrArray) all = core_contests(place->core);
    for (guint i = 0; i < all->len; i++) {
        const HostedContest *hosted = all->pdata[i];
        if (is_shown(place, hosted))
            tree_add_entry(place->call, hosted->id, true);
    }
    cursor_set(place, NULL);
}

static const Node UNTIL_NODES[] = {
    {"*", TREE_WAIT, .find = find_state, .content = state_once_reached, .size = size_unknown, .watch = watch_clock},
    {NULL},
};

static const Node CONTEST_NODES[] = {
    {"README", TREE_FILE, .content = readme},
    {"contest.json", TREE_FILE, .find = is_live, .content = description},
    {"state", TREE_FILE, .find = is_live, .content = state},
    {"revision", TREE_FILE, .find = is_live, .content = revision},
    {"people.json", TREE_FILE, .needs = SIGHT_ALL, .find = is_live, .content = people},
    {"until", TREE_FOLDER, .children = UNTIL_NODES, .list = list_states},
    {"control", TREE_FILE, .needs = SIGHT_ALL, .open = open_control, .write = write_control},
    {"decisions", TREE_FILE, .needs = SIGHT_ALL, .find = is_live, .content = decisions},
    {.rows = EXPLANATION_NODES},
    {"problems", TREE_FOLDER, ROLES_SUBMITTING, .children = CONTEST_PROBLEMS_NODES, .list = contest_problems_list},
    {"queue", TREE_FOLDER, ROLES_SUBMITTING, .children = SCOPED_QUEUE_NODES},
    {"runs", TREE_FOLDER, ROLES_SUBMITTING, .children = RUNS_NODES, .list = list_runs},
    {.rows = CONTEST_LISTING_NODES},
    {.rows = TRY_FOLDER},
    {.rows = NAME_FOLDERS},
    {.rows = STANDINGS_NODES},
    {.rows = MESSAGE_NODES},
    {.rows = REJUDGES_FOLDER},
    {NULL},
};

const Node CONTESTS_NODES[] = {
    {"*", TREE_FOLDER, .find = find_contest, .children = CONTEST_NODES},
    {.rows = UPLOAD_NODES},
    {NULL},
};
