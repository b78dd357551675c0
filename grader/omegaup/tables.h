/* omegaUp's tables: every statement that the bridge runs. Call these inside sql_transact.
 *
 * A statement costs MySQL far more than a row does, so each function takes many runs. */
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
    gint64 id;
    RowStatus status;
    bool fresh; /* its submission was never judged, so this is no rejudge */
    char *guid, *language, *problem, *version, *user, *contest;
    gint64 problemset, penalty, submit_delay, time;
    double points; /* 1 outside a problemset */
    bool runtime_penalty, all_or_nothing;
    bool has_groups; /* in Runs_Groups */
} RunRow;

void row_free(RunRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunRow, row_free)

/* `ids` is of gint64. Gives a row for each, in their order, or NULL in its place if there is no such run. */
GPtrArray *tables_rows(Sql *sql, const GArray *ids);

/* What comes with a lock: enough to tell whose the row is, and how far it has got. */
typedef struct {
    RowStatus status;
    char guid[64], language[64]; /* longer than their columns */
} LockedRow;

/* As tables_rows, but of LockedRow, and keeps others from changing them until the transaction ends. Without `wait`, the
 * transaction fails at once if someone else has locked one of them. */
GPtrArray *tables_lock(Sql *sql, const GArray *ids, bool wait);

/* Visits the rows marked new or, with `all`, every one that is not ready. */
typedef void (*RowVisit)(gint64 id, bool fresh, void *data);
void tables_each_pending(Sql *sql, bool all, RowVisit visit, void *data);

/* Moves locked rows, and their submissions, to ROW_NEW or ROW_WAITING. */
void tables_mark(Sql *sql, const GArray *ids, RowStatus status);

typedef struct {
    RunRow *row;          /* locked; its penalty is updated */
    const json_t *result; /* settled */
    bool changed;         /* set unless Runs held just that already */
} RowResult;

/* Makes rows ready. `results` is of RowResult *. */
void tables_finish(Sql *sql, GPtrArray *results);

/* A group's name in Runs_Groups. One that is too long ends in a hash, so that two with one beginning stay apart. */
char *tables_group_name(const json_t *group);
