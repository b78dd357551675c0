/* verdicts/, results/, wait/ and queue/rejected/: four views of a name. Staff find a submitter's under OWNER/. */
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "grader/core/contest_changes.h"
#include "grader/core/rulings.h"

/* A cursor is one of these, then the last name that was listed. */
#define IN_NAMES 'n'
#define IN_OWNERS 'o'

/* wait/ also answers for a package, of a problem or of a contest. NULL if the name is neither. */
static GBytes *installed_lines(Place *place)
{
    g_autofree char *alias = *place->scope.owner ? NULL : place->packages->alias(place->name);
    if (!alias)
        return NULL;
    g_autofree char *version = core_problem_version(place->core, alias);
    const HostedContest *hosted = core_contest(place->core, alias);
    if (hosted && (!version || hosted->is_newer_than_problem)) {
        g_autofree char *warnings = core_contest_warnings(place->core, hosted);
        return text_bytes("INSTALLED %s\n%s", hosted->clock->contest->digest, warnings);
    }
    if (!version)
        return NULL;
    g_autofree char *warnings = place->packages->warnings(place->packages->installer, alias, version);
    return text_bytes("INSTALLED %s\n%s", version, warnings);
}

static void look_up(Place *place)
{
    name_state_clear(&place->state);
    place->state = core_name(place->core, place->scope.owner, place->name);
}

static bool find_refusal(Place *place)
{
    look_up(place);
    return place->state.refusal;
}

/* While a new file is written under a name, its older result is hidden. So is that of an ignored run. */
static bool find_result(Place *place)
{
    look_up(place);
    g_clear_pointer(&place->result, result_free);
    g_clear_pointer(&place->run, run_free);
    if (place->state.run_id && !place->state.dropping)
        place->run = core_run(place->core, place->state.run_id);
    if (place->run && place_sight(place) != SIGHT_NONE)
        place->result = core_result(place->core, place->state.run_id, 0);
    if (place->result && place->result->ignored)
        g_clear_pointer(&place->result, result_free);
    if (place->result)
        place->mtime = place->result->finished_at;
    return place->result;
}

static bool find_awaited(Place *place)
{
    find_result(place);
    const NameState *state = &place->state;
    if (state->run_id || state->refusal || state->dropping)
        return true;
    g_autoptr(GBytes) installed = installed_lines(place);
    return installed != NULL;
}

static bool find_owner(Place *place)
{
    g_autofree char *owner = g_strconcat(place->scope.owner, place->name, NULL);
    g_autoptr(GPtrArray) names = core_list_names(place->core, owner, NAMES_ALL, NULL, 1);
    if (!place->scope.of_staff || !names->len)
        return false;
    place->scope = (NameScope){g_intern_string(owner)};
    return true;
}

static GBytes *refusal_line(const char *prefix, const char *reason)
{
    g_autofree char *line = text_visible(reason, -1);
    return text_bytes("%s%s\n", prefix, line);
}

static GBytes *refusal(Place *place)
{
    return refusal_line("", place->state.refusal);
}

/* NULL while it is still to come. */
static GBytes *run_outcome(Place *place)
{
    g_autoptr(Ruling) ignored = core_ruling(place->core, place->state.run_id, RULING_IGNORED);
    if (ignored)
        return refusal_line("REJECTED The jury ignores this run: ", ignored->reason);
    if (!place->result)
        return NULL;
    return place->result->overridden || core_is_final(place->core, place->state.run_id) ? run_verdict(place) : NULL;
}

static GBytes *outcome(Place *place)
{
    const NameState *state = &place->state;
    if (state->dropping)
        return NULL;
    if (state->refusal)
        return refusal_line("REJECTED ", state->refusal);
    if (state->run_id && !state->is_package)
        return run_outcome(place);
    return installed_lines(place) ?: text_bytes("REJECTED Nothing is installed or submitted under this name.\n");
}

static Watch *watch_outcome(Place *place, WatchCheck check, void *data)
{
    return watch_name(place->core, place->scope.owner, place->name, check, data);
}

static void list_owners(Place *place, const char *after)
{
    g_autoptr(GPtrArray) owners = core_list_owners(place->core, place->scope.owner, after, PAGE);
    for (guint i = 0; i < owners->len; i++)
        tree_add_entry(place->call, owners->pdata[i], true);
    cursor_set(place, owners->len == PAGE ? g_strdup_printf("%c%s", IN_OWNERS, (char *)owners->pdata[PAGE - 1]) : NULL);
}

static void list_names(Place *place, NameFilter filter)
{
    const char *cursor = place->call->cursor && *place->call->cursor ? place->call->cursor : NULL;
    bool has_owners = place->scope.of_staff;
    if (has_owners && cursor && *cursor == IN_OWNERS) {
        list_owners(place, cursor + 1);
        return;
    }
    g_autoptr(GPtrArray) names =
        core_list_names(place->core, place->scope.owner, filter, cursor ? cursor + 1 : NULL, PAGE);
    for (guint i = 0; i < names->len; i++)
        if (filter != NAMES_WITH_RESULT || !core_is_dropping(place->core, place->scope.owner, names->pdata[i]))
            tree_add_entry(place->call, names->pdata[i], false);
    if (names->len == PAGE)
        cursor_set(place, g_strdup_printf("%c%s", IN_NAMES, (char *)names->pdata[PAGE - 1]));
    else if (has_owners)
        list_owners(place, NULL);
    else
        cursor_set(place, NULL);
}

static void list_results(Place *place)
{
    list_names(place, NAMES_WITH_RESULT);
}

static void list_awaited(Place *place)
{
    list_names(place, NAMES_ALL);
}

static void list_refusals(Place *place)
{
    list_names(place, NAMES_REFUSED);
}

/* Each view has its names, and for staff a folder of them for each owner. */
static const Node VERDICT_FILES[] = {{"*", TREE_FILE, .find = find_result, .content = run_verdict}, {NULL}};
static const Node VERDICT_NODES[] = {
    {.rows = VERDICT_FILES},
    {"*", TREE_FOLDER, .needs = SIGHT_ALL, .find = find_owner, .children = VERDICT_FILES, .list = list_results},
    {NULL},
};

static const Node RESULT_FILES[] = {
    {"*", TREE_FILE, .find = find_result, .fetch = run_details, .size = run_details_size},
    {NULL},
};
static const Node RESULT_NODES[] = {
    {.rows = RESULT_FILES},
    {"*", TREE_FOLDER, .needs = SIGHT_ALL, .find = find_owner, .children = RESULT_FILES, .list = list_results},
    {NULL},
};

static const Node WAIT_FILES[] = {
    {"*", TREE_WAIT, .find = find_awaited, .content = outcome, .watch = watch_outcome},
    {NULL},
};
static const Node WAIT_NODES[] = {
    {.rows = WAIT_FILES},
    {"*", TREE_FOLDER, .needs = SIGHT_ALL, .find = find_owner, .children = WAIT_FILES, .list = list_awaited},
    {NULL},
};

static const Node REFUSAL_FILES[] = {{"*", TREE_FILE, .find = find_refusal, .content = refusal}, {NULL}};
static const Node REFUSAL_NODES[] = {
    {.rows = REFUSAL_FILES},
    {"*", TREE_FOLDER, .needs = SIGHT_ALL, .find = find_owner, .children = REFUSAL_FILES, .list = list_refusals},
    {NULL},
};

const Node NAME_FOLDERS[] = {
    {"verdicts", TREE_FOLDER, ROLES_SUBMITTING, .children = VERDICT_NODES, .list = list_results},
    {"results", TREE_FOLDER, ROLES_SUBMITTING, .children = RESULT_NODES, .list = list_results},
    {"wait", TREE_FOLDER, ROLES_SUBMITTING, .children = WAIT_NODES, .list = list_awaited},
    {NULL},
};

const Node REJECTED_FOLDER[] = {
    {"rejected", TREE_FOLDER, ROLES_SUBMITTING, .children = REFUSAL_NODES, .list = list_refusals},
    {NULL},
};
