/* Keeping the last refusal of each caller's decisions. */
#include "fs/tree/explain.h"

#include "grader/base/text.h"

typedef struct {
    char *path; /* of the file that shows it */
    char *sentence;
} Explanation;

/* A call whose answer passes through here. */
typedef struct {
    GHashTable *explanations;
    char *path;
    TreeDone done;
    void *user;
} ExplainedCall;

static void explanation_free(void *data)
{
    Explanation *explanation = data;
    g_free(explanation->path);
    g_free(explanation->sentence);
    g_free(explanation);
}

/* By the caller's interned name. */
GHashTable *explanations_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, explanation_free);
}

static char *path_above(const Place *place, guint levels)
{
    GString *path = g_string_new(NULL);
    for (guint i = 0; i + levels < g_strv_length(place->segments); i++)
        g_string_append_printf(path, "%s/", place->segments[i]);
    return g_string_free(g_string_append(path, "rejected"), FALSE);
}

static void note_answer(TreeCall *call, void *user)
{
    g_autofree ExplainedCall *explained = user;
    if (call->error) {
        Explanation *explanation = g_new(Explanation, 1);
        *explanation = (Explanation){explained->path, text_visible(call->error->message, -1)};
        g_hash_table_insert(explained->explanations, (void *)call->caller.name, explanation);
    } else {
        g_hash_table_remove(explained->explanations, call->caller.name);
        g_free(explained->path);
    }
    if (explained->done)
        explained->done(call, explained->user);
}

void place_explain_above(Place *place, guint levels)
{
    TreeCall *call = place->call;
    ExplainedCall *explained = g_new(ExplainedCall, 1);
    *explained = (ExplainedCall){place->explanations, path_above(place, levels), call->done, call->user};
    call->done = note_answer;
    call->user = explained;
}

void place_explain(Place *place)
{
    place_explain_above(place, 1);
}

static const Explanation *explanation_of(const Place *place)
{
    return g_hash_table_lookup(place->explanations, place->call->caller.name);
}

/* In a listing, the place's path is that of the folder. */
static bool find_explanation(Place *place)
{
    const Explanation *explanation = explanation_of(place);
    g_autofree char *path = path_above(place, place->call->op == TREE_LIST ? 0 : 1);
    return explanation && g_str_equal(explanation->path, path);
}

static GBytes *sentence(Place *place)
{
    return text_bytes("%s\n", explanation_of(place)->sentence);
}

const Node EXPLANATION_NODES[] = {{"rejected", TREE_FILE, .find = find_explanation, .content = sentence}, {NULL}};
