/* omegaUp's tables: every statement that the bridge runs. Call these inside sql_transact. */
#pragma once

#include "grader/base/json.h"
#include "grader/omegaup/sql.h"

/* Runs.status. `compiling` and `running`, which nothing writes any more, count as waiting. */
typedef enum {
    ROW_UPLOADING,
    ROW_NEW,
    ROW_WAITING,
    ROW_READY,
} RowStatus;

/* A row of Runs with what it refers to. A text that MySQL does not have is empty, and such a number 0. */
typedef struct {
    gint64 id, submission_id;
    RowStatus status;
    bool fresh; /* its submission was never judged, so this is no rejudge */
    char *guid, *language, *problem, *version, *user, *contest;
    gint64 problemset, penalty, submit_delay, time;
    double points; /* 1 outside a problemset */
    bool runtime_penalty, all_or_nothing;
} RunRow;

void row_free(RunRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunRow, row_free)

/* NULL if there is no such run. tables_lock keeps others from changing it until the transaction ends, and reads only
 * its ids, status, guid and language. */
RunRow *tables_row(Sql *sql, gint64 id);
RunRow *tables_lock(Sql *sql, gint64 id);

/* Visits the rows marked new or, with `all`, every one that is not ready. */
typedef void (*RowVisit)(gint64 id, bool fresh, void *data);
void tables_each_pending(Sql *sql, bool all, RowVisit visit, void *data);

/* Moves a locked row, and its submission, to ROW_NEW or ROW_WAITING. */
void tables_mark(Sql *sql, const RunRow *row, RowStatus status);

/* Makes a locked row, as tables_row gives it, ready with a settled result, and updates row->penalty. False if Runs held
 * just that already. */
bool tables_finish(Sql *sql, RunRow *row, const json_t *result);

/* A group's name in Runs_Groups. One that is too long ends in a hash, so that two with one beginning stay apart. */
char *tables_group_name(const json_t *group);
