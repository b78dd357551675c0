/* Doing a call at the place that its path leads to. */
#include "fs/tree/local.h"

#include "fs/tree/explain.h"
#include "fs/tree/readers.h"
#include "fs/tree/walk.h"
#include "grader/base/text.h"

typedef struct {
    Tree tree;
    TreeContext context;
    Readers readers;
} LocalTree;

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

static void open_staged(LocalTree *local, TreeCall *call)
{
    g_autofree char *folder = g_strndup(call->path, MAX(0, tree_leaf(call->path) - call->path - 1));
    g_auto(Place) place = {0};
    if (!walk_to(&local->context, call, folder, &place)) {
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
static void create(LocalTree *local, TreeCall *call)
{
    g_auto(Place) place = {0};
    if (!walk_towards(&local->context, call, call->path, &place))
        tree_finish(call);
    else if (call->op == TREE_MKDIR && place.exists)
        place_refuse(&place, ERROR_CONFLICT, "It exists already.");
    else if (place.exists && place.node->staging_limit)
        place_refuse(&place, ERROR_DENIED, "That is a folder. Add a slash and the file's name.");
    else if (!place.node || (call->is_folder && !place.node->takes_folders))
        refuse_change(&place);
    else if (call->op == TREE_OPEN)
        dispatch(&place, place.node->open);
    else if (call->op == TREE_WRITE)
        dispatch(&place, place.node->write);
    else
        dispatch(&place, place.node->make);
}

static void move(LocalTree *local, Place *place)
{
    g_auto(Place) target = {0};
    if (!walk_towards(&local->context, place->call, place->call->target, &target))
        tree_finish(place->call);
    else if (place->node->rename)
        place->node->rename(place, &target);
    else
        refuse_change(place);
}

static void read_file(LocalTree *local, Place *place)
{
    if (place->node->fetch) {
        place->call->stat = (TreeStat){place->kind, .mtime = place->mtime};
        place->node->fetch(place);
    } else {
        readers_read(&local->readers, place);
    }
}

static void act(LocalTree *local, Place *place)
{
    TreeCall *call = place->call;
    switch (call->op) {
    case TREE_READ:
        read_file(local, place);
        return;
    case TREE_RENAME:
        move(local, place);
        return;
    case TREE_REMOVE:
        dispatch(place, place->node->remove);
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
        walk_list(place);
        break;
    default:
        walk_describe(place, NULL);
        if (place->node->fetch && call->stat.size < 0 && !call->error) {
            place->node->fetch(place);
            return;
        }
    }
    if (!call->error)
        core_check(place->core, &call->error);
    tree_finish(call);
}

static void start(Tree *tree, TreeCall *call)
{
    LocalTree *local = (LocalTree *)tree;
    g_auto(Place) place = {0};
    bool writes = call->op == TREE_OPEN || call->op == TREE_WRITE;
    if (writes && tree_stages(call->path))
        open_staged(local, call);
    else if (writes || call->op == TREE_MKDIR)
        create(local, call);
    else if (walk_to(&local->context, call, call->path, &place))
        act(local, &place);
    else
        tree_finish(call);
}

static void local_free(Tree *tree)
{
    g_hash_table_unref(((LocalTree *)tree)->readers.counts);
    g_hash_table_unref(((LocalTree *)tree)->context.explanations);
    g_hash_table_unref(((LocalTree *)tree)->context.tries);
    g_free(tree);
}

Tree *local_tree_new(Core *core, RunFiles *files, const PackageIntake *packages)
{
    LocalTree *local = g_new(LocalTree, 1);
    *local = (LocalTree){
        .tree = {start, local_free},
        .context = {core, files, *packages, .started_at = g_get_real_time(), .explanations = explanations_new(),
                    .tries = tries_new()},
        .readers = {&local->context, .counts = g_hash_table_new_full(NULL, NULL, NULL, g_free)},
    };
    return &local->tree;
}
