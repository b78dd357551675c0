/* The SQL behind each kind of row. */
#include "grader/store/records.h"

#include "grader/base/digest.h"
#include "grader/store/pieces.h"
#include "grader/store/rulings.h"
#include "grader/store/stagings.h"

#define RUN_FIELDS                                                                                                     \
    "runs.id, runs.owner, runs.name, problem, runs.version, language, max_score, score_mode, fingerprint, user,"       \
    "contest, guid, origin, submitted_at, " BLOB_SIZE_IN(                                                              \
        "source") ","                                                                                                  \
                  "(SELECT file_count FROM projects p WHERE p.run_id = runs.id)"
#define TERMS "problem, version, language, max_score, score_mode, user, contest, guid, origin"
#define TERM_VALUES "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9"
#define RUN_FIELD_COUNT 16
#define RESULT_FIELDS                                                                                                  \
    "r.run_id, serial, attempt, finished_at, " BLOB_SIZE_IN("details") ", r.version, verdict, score, points, line"
#define PARTY                                                                                                          \
    "(SELECT contest || '/' || coalesce(user, '') FROM runs WHERE id = unfinished.run_id AND instr(problem, '/'))"
#define IS_IGNORED SQL_IS_IGNORED("unfinished.run_id")
#define IS_STAGED SQL_IS_QUEUED_STAGED("unfinished.run_id")
#define UNFINISHED_FIELDS                                                                                              \
    "run_id, position, attempt_base, queued_at, level, attempts_left, requirements, " IS_IGNORED ", " PARTY            \
    ", " IS_STAGED

static char *copy_text(Query *query, int column)
{
    return g_strdup(query_text(query, column));
}

static void collect_ids(Db *db, Query *query, GArray *ids)
{
    while (db_next(db, query)) {
        gint64 id = sqlite3_column_int64(query, 0);
        g_array_append_val(ids, id);
    }
}

static void collect_texts(Db *db, Query *query, GPtrArray *texts)
{
    while (db_next(db, query))
        g_ptr_array_add(texts, copy_text(query, 0));
}

/* Runs */

void run_free(Run *run)
{
    char *texts[] = {run->owner,      run->name,        run->problem, run->version, run->language, run->max_score,
                     run->score_mode, run->fingerprint, run->user,    run->contest, run->guid,     run->origin};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(run);
}

static Run *read_run(Query *query)
{
    Run *run = g_new0(Run, 1);
    run->id = sqlite3_column_int64(query, 0);
    char **texts[] = {&run->owner,    &run->name,      &run->problem,    &run->version,
                      &run->language, &run->max_score, &run->score_mode, &run->fingerprint,
                      &run->user,     &run->contest,   &run->guid,       &run->origin};
    int column = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = copy_text(query, column++);
    run->submitted_at = sqlite3_column_int64(query, column++);
    run->source_size = sqlite3_column_int64(query, column++);
    run->file_count = sqlite3_column_int64(query, column);
    return run;
}

gint64 store_add_run(Db *db, const Run *run, const HashedBytes *source)
{
    gint64 id = run->id ? run->id : MAX(store_last_run(db), store_counter(db, COUNTER_LAST_LOST_RUN)) + 1;
    store_keep_large_blob(db, source->large_id);
    db_write(db, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "issssssssssssish", id,
             run->owner, run->name, run->problem, run->version, run->language, run->max_score, run->score_mode,
             run->fingerprint, run->user, run->contest, run->guid, run->origin, run->submitted_at, source->hash.hex,
             source);
    return sqlite3_last_insert_rowid(db_handle(db));
}

/* An update rewrites the source too, so a row that would not change is left alone. */
void store_update_terms(Db *db, const Run *run)
{
    db_write(db,
             "UPDATE runs SET (" TERMS ") = (" TERM_VALUES ") WHERE id = ?10 AND (" TERMS ") IS NOT (" TERM_VALUES ")",
             "sssssssssi", run->problem, run->version, run->language, run->max_score, run->score_mode, run->user,
             run->contest, run->guid, run->origin, run->id);
}

void store_delete_run(Db *db, gint64 id)
{
    db_write(db, "DELETE FROM names WHERE run_id = ?1 AND (owner, name) = (SELECT owner, name FROM runs WHERE id = ?1)",
             "i", id);
    db_write(db, "DELETE FROM artifacts WHERE run_id = ?", "i", id);
    db_write(db, "DELETE FROM results WHERE run_id = ?", "i", id);
    db_write(db, "DELETE FROM project_files WHERE run_id = ?", "i", id);
    db_write(db, "DELETE FROM projects WHERE run_id = ?", "i", id);
    db_write(db, "DELETE FROM runs WHERE id = ?", "i", id);
}

Run *store_run(Db *db, gint64 id)
{
    g_autoptr(Query) query = db_query(db, "SELECT " RUN_FIELDS " FROM runs WHERE id = ?", "i", id);
    return db_next(db, query) ? read_run(query) : NULL;
}

GBytes *store_source(Db *db, gint64 id)
{
    g_autoptr(Query) query = db_query(db, "SELECT source FROM runs WHERE id = ?", "i", id);
    return store_read_blob(db, query);
}

GBytes *store_sound_source(Db *db, gint64 id)
{
    g_autofree char *hash = db_text(db, "SELECT sha256 FROM runs WHERE id = ?", "i", id);
    g_autoptr(GBytes) source = store_source(db, id);
    if (!source || g_strcmp0(hash, digest_bytes(source).hex) != 0)
        return NULL;
    return g_steal_pointer(&source);
}

gint64 store_source_size(Db *db, gint64 id)
{
    return db_number(db, "SELECT " BLOB_SIZE_IN("source") " FROM runs WHERE id = ?", "i", id);
}

gint64 store_run_by_guid(Db *db, const char *guid)
{
    return db_number(db, "SELECT id FROM runs WHERE guid = ? ORDER BY id DESC LIMIT 1", "s", guid);
}

gint64 store_last_run(Db *db)
{
    return db_number(db, "SELECT max(id) FROM runs", "");
}

gint64 store_run_count(Db *db)
{
    gint64 given_out = MAX(store_last_run(db), store_counter(db, COUNTER_LAST_LOST_RUN));
    return given_out - store_counter(db, COUNTER_LOST_RUNS);
}

void store_list_runs(Db *db, const char *owner, gint64 after, int limit, GArray *ids)
{
    g_autoptr(Query) query =
        owner && *owner
            ? db_query(db, "SELECT id FROM runs WHERE owner = ? AND owner != '' AND id > ? ORDER BY id LIMIT ?", "sin",
                       owner, after, limit)
            : db_query(db, "SELECT id FROM runs WHERE (?1 IS NULL OR +owner = ?1) AND id > ?2 ORDER BY id LIMIT ?3",
                       "sin", owner, after, limit);
    collect_ids(db, query, ids);
}

void store_runs_of_problem(Db *db, const char *problem, GArray *ids)
{
    g_autoptr(Query) query = db_query(db, "SELECT id FROM runs WHERE problem = ? ORDER BY id", "s", problem);
    collect_ids(db, query, ids);
}

bool store_problem_has_runs(Db *db, const char *problem)
{
    return db_number(db, "SELECT 1 FROM runs WHERE problem = ? LIMIT 1", "s", problem);
}

bool store_has_contest_label(Db *db, const char *label)
{
    return db_number(db, "SELECT 1 FROM runs WHERE contest = ? LIMIT 1", "s", label);
}

/* Runs that are not final */

static Unfinished read_unfinished(Query *query)
{
    return (Unfinished){
        .run_id = sqlite3_column_int64(query, 0),
        .position = sqlite3_column_int64(query, 1),
        .attempt_base = sqlite3_column_int64(query, 2),
        .queued_at = sqlite3_column_int64(query, 3),
        .level = sqlite3_column_int(query, 4),
        .attempts_left = sqlite3_column_int(query, 5),
        .requirements = g_intern_string(query_text(query, 6)),
        .ignored = sqlite3_column_int(query, 7),
        .party = g_intern_string(query_text(query, 8)),
        .staged = sqlite3_column_int(query, 9),
    };
}

void store_put_unfinished(Db *db, const Unfinished *row)
{
    db_write(db, "REPLACE INTO unfinished VALUES (?, ?, ?, ?, ?, ?, ?)", "iiiinns", row->run_id, row->position,
             row->attempt_base, row->queued_at, row->level, row->attempts_left, row->requirements);
}

void store_delete_unfinished(Db *db, gint64 run_id)
{
    db_write(db, "DELETE FROM unfinished WHERE run_id = ?", "i", run_id);
}

bool store_unfinished(Db *db, gint64 run_id, Unfinished *row)
{
    g_autoptr(Query) query = db_query(db, "SELECT " UNFINISHED_FIELDS " FROM unfinished WHERE run_id = ?", "i", run_id);
    if (!db_next(db, query))
        return false;
    *row = read_unfinished(query);
    return true;
}

bool store_is_final(Db *db, gint64 run_id)
{
    return !db_number(db, "SELECT 1 FROM unfinished WHERE run_id = ? AND NOT " IS_STAGED, "i", run_id);
}

void store_each_unfinished(Db *db, void (*visit)(const Unfinished *row, void *data), void *data)
{
    g_autoptr(Query) query = db_query(db, "SELECT " UNFINISHED_FIELDS " FROM unfinished", "");
    while (db_next(db, query)) {
        Unfinished row = read_unfinished(query);
        visit(&row, data);
    }
}

void store_versions_in_use(Db *db, GHashTable *versions)
{
    g_autoptr(Query) query = db_query(db, "SELECT DISTINCT version FROM unfinished CROSS JOIN runs ON id = run_id", "");
    while (db_next(db, query))
        g_hash_table_add(versions, g_strdup(query_text(query, 0)));
}

/* Results */

void result_free(Result *result)
{
    g_free(result->version);
    g_free(result->verdict);
    g_free(result->score);
    g_free(result->points);
    g_free(result->line);
    g_free(result->rulings);
    g_free(result);
}

static Result *read_result(Query *query, int first)
{
    Result *result = g_new0(Result, 1);
    gint64 *numbers[] = {&result->run_id, &result->serial, &result->attempt, &result->finished_at,
                         &result->details_size};
    char **texts[] = {&result->version, &result->verdict, &result->score, &result->points, &result->line};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = sqlite3_column_int64(query, first++);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = copy_text(query, first++);
    return result;
}

void store_add_result(Db *db, const Result *result, const HashedBytes *details)
{
    if (result->serial > 1)
        db_write(db, "INSERT INTO history SELECT * FROM results WHERE run_id = ?", "i", result->run_id);
    store_keep_large_blob(db, details->large_id);
    const char *sql = result->serial > 0 ? "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                                         : "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db_write(db, sql, "iiiissssssh", result->run_id, result->serial, result->attempt, result->finished_at,
             result->version, result->verdict, result->score, result->points, result->line, details->hash.hex, details);
}

Result *store_result(Db *db, gint64 run_id, gint64 serial)
{
    g_autoptr(Query) query = db_query(db,
                                      "SELECT " RESULT_FIELDS " FROM results r WHERE run_id = ?1 AND ?2 IN (0, serial)"
                                      " UNION ALL SELECT " RESULT_FIELDS " FROM history r"
                                      " WHERE ?2 != 0 AND run_id = ?1 AND serial = ?2",
                                      "ii", run_id, serial);
    return db_next(db, query) ? read_result(query, 0) : NULL;
}

GBytes *store_details(Db *db, const Result *result)
{
    g_autoptr(Query) query = db_query(db,
                                      "SELECT details FROM results WHERE run_id = ?1 AND serial = ?2"
                                      " UNION ALL SELECT details FROM history WHERE run_id = ?1 AND serial = ?2",
                                      "ii", result->run_id, result->serial);
    return store_read_blob(db, query);
}

void store_add_artifact(Db *db, const Result *result, const char *name, const HashedBytes *data)
{
    store_keep_large_blob(db, data->large_id);
    db_write(db, "INSERT INTO artifacts VALUES (NULL, ?, ?, ?, ?, ?, ?)", "iisish", result->run_id, result->serial,
             name, result->finished_at, data->hash.hex, data);
}

GBytes *store_artifact(Db *db, const Result *result, const char *name)
{
    g_autoptr(Query) query = db_query(db, "SELECT data FROM artifacts WHERE run_id = ? AND serial = ? AND name = ?",
                                      "iis", result->run_id, result->serial, name);
    return store_read_blob(db, query);
}

gint64 store_artifact_size(Db *db, const Result *result, const char *name)
{
    g_autoptr(Query) query =
        db_query(db, "SELECT " BLOB_SIZE_IN("data") " FROM artifacts WHERE run_id = ? AND serial = ? AND name = ?",
                 "iis", result->run_id, result->serial, name);
    return db_next(db, query) ? sqlite3_column_int64(query, 0) : -1;
}

bool store_has_artifacts_before(Db *db, gint64 time)
{
    return db_number(db, "SELECT 1 FROM artifacts WHERE finished_at < ? LIMIT 1", "i", time);
}

void store_expire_artifacts(Db *db, gint64 before, int count, gint64 size)
{
    for (; count > 0 && size > 0; count--) {
        gint64 id =
            db_number(db, "SELECT id FROM artifacts WHERE finished_at < ? ORDER BY finished_at LIMIT 1", "i", before);
        if (!id)
            return;
        size -= db_number(db, "SELECT length(data) FROM artifacts WHERE id = ?", "i", id);
        store_loosen_large_blob(db,
                                db_number(db, "SELECT " LARGE_BLOB_IN("data") " FROM artifacts WHERE id = ?", "i", id));
        db_write(db, "DELETE FROM artifacts WHERE id = ?", "i", id);
    }
}

/* Names */

void store_point_name(Db *db, const char *owner, const char *name, gint64 run_id)
{
    db_write(db, "REPLACE INTO names VALUES (?, ?, ?, NULL)", "ssi", owner, name, run_id);
}

void store_set_refusal(Db *db, const char *owner, const char *name, const char *refusal)
{
    db_write(db, "INSERT INTO names VALUES (?1, ?2, 0, ?3) ON CONFLICT DO UPDATE SET refusal = ?3", "sss", owner, name,
             refusal);
    if (!refusal)
        db_write(db, "DELETE FROM names WHERE owner = ? AND name = ? AND run_id = 0", "ss", owner, name);
}

void store_delete_name(Db *db, const char *owner, const char *name)
{
    db_write(db, "DELETE FROM names WHERE owner = ? AND name = ?", "ss", owner, name);
}

void store_set_package_name(Db *db, const char *name, bool is_package)
{
    if (is_package)
        db_write(db, "INSERT OR IGNORE INTO package_names VALUES (?)", "s", name);
    else
        db_write(db, "DELETE FROM package_names WHERE name = ?", "s", name);
}

bool store_is_package_name(Db *db, const char *name)
{
    return db_number(db, "SELECT 1 FROM package_names WHERE name = ?", "s", name);
}

bool store_name(Db *db, const char *owner, const char *name, gint64 *run_id, char **refusal)
{
    g_autoptr(Query) query =
        db_query(db, "SELECT run_id, refusal FROM names WHERE owner = ? AND name = ?", "ss", owner, name);
    if (!db_next(db, query))
        return false;
    *run_id = sqlite3_column_int64(query, 0);
    if (refusal)
        *refusal = copy_text(query, 1);
    return true;
}

void store_list_names(Db *db, const char *owner, NameFilter filter, const char *after, int limit, GPtrArray *names)
{
    static const char *const QUERIES[] = {
        [NAMES_ALL] = "SELECT name FROM names WHERE owner = ? AND name > ? ORDER BY name LIMIT ?",
        [NAMES_WITH_RESULT] = ("SELECT name FROM names WHERE owner = ? AND name > ?"
                               " AND " SQL_HAS_MARK("names.run_id") " ORDER BY name LIMIT ?"),
        [NAMES_REFUSED] = ("SELECT name FROM names INDEXED BY names_refused"
                           " WHERE owner = ? AND name > ? AND refusal IS NOT NULL ORDER BY name LIMIT ?"),
    };
    g_autoptr(Query) query = db_query(db, QUERIES[filter], "ssn", owner, after ? after : "", limit);
    collect_texts(db, query, names);
}

/* One seek for each owner, however many names they have; and one for each contest that is passed over. */
void store_list_owners(Db *db, const char *prefix, const char *after, int limit, GPtrArray *owners)
{
    g_autofree char *from = g_strconcat(prefix, after, NULL);
    while (limit > 0) {
        g_autofree char *owner = db_text(db, "SELECT min(owner) FROM names WHERE owner > ?", "s", from);
        if (!owner || !g_str_has_prefix(owner, prefix))
            break;
        const char *rest = owner + strlen(prefix);
        const char *slash = strchr(rest, '/');
        g_free(from);
        if (slash) {
            /* No byte of UTF-8 is as high. */
            from = g_strdup_printf("%.*s\xff", (int)(slash + 1 - owner), owner);
        } else {
            from = g_strdup(owner);
            g_ptr_array_add(owners, g_strdup(rest));
            limit--;
        }
    }
}

/* Of the name `n`: its run, or else the newest before it that has a mark. */
#define NAME_HAS_MARK SQL_HAS_MARK("n.run_id")
#define EARLIER_HAS_MARK SQL_HAS_MARK("x.id")
#define MARKED_RUN                                                                                                     \
    "iif(" NAME_HAS_MARK ", n.run_id, (SELECT id FROM runs x INDEXED BY runs_by_name"                                  \
    " WHERE x.owner = n.owner AND x.name = n.name AND " EARLIER_HAS_MARK " ORDER BY id DESC LIMIT 1))"

void store_each_score(Db *db, void (*visit)(const Run *run, Result *result, void *data), void *data)
{
    g_autoptr(Query) query =
        db_query(db,
                 "SELECT " RUN_FIELDS ", " RESULT_FIELDS " FROM names n CROSS JOIN runs ON runs.id = " MARKED_RUN
                 " LEFT JOIN results r ON r.run_id = runs.id ORDER BY n.owner, n.name",
                 "");
    while (db_next(db, query)) {
        g_autoptr(Run) run = read_run(query);
        bool judged = sqlite3_column_type(query, RUN_FIELD_COUNT) != SQLITE_NULL;
        visit(run, judged ? read_result(query, RUN_FIELD_COUNT) : NULL, data);
    }
}

/* Problems */

void store_set_problem(Db *db, const char *alias, const char *version, const char *from_folder)
{
    db_write(db,
             "INSERT INTO problems VALUES (?1, ?2, ?3)"
             " ON CONFLICT DO UPDATE SET version = ?2, from_folder = coalesce(?3, from_folder)",
             "sss", alias, version, from_folder);
}

char *store_problem_version(Db *db, const char *alias)
{
    return db_text(db, "SELECT version FROM problems WHERE alias = ?", "s", alias);
}

char *store_problem_from_folder(Db *db, const char *alias)
{
    return db_text(db, "SELECT from_folder FROM problems WHERE alias = ?", "s", alias);
}

GStrv store_problems(Db *db)
{
    GPtrArray *aliases = g_ptr_array_new();
    g_autoptr(Query) query = db_query(db, "SELECT alias FROM problems WHERE instr(alias, '/') = 0 ORDER BY alias", "");
    collect_texts(db, query, aliases);
    g_ptr_array_add(aliases, NULL);
    return (GStrv)g_ptr_array_free(aliases, FALSE);
}

/* The outbox */

void store_outbox_add(Db *db, const Result *result)
{
    db_write(db, "REPLACE INTO outbox VALUES (?, ?)", "ii", result->run_id, result->serial);
}

void store_outbox_remove(Db *db, gint64 run_id, gint64 serial)
{
    db_write(db, "DELETE FROM outbox WHERE run_id = ? AND serial = ?", "ii", run_id, serial);
}

void store_outbox_list(Db *db, gint64 after, int limit, GArray *ids)
{
    g_autoptr(Query) query =
        db_query(db, "SELECT run_id FROM outbox WHERE run_id > ? ORDER BY run_id LIMIT ?", "in", after, limit);
    collect_ids(db, query, ids);
}

gint64 store_outbox_length(Db *db)
{
    return db_number(db, "SELECT count(*) FROM outbox", "");
}

/* Sliced changes */

void sliced_change_row_clear(SlicedChangeRow *row)
{
    g_free(row->kind);
    g_free(row->argument);
    g_bytes_unref(row->runs);
}

gint64 store_add_sliced_change(Db *db, const SlicedChangeRow *row)
{
    db_write(db, "INSERT INTO sliced_changes VALUES (NULL, ?, ?, ?, ?)", "ssib", row->kind, row->argument,
             row->next_run, row->runs);
    return sqlite3_last_insert_rowid(db_handle(db));
}

void store_advance_sliced_change(Db *db, gint64 id, gint64 next_run)
{
    if (next_run)
        db_write(db, "UPDATE sliced_changes SET next_run = ? WHERE id = ?", "ii", next_run, id);
    else
        db_write(db, "DELETE FROM sliced_changes WHERE id = ?", "i", id);
}

bool store_sliced_change_after(Db *db, gint64 id, SlicedChangeRow *row)
{
    g_autoptr(Query) query = db_query(
        db, "SELECT id, kind, argument, next_run, runs FROM sliced_changes WHERE id > ? ORDER BY id LIMIT 1", "i", id);
    if (!db_next(db, query))
        return false;
    const void *runs = sqlite3_column_blob(query, 4);
    *row = (SlicedChangeRow){sqlite3_column_int64(query, 0), copy_text(query, 1), copy_text(query, 2),
                             sqlite3_column_int64(query, 3), g_bytes_new(runs, (size_t)sqlite3_column_bytes(query, 4))};
    return true;
}

/* Counters */

gint64 store_counter(Db *db, const char *name)
{
    return db_number(db, "SELECT value FROM counters WHERE name = ?", "s", name);
}

void store_set_counter(Db *db, const char *name, gint64 value)
{
    db_write(db, "REPLACE INTO counters VALUES (?, ?)", "si", name, value);
}

void store_add_counter(Db *db, const char *name, gint64 amount)
{
    db_write(db, "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", "si", name,
             amount);
}
