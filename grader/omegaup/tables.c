/* The statements on Runs, Submissions and Runs_Groups, and the tables that they refer to. */
#include "grader/omegaup/tables.h"

#include <math.h>

#include "grader/base/digest.h"
#include "grader/score/result.h"

#define GROUP_NAME_LENGTH 40
#define GROUP_HASH_LENGTH 8

/* Told from the rows alone, so neither the order of arrival nor a restart can make a rejudge of a submission. */
#define IS_FRESH                                                                                                       \
    "(r.judged_by IS NULL AND r.verdict = 'JE' AND NOT EXISTS "                                                        \
    "(SELECT 1 FROM Runs earlier WHERE earlier.submission_id = r.submission_id AND earlier.run_id < r.run_id))"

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

static void read_row(char *const *column, void *data)
{
    RunRow **row = data;
    row_free(*row);
    *row = g_new0(RunRow, 1);
    (*row)->id = integer(*column++);
    (*row)->status = status_parse(*column++);
    (*row)->submission_id = integer(*column++);
    (*row)->fresh = integer(*column++);
    (*row)->version = g_strdup(*column++);
    (*row)->penalty = integer(*column++);
    (*row)->time = integer(*column++);
    (*row)->guid = g_strdup(*column++);
    (*row)->language = g_strdup(*column++);
    (*row)->problemset = integer(*column++);
    (*row)->submit_delay = integer(*column++);
    (*row)->problem = g_strdup(*column++);
    (*row)->user = g_strdup(*column++);
    (*row)->points = g_ascii_strtod(*column++, NULL);
    (*row)->contest = g_strdup(*column++);
    (*row)->runtime_penalty = g_str_equal(*column++, "runtime");
    (*row)->all_or_nothing = g_str_equal(*column, "all_or_nothing");
}

RunRow *tables_row(Sql *sql, gint64 id)
{
    RunRow *row = NULL;
    sql_read(sql, read_row, &row,
             "SELECT r.run_id, r.status, r.submission_id, " IS_FRESH ", r.version, r.penalty, UNIX_TIMESTAMP(r.time), "
             "s.guid, s.language, s.problemset_id, s.submit_delay, p.alias, i.username, "
             "IFNULL(pp.points, 1), c.alias, c.penalty_type, c.score_mode "
             "FROM Runs r "
             "LEFT JOIN Submissions s ON s.submission_id = r.submission_id "
             "LEFT JOIN Problems p ON p.problem_id = s.problem_id "
             "LEFT JOIN Identities i ON i.identity_id = s.identity_id "
             "LEFT JOIN Problemset_Problems pp ON pp.problemset_id = s.problemset_id AND pp.problem_id = s.problem_id "
             "LEFT JOIN Contests c ON c.problemset_id = pp.problemset_id "
             "WHERE r.run_id = ?",
             "i", id);
    return row;
}

static void read_locked(char *const *column, void *data)
{
    RunRow **row = data;
    row_free(*row);
    *row = g_new0(RunRow, 1);
    (*row)->id = integer(*column++);
    (*row)->status = status_parse(*column++);
    (*row)->submission_id = integer(*column++);
    (*row)->guid = g_strdup(*column++);
    (*row)->language = g_strdup(*column);
}

/* Not the whole join, on which FOR UPDATE would lock the problem and the contest too. */
RunRow *tables_lock(Sql *sql, gint64 id)
{
    RunRow *row = NULL;
    sql_read(sql, read_locked, &row,
             "SELECT r.run_id, r.status, r.submission_id, s.guid, s.language FROM Runs r "
             "LEFT JOIN Submissions s ON s.submission_id = r.submission_id WHERE r.run_id = ? FOR UPDATE",
             "i", id);
    return row;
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

/* A submission shows its current run, and no other. */
static void update_submission(Sql *sql, const RunRow *row, RowStatus status, const char *verdict)
{
    sql_write(sql, "UPDATE Submissions SET status = ?, verdict = ? WHERE submission_id = ? AND current_run_id = ?",
              "ssii", STATUS_NAMES[status], verdict, row->submission_id, row->id);
}

void tables_mark(Sql *sql, const RunRow *row, RowStatus status)
{
    sql_write(sql, "UPDATE Runs SET status = ? WHERE run_id = ?", "si", STATUS_NAMES[status], row->id);
    update_submission(sql, row, status, verdict_name(VERDICT_JE));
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

/* Names that MySQL's collation takes for one ("a" and "A") share a row, so the rows still add up to the score. */
static void replace_groups(Sql *sql, const RunRow *row, const json_t *groups)
{
    sql_write(sql, "DELETE FROM Runs_Groups WHERE run_id = ?", "i", row->id);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        g_autofree char *name = tables_group_name(group);
        sql_write(sql,
                  "INSERT INTO Runs_Groups (run_id, group_name, score, verdict) VALUES (?, ?, ?, ?) ON DUPLICATE KEY "
                  "UPDATE score = score + VALUES(score), verdict = IF(verdict = 'AC', VALUES(verdict), verdict)",
                  "isds", row->id, name, number(group, "score"), verdict_name(group_verdict(group)));
    }
}

bool tables_finish(Sql *sql, RunRow *row, const json_t *result)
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
    update_submission(sql, row, ROW_READY, verdict);
    replace_groups(sql, row, json_object_get(result, "groups"));
    return changed > 0;
}
