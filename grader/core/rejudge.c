/* Rejudging by run id, name or problem. */
#include "grader/base/text.h"
#include "grader/core/internal.h"

#define PROBLEM_PREFIX "problem="

typedef struct {
    Change change;
    GBytes *lines;
} Rejudge;

static gint64 run_of_name(Core *core, const char *line)
{
    const char *slash = strrchr(line, '/');
    g_autofree char *owner = g_strndup(line, slash ? (size_t)(slash - line) : 0);
    g_auto(NameState) state = core_name(core, owner, slash ? slash + 1 : line);
    return state.run_id;
}

/* A problem that the bridge fetches has runs without being installed. */
static bool select_problem(Core *core, const char *typed, GArray *ids, GError **error)
{
    guint before = ids->len;
    store_runs_of_problem(core->db, typed, ids);
    if (ids->len > before)
        return true;
    g_autofree char *alias = problem_alias(core, typed, error);
    if (alias)
        store_runs_of_problem(core->db, alias, ids);
    return alias;
}

static bool select_line(Core *core, char *line, GArray *ids, GError **error)
{
    if (g_ascii_strncasecmp(line, PROBLEM_PREFIX, strlen(PROBLEM_PREFIX)) == 0)
        return select_problem(core, g_strstrip(line + strlen(PROBLEM_PREFIX)), ids, error);
    gint64 id = core_run_by_label(core, line);
    id = id ? id : run_of_name(core, line);
    g_autofree char *shown = text_visible(line, -1);
    if (!id)
        return fail(error, ERROR_NOT_FOUND, "There is no run \"%s\". Give a run id, a name or problem=ALIAS.", shown);
    if (id < 0)
        return fail(error, ERROR_INVALID, "%s is an ephemeral run, which cannot be rejudged. Submit it anew.", shown);
    g_array_append_val(ids, id);
    return true;
}

static bool select_runs(Core *core, GBytes *bytes, GArray *ids, GError **error)
{
    size_t size = g_bytes_get_size(bytes);
    const char *data = text_skip_bom(size ? g_bytes_get_data(bytes, NULL) : "", &size);
    if (memchr(data, 0, size))
        return fail(error, ERROR_INVALID, "The list of runs is not UTF-8 text. Save it as UTF-8.");
    g_autofree char *text = g_strndup(data, size);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && g_hash_table_add(seen, *line) && !select_line(core, *line, ids, error))
            return false;
    g_array_sort(ids, compare_numbers);
    return true;
}

/* Moves the run, in memory, to its problem's current version; one that the bridge brought keeps its own. */
static Problem *next_version(Core *core, Run *run, GError **error)
{
    char *current = run->origin ? NULL : store_problem_version(core->db, run->problem);
    if (current) {
        g_free(run->version);
        run->version = current;
    }
    g_autoptr(Problem) version = core_problem(core, run->version, error);
    if (version && !current && !g_file_test(version->folder, G_FILE_TEST_IS_DIR)) {
        fail(error, ERROR_NOT_FOUND, "The problem of %s is no longer cached. Rejudge it from omegaUp.", run->name);
        return NULL;
    }
    return g_steal_pointer(&version);
}

/* Without `writing`, only finds out whether every run can be rejudged. */
static bool pass_over(Core *core, const GArray *ids, bool writing, GError **error)
{
    const gint64 *id = (const gint64 *)ids->data;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Run) run = i && id[i] == id[i - 1] ? NULL : core_run(core, id[i]);
        g_autoptr(Problem) version = run ? next_version(core, run, error) : NULL;
        if (run && !version)
            return false;
        if (run && writing)
            run_start_over(core, run, version, LEVEL_LOW);
    }
    return true;
}

static void apply(Core *core, Change *change)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (select_runs(core, ((Rejudge *)change)->lines, ids, &change->error) &&
        pass_over(core, ids, false, &change->error))
        pass_over(core, ids, true, &change->error);
}

static void settle(Core *core, Change *change)
{
    g_bytes_unref(((Rejudge *)change)->lines);
}

void core_rejudge(Core *core, GBytes *lines, CoreDone done, void *data)
{
    Rejudge *rejudge = g_new(Rejudge, 1);
    *rejudge = (Rejudge){{apply, settle, done, data}, g_bytes_ref(lines)};
    change_park(core, &rejudge->change);
}
