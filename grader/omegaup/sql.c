/* Prepared statements and transactions on libmariadb. */
#include "grader/omegaup/sql.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "grader/base/error.h"

#define TRIES 3
#define MAX_VALUES 17   /* arguments or columns of a statement */
#define COLUMN_SIZE 512 /* the longest that is read is a user name */

static const unsigned CONNECT_SECONDS = 5, ANSWER_SECONDS = 20;

/* Without a strict mode, a value that is too long or too large for its column is clipped. Refusing it would leave the
 * run without a verdict for ever. The wait for a lock is short enough for all tries to fit in PHP's 30 seconds. */
static const char SESSION[] = "SET SESSION autocommit = 0, sql_mode = '', innodb_lock_wait_timeout = 5";

struct SqlPool {
    const Dsn *dsn;
    GAsyncQueue *idle; /* of Sql */
};

struct Sql {
    const Dsn *dsn;
    MYSQL *link;
    GHashTable *statements; /* a literal's address to its MYSQL_STMT */
    GError *failure;
    bool worth_repeating;
};

typedef union {
    gint64 integer;
    double real;
} SqlNumber;

static void close_statement(void *statement)
{
    mysql_stmt_close(statement);
}

static Sql *sql_new(const Dsn *dsn)
{
    Sql *sql = g_new0(Sql, 1);
    sql->dsn = dsn;
    sql->statements = g_hash_table_new_full(NULL, NULL, NULL, close_statement);
    return sql;
}

/* The link goes first, so that closing the statements says nothing to a server that may hang. */
static void disconnect(Sql *sql)
{
    g_clear_pointer(&sql->link, mysql_close);
    g_hash_table_remove_all(sql->statements);
}

static void sql_free(Sql *sql)
{
    disconnect(sql);
    g_hash_table_unref(sql->statements);
    g_free(sql);
}

SqlPool *sql_pool_new(const Dsn *dsn, GError **error)
{
    if (mysql_library_init(0, NULL, NULL) == 0)
        return g_memdup2(&(SqlPool){dsn, g_async_queue_new_full((GDestroyNotify)sql_free)}, sizeof(SqlPool));
    fail(error, ERROR_FAILED, "The MySQL client library cannot start.");
    return NULL;
}

void sql_pool_free(SqlPool *pool)
{
    g_async_queue_unref(pool->idle);
    g_free(pool);
}

/* What a server says as it closes a connection, or while it cannot serve for the moment. The client library has
 * MariaDB's names only, and none for MySQL's own numbers. */
static const unsigned GOING_AWAY[] = {
    ER_SERVER_SHUTDOWN,
    ER_CONNECTION_KILLED,
    ER_QUERY_INTERRUPTED,
    ER_OPTION_PREVENTS_STATEMENT, /* it has become read-only: after a fail-over, a new connection finds the new one */
    ER_READ_ONLY_MODE,
    3169, /* MySQL: the session was killed */
    4031, /* MySQL: the client was idle for longer than wait_timeout */
};

static bool means_lost(unsigned code, const char *state)
{
    /* The client's own errors, and SQL's class of connection errors. */
    if ((code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || g_str_has_prefix(state, "08"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(GOING_AWAY); i++)
        if (code == GOING_AWAY[i])
            return true;
    return false;
}

static void remember(Sql *sql, unsigned code, const char *state, const char *message)
{
    bool lost = means_lost(code, state);
    sql->worth_repeating = lost || code == ER_LOCK_DEADLOCK || code == ER_LOCK_WAIT_TIMEOUT;
    if (lost)
        fail(&sql->failure, ERROR_UNREACHABLE, "The connection to MySQL was lost: %s.", message);
    else
        fail(&sql->failure, ERROR_FAILED, "MySQL refused a statement: %s (error %u).", message, code);
}

static void link_failed(Sql *sql)
{
    remember(sql, mysql_errno(sql->link), mysql_sqlstate(sql->link), mysql_error(sql->link));
}

static bool set_options(MYSQL *link, const Dsn *dsn)
{
    const unsigned protocol = dsn->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP, no = 0;
    const my_bool encrypt = dsn->tls != DSN_TLS_OFF, verify = dsn->tls == DSN_TLS_VERIFIED;
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        {MYSQL_OPT_PROTOCOL, &protocol},
        {MYSQL_OPT_CONNECT_TIMEOUT, &CONNECT_SECONDS},
        {MYSQL_OPT_READ_TIMEOUT, &ANSWER_SECONDS},
        {MYSQL_OPT_WRITE_TIMEOUT, &ANSWER_SECONDS},
        {MYSQL_OPT_LOCAL_INFILE, &no},
        {MYSQL_OPT_SSL_ENFORCE, &encrypt},
        {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify},
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_INIT_COMMAND, SESSION},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (mysql_options(link, options[i].option, options[i].value) != 0)
            return false;
    return true;
}

static bool log_in(MYSQL *link, const Dsn *dsn, GError **error)
{
    if (!set_options(link, dsn))
        return fail(error, ERROR_UNREACHABLE, "Cannot use MySQL: %s.", mysql_error(link));
    if (!mysql_real_connect(link, dsn->host, dsn->user, dsn->password, dsn->database, dsn->port, dsn->socket, 0))
        return fail(error, ERROR_UNREACHABLE, "Cannot use MySQL: %s. Check the server and Db.DataSourceName.",
                    mysql_error(link));
    if (dsn->tls != DSN_TLS_OFF && !mysql_get_ssl_cipher(link))
        return fail(error, ERROR_UNREACHABLE,
                    "Cannot use MySQL: it does not offer the TLS that Db.DataSourceName asks for.");
    return true;
}

static bool open_link(Sql *sql, GError **error)
{
    sql->link = mysql_init(NULL);
    if (!sql->link)
        return fail(error, ERROR_FAILED, "There is no memory for a connection to MySQL.");
    if (log_in(sql->link, sql->dsn, error))
        return true;
    disconnect(sql);
    return false;
}

static bool try_once(Sql *sql, SqlWork work, void *data, GError **error)
{
    sql->worth_repeating = false;
    bool was_idle = sql->link != NULL;
    if (!was_idle && !open_link(sql, error))
        return false;
    g_autoptr(GError) refusal = NULL;
    if (work(sql, data, &refusal) && !sql->failure) {
        if (mysql_commit(sql->link) == 0)
            return true;
        link_failed(sql);
    }
    if (sql->failure) {
        /* A server or a proxy may have left any error on a connection that lay idle. Only a new one can tell. */
        if (was_idle)
            sql->worth_repeating = true;
        disconnect(sql);
        g_propagate_error(error, g_steal_pointer(&sql->failure));
        return false;
    }
    if (mysql_rollback(sql->link) != 0)
        disconnect(sql);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

static bool try_repeatedly(Sql *sql, SqlWork work, void *data, GError **error)
{
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        if (try_once(sql, work, data, &cause))
            return true;
        if (!sql->worth_repeating || tries == TRIES) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

bool sql_transact(SqlPool *pool, SqlWork work, void *data, GError **error)
{
    Sql *sql = g_async_queue_try_pop(pool->idle);
    if (!sql)
        sql = sql_new(pool->dsn);
    bool committed = try_repeatedly(sql, work, data, error);
    g_async_queue_push_front(pool->idle, sql);
    return committed;
}

static MYSQL_STMT *statement_failed(Sql *sql, MYSQL_STMT *statement)
{
    remember(sql, mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement), mysql_stmt_error(statement));
    return NULL;
}

static MYSQL_STMT *prepare(Sql *sql, const char *text)
{
    MYSQL_STMT *statement = g_hash_table_lookup(sql->statements, text);
    if (statement)
        return statement;
    statement = mysql_stmt_init(sql->link);
    if (!statement) {
        link_failed(sql);
        return NULL;
    }
    /* A failure disconnects, so one that was not prepared is never found here. */
    g_hash_table_insert(sql->statements, (char *)text, statement);
    if (mysql_stmt_prepare(statement, text, strlen(text)) != 0)
        return statement_failed(sql, statement);
    return statement;
}

static MYSQL_STMT *execute(Sql *sql, const char *text, const char *types, va_list arguments)
{
    MYSQL_STMT *statement = sql->failure ? NULL : prepare(sql, text);
    if (!statement)
        return NULL;
    g_assert(strlen(types) == mysql_stmt_param_count(statement) && strlen(types) <= MAX_VALUES);
    MYSQL_BIND binds[MAX_VALUES] = {0};
    SqlNumber numbers[MAX_VALUES];
    for (size_t i = 0; types[i]; i++) {
        if (types[i] == 's') {
            char *value = va_arg(arguments, char *);
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING, .buffer = value, .buffer_length = strlen(value)};
        } else if (types[i] == 'd') {
            numbers[i].real = va_arg(arguments, double);
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = &numbers[i]};
        } else {
            numbers[i].integer = va_arg(arguments, gint64);
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &numbers[i]};
        }
    }
    if (mysql_stmt_bind_param(statement, binds) != 0 || mysql_stmt_execute(statement) != 0)
        return statement_failed(sql, statement);
    return statement;
}

gint64 sql_write(Sql *sql, const char *text, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    MYSQL_STMT *statement = execute(sql, text, types, arguments);
    va_end(arguments);
    return statement ? (gint64)mysql_stmt_affected_rows(statement) : 0;
}

static bool fetch_all(MYSQL_STMT *statement, SqlVisit visit, void *data)
{
    g_assert(mysql_stmt_field_count(statement) <= MAX_VALUES);
    /* A cell is longer than it is said to be, so a value that is cut short still ends. */
    char cells[MAX_VALUES][COLUMN_SIZE + 1] = {0};
    char *columns[MAX_VALUES];
    my_bool nulls[MAX_VALUES] = {0};
    MYSQL_BIND binds[MAX_VALUES];
    for (size_t i = 0; i < MAX_VALUES; i++)
        binds[i] = (MYSQL_BIND){
            .buffer_type = MYSQL_TYPE_STRING, .buffer = cells[i], .buffer_length = COLUMN_SIZE, .is_null = &nulls[i]};
    if (mysql_stmt_bind_result(statement, binds) != 0)
        return false;
    int status;
    while ((status = mysql_stmt_fetch(statement)) == 0 || status == MYSQL_DATA_TRUNCATED) {
        for (size_t i = 0; i < MAX_VALUES; i++)
            columns[i] = nulls[i] ? "" : cells[i];
        visit(columns, data);
    }
    return status == MYSQL_NO_DATA;
}

void sql_read(Sql *sql, SqlVisit visit, void *data, const char *text, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    MYSQL_STMT *statement = execute(sql, text, types, arguments);
    va_end(arguments);
    if (statement && !fetch_all(statement, visit, data))
        statement_failed(sql, statement);
}
