/* From lines that name runs to the set of those runs. */
#include "grader/core/selection.h"

#include "grader/base/text.h"
#include "grader/core/loop.h"
#include "grader/core/problems.h"
#include "grader/core/slices.h"

#define PROBLEM_PREFIX "problem="

typedef struct {
    Db *db, *ephemeral_db;
    GByteArray *runs;
    GHashTable *problems; /* those that are in it already, as they were typed */
} Selection;

bool selection_is_short(GBytes *lines)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(lines, &size);
    if (size > SMALL_SIZE)
        return false;
    int count = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '=')
            return false;
        count += text[i] == '\n' || text[i] == '\r';
    }
    return count <= SLICE_RUNS;
}

static gint64 run_in(Db *db, const char *line)
{
    const char *slash = strrchr(line, '/');
    g_autofree char *owner = g_strndup(line, slash ? (size_t)(slash - line) : 0);
    gint64 run_id = 0;
    store_name(db, owner, slash ? slash + 1 : line, &run_id, NULL);
    return run_id;
}

static bool is_ephemeral(const Selection *selection, const char *line)
{
    Db *db = selection->ephemeral_db;
    if (!db)
        return false;
    if (*line == 'e' && store_run_by_guid(db, line + 1))
        return true;
    return run_in(db, line) != 0;
}

/* A problem that the bridge fetches has runs without being installed. */
static bool select_problem(Selection *selection, const char *typed, GError **error)
{
    if (!g_hash_table_add(selection->problems, g_strdup(typed)))
        return true;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_runs_of_problem(selection->db, typed, ids);
    if (!ids->len) {
        g_autofree char *alias = problem_alias(selection->db, typed, error);
        if (!alias)
            return false;
        store_runs_of_problem(selection->db, alias, ids);
    }
    for (guint i = 0; i < ids->len; i++)
        run_set_add(selection->runs, g_array_index(ids, gint64, i));
    return true;
}

static bool select_line(Selection *selection, char *line, GError **error)
{
    if (g_ascii_strncasecmp(line, PROBLEM_PREFIX, strlen(PROBLEM_PREFIX)) == 0)
        return select_problem(selection, g_strstrip(line + strlen(PROBLEM_PREFIX)), error);
    gint64 id = run_number_parse(line);
    g_autoptr(Run) numbered = id ? store_run(selection->db, id) : NULL;
    if (!numbered) {
        g_autofree char *shown = text_quote(line);
        if (is_ephemeral(selection, line))
            return fail(error, ERROR_INVALID, "%s is an ephemeral run, which cannot be rejudged. Submit it anew.",
                        shown);
        id = run_in(selection->db, line);
        if (id <= 0)
            return fail(error, ERROR_NOT_FOUND, "There is no run \"%s\". Give a run id, a name or problem=ALIAS.",
                        shown);
    }
    run_set_add(selection->runs, id);
    return true;
}

GBytes *selection_read(Db *db, Db *ephemeral_db, GBytes *lines, GError **error)
{
    size_t size = g_bytes_get_size(lines);
    const char *data = text_skip_bom(size ? g_bytes_get_data(lines, NULL) : "", &size);
    if (memchr(data, 0, size)) {
        fail(error, ERROR_INVALID, "The list of runs is not UTF-8 text. Save it as UTF-8.");
        return NULL;
    }
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GByteArray) runs = g_byte_array_new();
    g_autoptr(GHashTable) problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Selection selection = {db, ephemeral_db, runs, problems};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        if (*g_strstrip(line) && !select_line(&selection, line, error))
            return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&runs));
}
