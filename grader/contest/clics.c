/* One function for each kind of ICPC's objects, and the table of endpoints. */
#include "grader/contest/clics.h"

#include "grader/contest/awards.h"

/* ICPC has no PA or VE, and calls RFE a security violation. */
static const struct {
    const char *id;
    Verdict verdict;
    bool penalty;
} JUDGEMENT_TYPES[] = {
    {"AC", VERDICT_AC, false},  {"WA", VERDICT_WA, true},   {"TLE", VERDICT_TLE, true},
    {"RTE", VERDICT_RTE, true}, {"MLE", VERDICT_MLE, true}, {"OLE", VERDICT_OLE, true},
    {"SV", VERDICT_RFE, true},  {"CE", VERDICT_CE, false},  {"JE", VERDICT_JE, false},
};

static const Contest *contest_of(const ClicsView *view)
{
    return view->snapshot->clock->contest;
}

static void set_if_given(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text, -1));
}

static void set_if_matching(json_t *object, const char *key, const char *text, const char *pattern)
{
    if (text && g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
        set_if_given(object, key, text);
}

static json_t *named(const char *id, const char *name)
{
    return json_pack("{so so}", "id", clics_id(id), "name", json_text(name, -1));
}

static json_t *contest_object(const ClicsView *view)
{
    const ContestClock *clock = view->snapshot->clock;
    const ContestTerms *terms = &clock->contest->terms;
    gint64 duration = terms->duration + clock->extension;
    gint64 freeze = terms->freeze;
    if (clock->start != CONTEST_NEVER) {
        /* ICPC has no contest without an end, so one that has none lasts a century. */
        duration = clock->end == CONTEST_NEVER ? 10 * CONTEST_LONGEST : MAX(0, clock->end - clock->start);
        freeze = clock->freeze < clock->end ? clock->end - clock->freeze : 0;
    }
    json_t *object = named(clock->contest->id, clock->contest->name);
    set_if_given(object, "formal_name", terms->formal_name);
    json_object_set_new(object, "start_time", clics_time(clock->start));
    json_object_set_new(object, "duration", clics_length(duration));
    if (freeze)
        json_object_set_new(object, "scoreboard_freeze_duration", clics_length(freeze));
    if (clock->thaw != CONTEST_NEVER)
        json_object_set_new(object, "scoreboard_thaw_time", clics_time(clock->thaw));
    set_if_given(object, "scoreboard_type", terms->ranking == RANKING_SCORE ? "score" : "pass-fail");
    if (terms->ranking == RANKING_PASS_FAIL)
        json_object_set_new(object, "penalty_time", clics_length(terms->penalty));
    return object;
}

json_t *clics_state(const ContestClock *clock, gint64 now)
{
    gint64 last = clock->freeze == CONTEST_NEVER ? clock->finalized : MAX(clock->finalized, clock->thaw);
    const struct {
        const char *key;
        gint64 time;
    } moments[] = {{"started", clock->start}, {"frozen", clock->freeze},       {"ended", clock->end},
                   {"thawed", clock->thaw},   {"finalized", clock->finalized}, {"end_of_updates", last}};
    json_t *state = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++) {
        bool has_come = now >= clock->start && now >= moments[i].time;
        json_object_set_new(state, moments[i].key, clics_time(has_come ? moments[i].time : CONTEST_NEVER));
    }
    return state;
}

static json_t *state_object(const ClicsView *view)
{
    return clics_state(view->snapshot->clock, view->snapshot->now);
}

static json_t *judgement_types(const ClicsView *view)
{
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(JUDGEMENT_TYPES); i++) {
        json_t *type = named(JUDGEMENT_TYPES[i].id, verdict_meaning(JUDGEMENT_TYPES[i].verdict));
        json_object_set_new(type, "penalty", json_boolean(JUDGEMENT_TYPES[i].penalty));
        json_object_set_new(type, "solved", json_boolean(JUDGEMENT_TYPES[i].verdict == VERDICT_AC));
        json_array_append_new(list, type);
    }
    return list;
}

json_t *clics_language(const char *id, const char *name, const char *const *extensions)
{
    json_t *endings = json_array();
    for (; extensions && *extensions; extensions++)
        json_array_append_new(endings, json_text(*extensions, -1));
    json_t *language = named(id, name);
    json_object_set_new(language, "entry_point_required", json_false());
    json_object_set_new(language, "extensions", endings);
    return language;
}

static json_t *languages(const ClicsView *view)
{
    return json_deep_copy(view->languages) ?: json_array();
}

static json_t *problems(const ClicsView *view)
{
    const Contest *contest = contest_of(view);
    json_t *list = json_array();
    if (!contest_sees_problems(view->snapshot->clock, &view->reader, view->snapshot->now))
        return list;
    for (guint i = 0; i < contest->problem_count; i++) {
        const ContestProblem *problem = &contest->problems[i];
        json_t *object = named(problem->id, problem->name);
        set_if_given(object, "label", problem->label);
        json_object_set_new(object, "ordinal", json_integer(i));
        json_object_set_new(object, "test_data_count", json_integer(problem->cases));
        set_if_given(object, "color", problem->color);
        set_if_matching(object, "rgb", problem->rgb, "^#([A-Fa-f0-9]{3}){1,2}$");
        gint64 milliseconds = problem->time_limit / 1000;
        if (milliseconds)
            json_object_set_new(object, "time_limit", json_plain_number((double)milliseconds / 1000));
        if (contest->terms.ranking == RANKING_SCORE)
            json_object_set_new(object, "max_score", fraction_json(problem->points));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *groups(const ClicsView *view)
{
    const Contest *contest = contest_of(view);
    json_t *list = json_array();
    const ContestTeam *own = view->reader.team ? contest_team(contest, view->reader.team) : NULL;
    for (const ContestGroup *group = contest->groups; group < contest->groups + contest->group_count; group++) {
        bool is_own = own && g_strv_contains(own->groups, group->id);
        bool is_shown = !group->hidden && contest_sees_standings(contest, &view->reader);
        if (is_own || is_shown || view->reader.kind == READER_STAFF)
            json_array_append_new(list, named(group->id, group->name));
    }
    return list;
}

static json_t *organizations(const ClicsView *view)
{
    const Contest *contest = contest_of(view);
    json_t *list = json_array();
    const ContestTeam *own = view->reader.team ? contest_team(contest, view->reader.team) : NULL;
    for (guint i = 0; i < contest->organization_count; i++) {
        const ContestOrganization *organization = &contest->organizations[i];
        bool is_own = own && g_strcmp0(own->organization, organization->id) == 0;
        if (!is_own && !contest_sees_standings(contest, &view->reader))
            continue;
        json_t *object = named(organization->id, organization->name);
        set_if_given(object, "formal_name", organization->formal_name);
        set_if_matching(object, "country", organization->country, "^[A-Z]{3}$");
        json_array_append_new(list, object);
    }
    return list;
}

json_t *clics_team(const ClicsView *view, const char *id)
{
    const ContestTeam unlisted = {.id = id, .name = id, .label = id};
    const ContestTeam *team = contest_team(contest_of(view), id) ?: &unlisted;
    json_t *object = named(id, team->name);
    set_if_given(object, "label", team->label);
    set_if_given(object, "display_name", team->display_name);
    set_if_given(object, "icpc_id", team->icpc_id);
    if (team->organization)
        json_object_set_new(object, "organization_id", clics_id(team->organization));
    json_t *group_ids = json_array();
    for (const char **group = team->groups; group && *group; group++)
        json_array_append_new(group_ids, clics_id(*group));
    json_object_set_new(object, "group_ids", group_ids);
    bool hidden = team->hidden || contest_is_disqualified(view->snapshot->clock, id);
    json_object_set_new(object, "hidden", json_boolean(hidden));
    return object;
}

/* Even staff get only the runs that count, because a reader of the feed would count whatever is in it. */
static Sight sight_of(const ClicsView *view, const ContestRun *run)
{
    const ContestSnapshot *snapshot = view->snapshot;
    if (!contest_run_counts(snapshot->clock, run) ||
        !contest_sees_problems(snapshot->clock, &view->reader, snapshot->now))
        return SIGHT_NONE;
    return contest_sight(snapshot->clock, &view->reader, run, snapshot->now);
}

static void add_team_once(const ClicsView *view, const char *id, GHashTable *added, json_t *list)
{
    if (id && g_hash_table_add(added, (void *)id))
        json_array_append_new(list, clics_team(view, id));
}

/* The listed teams, and any other that a submission or a clarification names. */
static json_t *teams(const ClicsView *view)
{
    const Contest *contest = contest_of(view);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *list = json_array();
    for (guint i = 0; i < contest->team_count; i++)
        if (contest_sees_team(contest, &view->reader, contest->teams[i].id))
            add_team_once(view, contest->teams[i].id, added, list);
    for (guint i = 0; contest->open_to_all && i < view->snapshot->runs->len; i++) {
        const ContestRun *run = view->snapshot->runs->pdata[i];
        if (sight_of(view, run) != SIGHT_NONE)
            add_team_once(view, run->team, added, list);
    }
    for (guint i = 0; contest->open_to_all && i < view->snapshot->messages->len; i++) {
        const ContestMessage *message = view->snapshot->messages->pdata[i];
        if (contest_sees_message(contest, &view->reader, message))
            add_team_once(view, message->from ?: message->to, added, list);
    }
    return list;
}

json_t *clics_submission(const ClicsView *view, const ContestRun *run)
{
    if (sight_of(view, run) == SIGHT_NONE)
        return NULL;
    const ContestClock *clock = view->snapshot->clock;
    json_t *files = json_array();
    if (contest_sees_source(&view->reader, run)) {
        g_autoptr(json_t) contest = clics_id(clock->contest->id);
        json_t *href =
            json_sprintf("contests/%s/submissions/%" G_GINT64_FORMAT "/files", json_string_value(contest), run->id);
        json_array_append_new(
            files, json_pack("{so ss ss}", "href", href, "filename", "files.zip", "mime", "application/zip"));
    }
    const ContestProblem *problem = contest_problem_by_id(clock->contest, run->problem);
    return json_pack("{so so so so so so sn so}", "id", clics_number_id(run->id), "language_id",
                     clics_id(run->language), "problem_id", clics_id(problem->id), "team_id", clics_id(run->team),
                     "time", clics_time(run->time), "contest_time", clics_contest_time(clock, run->time), "entry_point",
                     "files", files);
}

/* With scores, ICPC calls any run that earns some accepted. */
static const char *judgement_type(const ContestTerms *terms, const ContestRun *run)
{
    Verdict verdict = run->verdict == VERDICT_VE ? VERDICT_JE : run->verdict;
    if (terms->ranking == RANKING_SCORE && verdict == VERDICT_PA)
        verdict = VERDICT_AC;
    for (size_t i = 0; i < G_N_ELEMENTS(JUDGEMENT_TYPES); i++)
        if (JUDGEMENT_TYPES[i].verdict == verdict)
            return JUDGEMENT_TYPES[i].id;
    return "WA";
}

json_t *clics_judgement(const ClicsView *view, const ContestRun *run)
{
    if (sight_of(view, run) < SIGHT_VERDICT || run->pending)
        return NULL;
    const ContestClock *clock = view->snapshot->clock;
    const ContestTerms *terms = &clock->contest->terms;
    gint64 end = MAX(run->time, run->judged_at);
    json_t *object =
        json_pack("{so so ss sb so so so so}", "id", clics_number_id(run->id), "submission_id",
                  clics_number_id(run->id), "judgement_type_id", judgement_type(terms, run), "current", true,
                  "start_time", clics_time(run->time), "start_contest_time", clics_contest_time(clock, run->time),
                  "end_time", clics_time(end), "end_contest_time", clics_contest_time(clock, end));
    if (terms->ranking == RANKING_SCORE) {
        g_auto(Fraction) points;
        mpq_init(points);
        if (contest_run_is_settled(run))
            mpq_mul(points, run->score, contest_problem_by_id(clock->contest, run->problem)->points);
        contest_penalise(terms, contest_days_late(contest_team_due(clock, run->team), run->time), points);
        json_object_set_new(object, "score", fraction_json(points));
    }
    return object;
}

/* An answer for everyone must not point to a question that they cannot see. */
static bool sees_its_question(const ClicsView *view, const ContestMessage *answer)
{
    const Contest *contest = view->snapshot->clock->contest;
    const GPtrArray *messages = view->snapshot->messages;
    if (answer->reply_to < 1 || answer->reply_to > messages->len)
        return false;
    const ContestMessage *question = messages->pdata[answer->reply_to - 1];
    return contest_sees_message(contest, &view->reader, question) && contest_has_team(contest, question->from);
}

json_t *clics_clarification(const ClicsView *view, const ContestMessage *message)
{
    const ContestClock *clock = view->snapshot->clock;
    const char *team = message->from ?: message->to;
    if (!contest_sees_message(clock->contest, &view->reader, message))
        return NULL;
    if (team && !contest_has_team(clock->contest, team))
        return NULL;
    json_t *object =
        json_pack("{so so so so}", "id", clics_number_id(message->id), "text", json_text(message->text, -1), "time",
                  clics_time(message->time), "contest_time", clics_contest_time(clock, message->time));
    if (message->from)
        json_object_set_new(object, "from_team_id", clics_id(message->from));
    if (message->to)
        json_object_set_new(object, "to_team_ids", json_pack("[o]", clics_id(message->to)));
    if (message->problem && contest_problem_by_id(clock->contest, message->problem) &&
        contest_sees_problems(clock, &view->reader, view->snapshot->now))
        json_object_set_new(object, "problem_id", clics_id(message->problem));
    if (sees_its_question(view, message))
        json_object_set_new(object, "reply_to_id", clics_number_id(message->reply_to));
    return object;
}

static json_t *clarifications(const ClicsView *view)
{
    json_t *list = json_array();
    for (guint i = 0; i < view->snapshot->messages->len; i++) {
        json_t *object = clics_clarification(view, view->snapshot->messages->pdata[i]);
        if (object)
            json_array_append_new(list, object);
    }
    return list;
}

static json_t *awards(const ClicsView *view)
{
    g_autoptr(GArray) given = contest_awards(view->snapshot, &view->reader);
    json_t *list = json_array();
    for (guint i = 0; i < given->len; i++) {
        const ContestAward *award = &g_array_index(given, ContestAward, i);
        json_t *ids = json_array();
        for (guint t = 0; t < award->teams->len; t++)
            json_array_append_new(ids, clics_id(award->teams->pdata[t]));
        json_array_append_new(list, json_pack("{so so so}", "id", clics_id(award->id), "citation",
                                              json_text(award->citation, -1), "team_ids", ids));
    }
    return list;
}

static const struct {
    const char *name;
    json_t *(*make)(const ClicsView *view);
    json_t *(*of_run)(const ClicsView *view, const ContestRun *run); /* in its place, for one object a run */
} ENDPOINTS[] = {
    {"contest", contest_object},
    {"state", state_object},
    {"judgement-types", judgement_types},
    {"languages", languages},
    {"problems", problems},
    {"groups", groups},
    {"organizations", organizations},
    {"teams", teams},
    {"submissions", .of_run = clics_submission},
    {"judgements", .of_run = clics_judgement},
    {"clarifications", clarifications},
    {"awards", awards},
};

static size_t endpoint_index(const char *name)
{
    size_t index = 0;
    while (!g_str_equal(name, ENDPOINTS[index].name))
        index++;
    return index;
}

json_t *clics_endpoint(const ClicsView *view, const char *name)
{
    return ENDPOINTS[endpoint_index(name)].make(view);
}

GBytes *clics_endpoint_line(const ClicsView *view, const char *name)
{
    size_t index = endpoint_index(name);
    if (ENDPOINTS[index].make) {
        g_autoptr(json_t) whole = ENDPOINTS[index].make(view);
        return json_line(whole);
    }
    /* One at a time. As values, all of them together would take ten times the memory of their text. */
    GString *text = g_string_new("[");
    for (guint i = 0; i < view->snapshot->runs->len; i++) {
        g_autoptr(json_t) object = ENDPOINTS[index].of_run(view, view->snapshot->runs->pdata[i]);
        if (!object)
            continue;
        g_autofree char *printed = json_print(object);
        g_string_append(text, text->len > 1 ? "," : "");
        g_string_append(text, printed);
    }
    return g_string_free_to_bytes(g_string_append(text, "]\n"));
}

const char *clics_endpoint_name(size_t index)
{
    return index < G_N_ELEMENTS(ENDPOINTS) ? ENDPOINTS[index].name : NULL;
}
