/* The statements on Runs, Submissions and Runs_Groups, and the tables that they refer to. */
#include "grader/omegaup/tables.h"

#include <math.h>

#include "grader/base/digest.h"
#include "grader/base/units.h"
#include "grader/score/result.h"

#define GROUP_NAME_LENGTH 40
#define GROUP_HASH_LENGTH 8

/* A statement is sent once it is this long, far below any max_allowed_packet. */
#define LONG_STATEMENT (64 * KIB)

/* Told from the rows alone, so neither the order of arrival nor a restart can make a rejudge of a submission. */
#define IS_FRESH                                                                                                       \
    "(r.judged_by IS NULL AND r.verdict = 'JE' AND NOT EXISTS "                                                        \
    "(SELECT 1 FROM Runs earlier WHERE earlier.submission_id = r.submission_id AND earlier.run_id < r.run_id))"

/* MySQL locks every row that it looks at, and might look at all of a small table. */
#define RUNS_BY_ID "Runs r FORCE INDEX (PRIMARY)"
#define ITS_SUBMISSION "Submissions s FORCE INDEX (PRIMARY) ON s.submission_id = r.submission_id"

/* A submission shows its current run, and no other. */
#define SHOWN_RUNS RUNS_BY_ID " LEFT JOIN " ITS_SUBMISSION " AND s.current_run_id = r.run_id"

#define LOCK_RUNS                                                                                                      \
    "SELECT r.run_id, r.status, s.guid, s.language FROM " RUNS_BY_ID " LEFT JOIN " ITS_SUBMISSION                      \
    " WHERE r.run_id IN (?) FOR UPDATE"

static const char *const STATUS_NAMES[] = {
    [ROW_UPLOADING] = "uploading",
    [ROW_NEW] = "new",
    [ROW_WAITING] = "waiting",
    [ROW_READY] = "ready",
};

static RowStatus status_parse(const char *name)
{
    for (size_t status = 0; status < G_N_ELEMENTS(STATUS_NAMES); status++)
        if (g_str_equal(STATUS_NAMES[status], name))
            return status;
    return ROW_WAITING;
}

static gint64 integer(const char *column)
{
    return g_ascii_strtoll(column, NULL, 10);
}

void row_free(RunRow *row)
{
    if (!row)
        return;
    g_free(row->guid);
    g_free(row->language);
    g_free(row->problem);
    g_free(row->version);
    g_free(row->user);
    g_free(row->contest);
    g_free(row);
}

static void *parse_row(char *const *column)
{
    RunRow *row = g_new0(RunRow, 1);
    row->id = integer(*column++);
    row->status = status_parse(*column++);
    row->fresh = integer(*column++);
    row->version = g_strdup(*column++);
    row->penalty = integer(*column++);
    row->time = integer(*column++);
    row->guid = g_strdup(*column++);
    row->language = g_strdup(*column++);
    row->problemset = integer(*column++);
    row->submit_delay = integer(*column++);
    row->problem = g_strdup(*column++);
    row->user = g_strdup(*column++);
    row->points = g_ascii_strtod(*column++, NULL);
    row->contest = g_strdup(*column++);
    row->runtime_penalty = g_str_equal(*column++, "runtime");
    row->all_or_nothing = g_str_equal(*column++, "all_or_nothing");
    row->has_groups = integer(*column);
    return row;
}

static void *parse_locked_row(char *const *columns)
{
    LockedRow *row = g_new(LockedRow, 1);
    row->status = status_parse(columns[1]);
    g_strlcpy(row->guid, columns[2], sizeof row->guid);
    g_strlcpy(row->language, columns[3], sizeof row->language);
    return row;
}

typedef struct {
    const GArray *ids;
    GPtrArray *rows;
    void *(*parse)(char *const *columns);
} WantedRows;

/* The first column is the id, which may have been asked for twice. */
static void place_row(char *const *columns, void *data)
{
    const WantedRows *wanted = data;
    gint64 id = integer(columns[0]);
    for (guint i = 0; i < wanted->ids->len; i++)
        if (g_array_index(wanted->ids, gint64, i) == id && !wanted->rows->pdata[i])
            wanted->rows->pdata[i] = wanted->parse(columns);
}

static GPtrArray *places_for(const GArray *ids, GDestroyNotify free_row)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_row);
    g_ptr_array_set_size(rows, (int)ids->len);
    return rows;
}

GPtrArray *tables_rows(Sql *sql, const GArray *ids)
{
    GPtrArray *rows = places_for(ids, (GDestroyNotify)row_free);
    sql_read(sql, place_row, &(WantedRows){ids, rows, parse_row},
             "SELECT r.run_id, r.status, " IS_FRESH ", r.version, r.penalty, UNIX_TIMESTAMP(r.time), "
             "s.guid, s.language, s.problemset_id, s.submit_delay, p.alias, i.username, "
             "IFNULL(pp.points, 1), c.alias, c.penalty_type, c.score_mode, "
             "(SELECT 1 FROM Runs_Groups g WHERE g.run_id = r.run_id LIMIT 1) "
             "FROM Runs r "
             "LEFT JOIN Submissions s ON s.submission_id = r.submission_id "
             "LEFT JOIN Problems p ON p.problem_id = s.problem_id "
             "LEFT JOIN Identities i ON i.identity_id = s.identity_id "
             "LEFT JOIN Problemset_Problems pp ON pp.problemset_id = s.problemset_id AND pp.problem_id = s.problem_id "
             "LEFT JOIN Contests c ON c.problemset_id = pp.problemset_id "
             "WHERE r.run_id IN (?)",
             "l", ids);
    return rows;
}

/* Not the whole join, on which FOR UPDATE would lock the problem and the contest too. */
GPtrArray *tables_lock(Sql *sql, const GArray *ids, bool wait)
{
    GPtrArray *rows = places_for(ids, g_free);
    sql_read(sql, place_row, &(WantedRows){ids, rows, parse_locked_row}, wait ? LOCK_RUNS : LOCK_RUNS " NOWAIT", "l",
             ids);
    return rows;
}

typedef struct {
    RowVisit visit;
    void *data;
} Visitor;

static void read_pending(char *const *columns, void *data)
{
    const Visitor *visitor = data;
    visitor->visit(integer(columns[0]), integer(columns[1]), visitor->data);
}

void tables_each_pending(Sql *sql, bool all, RowVisit visit, void *data)
{
    static const char NEW[] = "SELECT r.run_id, " IS_FRESH " FROM Runs r WHERE r.status = 'new'";
    static const char UNFINISHED[] = "SELECT r.run_id, " IS_FRESH " FROM Runs r "
                                     "WHERE r.status IN ('uploading', 'new', 'waiting', 'compiling', 'running')";
    sql_read(sql, read_pending, &(Visitor){visit, data}, all ? UNFINISHED : NEW, "");
}

void tables_mark(Sql *sql, const GArray *ids, RowStatus status)
{
    if (ids->len == 0)
        return;
    sql_write(sql, "UPDATE " SHOWN_RUNS " SET r.status = ?, s.status = ?, s.verdict = 'JE' WHERE r.run_id IN (?)",
              "ssl", STATUS_NAMES[status], STATUS_NAMES[status], ids);
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

char *tables_group_name(const json_t *group)
{
    const char *name = text(group, "group");
    if (g_utf8_strlen(name, -1) <= GROUP_NAME_LENGTH)
        return g_strdup(name);
    g_autofree char *beginning = g_utf8_substring(name, 0, GROUP_NAME_LENGTH - GROUP_HASH_LENGTH - 1);
    return g_strdup_printf("%s~%.*s", beginning, GROUP_HASH_LENGTH, digest_sha256(name, strlen(name)).hex);
}

/* The worst of its cases. The column has no OK. */
static Verdict group_verdict(const json_t *group)
{
    const json_t *cases = json_object_get(group, "cases");
    Verdict worst = VERDICT_AC;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        Verdict verdict;
        if (verdict_parse(text(json_array_get(cases, i), "verdict"), &verdict))
            worst = MIN(worst, verdict);
    }
    return worst;
}

/* Deleting nothing would lock the gap where the rows would be. All new runs share that, and would deadlock on it. */
static void delete_groups(Sql *sql, const RunRow *row)
{
    if (row->has_groups)
        sql_write(sql, "DELETE FROM Runs_Groups WHERE run_id = ?", "i", row->id);
}

/* Names that MySQL's collation takes for one ("a" and "A") share a row, so the rows still add up to the score. */
static void insert_groups(Sql *sql, GString *values)
{
    if (values->len == 0)
        return;
    sql_write(sql,
              "INSERT INTO Runs_Groups (run_id, group_name, score, verdict) VALUES ? ON DUPLICATE KEY "
              "UPDATE score = score + VALUES(score), verdict = IF(verdict = 'AC', VALUES(verdict), verdict)",
              "p", values);
    g_string_truncate(values, 0);
}

static void add_groups(Sql *sql, GString *values, gint64 id, const json_t *groups)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        g_autofree char *name = tables_group_name(group);
        if (values->len > 0)
            g_string_append(values, ", ");
        sql_append(sql, values, "(?, ?, ?, ?)", "isds", id, name, number(group, "score"),
                   verdict_name(group_verdict(group)));
        if (values->len >= LONG_STATEMENT)
            insert_groups(sql, values);
    }
}

static bool update_run(Sql *sql, RunRow *row, const json_t *result)
{
    const char *verdict = verdict_name(result_verdict(result));
    gint64 runtime = llround(fmin(number(result, "time") * 1000, G_MAXINT32));
    if (row->runtime_penalty)
        row->penalty = runtime;
    gint64 changed = sql_write(sql,
                               "UPDATE Runs SET status = 'ready', verdict = ?, score = ?, contest_score = ?, "
                               "runtime = ?, memory = ?, penalty = ?, judged_by = ? WHERE run_id = ?",
                               "sddidisi", verdict, number(result, "score"), number(result, "contest_score"), runtime,
                               number(result, "memory"), row->penalty, text(result, "judged_by"), row->id);
    return changed > 0;
}

void tables_finish(Sql *sql, GPtrArray *results)
{
    if (results->len == 0)
        return;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GString) groups = g_string_new(NULL);
    for (guint i = 0; i < results->len; i++) {
        RowResult *one = results->pdata[i];
        if (update_run(sql, one->row, one->result))
            one->changed = true;
        delete_groups(sql, one->row);
        add_groups(sql, groups, one->row->id, json_object_get(one->result, "groups"));
        g_array_append_val(ids, one->row->id);
    }
    insert_groups(sql, groups);
    sql_write(sql, "UPDATE " SHOWN_RUNS " SET s.status = 'ready', s.verdict = r.verdict WHERE r.run_id IN (?)", "l",
              ids);
}
