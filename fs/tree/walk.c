/* Following a path through the tables of nodes, and looking at what is there. */
#include "fs/tree/walk.h"

#include "grader/base/text.h"

static const Node ROOT = {"", TREE_FOLDER, ROLES_ALL | ROLE_PUBLIC, .children = ROOT_NODES};

static bool is_row(const Node *node)
{
    return node && (node->name || node->rows);
}

static bool is_wild(const Node *node)
{
    return *node->name == '*';
}

static bool permits(const Node *node, const Place *place)
{
    const Caller *caller = &place->call->caller;
    if (node->roles && !caller_may(caller, node->roles))
        return false;
    return node->needs == SIGHT_NONE || place_sight(place) >= node->needs;
}

static bool deny(TreeCall *call, const char *path)
{
    g_autofree char *shown = text_visible(path, -1);
    if (call->caller.role == ROLE_PUBLIC)
        return fail(&call->error, ERROR_UNAUTHENTICATED, "A visitor may not use /%s. Log in.", shown);
    if (call->caller.role == ROLE_ADMIN && call->caller.by_password)
        return fail(&call->error, ERROR_DENIED, "A password is not enough for /%s. Use a certificate or the mount.",
                    shown);
    return fail(&call->error, ERROR_DENIED, "The role \"%s\" may not use /%s.", role_name(call->caller.role), shown);
}

static bool enter(Place *place, const Node *node)
{
    place->node = node;
    place->kind = node->kind;
    place->exists = !node->find || node->find(place);
    if (node->find)
        place->fixed = false;
    return place->exists;
}

/* Enters the row for the place's name: the first that exists, or else the last that could. True once that is settled.
 */
static bool search(Place *place, const Node *table, const char *path)
{
    for (const Node *row = table; is_row(row); row++) {
        if (row->rows) {
            if (search(place, row->rows, path))
                return true;
        } else if (is_wild(row)) {
            if (permits(row, place) && (enter(place, row) || place->call->error))
                return true;
        } else if (g_str_equal(row->name, place->name)) {
            if (permits(row, place))
                enter(place, row);
            else
                deny(place->call, path);
            return true;
        }
    }
    return false;
}

/* A read that the database could not serve also finds nothing, and that is then the error. */
static bool missing(Place *place, const char *path)
{
    if (place->call->error || !core_check(place->core, &place->call->error))
        return false;
    g_autofree char *shown = text_visible(path, -1);
    return fail(&place->call->error, ERROR_NOT_FOUND, "There is no /%s.", shown);
}

bool walk_towards(const TreeContext *context, TreeCall *call, const char *path, Place *place)
{
    *place = (Place){
        .core = context->core,
        .files = context->files,
        .packages = &context->packages,
        .explanations = context->explanations,
        .tries = context->tries,
        .started_at = context->started_at,
        .call = call,
        .segments = g_strsplit(path, "/", -1),
        .scope = {.owner = caller_owner(&call->caller), .of_staff = call->caller.role & ROLES_STAFF},
        .name = "",
        .fixed = true,
        .mtime = context->started_at,
    };
    if (!permits(&ROOT, place))
        return deny(call, path);
    enter(place, &ROOT);
    for (char **name = place->segments; *name; name++) {
        if (!place->exists || place->kind != TREE_FOLDER || !tree_is_name(*name))
            return missing(place, path);
        const Node *children = place->node->children;
        place->name = *name;
        place->node = NULL;
        place->exists = false;
        search(place, children, path);
        if (call->error)
            return false;
    }
    return true;
}

bool walk_to(const TreeContext *context, TreeCall *call, const char *path, Place *place)
{
    if (!walk_towards(context, call, path, place))
        return false;
    if (!place->exists)
        return missing(place, path);
    return true;
}

static gint64 file_size(Place *place, GBytes *content)
{
    const Node *node = place->node;
    if (content && (place->kind == TREE_FILE || place->kind == TREE_WAIT))
        return (gint64)g_bytes_get_size(content);
    if (node->size)
        return node->size(place);
    if (node->fetch)
        return -1;
    if (place->call->before_read && place->kind == TREE_FILE)
        return 0;
    g_autoptr(GBytes) made = node->content ? node->content(place) : NULL;
    return made ? (gint64)g_bytes_get_size(made) : 0;
}

void walk_describe(Place *place, GBytes *content)
{
    const Node *node = place->node;
    TreeStat stat = {place->kind, .writable = node->open != NULL};
    if (place->kind == TREE_FOLDER) {
        stat.writable = node->staging_limit != NULL;
        stat.fixed = place->fixed;
        stat.steady = node->steady;
    } else if (place->kind == TREE_STREAM) {
        stat.start = file_size(place, content);
    } else {
        stat.size = file_size(place, content);
    }
    stat.mtime = place->mtime;
    place->call->stat = stat;
}

static void list_named_rows(Place *place, const Node *table)
{
    for (const Node *row = table; is_row(row); row++) {
        if (row->rows) {
            list_named_rows(place, row->rows);
            continue;
        }
        place->name = row->name;
        if (!is_wild(row) && permits(row, place) && enter(place, row))
            tree_add_entry(place->call, row->name, place->kind == TREE_FOLDER);
    }
}

void walk_list(Place *place)
{
    const Node *folder = place->node;
    if (place->kind != TREE_FOLDER) {
        fail(&place->call->error, ERROR_INVALID, "That is a file, not a folder.");
        return;
    }
    if (!place->call->cursor)
        list_named_rows(place, folder->children);
    if (folder->list)
        folder->list(place);
    else
        cursor_set(place, NULL);
}

bool walk_read(Place *place)
{
    TreeCall *call = place->call;
    if (place->kind == TREE_FOLDER) {
        fail(&call->error, ERROR_INVALID, "That is a folder, not a file.");
        return true;
    }
    call->data = place->node->content ? place->node->content(place) : g_bytes_new(NULL, 0);
    if (call->data)
        walk_describe(place, call->data);
    else if (!call->error && !place->node->watch)
        missing(place, call->path);
    return call->data || call->error;
}
