/* verdicts/, results/, wait/ and queue/rejected/: four views of a name. Staff find a submitter's under OWNER/. */
#include "fs/tree/node.h"
#include "grader/base/text.h"

/* A cursor is one of these, then the last name that was listed. */
#define IN_NAMES 'n'
#define IN_OWNERS 'o'

/* wait/ also answers for a package. */
static char *installed_version(Place *place)
{
    g_autofree char *alias = *place->owner ? NULL : package_alias(place->name);
    return alias ? core_problem_version(place->core, alias) : NULL;
}

static bool find_name(Place *place)
{
    name_state_clear(&place->state);
    const NameState *state = &place->state;
    place->state = core_name(place->core, place->owner, place->name);
    if (place->tag == VIEW_REFUSAL)
        return state->refusal;
    g_clear_pointer(&place->result, result_free);
    place->result = state->run_id && !state->dropping ? core_result(place->core, state->run_id, 0) : NULL;
    if (place->result)
        place->mtime = place->result->finished_at;
    if (place->tag != VIEW_WAIT)
        return place->result;
    g_autofree char *version = state->run_id ? NULL : installed_version(place);
    return state->run_id || state->refusal || state->dropping || version;
}

static bool find_owner(Place *place)
{
    g_autoptr(GPtrArray) names = core_list_names(place->core, place->name, NAMES_ALL, NULL, 1);
    if (!names->len)
        return false;
    place->owner = place->name;
    return true;
}

static GBytes *refusal_line(const char *prefix, const char *refusal)
{
    g_autofree char *line = text_visible(refusal, -1);
    return text_bytes("%s%s\n", prefix, line);
}

static GBytes *view(Place *place)
{
    if (place->tag == VIEW_REFUSAL)
        return refusal_line("", place->state.refusal);
    return place->tag == VIEW_RESULT ? run_details(place) : run_verdict(place);
}

static gint64 view_size(Place *place)
{
    if (place->tag == VIEW_RESULT)
        return run_details_size(place);
    g_autoptr(GBytes) line = view(place);
    return (gint64)g_bytes_get_size(line);
}

static GBytes *outcome(Place *place)
{
    const NameState *state = &place->state;
    if (state->dropping)
        return NULL;
    if (state->refusal)
        return refusal_line("REJECTED ", state->refusal);
    if (state->run_id)
        return place->result && core_is_final(place->core, state->run_id) ? run_verdict(place) : NULL;
    g_autofree char *version = installed_version(place);
    return text_bytes("INSTALLED %s\n", version);
}

static Watch *watch_outcome(Place *place, WatchCheck check, void *data)
{
    return watch_name(place->core, place->owner, place->name, check, data);
}

static void list_owners(Place *place, const char *after)
{
    g_autoptr(GPtrArray) owners = core_list_owners(place->core, after, PAGE);
    for (guint i = 0; i < owners->len; i++)
        tree_add_entry(place->call, owners->pdata[i], true);
    cursor_set(place, owners->len == PAGE ? g_strdup_printf("%c%s", IN_OWNERS, (char *)owners->pdata[PAGE - 1]) : NULL);
}

void names_list(Place *place)
{
    const char *cursor = place->call->cursor && *place->call->cursor ? place->call->cursor : NULL;
    bool has_owners = !*place->owner;
    if (has_owners && cursor && *cursor == IN_OWNERS) {
        list_owners(place, cursor + 1);
        return;
    }
    NameFilter filter = place->tag == VIEW_WAIT      ? NAMES_ALL
                        : place->tag == VIEW_REFUSAL ? NAMES_REFUSED
                                                     : NAMES_WITH_RESULT;
    g_autoptr(GPtrArray) names = core_list_names(place->core, place->owner, filter, cursor ? cursor + 1 : NULL, PAGE);
    for (guint i = 0; i < names->len; i++)
        if (filter != NAMES_WITH_RESULT || !core_is_dropping(place->core, place->owner, names->pdata[i]))
            tree_add_entry(place->call, names->pdata[i], false);
    if (names->len == PAGE)
        cursor_set(place, g_strdup_printf("%c%s", IN_NAMES, (char *)names->pdata[PAGE - 1]));
    else if (has_owners)
        list_owners(place, NULL);
    else
        cursor_set(place, NULL);
}

#define NAME_NODE                                                                                                      \
    {                                                                                                                  \
        "*", TREE_FILE, .find = find_name, .content = view, .size = view_size                                          \
    }
#define WAIT_NODE                                                                                                      \
    {                                                                                                                  \
        "*", TREE_WAIT, .find = find_name, .content = outcome, .watch = watch_outcome                                  \
    }
#define OWNER_NODE(nodes)                                                                                              \
    {                                                                                                                  \
        "*", TREE_FOLDER, ROLES_STAFF, .find = find_owner, .children = (nodes), .list = names_list                     \
    }

static const Node OWNED_NAME_NODES[] = {NAME_NODE, {NULL}};
static const Node OWNED_WAIT_NODES[] = {WAIT_NODE, {NULL}};
const Node NAME_NODES[] = {NAME_NODE, OWNER_NODE(OWNED_NAME_NODES), {NULL}};
const Node WAIT_NODES[] = {WAIT_NODE, OWNER_NODE(OWNED_WAIT_NODES), {NULL}};
