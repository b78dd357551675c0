/* runners/RUNNER/: registering, and what a runner can grade. */
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define LANGUAGES_LIMIT (64 * KIB)

void runners_list(Place *place)
{
    g_autoptr(GPtrArray) runners = core_runners(place->core);
    for (guint i = 0; i < runners->len; i++) {
        const Runner *runner = runners->pdata[i];
        if (runner_belongs_to(runner, &place->call->caller))
            tree_add_entry(place->call, runner->name, true);
    }
    cursor_set(place, NULL);
}

static bool find_runner(Place *place)
{
    place->runner = core_runner(place->core, place->name);
    if (place->runner && !runner_belongs_to(place->runner, &place->call->caller))
        return fail(&place->call->error, ERROR_DENIED, "The runner \"%s\" is someone else's.", place->name);
    return place->runner;
}

static void make_runner(Place *place)
{
    core_runner_add(place->core, &place->call->caller, place->name, &place->call->error);
    place->call->stat = (TreeStat){TREE_FOLDER, .mtime = place->mtime, .writable = true};
    tree_finish(place->call);
}

static bool refuse_embedded(Place *place)
{
    if (!place->runner->embedded)
        return false;
    place_refuse(place, ERROR_DENIED, "%s is one of the grader's own runners. Change them with --runners.",
                 place->runner->name);
    return true;
}

static void remove_runner(Place *place)
{
    if (refuse_embedded(place))
        return;
    core_runner_remove(place->core, place->runner, &place->call->error);
    tree_finish(place->call);
}

static bool has_languages(Place *place)
{
    return place->runner->languages;
}

static GBytes *languages(Place *place)
{
    g_autofree char *lines = g_strjoinv("\n", place->runner->languages);
    return text_bytes("%s\n", lines);
}

static gint64 languages_limit(Place *place)
{
    return LANGUAGES_LIMIT;
}

static void open_languages(Place *place)
{
    if (refuse_embedded(place))
        return;
    place->call->data = place->exists ? languages(place) : NULL;
    place_opened(place, WRITE_ON_FLUSH, LANGUAGES_LIMIT);
}

static void write_languages(Place *place)
{
    if (refuse_embedded(place))
        return;
    size_t size = 0;
    const char *data = g_bytes_get_data(place->call->data, &size);
    if (size && memchr(data, 0, size)) {
        place_refuse(place, ERROR_INVALID, "The list of languages is not UTF-8 text. Save it as UTF-8.");
        return;
    }
    /* A shell's redirection flushes the file while it is still empty, which must not mean any language. */
    g_autofree char *ids = size ? g_strndup(data, size) : NULL;
    if (ids)
        core_runner_set_languages(place->core, place->runner, ids);
    tree_finish(place->call);
}

static void remove_languages(Place *place)
{
    if (refuse_embedded(place))
        return;
    core_runner_set_languages(place->core, place->runner, "");
    tree_finish(place->call);
}

static const Node RUNNER_NODES[] = {
    {"languages", TREE_FILE, .find = has_languages, .content = languages, .open = open_languages,
     .write = write_languages, .remove = remove_languages},
    {"next", TREE_WAIT, .content = next_offer, .size = size_unknown, .watch = next_watch},
    {"*", TREE_FOLDER, .find = claim_find, .steady = true, .children = CLAIM_NODES, .staging_limit = results_limit,
     .rename = claim_move},
    {NULL},
};

const Node RUNNERS_NODES[] = {
    {"*", TREE_FOLDER, .find = find_runner, .steady = true, .children = RUNNER_NODES, .list = claims_list,
     .staging_limit = languages_limit, .make = make_runner, .remove = remove_runner},
    {NULL},
};
