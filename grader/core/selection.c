/* From lines that name runs to the set of those runs. */
#include "grader/core/selection.h"

#include "grader/base/text.h"
#include "grader/core/conditions.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/core/slices.h"

typedef struct {
    const Core *core;
    Db *db;
    const char *contest; /* or NULL */
    GByteArray *runs;
    GHashTable *conditions; /* the lines of them that are in it already */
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

/* Only the core's thread can tell. */
static bool is_ephemeral(const Selection *selection, const char *line)
{
    if (selection->db != selection->core->db)
        return false;
    Db *db = selection->core->ephemeral_db;
    if (*line == 'e' && store_run_by_guid(db, line + 1))
        return true;
    return run_in(db, line) != 0;
}

static gint64 numbered_run(const Selection *selection, const char *line)
{
    g_autoptr(Run) run = store_run(selection->db, run_number_parse(line));
    if (!run || (selection->contest && g_strcmp0(run_contest(run), selection->contest) != 0))
        return 0;
    return run->id;
}

/* In a contest, the staff's own names have the owner "ID/". */
static gint64 named_run(const Selection *selection, const char *line)
{
    if (!selection->contest)
        return run_in(selection->db, line);
    g_autofree char *name =
        g_strconcat(selection->contest, CONTEST_SEPARATOR, strchr(line, '/') ? "" : "/", line, NULL);
    return run_in(selection->db, name);
}

static bool select_line(Selection *selection, char *line, GError **error)
{
    if (conditions_begin(line)) {
        if (!g_hash_table_add(selection->conditions, line))
            return true;
        return conditions_select(selection->core, selection->db, selection->contest, line, selection->runs, error);
    }
    gint64 id = numbered_run(selection, line);
    if (!id) {
        g_autofree char *shown = text_quote(line);
        if (is_ephemeral(selection, line))
            return fail(error, ERROR_INVALID, "%s is an ephemeral run, which cannot be rejudged. Submit it anew.",
                        shown);
        id = named_run(selection, line);
        if (id <= 0)
            return fail(error, ERROR_NOT_FOUND,
                        "There is no run \"%s\". Give a run id, a name, or conditions such as problem=ALIAS.", shown);
    }
    run_set_add(selection->runs, id);
    return true;
}

GBytes *selection_read(const Core *core, Db *db, const char *contest, GBytes *lines, GError **error)
{
    size_t size = g_bytes_get_size(lines);
    const char *data = text_skip_bom(size ? g_bytes_get_data(lines, NULL) : "", &size);
    if (memchr(data, 0, size)) {
        fail(error, ERROR_INVALID, "The list of runs is not UTF-8 text. Save it as UTF-8.");
        return NULL;
    }
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GByteArray) runs = g_byte_array_new();
    g_autoptr(GHashTable) conditions = g_hash_table_new(g_str_hash, g_str_equal);
    Selection selection = {core, db, contest, runs, conditions};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        if (*g_strstrip(line) && !select_line(&selection, line, error))
            return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&runs));
}

static bool has_run_of(GBytes *runs, const HostedContest *hosted)
{
    for (guint i = 0; i < hosted->run_ids->len; i++)
        if (run_set_has(runs, g_array_index(hosted->run_ids, gint64, i)))
            return true;
    return false;
}

bool selection_check_not_final(Core *core, GBytes *runs, GError **error)
{
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++) {
        const HostedContest *hosted = all->pdata[i];
        if (!contest_check_not_final(hosted, NULL) && has_run_of(runs, hosted))
            return contest_check_not_final(hosted, error);
    }
    return true;
}
