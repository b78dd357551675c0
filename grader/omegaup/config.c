/* Reading the old grader's config.json against a table of its keys. */
#include "grader/omegaup/config.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/json.h"
#include "grader/base/units.h"

typedef enum {
    DATABASE,
    URL,
    HEADER,
    PATH,
    PORT,
    SWITCH,
} ConfigType;

static const char *const EXPECTED[] = {
    [DATABASE] = "a string such as \"user:password@tcp(localhost:3306)/omegaup\"",
    [URL] = "a string that starts with http:// or https://",
    [HEADER] = "a string of one line",
    [PATH] = "a path in quotes",
    [PORT] = "a number from 1 to 65535, without quotes",
    [SWITCH] = "true or false, without quotes",
};

typedef struct {
    const char *key;
    size_t offset;
    ConfigType type;
    bool required;
} ConfigKey;

#define FIELD(name) offsetof(SiteConfig, name)

static const ConfigKey KEYS[] = {
    {"Db.DataSourceName", FIELD(database), DATABASE, .required = true},
    {"Grader.GitserverURL", FIELD(gitserver_url), URL, .required = true},
    {"Grader.GitserverAuthorization", FIELD(gitserver_authorization), HEADER},
    {"Grader.BroadcasterURL", FIELD(broadcaster_url), URL},
    {"Grader.Port", FIELD(runner_port), PORT},
    {"Grader.UseS3", FIELD(use_s3), SWITCH},
    {"Grader.V1.Port", FIELD(frontend_port), PORT},
    {"Grader.V1.RuntimePath", FIELD(runtime_path), PATH},
    {"Grader.V1.RuntimeGradePath", FIELD(grade_path), PATH},
    {"Grader.V1.UpdateDatabase", FIELD(update_database), SWITCH},
    {"Grader.V1.SendBroadcast", FIELD(send_broadcast), SWITCH},
    {"TLS.CertFile", FIELD(cert_file), PATH},
    {"TLS.KeyFile", FIELD(key_file), PATH},
};

/* The old grader's defaults, less its two addresses, which are omegaup.com's. */
static SiteConfig *config_new(void)
{
    SiteConfig *config = g_new(SiteConfig, 1);
    *config = (SiteConfig){
        .runtime_path = g_strdup("/var/lib/omegaup"),
        .grade_path = g_strdup("/var/lib/omegaup/grade"),
        .cert_file = g_strdup("/etc/omegaup/grader/certificate.pem"),
        .key_file = g_strdup("/etc/omegaup/grader/key.pem"),
        .frontend_port = 21680,
        .runner_port = 11302,
        .update_database = true,
        .send_broadcast = true,
    };
    return config;
}

void site_config_free(SiteConfig *config)
{
    dsn_clear(&config->database);
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (KEYS[i].type == URL || KEYS[i].type == HEADER || KEYS[i].type == PATH)
            g_free(G_STRUCT_MEMBER(char *, config, KEYS[i].offset));
    g_free(config);
}

/* The value under a dotted key. An empty string counts as absent. */
static bool find(json_t *root, const char *key, json_t **value, GError **error)
{
    g_auto(GStrv) steps = g_strsplit(key, ".", -1);
    *value = root;
    for (size_t i = 0; steps[i] && *value; i++) {
        if (!json_is_object(*value))
            return fail(error, ERROR_INVALID, "%s must be an object: {...}.", steps[i - 1]);
        *value = json_member(*value, steps[i]);
    }
    if (json_is_string(*value) && json_string_length(*value) == 0)
        *value = NULL;
    return true;
}

static bool is_web_address(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);
    return (g_strcmp0(scheme, "http") == 0 || g_strcmp0(scheme, "https") == 0) &&
           g_uri_is_valid(text, G_URI_FLAGS_ENCODED, NULL) && !strchr(text, ' ');
}

static bool fits(ConfigType type, const json_t *value)
{
    if (type == SWITCH)
        return json_is_boolean(value);
    if (type == PORT)
        return json_integer_value(value) >= 1 && json_integer_value(value) <= G_MAXUINT16;
    const char *text = json_string_value(value);
    bool is_one_line = text && strcspn(text, "\r\n") == json_string_length(value);
    if (!is_one_line)
        return false;
    return type != URL || is_web_address(text);
}

static bool read_key(SiteConfig *config, const ConfigKey *key, json_t *root, GError **error)
{
    json_t *value = NULL;
    if (!find(root, key->key, &value, error))
        return false;
    if (!value && key->required)
        return fail(error, ERROR_INVALID, "%s is not set. Set it to %s.", key->key, EXPECTED[key->type]);
    if (!value)
        return true;
    if (!fits(key->type, value))
        return fail(error, ERROR_INVALID, "%s must be %s.", key->key, EXPECTED[key->type]);

    void *field = G_STRUCT_MEMBER_P(config, key->offset);
    const char *text = json_string_value(value);
    switch (key->type) {
    case DATABASE:
        return dsn_parse(field, text, error);
    case PORT:
        *(int *)field = (int)json_integer_value(value);
        break;
    case SWITCH:
        *(bool *)field = json_is_true(value);
        break;
    default:
        g_free(*(char **)field);
        *(char **)field = key->type == PATH ? g_canonicalize_filename(text, NULL) : g_strdup(text);
    }
    return true;
}

static bool check_driver(json_t *root, GError **error)
{
    json_t *driver = NULL;
    if (!find(root, "Db.Driver", &driver, error))
        return false;
    if (!driver)
        return true;
    if (json_is_string(driver) && g_ascii_strcasecmp(json_string_value(driver), "mysql") == 0)
        return true;
    return fail(error, ERROR_INVALID, "Db.Driver must be \"mysql\": the bridge uses the frontend's own database.");
}

static bool read_keys(SiteConfig *config, json_t *root, GError **error)
{
    if (!check_driver(root, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (!read_key(config, &KEYS[i], root, error))
            return false;
    return true;
}

/* A syntax error keeps its line and column, but not the text there, which may be a password. */
static json_t *parse_quietly(GBytes *text, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *root = json_parse_bytes(text, "The file", &cause);
    if (root)
        return root;
    char *quotation = strstr(cause->message, " near ");
    if (quotation)
        *quotation = '\0';
    fail(error, ERROR_INVALID, "%s: %s%s", path, cause->message, quotation ? "." : "");
    return NULL;
}

SiteConfig *site_config_load(const char *path, GError **error)
{
    g_autoptr(GBytes) text = file_read(path, MIB, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) root = parse_quietly(text, path, error);
    if (!root)
        return NULL;
    g_autoptr(SiteConfig) config = config_new();
    if (read_keys(config, root, error))
        return g_steal_pointer(&config);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
