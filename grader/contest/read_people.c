/* Checking one group, organization, team or account, whichever kind of file it came from. */
#include "grader/base/error.h"
#include "grader/contest/folder.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What ICPC, DOMjudge and teachers call each role. */
static const char *const ROLE_WORDS[][8] = {
    [ACCOUNT_TEAM] = {"team", "student", "contestant", "submitter"},
    [ACCOUNT_JURY] = {"jury", "judge", "teacher", "ta"},
    [ACCOUNT_ADMIN] = {"admin"},
    [ACCOUNT_SPECTATOR] = {"spectator", "public", "analyst", "staff", "balloon", "presadmin", "api_reader"},
};

/* Turns `hidden`, or DOMjudge's `visible`, into a true or false `hidden`. */
static bool settle_hidden(json_t *entry, GError **error)
{
    const char *key = json_object_get(entry, "hidden") ? "hidden" : "visible";
    if (!json_object_get(entry, key))
        return true;
    g_autofree char *word = g_ascii_strdown(folder_text(entry, key) ?: "", -1);
    bool yes = g_strv_contains(WORDS("true", "yes", "1"), word);
    if (!yes && !g_strv_contains(WORDS("false", "no", "0"), word))
        return fail(error, ERROR_INVALID, "%s is \"%s\". Write true or false.", key, word);
    json_object_set_new(entry, "hidden", json_boolean(yes == g_str_equal(key, "hidden")));
    return true;
}

static bool add_group(ContestFolder *folder, json_t *entry, const char *place, GError **error)
{
    if (json_array_size(json_object_get(folder->document, "groups")) == MAX_CONTEST_GROUPS)
        return fail(error, ERROR_TOO_BIG, "there are more than %d groups. Use fewer.", MAX_CONTEST_GROUPS);
    if (!settle_hidden(entry, error))
        return false;
    return folder_add(folder, "groups", entry, WORDS("id", "name", "hidden"), place, error);
}

static bool add_organization(ContestFolder *folder, json_t *entry, const char *place, GError **error)
{
    return folder_add(folder, "organizations", entry, WORDS("id", "name", "formal_name", "country"), place, error);
}

/* Leaves `group_ids` as a list of known groups, each once. Old files have a single `group_id`. */
static bool settle_groups(const ContestFolder *folder, json_t *team, GError **error)
{
    json_t *given = json_object_get(team, "group_ids") ?: json_object_get(team, "group_id");
    if (!given)
        return true;
    g_autoptr(json_t) ids = json_is_array(given) ? json_incref(given) : json_pack("[O]", given);
    g_autoptr(json_t) seen = json_object();
    g_autoptr(json_t) unique = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i)) ?: "";
        if (!folder_has(folder, "groups", id))
            return fail(error, ERROR_INVALID, "there is no group \"%s\". Add it to groups.json or groups.tsv.", id);
        if (!json_object_get(seen, id))
            json_array_append_new(unique, json_string(id));
        json_object_set_new(seen, id, json_true());
    }
    json_object_set(team, "group_ids", unique);
    return true;
}

static bool add_team(ContestFolder *folder, json_t *entry, const char *place, GError **error)
{
    const char *organization = folder_text(entry, "organization_id");
    if (organization && !folder_has(folder, "organizations", organization))
        return fail(error, ERROR_INVALID, "there is no organization \"%s\". Add it to organizations.json.",
                    organization);
    if (!settle_groups(folder, entry, error))
        return false;
    if (!settle_hidden(entry, error))
        return false;
    return folder_add(folder, "teams", entry,
                      WORDS("id", "name", "label", "display_name", "icpc_id", "organization_id", "group_ids", "hidden"),
                      place, error);
}

bool folder_parse_role(const char *text, ContestAccountRole *role)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    for (*role = ACCOUNT_TEAM; *role <= ACCOUNT_SPECTATOR; (*role)++)
        if (g_strv_contains(ROLE_WORDS[*role], word))
            return true;
    return false;
}

/* With no team_id, an account belongs to the team of its own name; or, as in DOMjudge, "team007" to team 7. */
static const char *implied_team(const ContestFolder *folder, const char *username)
{
    if (folder_has(folder, "teams", username))
        return username;
    const char *number = username + strcspn(username, "0123456789");
    while (number[0] == '0' && number[1] && !folder_has(folder, "teams", number))
        number++;
    bool numbered = *number && number[strspn(number, "0123456789")] == '\0';
    return numbered && g_str_has_prefix(username, "team") ? number : NULL;
}

static bool settle_team(const ContestFolder *folder, json_t *account, const char *username, GError **error)
{
    const char *team = folder_text(account, "team_id") ?: implied_team(folder, username);
    if (!team)
        return fail(error, ERROR_INVALID, "the account \"%s\" is of no team. Give it the team_id of a listed team.",
                    username);
    if (!folder_has(folder, "teams", team))
        return fail(error, ERROR_INVALID,
                    "the account \"%s\" is of team \"%s\", which is not listed. Add that team, or mend the account.",
                    username, team);
    json_object_set_new(account, "team_id", json_string(team));
    return true;
}

static bool add_account(ContestFolder *folder, json_t *entry, const char *place, GError **error)
{
    const char *username = folder_text(entry, "username") ?: folder_text(entry, "id");
    if (!username)
        return fail(error, ERROR_INVALID, "it has no username. Add one.");
    json_object_set_new(entry, "username", json_string(username));
    username = folder_text(entry, "username");

    ContestAccountRole role;
    const char *type = folder_text(entry, "type") ?: "team";
    /* Where columns have slipped, the name or the role could be a password, so neither is quoted. */
    if (!folder_parse_role(type, &role))
        return fail(error, ERROR_INVALID, "its role is unknown. Write team, student, jury, admin or spectator.");
    json_object_set_new(entry, "role", json_string(CONTEST_ACCOUNT_ROLES[role]));
    if (role != ACCOUNT_TEAM)
        json_object_del(entry, "team_id");
    else if (!settle_team(folder, entry, username, error))
        return false;

    const char *password = folder_text(entry, "password");
    if (!password && json_object_get(entry, "password"))
        return fail(error, ERROR_INVALID, "the password of \"%s\" is not text. Put it in quotes.", username);
    if (password)
        g_hash_table_insert(folder->passwords, g_strdup(username), g_strdup(password));
    return folder_add(folder, "accounts", entry, WORDS("username", "name", "role", "team_id"), place, error);
}

static const struct {
    const char *list;
    bool (*add)(ContestFolder *folder, json_t *entry, const char *place, GError **error);
    const char *known[16]; /* with those keys of other tools that look like slips for ours */
} KINDS[] = {
    {"groups", add_group, {"id", "name", "hidden", "visible", "icpc_id"}},
    {"organizations", add_organization, {"id", "name", "formal_name", "country", "icpc_id"}},
    {"teams",
     add_team,
     {"id", "name", "label", "display_name", "icpc_id", "organization_id", "group_ids", "group_id", "hidden", "visible",
      "video"}},
    {"accounts", add_account, {"username", "id", "ip", "name", "password", "type", "team_id", "person_id"}},
};

bool folder_add_people(ContestFolder *folder, const char *list, json_t *entry, const char *place, GError **error)
{
    size_t kind = 0;
    while (!g_str_equal(KINDS[kind].list, list))
        kind++;
    g_autoptr(json_t) tidy = folder_tidy_entry(entry, KINDS[kind].known, error);
    if (tidy && KINDS[kind].add(folder, tidy, place, error))
        return true;
    g_prefix_error(error, "%s: ", place);
    return false;
}
