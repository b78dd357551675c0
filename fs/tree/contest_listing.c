/* contests/ID/runs.json, find/FILTER, teams.json and languages.json: lists that a page needs in one read. */
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

/* Runs in one listing. Also the most try-outs that it looks at, since each of those is read from the store. */
#define LISTED_RUNS 100

#define PENDING "pending"

typedef struct {
    Place *place;
    const char *problem, *team, *language, *verdict; /* NULL for any; the team "" is the staff */
    gint64 before;
    json_t *runs;
    guint try_outs_read;
} RunListing;

static const Contest *contest_at(const Place *place)
{
    return place->contest->clock->contest;
}

/* Where no score counts, a partial answer is a wrong one. */
static const char *verdict_of(const Contest *contest, const ContestRun *run)
{
    if (run->pending)
        return PENDING;
    bool is_wrong = run->verdict == VERDICT_PA && contest->terms.ranking == RANKING_PASS_FAIL;
    return verdict_name(is_wrong ? VERDICT_WA : run->verdict);
}

static void add_points(json_t *object, const ContestClock *clock, const ContestProblem *problem, const ContestRun *run)
{
    gint64 days_late = *run->team ? contest_days_late(contest_team_due(clock, run->team), run->time) : 0;
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_mul(points, run->score, problem->points);
    contest_penalise(&clock->contest->terms, days_late, points);
    json_object_set_new(object, "points", fraction_json(points));
    json_object_set_new(object, "max_points", fraction_json(problem->points));
    json_object_set_new(object, "days_late", json_integer(days_late));
}

static json_t *describe_run(const ContestClock *clock, const ContestRun *run)
{
    const Contest *contest = clock->contest;
    const ContestProblem *problem = contest_problem_by_id(contest, run->problem);
    g_autofree char *time = timestamp_text(run->time);
    json_t *object = json_pack("{sI ss ss ss ss ss sb sb}", "id", (json_int_t)run->id, "problem", run->problem, "label",
                               problem ? problem->label : run->problem, "language", run->language, "time", time,
                               "verdict", verdict_of(contest, run), "ignored", run->ignored, "counts",
                               *run->team && contest_run_counts(clock, run));
    if (*run->team) {
        json_object_set_new(object, "team", json_text(run->team, -1));
        json_object_set_new(object, "team_name", json_text(contest_team_name(contest, run->team), -1));
    }
    if (problem && contest->terms.ranking == RANKING_SCORE && contest_run_is_settled(run))
        add_points(object, clock, problem, run);
    return object;
}

static bool fits(const char *wanted, const char *value)
{
    return !wanted || g_ascii_strcasecmp(wanted, value) == 0;
}

static void consider(RunListing *listing, const ContestRun *run)
{
    const Place *place = listing->place;
    if (!contest_sees_source(&place->reader, run))
        return;
    if (listing->team && !g_str_equal(listing->team, run->team))
        return;
    if (!fits(listing->problem, run->problem) || !fits(listing->language, run->language))
        return;
    if (fits(listing->verdict, verdict_of(contest_at(place), run)))
        json_array_append_new(listing->runs, describe_run(place->contest->clock, run));
}

static bool is_full(const RunListing *listing)
{
    return json_array_size(listing->runs) == LISTED_RUNS || listing->try_outs_read == LISTED_RUNS;
}

/* Each of these two goes from the newest run back, and leaves `before` where to go on; or 0 if there is no more. */

static void list_of_team(RunListing *listing, const char *team)
{
    const GPtrArray *runs = contest_team_runs(listing->place->contest, team);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const ContestRun *run = runs->pdata[i];
        if (run->id >= listing->before)
            continue;
        if (is_full(listing))
            return;
        consider(listing, run);
        listing->before = run->id;
    }
    listing->before = 0;
}

static void list_of_all(RunListing *listing)
{
    const HostedContest *hosted = listing->place->contest;
    guint of_teams = hosted->runs->len;
    for (guint i = hosted->run_ids->len; i-- > 0;) {
        gint64 id = g_array_index(hosted->run_ids, gint64, i);
        const ContestRun *run = of_teams ? hosted->runs->pdata[of_teams - 1] : NULL;
        bool is_try_out = !run || run->id != id;
        if (!is_try_out)
            of_teams--;
        if (id >= listing->before)
            continue;
        if (is_full(listing))
            return;
        g_autoptr(ContestRun) try_out = is_try_out ? contest_read_try_out(listing->place->core, id) : NULL;
        listing->try_outs_read += is_try_out;
        if (try_out || !is_try_out)
            consider(listing, try_out ?: run);
        listing->before = id;
    }
    listing->before = 0;
}

static GBytes *make_listing(RunListing *listing)
{
    const ContestReader *reader = &listing->place->reader;
    const char *team = reader->kind == READER_TEAM ? reader->team : listing->team;
    listing->runs = json_array();
    if (team && *team)
        list_of_team(listing, team);
    else
        list_of_all(listing);
    json_t *next = listing->before ? json_integer(listing->before) : json_null();
    g_autoptr(json_t) object = json_pack("{so so}", "runs", listing->runs, "before", next);
    return json_line(object);
}

static GBytes *newest_runs(Place *place)
{
    return make_listing(&(RunListing){place, .before = G_MAXINT64});
}

/* A filter is KEY=VALUE,KEY=VALUE, with values percent-encoded. Gives its terms, which `listing` borrows; or NULL. */
static GHashTable *read_filter(Place *place, RunListing *listing)
{
    g_autoptr(GHashTable) terms = g_uri_parse_params(place->name, -1, ",", G_URI_PARAMS_NONE, NULL);
    if (!terms)
        return NULL;
    const char *before = g_hash_table_lookup(terms, "before");
    *listing = (RunListing){place,
                            .problem = g_hash_table_lookup(terms, "problem"),
                            .team = g_hash_table_lookup(terms, "team"),
                            .language = g_hash_table_lookup(terms, "language"),
                            .verdict = g_hash_table_lookup(terms, "verdict"),
                            .before = before ? run_number_parse(before) : G_MAXINT64};
    guint known = !!listing->problem + !!listing->team + !!listing->language + !!listing->verdict + !!before;
    if (known != g_hash_table_size(terms) || !listing->before)
        return NULL;
    return g_steal_pointer(&terms);
}

static bool find_filter(Place *place)
{
    RunListing listing;
    g_autoptr(GHashTable) terms = read_filter(place, &listing);
    return terms && is_live(place);
}

static GBytes *found_runs(Place *place)
{
    RunListing listing;
    g_autoptr(GHashTable) terms = read_filter(place, &listing);
    if (!terms)
        return NULL;
    bool by_label = listing.problem && place_sees_problems(place);
    const ContestProblem *problem = by_label ? contest_problem(contest_at(place), listing.problem) : NULL;
    if (problem)
        listing.problem = problem->id;
    return make_listing(&listing);
}

static json_t *describe_team(const ContestClock *clock, const char *id)
{
    return json_pack("{so so sI sb}", "id", json_text(id, -1), "name",
                     json_text(contest_team_name(clock->contest, id), -1), "extension",
                     (json_int_t)(contest_team_extension(clock, id) / G_USEC_PER_SEC), "disqualified",
                     contest_is_disqualified(clock, id));
}

/* The listed teams, and any other that has submitted. */
static GBytes *teams(Place *place)
{
    const Contest *contest = contest_at(place);
    g_autoptr(json_t) list = json_array();
    for (guint i = 0; i < contest->team_count; i++)
        json_array_append_new(list, describe_team(place->contest->clock, contest->teams[i].id));
    g_autoptr(GList) active = g_list_sort(g_hash_table_get_keys(place->contest->teams), (GCompareFunc)strcmp);
    for (const GList *team = active; team; team = team->next)
        if (!contest_team(contest, team->data))
            json_array_append_new(list, describe_team(place->contest->clock, team->data));
    return json_line(list);
}

static GBytes *languages(Place *place)
{
    g_autoptr(json_t) list = contest_languages(place->core, contest_at(place));
    return json_line(list);
}

static bool takes_part(Place *place)
{
    return place->reader.kind != READER_PUBLIC && is_live(place);
}

static const Node FIND_NODES[] = {{"*", TREE_FILE, .find = find_filter, .content = found_runs}, {NULL}};

const Node CONTEST_LISTING_NODES[] = {
    {"runs.json", TREE_FILE, .find = takes_part, .content = newest_runs},
    {"find", TREE_FOLDER, .find = takes_part, .children = FIND_NODES},
    {"languages.json", TREE_FILE, .find = takes_part, .content = languages},
    {"teams.json", TREE_FILE, .needs = SIGHT_ALL, .find = is_live, .content = teams},
    {NULL},
};
