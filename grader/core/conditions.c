/* Reading a line of conditions, and finding the runs that meet them. A value that names nothing is refused, since a
 * slip would otherwise leave runs out in silence. */
#include "grader/core/conditions.h"

#include "grader/base/text.h"
#include "grader/contest/contest.h"
#include "grader/core/in_force.h"
#include "grader/core/problems.h"
#include "grader/core/slices.h"
#include "grader/score/verdict.h"
#include "grader/store/contest_records.h"

typedef enum {
    CONDITION_CONTEST,
    CONDITION_PROBLEM,
    CONDITION_VERDICT,
    CONDITION_TEAM,
    CONDITION_LANGUAGE,
    CONDITION_COUNT,
} ConditionKey;

static const char *const KEYS[] = {
    [CONDITION_CONTEST] = "contest", [CONDITION_PROBLEM] = "problem",   [CONDITION_VERDICT] = "verdict",
    [CONDITION_TEAM] = "team",       [CONDITION_LANGUAGE] = "language", NULL};

typedef struct {
    char *typed[CONDITION_COUNT]; /* NULL where there is no such condition */

    /* What they come to. Each is empty where any will do. */
    Contest *contest; /* without one, a typed contest is a request's label */
    char *alias;
    const char *team, *language;
    unsigned verdicts; /* a bit for each */
} Conditions;

static void conditions_clear(Conditions *conditions)
{
    for (ConditionKey key = 0; key < CONDITION_COUNT; key++)
        g_free(conditions->typed[key]);
    g_clear_pointer(&conditions->contest, contest_unref);
    g_free(conditions->alias);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conditions, conditions_clear)

/* The words */

static ConditionKey key_of(const char *word)
{
    size_t length = strcspn(word, "=");
    ConditionKey key = 0;
    while (KEYS[key] && (strlen(KEYS[key]) != length || g_ascii_strncasecmp(KEYS[key], word, length) != 0))
        key++;
    return word[length] ? key : CONDITION_COUNT;
}

bool conditions_begin(const char *line)
{
    return key_of(line) != CONDITION_COUNT;
}

/* A value goes on up to the next key, so it may hold blanks. */
static bool read_words(Conditions *conditions, const char *line, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_auto(GStrv) words = g_regex_split_simple("\\s(?=\\w+=)", valid, 0, 0);
    for (char **word = words; *word; word++) {
        g_autofree char *shown = text_quote(g_strstrip(*word));
        ConditionKey key = key_of(*word);
        if (key == CONDITION_COUNT)
            return fail(error, ERROR_INVALID,
                        "\"%s\" is no condition. Use contest=, problem=, verdict=, team= or language=.", shown);
        if (conditions->typed[key])
            return fail(error, ERROR_INVALID, "A line has %s= twice. Give each a line of its own.", KEYS[key]);
        conditions->typed[key] = g_strchug(g_strdup(strchr(*word, '=') + 1));
    }
    return true;
}

/* Their meaning */

static bool refuse(const Conditions *conditions, ConditionKey key, const char *way_out, GError **error)
{
    g_autofree char *shown = text_quote(conditions->typed[key]);
    return fail(error, ERROR_INVALID, "There is no %s \"%s\". %s", KEYS[key], shown, way_out);
}

static bool find_contest(Conditions *conditions, Db *db, const char *within, GError **error)
{
    const char *typed = conditions->typed[CONDITION_CONTEST];
    if (within && typed && !g_str_equal(typed, within))
        return refuse(conditions, CONDITION_CONTEST, "This folder takes only its own contest's runs.", error);
    if (!within && !typed)
        return true;
    g_auto(ContestRow) row = {0};
    if (store_contest(db, within ?: typed, &row)) {
        conditions->contest = contest_from_json(row.model, error);
        return conditions->contest;
    }
    if (typed && !store_has_contest_label(db, typed))
        return refuse(conditions, CONDITION_CONTEST, "Give its name as contests/ has it.", error);
    return true;
}

/* The id of the first contest that has this problem, or NULL. */
static char *contest_with_problem(Db *db, const char *name)
{
    g_autofree char *id = store_contest_after(db, "");
    while (id) {
        g_auto(ContestRow) row = {0};
        g_autoptr(Contest) contest = store_contest(db, id, &row) ? contest_from_json(row.model, NULL) : NULL;
        if (contest && contest_problem(contest, name))
            return g_steal_pointer(&id);
        g_autofree char *before = id;
        id = store_contest_after(db, before);
    }
    return NULL;
}

static bool find_problem(Conditions *conditions, Db *db, GError **error)
{
    const char *typed = conditions->typed[CONDITION_PROBLEM];
    if (!typed)
        return true;
    if (conditions->contest) {
        g_autofree char *prefix = g_strconcat(conditions->contest->id, CONTEST_SEPARATOR, NULL);
        const char *name = g_str_has_prefix(typed, prefix) ? typed + strlen(prefix) : typed;
        const ContestProblem *problem = contest_problem(conditions->contest, name);
        if (!problem)
            return refuse(conditions, CONDITION_PROBLEM, "Give the id or the label of one of the contest's.", error);
        conditions->alias = g_strconcat(prefix, problem->id, NULL);
        return true;
    }
    /* A problem that the bridge fetches has runs without being installed. */
    conditions->alias = store_problem_has_runs(db, typed) ? g_strdup(typed) : problem_alias(db, typed, error);
    g_autofree char *contest = conditions->alias ? NULL : contest_with_problem(db, typed);
    if (!contest)
        return conditions->alias;
    g_clear_error(error);
    return fail(error, ERROR_INVALID, "The problem \"%s\" is in a contest. Say which, as in contest=%s problem=%s.",
                typed, contest, typed);
}

static bool find_team(Conditions *conditions, GError **error)
{
    const char *typed = conditions->typed[CONDITION_TEAM];
    const Contest *contest = conditions->contest;
    if (!typed)
        return true;
    if (!contest)
        return fail(error, ERROR_INVALID, "team= needs a contest= that is in contests/.");
    conditions->team = contest_has_team(contest, typed) ? typed : contest_team_of(contest, typed);
    if (!conditions->team)
        return refuse(conditions, CONDITION_TEAM, "Give its id, as scoreboard.csv has it.", error);
    return true;
}

static bool find_language(Conditions *conditions, const Core *core, GError **error)
{
    if (!conditions->typed[CONDITION_LANGUAGE])
        return true;
    g_autofree char *word = g_ascii_strdown(conditions->typed[CONDITION_LANGUAGE], -1);
    conditions->language = g_hash_table_lookup(core->extensions, word);
    if (!conditions->language)
        return refuse(conditions, CONDITION_LANGUAGE, "Give an id or an extension, such as java or py.", error);
    return true;
}

static bool find_verdicts(Conditions *conditions, GError **error)
{
    if (!conditions->typed[CONDITION_VERDICT])
        return true;
    g_autofree char *upper = g_ascii_strup(conditions->typed[CONDITION_VERDICT], -1);
    g_auto(GStrv) names = g_strsplit(upper, ",", -1);
    bool known = *names;
    for (char **name = names; known && *name; name++) {
        Verdict verdict = 0;
        known = verdict_parse(g_strstrip(*name), &verdict);
        conditions->verdicts |= 1U << verdict;
    }
    if (!known)
        return refuse(conditions, CONDITION_VERDICT, "Give one such as TLE, or several such as WA,RTE.", error);
    /* There the scoreboard and the teams see a partial answer as a wrong one. */
    bool pass_fail = conditions->contest && conditions->contest->terms.ranking == RANKING_PASS_FAIL;
    if (pass_fail && conditions->verdicts & 1U << VERDICT_WA)
        conditions->verdicts |= 1U << VERDICT_PA;
    return true;
}

/* The runs */

static bool has_verdict(Db *db, gint64 id, unsigned verdicts)
{
    g_autoptr(Result) result = result_in_force(db, id, store_result(db, id, 0));
    Verdict verdict = 0;
    return result && verdict_parse(result->verdict, &verdict) && verdicts & 1U << verdict;
}

static bool meets(const Conditions *conditions, Db *db, const Run *run)
{
    const char *label = conditions->contest ? NULL : conditions->typed[CONDITION_CONTEST];
    if (label && g_strcmp0(run->contest, label) != 0)
        return false;
    /* A contest may have changed the letter case of a problem's id. */
    if (conditions->alias && g_ascii_strcasecmp(run->problem, conditions->alias) != 0)
        return false;
    if (conditions->team && g_strcmp0(run->user, conditions->team) != 0)
        return false;
    if (conditions->language && !g_str_equal(run->language, conditions->language))
        return false;
    return !conditions->verdicts || has_verdict(db, run->id, conditions->verdicts);
}

static void add_runs(const Conditions *conditions, Db *db, GByteArray *runs)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (conditions->contest)
        store_runs_of_contest(db, conditions->contest->id, ids);
    else if (conditions->alias)
        store_runs_of_problem(db, conditions->alias, ids);
    else
        store_list_runs(db, NULL, 0, -1, ids);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Run) run = store_run(db, g_array_index(ids, gint64, i));
        if (run && meets(conditions, db, run))
            run_set_add(runs, run->id);
    }
}

bool conditions_select(const Core *core, Db *db, const char *contest, const char *line, GByteArray *runs,
                       GError **error)
{
    g_auto(Conditions) conditions = {0};
    if (!read_words(&conditions, line, error) || !find_contest(&conditions, db, contest, error))
        return false;
    if (!find_problem(&conditions, db, error) || !find_team(&conditions, error))
        return false;
    if (!find_language(&conditions, core, error) || !find_verdicts(&conditions, error))
        return false;
    add_runs(&conditions, db, runs);
    return true;
}
