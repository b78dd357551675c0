/* Statements and transactions on libmariadb. */
#include "grader/omegaup/sql.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "grader/base/error.h"

#define TRIES 3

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
    GError *failure;
    bool worth_repeating;
};

static Sql *sql_new(const Dsn *dsn)
{
    return g_memdup2(&(Sql){.dsn = dsn}, sizeof(Sql));
}

static void disconnect(Sql *sql)
{
    g_clear_pointer(&sql->link, mysql_close);
}

static void sql_free(Sql *sql)
{
    disconnect(sql);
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

static void append_string(Sql *sql, GString *text, const char *value)
{
    size_t length = strlen(value);
    g_autofree char *escaped = g_malloc0(2 * length + 1);
    if (mysql_real_escape_string(sql->link, escaped, value, length) == (unsigned long)-1 && !sql->failure)
        fail(&sql->failure, ERROR_FAILED, "The MySQL client library cannot quote a text.");
    g_string_append_printf(text, "'%s'", escaped);
}

/* With an exponent, MySQL reads it as a double and not as a decimal. These digits give the same double back. */
static void append_double(GString *text, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.16e", value));
}

static void append_list(GString *text, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", g_array_index(numbers, gint64, i));
}

static void append_filled(Sql *sql, GString *text, const char *pattern, const char *types, va_list arguments)
{
    for (const char *type = types; *type; type++) {
        const char *mark = strchr(pattern, '?');
        g_assert(mark);
        g_string_append_len(text, pattern, mark - pattern);
        pattern = mark + 1;
        if (*type == 's')
            append_string(sql, text, va_arg(arguments, const char *));
        else if (*type == 'd')
            append_double(text, va_arg(arguments, double));
        else if (*type == 'l')
            append_list(text, va_arg(arguments, const GArray *));
        else if (*type == 'p')
            g_string_append(text, va_arg(arguments, const GString *)->str);
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, va_arg(arguments, gint64));
    }
    g_string_append(text, pattern);
}

void sql_append(Sql *sql, GString *part, const char *pattern, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    append_filled(sql, part, pattern, types, arguments);
    va_end(arguments);
}

static bool execute(Sql *sql, const char *pattern, const char *types, va_list arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_filled(sql, text, pattern, types, arguments);
    if (!sql->failure && mysql_real_query(sql->link, text->str, text->len) != 0)
        link_failed(sql);
    return !sql->failure;
}

gint64 sql_write(Sql *sql, const char *pattern, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    bool executed = execute(sql, pattern, types, arguments);
    va_end(arguments);
    return executed ? (gint64)mysql_affected_rows(sql->link) : 0;
}

static void fetch_all(Sql *sql, SqlVisit visit, void *data)
{
    MYSQL_RES *rows = mysql_use_result(sql->link);
    if (!rows) {
        link_failed(sql);
        return;
    }
    unsigned count = mysql_num_fields(rows);
    g_autofree char **columns = g_new(char *, count);
    for (MYSQL_ROW row = mysql_fetch_row(rows); row; row = mysql_fetch_row(rows)) {
        for (unsigned i = 0; i < count; i++)
            columns[i] = row[i] ?: "";
        visit(columns, data);
    }
    if (mysql_errno(sql->link) != 0)
        link_failed(sql);
    mysql_free_result(rows);
}

void sql_read(Sql *sql, SqlVisit visit, void *data, const char *pattern, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    bool executed = execute(sql, pattern, types, arguments);
    va_end(arguments);
    if (executed)
        fetch_all(sql, visit, data);
}
