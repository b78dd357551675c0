/* The table of a language's keys, and how each kind of value is read. */
#include "runner/build/language_keys.h"

#include "grader/base/error.h"
#include "grader/base/units.h"

typedef enum {
    VALUE_TEXT,       /* char * */
    VALUE_SUFFIX,     /* char * */
    VALUE_EXTENSIONS, /* GStrv */
    VALUE_COMMAND,    /* GStrv */
    VALUE_VARIABLES,  /* GStrv */
    VALUE_PATTERN,    /* GRegex * */
    VALUE_SIZE,       /* gint64 */
    VALUE_STATUS,     /* int */
    VALUE_YES_OR_NO,  /* bool */
} ValueKind;

typedef struct {
    const char *name;
    ValueKind kind;
    size_t offset; /* in a Language */
} LanguageKey;

static const LanguageKey KEYS[] = {
    {"name", VALUE_TEXT, offsetof(Language, name)},
    {"package", VALUE_TEXT, offsetof(Language, package)},
    {"extensions", VALUE_EXTENSIONS, offsetof(Language, extensions)},
    {"suffix", VALUE_SUFFIX, offsetof(Language, suffix)},
    {"needs_utf8", VALUE_YES_OR_NO, offsetof(Language, needs_utf8)},
    {"precompile", VALUE_COMMAND, offsetof(Language, precompile)},
    {"compile", VALUE_COMMAND, offsetof(Language, compile)},
    {"fallback", VALUE_COMMAND, offsetof(Language, fallback)},
    {"run", VALUE_COMMAND, offsetof(Language, run)},
    {"warm_start", VALUE_YES_OR_NO, offsetof(Language, warm_start)},
    {"environment", VALUE_VARIABLES, offsetof(Language, environment)},
    {"allowance", VALUE_SIZE, offsetof(Language, allowance)},
    {"headroom", VALUE_SIZE, offsetof(Language, headroom)},
    {"out_of_memory", VALUE_PATTERN, offsetof(Language, out_of_memory)},
    {"time_limit_status", VALUE_STATUS, offsetof(Language, time_limit_status)},
    {"compiler_reads", VALUE_TEXT, offsetof(Language, compiler_reads)},
    {"yields", VALUE_YES_OR_NO, offsetof(Language, yields)},
    {"any_exit_status", VALUE_YES_OR_NO, offsetof(Language, ignore_exit_status)},
    {"probes_network", VALUE_YES_OR_NO, offsetof(Language, probes_network)},
};
#define KEYS_END (KEYS + G_N_ELEMENTS(KEYS))

static const char *const PLACEHOLDERS[] = {"{sources}", "{main}",         "{class}",  "{memory}",      "{heap}",
                                           "{stack}",   "{thread_stack}", "{header}", "{precompiled}", "{static}",
                                           "{stem}",    "{prelinked}",    NULL};

Language *language_new(const char *id)
{
    Language *language = g_new(Language, 1);
    *language = (Language){.id = g_strdup(id),
                           .name = g_strdup(id),
                           .extensions = g_new0(char *, 1),
                           .suffix = g_strdup(id),
                           .precompile = g_new0(char *, 1),
                           .compile = g_new0(char *, 1),
                           .fallback = g_new0(char *, 1),
                           .run = g_new0(char *, 1),
                           .environment = g_new0(char *, 1),
                           .headroom = GIB};
    return language;
}

void language_free(void *data)
{
    Language *language = data;
    g_free(language->id);
    g_free(language->name);
    g_free(language->package);
    g_free(language->compiler_reads);
    g_strfreev(language->extensions);
    g_free(language->suffix);
    g_strfreev(language->precompile);
    g_strfreev(language->compile);
    g_strfreev(language->fallback);
    g_strfreev(language->run);
    g_strfreev(language->environment);
    g_clear_pointer(&language->out_of_memory, g_regex_unref);
    g_free(language->lack);
    g_free(language);
}

static void replace_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

/* These two take over the new value. */

static void replace_words(GStrv *field, GStrv words)
{
    g_strfreev(*field);
    *field = words;
}

static void replace_pattern(GRegex **field, GRegex *pattern)
{
    g_clear_pointer(field, g_regex_unref);
    *field = pattern;
}

/* Lower-case words, each with or without its dot. */
static GStrv split_extensions(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, ",;. \t", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(list, *word);
    return g_strv_builder_end(list);
}

static bool check_placeholders(const char *value, GError **error)
{
    for (const char *at = value; (at = strchr(at, '{')); at++) {
        size_t length = strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z "_");
        g_autofree char *word = g_strndup(at, length + 2);
        /* ${SOME_NAME} is for a shell to read. */
        bool is_for_shell = at > value && at[-1] == '$' && strchr(word, '_');
        if (length > 0 && word[length + 1] == '}' && !is_for_shell && !g_strv_contains(PLACEHOLDERS, word)) {
            g_autofree char *known = g_strjoinv(", ", (char **)PLACEHOLDERS);
            return fail(error, ERROR_INVALID, "There is no placeholder %s. Use one of %s.", word, known);
        }
    }
    return true;
}

static bool check_words(const LanguageKey *key, GStrv words, const char *value, GError **error)
{
    if (key->kind == VALUE_COMMAND && *words && **words != '/' && strchr(*words, ' '))
        return fail(error, ERROR_INVALID, "%s is all one word: %s. Remove the quotes around it.", key->name, value);
    for (char **word = words; key->kind == VALUE_VARIABLES && *word; word++)
        if (!strchr(*word, '=') || **word == '=')
            return fail(error, ERROR_INVALID, "%s has \"%s\", but takes NAME=VALUE words.", key->name, *word);
    return check_placeholders(value, error);
}

static bool set_words(GStrv *field, const LanguageKey *key, const char *value, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!*value)
        words = g_new0(char *, 1);
    else if (!g_shell_parse_argv(value, NULL, &words, NULL))
        return fail(error, ERROR_INVALID, "%s is not a list of words: %s. Check its quotes.", key->name, value);
    if (!check_words(key, words, value, error))
        return false;
    replace_words(field, g_steal_pointer(&words));
    return true;
}

/* Plain text, or a regular expression between slashes. */
static bool set_pattern(GRegex **field, const LanguageKey *key, const char *value, GError **error)
{
    size_t length = strlen(value);
    if (length == 0) {
        replace_pattern(field, NULL);
        return true;
    }
    bool has_slashes = length > 2 && value[0] == '/' && value[length - 1] == '/';
    g_autofree char *expression = has_slashes ? g_strndup(value + 1, length - 2) : g_regex_escape_string(value, -1);
    g_autoptr(GError) cause = NULL;
    GRegex *pattern = g_regex_new(expression, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause);
    if (!pattern)
        return fail(error, ERROR_INVALID, "%s is not a regular expression: %s", key->name, cause->message);
    replace_pattern(field, pattern);
    return true;
}

static bool set_status(int *field, const LanguageKey *key, const char *value, GError **error)
{
    gint64 status = 0;
    if (!g_ascii_string_to_signed(value, 10, 0, 255, &status, NULL))
        return fail(error, ERROR_INVALID, "%s is \"%s\", but must be an exit status, or 0 for none.", key->name, value);
    *field = (int)status;
    return true;
}

static bool set_value(void *field, const LanguageKey *key, const char *value, GError **error)
{
    switch (key->kind) {
    case VALUE_TEXT:
        replace_text(field, value);
        return true;
    case VALUE_SUFFIX:
        if (!*value || strchr(value, '/'))
            return fail(error, ERROR_INVALID, "suffix is \"%s\", but must be an extension such as cpp.", value);
        replace_text(field, *value == '.' ? value + 1 : value);
        return true;
    case VALUE_EXTENSIONS:
        replace_words(field, split_extensions(value));
        return true;
    case VALUE_COMMAND:
    case VALUE_VARIABLES:
        return set_words(field, key, value, error);
    case VALUE_PATTERN:
        return set_pattern(field, key, value, error);
    case VALUE_SIZE:
        if (!size_parse(value, field))
            return fail(error, ERROR_INVALID, "%s is \"%s\", but must be a size such as 64MiB.", key->name, value);
        return true;
    case VALUE_STATUS:
        return set_status(field, key, value, error);
    case VALUE_YES_OR_NO:
        if (g_ascii_strcasecmp(value, "yes") != 0 && g_ascii_strcasecmp(value, "no") != 0)
            return fail(error, ERROR_INVALID, "%s is \"%s\", but must be yes or no.", key->name, value);
        *(bool *)field = g_ascii_strcasecmp(value, "yes") == 0;
        return true;
    }
    g_assert_not_reached();
}

bool language_set(Language *language, const char *name, const char *value, GError **error)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
    for (const LanguageKey *key = KEYS; key < KEYS_END; key++)
        if (g_str_equal(key->name, plain))
            return set_value((char *)language + key->offset, key, value, error);

    g_autoptr(GString) known = g_string_new("like");
    for (const LanguageKey *key = KEYS; key < KEYS_END; key++)
        g_string_append_printf(known, ", %s", key->name);
    return fail(error, ERROR_INVALID, "There is no key \"%s\". The keys are %s.", name, known->str);
}

static void copy_value(void *to, const void *from, ValueKind kind)
{
    switch (kind) {
    case VALUE_TEXT:
    case VALUE_SUFFIX:
        replace_text(to, *(char *const *)from);
        break;
    case VALUE_EXTENSIONS:
        break;
    case VALUE_COMMAND:
    case VALUE_VARIABLES:
        replace_words(to, g_strdupv(*(const GStrv *)from));
        break;
    case VALUE_PATTERN: {
        GRegex *pattern = *(GRegex *const *)from;
        replace_pattern(to, pattern ? g_regex_ref(pattern) : NULL);
        break;
    }
    case VALUE_SIZE:
        *(gint64 *)to = *(const gint64 *)from;
        break;
    case VALUE_STATUS:
        *(int *)to = *(const int *)from;
        break;
    case VALUE_YES_OR_NO:
        *(bool *)to = *(const bool *)from;
        break;
    }
}

void language_copy(Language *language, const Language *model)
{
    for (const LanguageKey *key = KEYS; key < KEYS_END; key++)
        copy_value((char *)language + key->offset, (const char *)model + key->offset, key->kind);
}
