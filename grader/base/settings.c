/* The table of settings, and reading the configuration file against it. */
#include "grader/base/settings.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/log.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define TOP "gradefs"

typedef enum {
    TEXT,
    FOLDER,
    FOLDER_OR_URL,
    FILE_PATH,
    LIST,
    SWITCH,
    CHOICE,
    COUNT,
    SIZE,
    DURATION,
} Type;

static const struct {
    const char *value_name, *expected;
} TYPES[] = {
    [TEXT] = {"NAME", NULL},
    [FOLDER] = {"DIR", NULL},
    [FOLDER_OR_URL] = {"PLACE", NULL},
    [FILE_PATH] = {"FILE", NULL},
    [LIST] = {"VALUE", NULL},
    [SWITCH] = {NULL, "yes or no"},
    [CHOICE] = {"WORD", NULL},
    [COUNT] = {"N", "a whole number"},
    [SIZE] = {"SIZE", "a size such as 4096, 64KiB or 1.5GiB"},
    [DURATION] = {"TIME", "a time with its unit, such as 500ms, 30s or 10m"},
};

typedef struct {
    const char *key;
    size_t offset;
    Type type;
    const char *initial;
    const char *help;
    gint64 least, most; /* most: 0 for no bound */
    const char *const *choices;
} Setting;

#define KEY(field) #field, offsetof(Settings, field)
#define WORDS(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* The store holds no single value of a gigabyte. */
#define STORABLE .least = 1, .most = 900 * MIB

static const Setting TABLE[] = {
    {KEY(state), FOLDER, "", "Where runs and the ledger are kept (default: ~/.local/state/gradefs)"},
    {KEY(replica), FOLDER_OR_URL, "", "A folder or URL where Litestream keeps a copy of the state"},
    {KEY(problems), FOLDER, "", "A folder of problem packages to install"},
    {KEY(contests), FOLDER, "", "A folder of contests and homework to install"},
    {KEY(runners), COUNT, "0", "Runners to start (default: one per core)", .most = 1024},
    {KEY(log_level), CHOICE, "info", "error, warning, info or debug", .choices = LOG_LEVEL_NAMES},
    {KEY(keep_artifacts), DURATION, "0", "How long logs.txt and files.zip are kept; 0 is for ever"},

    {KEY(start_deadline), DURATION, "10m", "From a claim to its first sign of life", 1},
    {KEY(result_deadline), DURATION, "10m", "From a sign of life to the next, or to the result", 1},
    {KEY(upload_deadline), DURATION, "5m", "How long an upload may stall", 1},
    {KEY(offer_time), DURATION, "1s", "How long an entry read from queue/next is kept from other readers", 1},
    {KEY(max_attempts), COUNT, "3", "Dispatches before a run is abandoned", 1, 1000},
    {KEY(max_waiting), COUNT, "1000000", "Waiting runs", 1},
    {KEY(ephemeral_cache), SIZE, "256MiB", "Room for ephemeral runs", 1},

    {KEY(max_source), SIZE, "1MiB", "A source file", STORABLE},
    {KEY(max_output_source), SIZE, "16MiB", "An output-only submission", STORABLE},
    {KEY(max_archive), SIZE, "64MiB", "A project, as the archive or folder that was handed in", STORABLE},
    {KEY(max_project), SIZE, "16MiB", "The files that are kept of a project", STORABLE},
    {KEY(max_project_files), COUNT, "2000", "How many files are kept of a project", 1, 20000},
    {KEY(max_request), SIZE, "32MiB", "A JSON request", STORABLE},
    {KEY(max_name), COUNT, "200", "Bytes in a submission's name", 16, 255},
    {KEY(max_package), SIZE, "2GiB", "A problem package, unpacked", 1},
    {KEY(max_cases), COUNT, "20000", "Cases in a problem", 1},
    {KEY(max_inline_cases), COUNT, "200", "Cases in an inline problem", 1, 10000},
    {KEY(max_results), SIZE, "256MiB", "A runner's results for one run", STORABLE},
    {KEY(max_drops), COUNT, "1024", "Unfinished drops and staged files per user", 1},
    {KEY(max_message), SIZE, "8KiB", "The size of a question, an answer, an announcement or a reason", 1},
    {KEY(max_questions), COUNT, "100", "Questions per team in a contest", 1},
    {KEY(max_readers), COUNT, "1024", "Blocked readers per user", 1},
    {KEY(max_connections), COUNT, "1024", "HTTPS connections per peer", 1, 1000000},

    {KEY(scoring), CHOICE, "omegaup", "Default arithmetic: omegaup or published", WORDS("omegaup", "published")},
    {KEY(validator), CHOICE, "token",
     "For a package that names none: token, token-caseless, token-numeric, literal or custom",
     WORDS("token", "token-caseless", "token-numeric", "literal", "custom")},
    {KEY(libinteractive), FILE_PATH, "", "omegaUp's libinteractive.jar, for packages that have interactive/"},
    {KEY(cgroups), CHOICE, "auto", "Use of cgroups: auto, off or required", WORDS("auto", "off", "required")},
    {KEY(warm_start), SWITCH, "yes", "Fork each Python case from an interpreter that has already started"},
    {KEY(cache), FOLDER, "", "Where rebuildable files are kept (default: ~/.cache/gradefs)"},
    {KEY(box_folders), LIST, "", "Folders that programs may read, such as a virtual environment"},
    {KEY(input_cache), SIZE, "4GiB", "Room for cached problem data", 1},
    {KEY(compile_cache), SIZE, "1GiB", "Room for compiled programs; 0 reuses none"},
    {KEY(compile_time), DURATION, "30s", "CPU time for a compiler", 1},
    {KEY(compile_memory), SIZE, "2GiB", "Memory for a compiler", 1},
    {KEY(max_total_output), SIZE, "100MiB", "Output of all of a run's cases together", 1},

    {KEY(listen), LIST, "", "Serve HTTPS on HOST:PORT; may be repeated"},
    {KEY(certs), FOLDER, "", "The folder of certificates"},
    {KEY(idle_timeout), DURATION, "60s", "How long an HTTPS connection may stay silent", G_USEC_PER_SEC},
    {KEY(admin_names), LIST, "", "Certificate names (CN) given the admin role"},
    {KEY(frontend_names), LIST, "", "Certificate names (CN) given the frontend role"},
    {KEY(jury_names), LIST, "", "Certificate names (CN) given the jury role"},
    {KEY(runner_names), LIST, "", "Certificate names (CN) given the runner role"},
    {KEY(submitter_names), LIST, "", "Certificate names (CN) given the submitter role"},

    {KEY(site), LIST, "", "Serve the site, for people, on HOST:PORT; may be repeated"},
    {KEY(site_certificate), FILE_PATH, "", "The site's certificate and its chain, as PEM"},
    {KEY(site_key), FILE_PATH, "", "The key of site_certificate"},
    {KEY(katex), FOLDER, "/usr/share/javascript/katex", "Where KaTeX is, for formulas in statements"},
    {KEY(session_time), DURATION, "720h", "How long a login lasts", G_USEC_PER_SEC, 400 * G_TIME_SPAN_DAY},
    {KEY(try_interval), DURATION, "5s", "The least time between two of a person's tries on their own input"},

    {KEY(allow_other), SWITCH, "no", "Let other users in, with roles from their Unix groups"},
    {KEY(admin_group), TEXT, "gradefs-admin", "The Unix group of admins"},
    {KEY(frontend_group), TEXT, "gradefs-frontend", "The Unix group of frontends"},
    {KEY(jury_group), TEXT, "gradefs-jury", "The Unix group of the jury"},
    {KEY(runner_group), TEXT, "gradefs-runner", "The Unix group of runners"},
    {KEY(submitter_group), TEXT, "", "The Unix group of submitters; if unset, everyone else"},

    {KEY(omegaup_config), FILE_PATH, "", "Stand in for omegaUp's grader, reading its config.json"},
    {KEY(omegaup_outputs), SWITCH, "yes", "Give omegaUp's site each run's files.zip, which can reveal cases"},
};

static const Setting *find(const char *key, GError **error)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(key, -1), "-", '_');
    const char *keys[G_N_ELEMENTS(TABLE) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(TABLE); i++) {
        if (g_str_equal(TABLE[i].key, plain))
            return &TABLE[i];
        keys[i] = TABLE[i].key;
    }
    const char *nearest = text_nearest(plain, keys);
    if (nearest)
        fail(error, ERROR_INVALID, "There is no setting \"%s\". Did you mean \"%s\"?", key, nearest);
    else
        fail(error, ERROR_INVALID, "There is no setting \"%s\". The manual's configuration page lists them.", key);
    return NULL;
}

static int word_index(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

static GStrv split_list(const char *value)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            g_strv_builder_add(list, *item);
    return g_strv_builder_end(list);
}

static bool set_number(const Setting *row, gint64 *field, const char *value, GError **error)
{
    gint64 number = 0;
    bool parsed = row->type == SIZE       ? size_parse(value, &number)
                  : row->type == DURATION ? duration_parse(value, &number)
                                          : g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &number, NULL);
    if (!parsed)
        return fail(error, ERROR_INVALID, "%s is \"%s\", but must be %s.", row->key, value, TYPES[row->type].expected);
    bool low = number < row->least;
    if (low || (row->most && number > row->most)) {
        gint64 bound = low ? row->least : row->most;
        g_autofree char *text = row->type == SIZE       ? size_text(bound)
                                : row->type == DURATION ? duration_text(bound)
                                                        : g_strdup_printf("%" G_GINT64_FORMAT, bound);
        return fail(error, ERROR_INVALID, "%s is %s, but must be at %s %s.", row->key, value, low ? "least" : "most",
                    text);
    }
    *field = number;
    return true;
}

static bool set_word(const Setting *row, void *field, const char *value, GError **error)
{
    static const char *const SWITCHES[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    int index = word_index(row->type == SWITCH ? SWITCHES : row->choices, value);
    if (index < 0) {
        g_autofree char *words =
            row->type == SWITCH ? g_strdup(TYPES[SWITCH].expected) : g_strjoinv(" or ", (char **)row->choices);
        return fail(error, ERROR_INVALID, "%s is \"%s\", but must be %s.", row->key, value, words);
    }
    if (row->type == SWITCH)
        *(bool *)field = index % 2;
    else
        *(int *)field = index;
    return true;
}

static char *absolute_path(const char *value, const char *folder)
{
    if (g_str_has_prefix(value, "~/"))
        return g_canonicalize_filename(value + 2, g_get_home_dir());
    return g_canonicalize_filename(value, folder);
}

static char *text_of(const Setting *row, const char *value, const char *folder)
{
    bool is_url = row->type == FOLDER_OR_URL && g_uri_peek_scheme(value) && strstr(value, "://");
    return row->type == TEXT || is_url ? g_strdup(value) : absolute_path(value, folder);
}

/* Stores the value in its field, and in `file` for settings_text. Relative paths start at `folder`, if given. */
static bool set(Settings *settings, const Setting *row, const char *value, const char *folder, GError **error)
{
    void *field = G_STRUCT_MEMBER_P(settings, row->offset);
    switch (row->type) {
    case TEXT:
    case FOLDER:
    case FOLDER_OR_URL:
    case FILE_PATH:
        g_free(*(char **)field);
        *(char **)field = *value ? text_of(row, value, folder) : NULL;
        value = *value ? *(char **)field : "";
        break;
    case LIST:
        g_strfreev(*(GStrv *)field);
        *(GStrv *)field = split_list(value);
        break;
    case SWITCH:
    case CHOICE:
        if (!set_word(row, field, value, error))
            return false;
        break;
    default:
        if (!set_number(row, field, value, error))
            return false;
    }
    g_key_file_set_value(settings->file, TOP, row->key, value);
    return true;
}

bool settings_set(Settings *settings, const char *key, const char *value, GError **error)
{
    const Setting *row = find(key, error);
    return row && set(settings, row, value, NULL, error);
}

Settings *settings_new(void)
{
    Settings *settings = g_new0(Settings, 1);
    settings->file = g_key_file_new();
    for (size_t i = 0; i < G_N_ELEMENTS(TABLE); i++)
        set(settings, &TABLE[i], TABLE[i].initial, NULL, NULL);
    g_autofree char *cores = g_strdup_printf("%u", g_get_num_processors());
    settings_set(settings, "runners", cores, NULL);
    set(settings, find("state", NULL), "gradefs", g_get_user_state_dir(), NULL);
    set(settings, find("cache", NULL), "gradefs", g_get_user_cache_dir(), NULL);
    return settings;
}

void settings_free(Settings *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TABLE); i++) {
        if (TABLE[i].type == LIST)
            g_strfreev(G_STRUCT_MEMBER(GStrv, settings, TABLE[i].offset));
        else if (TABLE[i].type <= FILE_PATH)
            g_free(G_STRUCT_MEMBER(char *, settings, TABLE[i].offset));
    }
    g_key_file_unref(settings->file);
    g_free(settings);
}

static bool apply_section(Settings *settings, GKeyFile *file, const char *section, const char *folder, GError **error)
{
    bool top = g_ascii_strcasecmp(section, TOP) == 0;
    if (!top && g_ascii_strncasecmp(section, "language ", strlen("language ")) != 0)
        return fail(error, ERROR_INVALID, "There is no section [%s]. Only [language ID] sections exist.", section);
    g_autofree char *language = g_ascii_strdown(section, -1);
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_strstrip(g_key_file_get_value(file, section, *key, NULL));
        if (!top) {
            g_key_file_set_value(settings->file, language, *key, value);
            continue;
        }
        const Setting *row = find(*key, error);
        if (!row || !set(settings, row, value, folder, error))
            return false;
    }
    return true;
}

static bool apply_text(Settings *settings, const char *text, size_t size, const char *folder, GError **error)
{
    if (text_is_utf16(text, size))
        return fail(error, ERROR_INVALID, "It is saved as UTF-16. Save it as UTF-8.");
    text = text_skip_bom(text, &size);
    g_autoptr(GString) whole = g_string_append_len(g_string_new("[" TOP "]\n"), text, (gssize)size);
    g_string_replace(whole, "\r", "\n", 0);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_data(file, whole->str, whole->len, G_KEY_FILE_KEEP_TRANSLATIONS, &cause))
        return fail(error, ERROR_INVALID, "%s. Write each setting as: key = value", cause->message);
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    for (char **section = sections; *section; section++)
        if (!apply_section(settings, file, *section, folder, error))
            return false;
    return true;
}

bool settings_parse(Settings *settings, const char *text, size_t size, const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    if (apply_text(settings, text, size, folder, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

bool settings_load(Settings *settings, const char *path, GError **error)
{
    g_autoptr(GBytes) text = file_read(path, MIB, error);
    return text && settings_parse(settings, g_bytes_get_data(text, NULL), g_bytes_get_size(text), path, error);
}

char *settings_text(const Settings *settings)
{
    return g_key_file_to_data(settings->file, NULL, NULL);
}

const char *settings_help(const char *key, const char **value_name, bool *is_list)
{
    const Setting *row = find(key, NULL);
    *value_name = TYPES[row->type].value_name;
    *is_list = row->type == LIST;
    return row->help;
}
