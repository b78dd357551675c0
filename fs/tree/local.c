/* Following a path through the table of nodes, and doing a call there. */
#include "fs/tree/local.h"

#include "fs/tree/node.h"
#include "grader/base/text.h"

typedef struct {
    Tree tree;
    Core *core;
    Installer *installer;
    GQueue readers;
    GHashTable *reader_counts; /* by the caller's interned name */
    gint64 started_at;
} Local;

/* A read that waits. */
typedef struct {
    GList link;
    Local *local;
    TreeCall *call;
    Watch *watch;
    char *runner;
} Reader;

static const Node ROOT = {"", TREE_FOLDER, ROLES_ALL, .children = ROOT_NODES};

bool never(Place *place)
{
    return false;
}

void place_refuse(Place *place, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(GRADEFS_ERROR, code, format, arguments);
    va_end(arguments);
    tree_finish_with(place->call, error);
}

void place_opened(Place *place, WriteRule rule, gint64 limit)
{
    place->call->rule = rule;
    place->call->limit = limit;
    tree_finish(place->call);
}

void place_done(gint64 run_id, const GError *error, void *call)
{
    tree_finish_with(call, error);
}

gint64 cursor_number(const Place *place, gint64 first)
{
    return place->call->cursor ? g_ascii_strtoll(place->call->cursor, NULL, 10) : first;
}

void cursor_set(Place *place, char *cursor)
{
    g_free(place->call->cursor);
    place->call->cursor = cursor;
}

static void place_clear(Place *place)
{
    g_strfreev(place->segments);
    name_state_clear(&place->state);
    g_clear_pointer(&place->run, run_free);
    g_clear_pointer(&place->result, result_free);
    g_free(place->disk);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static bool is_wild(const Node *node)
{
    return *node->name == '*';
}

static bool permits(const Node *node, const TreeCall *call)
{
    return !node->roles || (node->roles & call->caller.role);
}

static bool deny(TreeCall *call, const char *path)
{
    g_autofree char *shown = text_visible(path, -1);
    return fail(&call->error, ERROR_DENIED, "The role \"%s\" may not use /%s.", role_name(call->caller.role), shown);
}

static bool enter(Place *place, const Node *node)
{
    place->node = node;
    place->kind = node->kind;
    place->tag = node->tag ? node->tag : place->tag;
    place->exists = !node->find || node->find(place);
    place->fixed &= !node->find;
    return place->exists;
}

/* Goes to the child of this name: the first that exists, or else the last that could. */
static bool descend(Place *place, const char *name, const char *path)
{
    const Node *children = place->node->children;
    place->name = name;
    place->node = NULL;
    place->exists = false;
    for (const Node *child = children; child && child->name && !place->call->error; child++) {
        if (!is_wild(child) && !g_str_equal(child->name, name))
            continue;
        if (!permits(child, place->call) && !is_wild(child))
            return deny(place->call, path);
        if (permits(child, place->call) && (enter(place, child) || !is_wild(child)))
            break;
    }
    return !place->call->error;
}

static bool missing(Place *place, const char *path)
{
    if (place->call->error || !core_check(place->core, &place->call->error))
        return false;
    g_autofree char *shown = text_visible(path, -1);
    return fail(&place->call->error, ERROR_NOT_FOUND, "There is no /%s.", shown);
}

/* Only the last name may be missing. */
static bool follow(Local *local, TreeCall *call, const char *path, Place *place)
{
    *place = (Place){local->core,
                     local->installer,
                     call,
                     g_strsplit(path, "/", -1),
                     .name = "",
                     .fixed = true,
                     .mtime = local->started_at,
                     .owner = caller_owner(&call->caller)};
    if (!permits(&ROOT, call))
        return deny(call, path);
    enter(place, &ROOT);
    for (char **name = place->segments; *name; name++) {
        if (!place->exists || place->kind != TREE_FOLDER || !**name || g_str_equal(*name, ".") ||
            g_str_equal(*name, ".."))
            return missing(place, path);
        if (!descend(place, *name, path))
            return false;
    }
    return true;
}

static bool reach(Local *local, TreeCall *call, const char *path, Place *place)
{
    return follow(local, call, path, place) && (place->exists || missing(place, path));
}

/* Without `content`, it is made only if there is no other way to the size. */
static void describe(Place *place, GBytes *content)
{
    const Node *node = place->node;
    TreeStat *stat = &place->call->stat;
    *stat =
        (TreeStat){place->kind, .writable = node->open != NULL, .fixed = place->fixed && place->kind == TREE_FOLDER};
    if (place->kind == TREE_FOLDER) {
        stat->writable = node->staging_limit;
        stat->steady = node->steady;
    } else if (content && (place->kind == TREE_FILE || place->kind == TREE_WAIT)) {
        stat->size = (gint64)g_bytes_get_size(content);
    } else if (node->size) {
        *(place->kind == TREE_STREAM ? &stat->start : &stat->size) = node->size(place);
    } else if (node->content) {
        g_autoptr(GBytes) made = node->content(place);
        stat->size = made ? (gint64)g_bytes_get_size(made) : 0;
    }
    stat->mtime = place->mtime;
}

static void list(Place *place)
{
    const Node *folder = place->node;
    if (place->kind != TREE_FOLDER) {
        fail(&place->call->error, ERROR_INVALID, "That is a file, not a folder.");
        return;
    }
    for (const Node *child = folder->children; !place->call->cursor && child && child->name; child++) {
        place->name = child->name;
        if (!is_wild(child) && permits(child, place->call) && enter(place, child))
            tree_add_entry(place->call, child->name, place->kind == TREE_FOLDER);
    }
    if (folder->list)
        folder->list(place);
    else
        cursor_set(place, NULL);
}

/* Whether the call has its answer. */
static bool try_read(Place *place)
{
    TreeCall *call = place->call;
    if (place->kind == TREE_FOLDER)
        return !fail(&call->error, ERROR_INVALID, "That is a folder, not a file.");
    call->data = place->node->content ? place->node->content(place) : g_bytes_new(NULL, 0);
    if (call->data)
        describe(place, call->data);
    else if (!call->error && !place->node->watch)
        missing(place, call->path);
    return call->data || call->error;
}

static void count_reader(Reader *reader, int change)
{
    GHashTable *counts = reader->local->reader_counts;
    void *name = (void *)reader->call->caller.name;
    int *count = g_hash_table_lookup(counts, name);
    if (!count)
        g_hash_table_insert(counts, name, count = g_new0(int, 1));
    *count += change;
    Runner *runner = reader->runner ? core_runner(reader->local->core, reader->runner) : NULL;
    if (runner)
        runner->waiting += change;
}

static void reader_end(Reader *reader)
{
    count_reader(reader, -1);
    g_queue_unlink(&reader->local->readers, &reader->link);
    watch_cancel(reader->watch);
    TreeCall *call = reader->call;
    g_free(reader->runner);
    g_free(reader);
    tree_finish(call);
}

static bool reader_check(void *data)
{
    Reader *reader = data;
    g_auto(Place) place = {0};
    if (reach(reader->local, reader->call, reader->call->path, &place) && !try_read(&place))
        return false;
    reader_end(reader);
    return true;
}

static void reader_cancel(TreeCall *call)
{
    fail(&call->error, ERROR_CANCELLED, "The wait was interrupted.");
    reader_end(call->parked);
}

static void read_or_park(Local *local, Place *place)
{
    TreeCall *call = place->call;
    const int *count = g_hash_table_lookup(local->reader_counts, call->caller.name);
    gint64 most = core_settings(local->core)->max_readers;
    if (try_read(place)) {
        tree_finish(call);
    } else if (count && *count >= most) {
        place_refuse(place, ERROR_BUSY, "You have %" G_GINT64_FORMAT " reads waiting already (max_readers).", most);
    } else {
        Reader *reader = g_new(Reader, 1);
        *reader =
            (Reader){{.data = reader}, local, call, .runner = place->runner ? g_strdup(place->runner->name) : NULL};
        reader->watch = place->node->watch(place, reader_check, reader);
        g_queue_push_tail_link(&local->readers, &reader->link);
        count_reader(reader, 1);
        call->cancel = reader_cancel;
        call->parked = reader;
    }
}

/* Ends the reads of the `next` of a runner that was removed. */
static void end_orphans(Local *local)
{
    for (GList *link = local->readers.head; link;) {
        Reader *reader = link->data;
        bool orphan = reader->runner && !core_runner(local->core, reader->runner);
        link = orphan && reader_check(reader) ? local->readers.head : link->next;
    }
}

static void refuse_change(Place *place)
{
    g_autofree char *shown = text_visible(place->call->path, -1);
    place_refuse(place, ERROR_DENIED, "/%s cannot be changed like that. See /README.", shown);
}

static void dispatch(Place *place, void (*handler)(Place *place))
{
    if (handler)
        handler(place);
    else
        refuse_change(place);
}

static void open_staged(Local *local, TreeCall *call)
{
    g_autofree char *folder = g_strndup(call->path, MAX(0, tree_leaf(call->path) - call->path - 1));
    g_auto(Place) place = {0};
    if (!reach(local, call, folder, &place)) {
        tree_finish(call);
        return;
    }
    gint64 limit = call->op == TREE_OPEN && place.node->staging_limit ? place.node->staging_limit(&place) : 0;
    if (limit)
        place_opened(&place, WRITE_STAGED, limit);
    else
        refuse_change(&place);
}

/* The calls for which the last name need not exist. */
static void create(Local *local, TreeCall *call)
{
    g_auto(Place) place = {0};
    if (!follow(local, call, call->path, &place))
        tree_finish(call);
    else if (call->op == TREE_MKDIR && place.exists)
        place_refuse(&place, ERROR_CONFLICT, "It exists already.");
    else if (place.exists && place.node->staging_limit)
        place_refuse(&place, ERROR_DENIED, "That is a folder. Add a slash and the file's name.");
    else if (!place.node)
        refuse_change(&place);
    else
        dispatch(&place, call->op == TREE_OPEN    ? place.node->open
                         : call->op == TREE_WRITE ? place.node->write
                                                  : place.node->make);
}

static void move(Local *local, Place *place)
{
    g_auto(Place) target = {0};
    if (!follow(local, place->call, place->call->target, &target))
        tree_finish(place->call);
    else if (place->node->rename)
        place->node->rename(place, &target);
    else
        refuse_change(place);
}

static void act(Local *local, Place *place)
{
    TreeCall *call = place->call;
    switch (call->op) {
    case TREE_READ:
        read_or_park(local, place);
        return;
    case TREE_RENAME:
        move(local, place);
        return;
    case TREE_REMOVE:
        dispatch(place, place->node->remove);
        end_orphans(local);
        return;
    case TREE_TOUCH:
        /* Tools that copy times set them on the folders that they write to. */
        if (place->kind != TREE_FOLDER && (place->node->touch || !place->node->open)) {
            dispatch(place, place->node->touch);
            return;
        }
        break;
    case TREE_LOCK:
        if (place->node->lock) {
            place->node->lock(place);
            return;
        }
        break;
    case TREE_LIST:
        list(place);
        break;
    default:
        describe(place, NULL);
    }
    if (!call->error)
        core_check(local->core, &call->error);
    tree_finish(call);
}

static void start(Tree *tree, TreeCall *call)
{
    Local *local = (Local *)tree;
    g_auto(Place) place = {0};
    bool writes = call->op == TREE_OPEN || call->op == TREE_WRITE;
    if (writes && tree_stages(call->path))
        open_staged(local, call);
    else if (writes || call->op == TREE_MKDIR)
        create(local, call);
    else if (reach(local, call, call->path, &place))
        act(local, &place);
    else
        tree_finish(call);
}

static void local_free(Tree *tree)
{
    g_hash_table_unref(((Local *)tree)->reader_counts);
    g_free(tree);
}

Tree *local_tree_new(Core *core, Installer *installer)
{
    Local *local = g_new(Local, 1);
    *local = (Local){{start, local_free},
                     core,
                     installer,
                     .reader_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .started_at = g_get_real_time()};
    return &local->tree;
}
