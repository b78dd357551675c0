/* Reading a contest whole: its settings and people, each of its problems, and its passwords. */
#include "fs/daemon/contest_package.h"

#include "fs/daemon/contest_passwords.h"
#include "grader/base/text.h"
#include "grader/contest/read.h"
#include "grader/problem/collection.h"
#include "grader/problem/handout.h"
#include "grader/problem/unpack.h"
#include "grader/store/store.h"
#include "runner/prepare/prepare.h"

typedef struct {
    const Settings *settings;
    const Languages *languages;
    Db *db; /* the store as it is now, to read */
    char *store, *root;
    Stage *unpacked;      /* NULL for a folder */
    GHashTable *withheld; /* an archive's files that were kept in memory, by path */
    GHashTable *passwords;
    json_t *handouts;
    GString *warnings;
    ReadyContest *ready;
} ContestReading;

static void reading_clear(ContestReading *reading)
{
    g_clear_pointer(&reading->db, db_close);
    g_free(reading->store);
    g_free(reading->root);
    g_clear_pointer(&reading->unpacked, stage_free);
    g_hash_table_unref(reading->withheld);
    g_clear_pointer(&reading->passwords, g_hash_table_unref);
    json_decref(reading->handouts);
    g_string_free(reading->warnings, TRUE);
    g_clear_pointer(&reading->ready, ready_contest_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ContestReading, reading_clear)

bool contest_check_id(const char *id, GError **error)
{
    g_autofree char *visible = text_visible(id, -1);
    bool is_plain = *id && *id != '.' && g_str_equal(id, visible) && !strchr(id, '/');
    if (is_plain && strlen(id) <= MAX_CONTEST_ID)
        return true;
    g_autofree char *shown = text_quote(id);
    return fail(error, ERROR_INVALID, "\"%s\" cannot name a contest. Use at most %d bytes of plain text.", shown,
                MAX_CONTEST_ID);
}

/* Finding its folder */

/* An archive often holds one folder, which holds the contest. */
static void enter_wrapper(ContestReading *reading)
{
    g_auto(GStrv) names = contest_detect(reading->root) ? NULL : file_list(reading->root, NULL);
    char *only = NULL;
    int count = 0;
    for (GStrv name = names; name && *name; name++) {
        g_autofree char *inner = g_build_filename(reading->root, *name, NULL);
        if (contest_detect(inner) && count++ == 0)
            only = *name;
    }
    if (count != 1)
        return;
    g_autofree char *outer = reading->root;
    reading->root = g_build_filename(outer, only, NULL);
}

static bool locate(ContestReading *reading, const ContestSource *source, GError **error)
{
    if (source->path && g_file_test(source->path, G_FILE_TEST_IS_DIR)) {
        reading->root = g_canonicalize_filename(source->path, NULL);
        return true;
    }
    g_autoptr(GMappedFile) file = source->path ? g_mapped_file_new(source->path, FALSE, error) : NULL;
    if (source->path && !file)
        return false;
    g_autoptr(GBytes) archive = file ? g_mapped_file_get_bytes(file) : g_bytes_ref(source->archive);
    reading->unpacked = stage_new(reading->store, error);
    if (!reading->unpacked)
        return false;
    reading->root = realpath(reading->unpacked->path, NULL);
    if (!reading->root)
        return fail_errno(error, "cannot unpack the archive");
    UnpackSecrets secrets = {contest_may_hold_passwords, reading->withheld};
    if (!unpack_bytes(archive, reading->root, reading->settings, &secrets, error))
        return false;
    enter_wrapper(reading);
    return true;
}

/* Its problems */

static gint64 earlier_time_limit(const ContestReading *reading, const ContestProblem *problem)
{
    g_autofree char *alias = contest_problem_alias(reading->ready->contest->id, problem->id);
    g_autofree char *version = store_problem_version(reading->db, alias);
    g_autofree char *folder = version ? g_build_filename(reading->store, version, NULL) : NULL;
    g_autoptr(Problem) earlier = folder ? problem_open(folder, NULL) : NULL;
    return earlier ? earlier->limits.time : 0;
}

static bool read_problem(ContestReading *reading, const ContestProblem *problem, ContestPackageFacts *facts,
                         GPtrArray *titles, GError **error)
{
    g_autofree char *path = g_build_filename(reading->root, problem->path, NULL);
    const char *label = problem->path;
    g_autoptr(Package) package =
        prepare_open(path, label, reading->settings, reading->languages, reading->store, error);
    if (!package)
        return false;
    prepare_take_limits(package, problem);
    if (!prepare_take_terms(package, &reading->ready->contest->terms, error))
        return false;
    package->earlier_time = earlier_time_limit(reading, problem);
    Problem *version = prepare_package(package, label, reading->languages, reading->store, error);
    if (!version)
        return false;
    g_ptr_array_add(reading->ready->versions, version);

    g_autofree char *handout = handout_make(package, version, reading->store, error);
    if (!handout) {
        prepare_label_error(error, label);
        return false;
    }
    json_object_set_new(reading->handouts, problem->id, json_string(handout));
    char *title = handout_title(package, version);
    g_ptr_array_add(titles, title);
    *facts = (ContestPackageFacts){title, package->states_points ? version->exercise->points : NULL,
                                   (int)version->plan.case_count, version->limits.time};
    for (guint i = 0; i < package->warnings->len; i++)
        g_string_append_printf(reading->warnings, "WARNING %s: %s\n", problem->id, (char *)package->warnings->pdata[i]);
    return true;
}

static bool read_problems(ContestReading *reading, GError **error)
{
    ReadyContest *ready = reading->ready;
    guint count = ready->contest->problem_count;
    g_autofree ContestPackageFacts *facts = g_new0(ContestPackageFacts, count);
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        if (!read_problem(reading, &ready->contest->problems[i], &facts[i], titles, error))
            return false;
    g_autoptr(Contest) bare = ready->contest;
    ready->contest = contest_with_packages(bare, facts);
    const ContestTerms *terms = &ready->contest->terms;
    if (terms->ranking == RANKING_PASS_FAIL && !terms->homework)
        return true;
    return contest_check_points(ready->contest, error);
}

static bool check_languages(const ContestReading *reading, GError **error)
{
    g_autoptr(GHashTable) extensions = languages_by_extension(reading->languages);
    guint count = 0;
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(extensions, &count);
    qsort(known, count, sizeof *known, text_compare_pointers);
    return contest_check_languages(reading->ready->contest, known, error);
}

/* A list of people under another name is not read, and then everyone is let in. */
static void warn_of_unread_list(ContestReading *reading)
{
    if (!reading->ready->contest->open_to_all)
        return;
    g_auto(GStrv) names = file_list(reading->root, NULL);
    for (GStrv name = names; name && *name; name++) {
        if (!g_regex_match_simple("\\.(csv|xlsx?|ods)$|^teams\\.yml$", *name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        g_autofree char *shown = text_quote(*name);
        g_string_append_printf(reading->warnings,
                               "WARNING no team is listed, so everyone who may submit takes part. If %s lists the "
                               "people, save it as people.csv.\n",
                               shown);
        return;
    }
}

/* All of it */

static void fill_row(ContestReading *reading)
{
    const Contest *contest = reading->ready->contest;
    ContestRow *row = &reading->ready->row;
    row->id = g_strdup(contest->id);
    row->digest = g_strdup(contest->digest);
    row->warnings = g_strdup(reading->warnings->str);
    row->handouts = json_print(reading->handouts);
    row->model = contest_to_json(contest);
}

static bool read_all(ContestReading *reading, const ContestSource *source, GError **error)
{
    if (!locate(reading, source, error))
        return false;
    ReadyContest *ready = reading->ready;
    ready->contest = contest_read_withheld(reading->root, source->id, reading->withheld, &reading->passwords, error);
    if (!ready->contest || !check_languages(reading, error))
        return false;
    reading->db = store_open_read_only(reading->settings->state, error);
    if (!reading->db || !read_problems(reading, error))
        return false;
    warn_of_unread_list(reading);
    fill_row(reading);
    if (!contest_passwords_hash(reading->db, ready, reading->passwords, source->path != NULL, error))
        return false;
    return db_check(reading->db, error);
}

ReadyContest *contest_package_read(const Core *core, const Languages *languages, const ContestSource *source,
                                   GError **error)
{
    if (!contest_check_id(source->id, error))
        return NULL;
    const Settings *settings = core_settings(core);
    g_auto(ContestReading) reading = {
        .settings = settings,
        .languages = languages,
        .store = g_build_filename(settings->state, STORE_PROBLEMS, NULL),
        .withheld = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
        .handouts = json_object(),
        .warnings = g_string_new(NULL),
        .ready = g_new0(ReadyContest, 1),
    };
    reading.ready->versions = g_ptr_array_new_with_free_func((GDestroyNotify)problem_unref);
    if (read_all(&reading, source, error))
        return g_steal_pointer(&reading.ready);
    prepare_label_error(error, source->id);
    return NULL;
}

/* The contests folder */

static int compare_ids(const void *one, const void *other, void *unused)
{
    return strcmp(one, other);
}

static bool add_entry(GTree *found, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *id = is_folder ? g_strdup(name) : package_alias(name);
    if (!id || *name == '.' || unpack_is_clutter(name))
        return true;
    const char *other = g_tree_lookup(found, id);
    if (other)
        return fail(error, ERROR_INVALID, "Both %s and %s are the contest \"%s\". Keep one.", other, path, id);
    g_tree_insert(found, g_steal_pointer(&id), g_steal_pointer(&path));
    return true;
}

GTree *contest_packages_list(const char *folder, GError **error)
{
    g_autoptr(GTree) found = g_tree_new_full(compare_ids, NULL, g_free, g_free);
    if (contest_detect(folder)) {
        g_autofree char *whole = g_canonicalize_filename(folder, NULL);
        g_tree_insert(found, g_path_get_basename(whole), g_strdup(folder));
        return g_steal_pointer(&found);
    }
    g_auto(GStrv) names = file_list(folder, error);
    if (!names)
        return NULL;
    for (GStrv name = names; *name; name++)
        if (!add_entry(found, folder, *name, error))
            return NULL;
    return g_steal_pointer(&found);
}
