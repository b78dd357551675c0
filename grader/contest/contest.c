/* The model, built over its JSON document. Reading a folder and reading the store both end here. */
#include "grader/contest/contest.h"

#include "grader/base/digest.h"
#include "grader/base/error.h"

const char *const CONTEST_ACCOUNT_ROLES[] = {"team", "jury", "admin", "spectator", NULL};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool build_problems(Contest *contest, const json_t *list)
{
    contest->problems = g_new0(ContestProblem, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const json_t *package = json_object_get(entry, "package");
        ContestProblem *problem = &contest->problems[contest->problem_count++];
        mpq_init(problem->points);
        problem->id = text_of(entry, "id");
        problem->label = text_of(entry, "label");
        problem->name = text_of(entry, "name") ?: text_of(package, "title") ?: problem->id;
        problem->path = text_of(entry, "path");
        problem->color = text_of(entry, "color");
        problem->rgb = text_of(entry, "rgb");
        problem->cases = (int)json_integer_value(json_object_get(package, "cases"));
        problem->time_limit = json_integer_value(json_object_get(package, "time_limit"));
        problem->listed_time = json_integer_value(json_object_get(entry, "time_limit"));
        problem->listed_memory = json_integer_value(json_object_get(entry, "memory_limit"));
        problem->listed_output = json_integer_value(json_object_get(entry, "output_limit"));
        const char *points = text_of(entry, "points") ?: text_of(package, "points") ?: "1";
        if (!problem->id || !problem->label || !fraction_parse(problem->points, points))
            return false;
    }
    return true;
}

static bool build_groups(Contest *contest, const json_t *list)
{
    contest->groups = g_new0(ContestGroup, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        ContestGroup *group = &contest->groups[contest->group_count++];
        group->id = text_of(entry, "id");
        group->name = text_of(entry, "name") ?: group->id;
        group->hidden = json_is_true(json_object_get(entry, "hidden"));
        if (!group->id)
            return false;
    }
    return true;
}

static bool build_organizations(Contest *contest, const json_t *list)
{
    contest->organizations = g_new0(ContestOrganization, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        ContestOrganization *organization = &contest->organizations[contest->organization_count++];
        organization->id = text_of(entry, "id");
        organization->name = text_of(entry, "name") ?: organization->id;
        organization->formal_name = text_of(entry, "formal_name");
        organization->country = text_of(entry, "country");
        if (!organization->id)
            return false;
    }
    return true;
}

static bool join_groups(const Contest *contest, ContestTeam *team, const json_t *ids)
{
    team->groups = g_new0(const char *, json_array_size(ids) + 1);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const ContestGroup *group = contest_group(contest, json_string_value(json_array_get(ids, i)) ?: "");
        if (!group)
            return false;
        team->groups[i] = group->id;
        if (group->hidden)
            team->hidden = true;
    }
    return true;
}

static bool build_teams(Contest *contest, const json_t *list)
{
    contest->teams = g_new0(ContestTeam, json_array_size(list));
    contest->open_to_all = json_array_size(list) == 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        ContestTeam *team = &contest->teams[contest->team_count++];
        team->id = text_of(entry, "id");
        team->display_name = text_of(entry, "display_name");
        team->name = text_of(entry, "name") ?: team->display_name ?: team->id;
        team->label = text_of(entry, "label") ?: team->id;
        team->icpc_id = text_of(entry, "icpc_id");
        team->organization = text_of(entry, "organization_id");
        team->hidden = json_is_true(json_object_get(entry, "hidden"));
        if (!team->id || !join_groups(contest, team, json_object_get(entry, "group_ids")))
            return false;
        g_hash_table_insert(contest->teams_by_id, (void *)team->id, team);
    }
    return true;
}

static bool build_accounts(Contest *contest, const json_t *list)
{
    contest->accounts = g_new0(ContestAccount, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        ContestAccount *account = &contest->accounts[contest->account_count++];
        account->username = text_of(entry, "username");
        account->name = text_of(entry, "name") ?: account->username;
        account->team = text_of(entry, "team_id");
        account->role = ACCOUNT_TEAM;
        while (account->role < ACCOUNT_SPECTATOR &&
               g_strcmp0(text_of(entry, "role"), CONTEST_ACCOUNT_ROLES[account->role]) != 0)
            account->role++;
        if (!account->username)
            return false;
        g_hash_table_insert(contest->accounts_by_name, (void *)account->username, account);
    }
    return true;
}

/* In this order, because teams refer to groups. */
static const struct {
    const char *key;
    bool (*build)(Contest *contest, const json_t *list);
} LISTS[] = {
    {"problems", build_problems}, {"groups", build_groups},     {"organizations", build_organizations},
    {"teams", build_teams},       {"accounts", build_accounts},
};

Contest *contest_from_document(json_t *document, GError **error)
{
    g_autoptr(Contest) contest = g_atomic_rc_box_new0(Contest);
    contest->document = json_incref(document);
    contest->teams_by_id = g_hash_table_new(g_str_hash, g_str_equal);
    contest->accounts_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    bool homework = json_is_true(json_object_get(document, "homework"));
    if (!contest_terms_parse(&contest->terms, json_object_get(document, "terms"), homework, error))
        return NULL;
    contest->id = text_of(document, "id") ?: "";
    contest->name = contest->terms.name ?: contest->terms.formal_name ?: contest->id;

    for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++) {
        const json_t *list = json_object_get(document, LISTS[i].key);
        if (!json_is_array(list) || !LISTS[i].build(contest, list)) {
            fail(error, ERROR_INVALID, "The stored %s of contest \"%s\" are damaged. Install it again.", LISTS[i].key,
                 contest->id);
            return NULL;
        }
    }
    g_autofree char *text = contest_to_json(contest);
    Digest digest = digest_sha256(text, strlen(text));
    g_strlcpy(contest->digest, digest.hex, sizeof contest->digest);
    return g_steal_pointer(&contest);
}

Contest *contest_from_json(const char *text, GError **error)
{
    g_autoptr(json_t) document = json_parse_object(text, strlen(text), "A stored contest", error);
    return document ? contest_from_document(document, error) : NULL;
}

char *contest_to_json(const Contest *contest)
{
    return json_print(contest->document);
}

Contest *contest_with_packages(const Contest *contest, const ContestPackageFacts *facts)
{
    g_autoptr(json_t) document = json_deep_copy(contest->document);
    for (guint i = 0; i < contest->problem_count; i++) {
        json_t *package = json_pack("{sisI}", "cases", facts[i].cases, "time_limit", (json_int_t)facts[i].time_limit);
        if (facts[i].title && *facts[i].title)
            json_object_set_new(package, "title", json_text(facts[i].title, -1));
        if (facts[i].points)
            json_object_set_new(package, "points", fraction_exact_json(facts[i].points));
        json_object_set_new(json_array_get(json_object_get(document, "problems"), i), "package", package);
    }
    return contest_from_document(document, NULL);
}

bool contest_check_points(const Contest *contest, GError **error)
{
    const ContestProblem *with = NULL, *without = NULL;
    for (guint i = 0; i < contest->problem_count; i++) {
        const json_t *entry = json_array_get(json_object_get(contest->document, "problems"), i);
        const ContestProblem *problem = &contest->problems[i];
        if (!json_object_get(entry, "points") && !json_object_get(json_object_get(entry, "package"), "points"))
            without = without ?: problem;
        else if (mpq_sgn(problem->points) > 0 && mpq_cmp_ui(problem->points, 1, 1) != 0)
            with = with ?: problem;
    }
    if (!with || !without)
        return true;
    return fail(error, ERROR_INVALID,
                "\"%s\" has points, but \"%s\" has none. Under \"points:\" in %s, add a line such as \"%s: 10\".",
                with->id, without->id, contest_terms_file(contest->terms.homework), without->id);
}

static void contest_clear(void *data)
{
    Contest *contest = data;
    for (guint i = 0; i < contest->problem_count; i++)
        mpq_clear(contest->problems[i].points);
    for (guint i = 0; i < contest->team_count; i++)
        g_free(contest->teams[i].groups);
    g_free(contest->problems);
    g_free(contest->groups);
    g_free(contest->organizations);
    g_free(contest->teams);
    g_free(contest->accounts);
    g_hash_table_unref(contest->teams_by_id);
    g_hash_table_unref(contest->accounts_by_name);
    contest_terms_clear(&contest->terms);
    json_decref(contest->document);
}

Contest *contest_ref(const Contest *contest)
{
    return g_atomic_rc_box_acquire((Contest *)contest);
}

void contest_unref(Contest *contest)
{
    g_atomic_rc_box_release_full(contest, contest_clear);
}

bool contest_check_languages(const Contest *contest, const char *const *known, GError **error)
{
    for (GStrv language = contest->terms.languages; language && *language; language++) {
        if (g_strv_contains(known, *language))
            continue;
        g_autofree char *all = g_strjoinv(", ", (GStrv)known);
        return fail(error, ERROR_INVALID, "%s: there is no language \"%s\". Choose from: %s.",
                    contest_terms_file(contest->terms.homework), *language, all);
    }
    return true;
}

const ContestProblem *contest_problem(const Contest *contest, const char *name)
{
    for (guint i = 0; i < contest->problem_count; i++) {
        const ContestProblem *problem = &contest->problems[i];
        if (g_ascii_strcasecmp(name, problem->id) == 0 || g_ascii_strcasecmp(name, problem->label) == 0)
            return problem;
    }
    return NULL;
}

const ContestProblem *contest_problem_by_id(const Contest *contest, const char *id)
{
    for (guint i = 0; i < contest->problem_count; i++)
        if (g_ascii_strcasecmp(id, contest->problems[i].id) == 0)
            return &contest->problems[i];
    return NULL;
}

const ContestGroup *contest_group(const Contest *contest, const char *id)
{
    for (guint i = 0; i < contest->group_count; i++)
        if (g_str_equal(id, contest->groups[i].id))
            return &contest->groups[i];
    return NULL;
}

const ContestTeam *contest_team(const Contest *contest, const char *id)
{
    return g_hash_table_lookup(contest->teams_by_id, id);
}

const ContestAccount *contest_account(const Contest *contest, const char *username)
{
    return g_hash_table_lookup(contest->accounts_by_name, username);
}

const char *contest_team_name(const Contest *contest, const char *id)
{
    const ContestTeam *team = contest_team(contest, id);
    if (!team)
        return id;
    return team->display_name ?: team->name;
}

const char *contest_team_of(const Contest *contest, const char *person)
{
    const ContestAccount *account = contest_account(contest, person);
    if (account)
        return account->team;
    return contest_has_team(contest, person) ? person : NULL;
}

bool contest_has_team(const Contest *contest, const char *id)
{
    return contest->open_to_all || contest_team(contest, id) != NULL;
}
