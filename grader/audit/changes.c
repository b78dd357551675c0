/* One pass over the ledger, comparing each result with the run's previous one. */
#include "grader/audit/changes.h"

#include <stdio.h>
#include <stdlib.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/store/store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* What the lines so far have told of a run. The texts are interned. */
typedef struct {
    json_int_t id;
    const char *problem, *user, *contest, *verdict;
    double score;
    bool rejudging;
    json_t *changes;
} Story;

static void story_clear(void *story)
{
    json_decref(((Story *)story)->changes);
}

static const char *text_of(const json_t *line, const char *key)
{
    return g_intern_string(json_string_value(json_object_get(line, key)));
}

static void note_result(Story *story, const json_t *line, bool all)
{
    const char *verdict = text_of(line, "verdict");
    double score = json_number_value(json_object_get(line, "score"));
    if (!all)
        g_clear_pointer(&story->changes, json_decref);
    if (story->verdict && (verdict != story->verdict || score != story->score)) {
        story->changes = story->changes ? story->changes : json_array();
        json_array_append_new(story->changes,
                              json_pack("{sO sO sO ss? ss? ss? ss so ss so sO}", "run_id",
                                        json_object_get(line, "run_id"), "owner", json_object_get(line, "owner"),
                                        "name", json_object_get(line, "name"), "user", story->user, "contest",
                                        story->contest, "problem", story->problem, "old_verdict", story->verdict,
                                        "old_score", json_plain_number(story->score), "verdict", verdict, "score",
                                        json_plain_number(score), "time", json_object_get(line, "time")));
    }
    story->verdict = verdict;
    story->score = score;
    story->rejudging = false;
}

static int compare_id(const void *id, const void *story)
{
    json_int_t wanted = *(const json_int_t *)id, found = ((const Story *)story)->id;
    return (wanted > found) - (wanted < found);
}

/* Runs are submitted in the order of their ids, which skip any that were lost. False for a line about an unknown run.
 */
static bool note_line(GArray *stories, const json_t *line, bool all)
{
    const char *event = text_of(line, "event");
    json_int_t id = json_integer_value(json_object_get(line, "run_id"));
    if (g_strcmp0(event, "submitted") == 0) {
        if (stories->len > 0 && id <= g_array_index(stories, Story, stories->len - 1).id)
            return false;
        Story story = {id, text_of(line, "problem"), text_of(line, "user"), text_of(line, "contest")};
        g_array_append_val(stories, story);
        return true;
    }
    if (!id)
        return event != NULL;
    Story *story = stories->len ? bsearch(&id, stories->data, stories->len, sizeof(Story), compare_id) : NULL;
    if (!story)
        return false;
    if (g_strcmp0(event, "rejudged") == 0) {
        story->problem = text_of(line, "problem");
        story->rejudging = story->verdict;
    } else if (text_of(line, "verdict")) {
        note_result(story, line, all);
    }
    return true;
}

/* A last line without its newline is still being written. */
static bool read_stories(const char *path, GArray *stories, bool all, GError **error)
{
    g_autofree char *buffer = g_malloc(MIB), *text = NULL;
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file || setvbuf(file, buffer, _IOFBF, MIB) != 0)
        return fail_errno(error, "Cannot read %s", path);
    size_t room = 0, number = 1;
    for (ssize_t size; (size = getline(&text, &room, file)) > 0 && text[size - 1] == '\n'; number++) {
        g_autoptr(json_t) line = json_parse_object(text, (size_t)size, path, NULL);
        if (!note_line(stories, line, all))
            return fail(error, ERROR_INVALID, "Line %zu of %s makes no sense. See what `gradefs fsck` says.", number,
                        path);
    }
    if (ferror(file))
        return fail_errno(error, "Cannot read %s", path);
    return true;
}

static char *find_ledger(const char *folder, GError **error)
{
    static const char *const NAMES[] = {STORE_LEDGER, "ledger"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *path = g_build_filename(folder, NAMES[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    fail(error, ERROR_NOT_FOUND, "%s has no ledger that you can read. Give a grader's mount or its state folder.",
         folder);
    return NULL;
}

static void refuse_problem(const char *problem, const GArray *stories, GError **error)
{
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < stories->len; i++)
        if (g_array_index(stories, Story, i).problem)
            g_hash_table_add(set, (void *)g_array_index(stories, Story, i).problem);
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(set, NULL);
    const char *nearest = text_nearest(problem, known);
    if (nearest)
        fail(error, ERROR_NOT_FOUND, "No run is for a problem \"%s\". Did you mean \"%s\"?", problem, nearest);
    else
        fail(error, ERROR_NOT_FOUND, "No run is for a problem \"%s\". Check its spelling in problems/.", problem);
}

json_t *changes_list(const char *folder, const char *problem, bool all, gint64 *pending, GError **error)
{
    g_autofree char *path = find_ledger(folder, error);
    g_autoptr(GArray) stories = g_array_new(FALSE, FALSE, sizeof(Story));
    g_array_set_clear_func(stories, story_clear);
    if (!path || !read_stories(path, stories, all, error))
        return NULL;
    g_autoptr(json_t) changes = json_array();
    bool known = !problem;
    *pending = 0;
    for (guint i = 0; i < stories->len; i++) {
        const Story *story = &g_array_index(stories, Story, i);
        if (problem && (!story->problem || g_ascii_strcasecmp(story->problem, problem) != 0))
            continue;
        known = true;
        *pending += story->rejudging;
        json_array_extend(changes, story->changes);
    }
    if (known)
        return g_steal_pointer(&changes);
    refuse_problem(problem, stories, error);
    return NULL;
}
