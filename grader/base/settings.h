/* The configuration: one file of `key = value` lines, checked against one table (settings.c).
 *
 * A setting is a field here and a row there. Flags such as --runners set the same rows. Sections named
 * [language ID] are kept in `file` for the language table. Once loaded, Settings is read-only, for any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    SCORING_OMEGAUP,
    SCORING_PUBLISHED,
} Scoring;

typedef enum {
    CGROUPS_AUTO,
    CGROUPS_OFF,
    CGROUPS_REQUIRED,
} CgroupUse;

/* Durations are microseconds and sizes bytes. An unset text is NULL; an unset list is empty. */
typedef struct {
    GKeyFile *file;

    /* The daemon */
    char *state, *problems, *contests;
    char *replica; /* an absolute path, or a URL */
    gint64 runners;
    int log_level; /* LogLevel */
    gint64 keep_artifacts;

    /* The queue */
    gint64 start_deadline, result_deadline, upload_deadline, offer_time;
    gint64 max_attempts, max_waiting, ephemeral_cache;

    /* Limits on input */
    gint64 max_source, max_output_source, max_request, max_name, max_package, max_cases, max_results;
    gint64 max_archive, max_project, max_project_files;
    gint64 max_inline_cases, max_drops, max_message, max_questions, max_readers, max_connections;

    /* Judging */
    int scoring;   /* Scoring */
    int validator; /* a ValidatorKind, one of omegaUp's */
    char *libinteractive;
    int cgroups; /* CgroupUse */
    bool warm_start;
    char *cache;
    GStrv box_folders;
    gint64 input_cache, compile_cache;
    gint64 compile_time, compile_memory, max_total_output;

    /* HTTPS */
    GStrv listen;
    char *certs;
    gint64 idle_timeout;
    GStrv admin_names, frontend_names, jury_names, runner_names, submitter_names;

    /* The site */
    GStrv site;
    char *site_certificate, *site_key, *katex;
    gint64 session_time, try_interval;

    /* A mount shared between users */
    bool allow_other;
    char *admin_group, *frontend_group, *jury_group, *runner_group, *submitter_group;

    /* The omegaUp bridge */
    char *omegaup_config;
    bool omegaup_outputs;
} Settings;

/* Every setting at its default. */
Settings *settings_new(void);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Apply a file, or its text. Relative paths in a file start at the file's folder. */
bool settings_load(Settings *settings, const char *path, GError **error);
bool settings_parse(Settings *settings, const char *text, size_t size, const char *path, GError **error);

/* Sets one key, in any letter case and with - or _. An unknown key or a bad value is ERROR_INVALID, by name. */
bool settings_set(Settings *settings, const char *key, const char *value, GError **error);

/* Text from which settings_parse makes the same Settings, for a child process. */
char *settings_text(const Settings *settings);

/* For making a flag of a setting: its one-line help, and its value's name (NULL for a switch). */
const char *settings_help(const char *key, const char **value_name, bool *is_list);
