/* Parsing Db.DataSourceName. */
#include "grader/omegaup/dsn.h"

#include "grader/base/error.h"

#define DEFAULT_PORT 3306

/* A password is not escaped and may hold anything: it ends at the last @ before the last slash. */
static const char PATTERN[] = "^(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
                              "(?:tcp[46]?(?:\\((?|\\[(?<host>[^]]+)\\]|(?<host>[^:()@]*))(?::(?<port>[0-9]+))?\\))?"
                              "|unix\\((?<socket>[^@]+)\\))?"
                              "/(?<database>[^/?]+)(?:\\?(?<options>[^/]*))?$";

static const struct {
    const char *word;
    DsnTls tls;
} TLS_WORDS[] = {
    {"false", DSN_TLS_OFF},
    {"true", DSN_TLS_VERIFIED},
    {"skip-verify", DSN_TLS_UNVERIFIED},
};

/* NULL for a part that is absent or empty. */
static char *part(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static bool read_tls(Dsn *dsn, const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TLS_WORDS); i++) {
        if (g_ascii_strcasecmp(TLS_WORDS[i].word, word) == 0) {
            dsn->tls = TLS_WORDS[i].tls;
            return true;
        }
    }
    return fail(error, ERROR_INVALID, "The tls option of Db.DataSourceName must be true, skip-verify or false.");
}

/* All options but `tls` only tune Go's driver. */
static bool read_options(Dsn *dsn, const GMatchInfo *match, GError **error)
{
    g_autofree char *text = part(match, "options");
    g_auto(GStrv) options = g_strsplit(text ? text : "", "&", -1);
    for (char **option = options; *option; option++)
        if (g_str_has_prefix(*option, "tls=") && !read_tls(dsn, *option + strlen("tls="), error))
            return false;
    return true;
}

static bool read_address(Dsn *dsn, const GMatchInfo *match, GError **error)
{
    dsn->socket = part(match, "socket");
    dsn->host = part(match, "host");
    if (!dsn->socket && !dsn->host)
        dsn->host = g_strdup("127.0.0.1");
    g_autofree char *digits = part(match, "port");
    guint64 port = DEFAULT_PORT;
    if (digits && !g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT16, &port, NULL))
        return fail(error, ERROR_INVALID, "The port in Db.DataSourceName must be from 1 to 65535.");
    dsn->port = port;
    return true;
}

bool dsn_parse(Dsn *dsn, const char *text, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new(PATTERN, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return fail(error, ERROR_INVALID,
                    "Db.DataSourceName must look like USER:PASSWORD@tcp(HOST:PORT)/DATABASE or "
                    "USER:PASSWORD@unix(PATH)/DATABASE.");
    dsn->user = part(match, "user");
    dsn->password = part(match, "password");
    dsn->database = part(match, "database");
    if (!read_address(dsn, match, error))
        return false;
    return read_options(dsn, match, error);
}

void dsn_clear(Dsn *dsn)
{
    g_free(dsn->user);
    g_free(dsn->password);
    g_free(dsn->database);
    g_free(dsn->host);
    g_free(dsn->socket);
}
