/* The files that DOMjudge and BAPCtools add to an ICPC package: .timelimit and domjudge-problem.ini. */
#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/formats/icpc.h"

static char *read_small_text(const Package *package, const char *name, GError **error)
{
    g_autoptr(GBytes) text = package_read_text(package, name, MAX_YAML_FILE, error);
    if (!text)
        return NULL;
    size_t size = g_bytes_get_size(text);
    return g_utf8_make_valid(size ? g_bytes_get_data(text, NULL) : "", (gssize)size);
}

/* The first limit that is stated holds. `stated_in` is the file that stated it. */
static bool take_time(const Package *package, const char *name, const char *text, const char **stated_in,
                      GError **error)
{
    if (!text || !*text)
        return true;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    bool is_time = !*end && seconds > 0;
    gint64 *limit = &package->manifest->limits.time;
    if (*limit > 0) {
        if (!is_time || icpc_microseconds(seconds) != *limit)
            package_warn(package, "%s gives the time limit as %s, but %s as %g, which holds. Remove one of them.", name,
                         text, *stated_in, (double)*limit / G_USEC_PER_SEC);
        return true;
    }
    if (!is_time)
        return fail(error, ERROR_INVALID, "%s: the time limit is \"%s\". Write seconds, such as 2 or 1.5.", name, text);
    *limit = icpc_microseconds(seconds);
    *stated_in = name;
    return true;
}

static bool read_time_file(const Package *package, const char *name, const char **stated_in, GError **error)
{
    g_autofree char *text = read_small_text(package, name, error);
    if (!text)
        return false;
    g_strstrip(text);
    size_t length = strcspn(text, " \t\n");
    if (text[length])
        package_warn(package, "%s has more than a number, and the rest is not used. Write only the seconds.", name);
    text[length] = '\0';
    return take_time(package, name, text, stated_in, error);
}

/* From each key to the first word of its value, which is all that those keys that matter have. */
static json_t *parse_ini(const Package *package, const char *name, const char *text)
{
    json_t *values = json_object();
    g_autoptr(GRegex) setting = g_regex_new("^([^=\\s]+)\\s*=\\s*['\"]?\\s*([^'\"\\s;]*)", 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (!*line || strchr(";#[", *line))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(setting, line, 0, &match)) {
            package_warn(package, "%s: line %d, \"%.80s\", is not used. Write it as KEY=VALUE.", name, i + 1, line);
            continue;
        }
        g_autofree char *key = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        const char *earlier = json_string_value(json_member(values, key));
        if (!earlier)
            json_object_set_new(values, key, json_string(value));
        else if (!g_str_equal(earlier, value))
            package_warn(package, "%s has %s twice, and the first holds. Remove one of them.", name, key);
    }
    return values;
}

/* The key names a program that only a DOMjudge server has. An export that brings the program along is fine. */
static bool check_special(const YamlFile *file, const char *key, const char *usual, bool is_brought, GError **error)
{
    const char *program = json_string_value(json_member(file->root, key));
    if (!program || !*program || g_str_equal(program, usual) || is_brought)
        return true;
    return fail(error, ERROR_INVALID,
                "%s: %s names \"%s\", a program on a DOMjudge server. Put it in output_validators/ and name its kind "
                "under \"validation\" in problem.yaml; or use validator_flags there, and remove the key.",
                file->name, key, program);
}

/* These would otherwise be taken for slips. */
static void warn_of_unread(const Package *package, const YamlFile *file)
{
    static const struct {
        const char *key, *instead;
    } UNREAD[] = {{"memlimit", "\"memory\" under \"limits\""}, {"special_compare_args", "validator_flags"}};
    for (size_t i = 0; i < G_N_ELEMENTS(UNREAD); i++)
        if (json_object_del(file->root, UNREAD[i].key) == 0)
            package_warn(package, "%s: %s has no effect. State it as %s in problem.yaml.", file->name, UNREAD[i].key,
                         UNREAD[i].instead);
}

static bool read_ini(const Icpc *icpc, const char *name, const char **stated_in, GError **error)
{
    static const char *const KEYS[] = {"timelimit", "special_compare", "special_run", NULL};
    static const char *const HARMLESS[] = {"name",  "probid",       "externalid",  "short-name", "shortname",
                                           "label", "allow_submit", "allow_judge", "color",      NULL};
    const Package *package = icpc->package;
    g_autofree char *text = read_small_text(package, name, error);
    if (!text)
        return false;
    g_auto(YamlFile) file = {g_strdup(name), parse_ini(package, name, text)};
    warn_of_unread(package, &file);
    if (!icpc_check_keys(icpc, &file, NULL, KEYS, HARMLESS, error))
        return false;
    ValidatorKind kind = package->manifest->validator;
    if (!check_special(&file, "special_compare", "compare", validator_is_program(kind), error))
        return false;
    if (!check_special(&file, "special_run", "run", kind == VALIDATOR_ICPC_INTERACTIVE, error))
        return false;
    return take_time(package, name, json_string_value(json_member(file.root, "timelimit")), stated_in, error);
}

bool icpc_read_domjudge(const Icpc *icpc, GError **error)
{
    g_autofree char *time_file = package_find(icpc->package, "", ".timelimit");
    g_autofree char *ini = package_find(icpc->package, "", "domjudge-problem.ini");
    const char *stated_in = "problem.yaml";
    if (time_file && !read_time_file(icpc->package, time_file, &stated_in, error))
        return false;
    return !ini || read_ini(icpc, ini, &stated_in, error);
}
