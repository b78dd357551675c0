/* runners/RUNNER/: registering, and what a runner can grade. */
#include "fs/tree/node.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define WORDS_LIMIT (64 * KIB)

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

static void remove_runner(Place *place)
{
    core_runner_remove(place->core, place->runner, &place->call->error);
    tree_finish(place->call);
}

/* `languages` and `features`: each is a list of words. */

static bool is_languages(const Place *place)
{
    return g_str_equal(place->name, "languages");
}

static GStrv words_of(const Place *place)
{
    return is_languages(place) ? place->runner->languages : place->runner->features;
}

static bool has_words(Place *place)
{
    return words_of(place);
}

static GBytes *words(Place *place)
{
    g_autofree char *lines = g_strjoinv("\n", words_of(place));
    return text_bytes("%s\n", lines);
}

static gint64 words_limit(Place *place)
{
    return WORDS_LIMIT;
}

static void open_words(Place *place)
{
    if (!runner_check_not_embedded(place->runner, &place->call->error)) {
        tree_finish(place->call);
        return;
    }
    place->call->data = place->exists ? words(place) : NULL;
    place_opened(place, WRITE_ON_FLUSH, WORDS_LIMIT);
}

/* New languages clear the features: an older runner that takes over the name must not inherit them. */
static void set_words(Place *place, const char *text)
{
    GError **error = &place->call->error;
    if (!is_languages(place))
        core_runner_set_features(place->core, place->runner, text, error);
    else if (core_runner_set_languages(place->core, place->runner, text, error))
        core_runner_set_features(place->core, place->runner, "", error);
    tree_finish(place->call);
}

static void write_words(Place *place)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(place->call->data, &size);
    /* A shell's redirection flushes the file while it is still empty, which must not mean any language. */
    if (size == 0) {
        runner_check_not_embedded(place->runner, &place->call->error);
        tree_finish(place->call);
        return;
    }
    if (memchr(data, 0, size)) {
        place_refuse(place, ERROR_INVALID, "The list of %s is not UTF-8 text. Save it as UTF-8.", place->name);
        return;
    }
    g_autofree char *text = g_strndup(data, size);
    set_words(place, text);
}

static void remove_words(Place *place)
{
    set_words(place, "");
}

static const Node RUNNER_NODES[] = {
    {"languages", TREE_FILE, .find = has_words, .content = words, .open = open_words, .write = write_words,
     .remove = remove_words},
    {"features", TREE_FILE, .find = has_words, .content = words, .open = open_words, .write = write_words,
     .remove = remove_words},
    {"next", TREE_WAIT, .content = next_offer, .size = size_unknown, .watch = next_watch},
    {"*", TREE_FOLDER, .find = claim_find, .steady = true, .children = CLAIM_NODES, .staging_limit = results_limit,
     .rename = claim_move},
    {NULL},
};

const Node RUNNERS_NODES[] = {
    {"*", TREE_FOLDER, .find = find_runner, .steady = true, .children = RUNNER_NODES, .list = claims_list,
     .staging_limit = words_limit, .make = make_runner, .remove = remove_runner},
    {NULL},
};
