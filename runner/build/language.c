/* The table of languages: reading the built-in sections and the configuration's, and looking a language up. */
#include "runner/build/language.h"

#include "grader/base/error.h"
#include "runner/build/language_keys.h"
#include "runner/build/toolchain.h"

#define SECTION "language "
#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-_"

extern const char languages_conf[];

struct Languages {
    GPtrArray *all;
    GHashTable *by_id, *by_extension; /* to a Language in `all` */
};

/* An id is an extension unless another language lists it, and does not yield.
 * Among lists, the last wins: the configuration's. */
static void claim_extensions(Languages *languages, Language *language)
{
    const Language *holder = g_hash_table_lookup(languages->by_extension, language->id);
    if (!holder || holder->yields)
        g_hash_table_insert(languages->by_extension, g_strdup(language->id), language);
    for (char **extension = language->extensions; *extension; extension++)
        g_hash_table_insert(languages->by_extension, g_strdup(*extension), language);
}

static Language *add_language(Languages *languages, const char *id)
{
    Language *language = language_new(id);
    g_ptr_array_add(languages->all, language);
    g_hash_table_insert(languages->by_id, language->id, language);
    return language;
}

static bool apply_like(const Languages *languages, Language *language, const char *id, GError **error)
{
    const Language *model = g_hash_table_lookup(languages->by_id, id);
    if (!model || model == language)
        return fail(error, ERROR_INVALID, "like is \"%s\", but must be the id of a built-in or earlier language.", id);
    language_copy(language, model);
    return true;
}

/* A section that gives `compile` must not inherit a fallback, which would accept what its own command refuses. */
static bool apply_keys(const Languages *languages, Language *language, GKeyFile *file, const char *section,
                       GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
        if (g_ascii_strcasecmp(*key, "like") == 0 && !apply_like(languages, language, value, error))
            return false;
    }
    for (char **key = keys; *key; key++) {
        if (g_ascii_strcasecmp(*key, "compile") == 0) {
            language_set(language, "fallback", "", NULL);
            language_set(language, "precompile", "", NULL);
        }
        if (g_ascii_strcasecmp(*key, "run") == 0 || g_ascii_strcasecmp(*key, "environment") == 0)
            language->warm_start = false;
    }
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
        if (g_ascii_strcasecmp(*key, "like") != 0 && !language_set(language, *key, value, error))
            return false;
    }
    return true;
}

/* Whether a section says by itself how its programs run. */
static bool defines_language(GKeyFile *file, const char *section)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (char **key = keys; *key; key++)
        if (g_ascii_strcasecmp(*key, "run") == 0 || g_ascii_strcasecmp(*key, "like") == 0)
            return true;
    return false;
}

static void start_afresh(Language *language)
{
    Language *blank = language_new(language->id);
    language_copy(language, blank);
    language_free(blank);
}

static bool apply_section(Languages *languages, GKeyFile *file, const char *section, bool built_in, GError **error)
{
    g_autofree char *id = g_strstrip(g_strdup(section + strlen(SECTION)));
    if (!*id || id[strspn(id, ID_CHARACTERS)])
        return fail(error, ERROR_INVALID, "An id is made of letters, digits, +, - and _.");
    if (!built_in && g_str_equal(id, LANGUAGE_OUTPUT_ONLY))
        return fail(error, ERROR_INVALID, "It runs no program, and so has no keys. Remove the section.");
    Language *language = g_hash_table_lookup(languages->by_id, id);
    bool is_new = !language;
    if (is_new)
        language = add_language(languages, id);
    else if (language->yields && defines_language(file, section))
        start_afresh(language);
    if (!apply_keys(languages, language, file, section, error))
        return false;
    if (is_new && !built_in && !*language->run)
        return fail(error, ERROR_INVALID, "A new language needs a command. Add a line such as: run = ./program");
    claim_extensions(languages, language);
    return true;
}

static bool apply_file(Languages *languages, GKeyFile *file, bool built_in, GError **error)
{
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (char **section = sections; *section; section++) {
        if (g_str_has_prefix(*section, SECTION) && !apply_section(languages, file, *section, built_in, error)) {
            g_prefix_error(error, "[%s] in %s: ", *section, built_in ? "languages.conf" : "the configuration");
            return false;
        }
    }
    return true;
}

Languages *languages_load(const Settings *settings, GError **error)
{
    g_autoptr(Languages) languages = g_new(Languages, 1);
    languages->all = g_ptr_array_new_with_free_func(language_free);
    languages->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    languages->by_extension = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GKeyFile) built_in = g_key_file_new();
    if (!g_key_file_load_from_data(built_in, languages_conf, strlen(languages_conf), G_KEY_FILE_NONE, error))
        return NULL;
    if (!apply_file(languages, built_in, true, error))
        return NULL;
    if (!apply_file(languages, settings->file, false, error))
        return NULL;
    toolchains_find(languages->all, settings);
    return g_steal_pointer(&languages);
}

void languages_free(Languages *languages)
{
    g_hash_table_unref(languages->by_extension);
    g_hash_table_unref(languages->by_id);
    g_ptr_array_unref(languages->all);
    g_free(languages);
}

GHashTable *languages_by_extension(const Languages *languages)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, languages->by_extension);
    for (void *extension, *language; g_hash_table_iter_next(&iter, &extension, &language);)
        g_hash_table_insert(table, g_strdup(extension), g_strdup(((Language *)language)->id));
    return table;
}

GStrv languages_available(const Languages *languages)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < languages->all->len; i++) {
        const Language *language = languages->all->pdata[i];
        if (!language->lack)
            g_strv_builder_add(ids, language->id);
    }
    return g_strv_builder_end(ids);
}

const GPtrArray *languages_all(const Languages *languages)
{
    return languages->all;
}

static const Language *if_usable(const Language *language, GError **error)
{
    if (!language->lack)
        return language;
    fail(error, ERROR_NOT_FOUND, "%s", language->lack);
    return NULL;
}

const Language *languages_lookup(const Languages *languages, const char *id)
{
    g_autofree char *lower = g_ascii_strdown(id, -1);
    return g_hash_table_lookup(languages->by_id, lower);
}

const Language *languages_for_run(const Languages *languages, const LanguageRules *rules, const char *id)
{
    return languages_lookup(languages, language_rules_stand_in(rules, id));
}

double languages_time_factor(const Languages *languages, const LanguageRules *rules, const char *id)
{
    const Language *language = id ? languages_for_run(languages, rules, id) : NULL;
    return language ? language_rules_time_factor(rules, language->id, language->suffix) : 1;
}

const Language *languages_find(const Languages *languages, const char *id, GError **error)
{
    const Language *language = languages_lookup(languages, id);
    if (language)
        return if_usable(language, error);
    g_auto(GStrv) ids = languages_available(languages);
    g_autofree char *known = g_strjoinv(", ", ids);
    fail(error, ERROR_INVALID, "There is no language \"%s\". This machine has %s.", id, known);
    return NULL;
}

const Language *languages_for_file(const Languages *languages, const char *path, GError **error)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = dot && !strchr(dot, '/') ? g_ascii_strdown(dot + 1, -1) : g_strdup("");
    const Language *language = g_hash_table_lookup(languages->by_extension, extension);
    if (language)
        return if_usable(language, error);
    if (*extension)
        fail(error, ERROR_INVALID, "No language has the extension .%s. `gradefs doctor` lists them.", extension);
    else
        fail(error, ERROR_INVALID, "It has no extension to tell its language. Add one, such as .cpp or .py.");
    return NULL;
}
