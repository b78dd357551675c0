/* MySQL, for any thread but the core's. Connections are made as they are needed, and kept.
 *
 * Statements run inside sql_transact. As in store/db.h none reports its own failure: the first is remembered, later
 * ones do nothing and find nothing, and the transaction is judged once. */
#pragma once

#include "grader/omegaup/dsn.h"

typedef struct SqlPool SqlPool;
typedef struct Sql Sql; /* one connection, lent to a transaction */

/* Before any other thread uses the library. The Dsn must outlive the pool. */
SqlPool *sql_pool_new(const Dsn *dsn, GError **error);
void sql_pool_free(SqlPool *pool);

/* Commits what `work` does, unless it fails. After a deadlock, a lock time-out or a stale connection `work` runs again,
 * so it must be safe to repeat. ERROR_UNREACHABLE means that MySQL is down, and a commit may or may not have happened.
 */
typedef bool (*SqlWork)(Sql *sql, void *data, GError **error);
bool sql_transact(SqlPool *pool, SqlWork work, void *data, GError **error);

/* `pattern` is a literal, with a ? for each argument. `types` has a letter for each: i for gint64, d for a finite
 * double, s for a string, l for a GArray of gint64 that is not empty, and p for a GString that sql_append has made.
 * sql_write gives the number of rows that really changed. */
gint64 sql_write(Sql *sql, const char *pattern, const char *types, ...);
void sql_append(Sql *sql, GString *part, const char *pattern, const char *types, ...);

/* Each column comes as text, with "" for NULL, and lives only during the call. */
typedef void (*SqlVisit)(char *const *columns, void *data);
void sql_read(Sql *sql, SqlVisit visit, void *data, const char *pattern, const char *types, ...);
