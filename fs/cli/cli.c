/* What every command shares. */
#include "fs/cli/cli.h"

#include <stdio.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/log.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define MAX_FLAGS 16

/* A flag that sets a setting. */
typedef struct {
    char *name;
    bool is_list;
    GStrv values;
    gboolean switched;
} Flag;

typedef struct {
    char *config;
    GStrv assignments;
    Flag flags[MAX_FLAGS];
    size_t count;
} Given;

static void given_clear(Given *given)
{
    g_free(given->config);
    g_strfreev(given->assignments);
    for (size_t i = 0; i < given->count; i++) {
        g_free(given->flags[i].name);
        g_strfreev(given->flags[i].values);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

static void add_setting_flags(GOptionContext *context, const char *const *keys, Given *given)
{
    for (; keys && *keys; keys++) {
        g_assert(given->count < MAX_FLAGS);
        Flag *flag = &given->flags[given->count++];
        flag->name = g_strdelimit(g_strdup(*keys), "_", '-');
        GOptionEntry entry[2] = {{.long_name = flag->name}};
        entry->description = settings_help(*keys, &entry->arg_description, &flag->is_list);
        entry->arg = entry->arg_description ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE;
        entry->arg_data = entry->arg_description ? (void *)&flag->values : (void *)&flag->switched;
        g_option_context_add_main_entries(context, entry, NULL);
    }
    const GOptionEntry common[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &given->config,
         "The configuration file (default: ~/.config/gradefs/gradefs.conf)", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->assignments, "Override one setting", "KEY=VALUE"},
        {NULL},
    };
    g_option_context_add_main_entries(context, common, NULL);
}

static bool apply_overrides(Settings *settings, const Given *given, GError **error)
{
    for (char **assignment = given->assignments; assignment && *assignment; assignment++) {
        g_auto(GStrv) sides = g_strsplit(*assignment, "=", 2);
        if (g_strv_length(sides) != 2)
            return fail(error, ERROR_USAGE, "--set takes KEY=VALUE, not \"%s\".", *assignment);
        if (!settings_set(settings, g_strstrip(sides[0]), g_strstrip(sides[1]), error))
            return false;
    }
    for (const Flag *flag = given->flags; flag < given->flags + given->count; flag++) {
        if (!flag->values && !flag->switched)
            continue;
        g_autofree char *value = flag->switched  ? g_strdup("yes")
                                 : flag->is_list ? g_strjoinv(",", flag->values)
                                                 : g_strdup(flag->values[g_strv_length(flag->values) - 1]);
        if (!settings_set(settings, flag->name, value, error))
            return false;
    }
    return true;
}

static Settings *load_settings(const Given *given, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "gradefs", "gradefs.conf", NULL);
    const char *path = given->config ? given->config : g_file_test(usual, G_FILE_TEST_EXISTS) ? usual : NULL;
    if (path && !settings_load(settings, path, error))
        return NULL;
    if (!apply_overrides(settings, given, error)) {
        (*error)->code = ERROR_USAGE;
        return NULL;
    }
    log_setup(settings->log_level, false);
    return g_steal_pointer(&settings);
}

Settings *cli_parse(const Usage *usage, int *argc, char ***argv, GError **error)
{
    g_auto(Given) given = {0};
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", usage->example);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->arguments);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, example);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    add_setting_flags(context, usage->settings, &given);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, argc, argv, &cause)) {
        fail(error, ERROR_USAGE, "%s. See: %s --help", cause->message, g_get_prgname());
        return NULL;
    }
    /* GLib leaves a "--" in place when an argument after it starts with a dash. */
    for (int i = 1; i < *argc; i++) {
        if (g_str_equal((*argv)[i], "--")) {
            memmove(*argv + i, *argv + i + 1, (size_t)((*argc)-- - i) * sizeof(char *));
            break;
        }
    }
    if (*argc - 1 < usage->least || (usage->most >= 0 && *argc - 1 > usage->most)) {
        fail(error, ERROR_USAGE, "Usage: %s [OPTION...] %s\nExample:\n  %s", g_get_prgname(), usage->arguments,
             usage->example);
        return NULL;
    }
    return load_settings(&given, error);
}

int cli_fail(const GError *error)
{
    g_autofree char *message = text_visible_lines(error->message, -1);
    fprintf(stderr, "gradefs: %s\n", message);
    return error_exit_status(error);
}

int cli_refuse_command(const char *parent, const char *word, const char *const *known)
{
    const char *nearest = text_nearest(word, known);
    g_autoptr(GError) error = NULL;
    if (nearest)
        fail(&error, ERROR_USAGE, "There is no command \"%s\". Did you mean \"%s\"?", word, nearest);
    else
        fail(&error, ERROR_USAGE, "There is no command \"%s\". See: %s --help", word, parent);
    return cli_fail(error);
}

bool cli_refuse_missing(const char *what, const char *path, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *name = g_path_get_basename(whole);
    g_auto(GStrv) siblings = file_list(folder, NULL);
    const char *nearest = siblings ? text_nearest(name, (const char *const *)siblings) : NULL;
    if (nearest)
        return fail(error, ERROR_NOT_FOUND, "There is no %s %s. Did you mean \"%s\"?", what, path, nearest);
    return fail(error, ERROR_NOT_FOUND, "There is no %s %s.", what, path);
}

bool cli_is_terminal(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool cli_has_colour(int fd)
{
    const char *refusal = g_getenv("NO_COLOR");
    return cli_is_terminal(fd) && (!refusal || !*refusal);
}

bool cli_parse_time(const char *option, const char *text, gint64 *time, GError **error)
{
    if (!text)
        return true;
    g_autofree char *in_seconds = g_strconcat(text, "s", NULL);
    bool is_time = duration_parse(text, time) || duration_parse(in_seconds, time);
    if (is_time && *time >= G_TIME_SPAN_MILLISECOND && *time <= G_TIME_SPAN_DAY)
        return true;
    return fail(error, ERROR_USAGE, "%s is \"%s\", but must be a time from 1ms to 1d, such as 2.5s.", option, text);
}
