/* Preparing a package once. STORE/.prepared/KEY holds the version that was made from a package, where KEY hashes all
 * that went into it. Losing such a note only repeats the work. */
#include "runner/prepare/prepare.h"

#include "grader/base/error.h"
#include "grader/base/hasher.h"
#include "grader/base/text.h"
#include "grader/problem/snapshot.h"
#include "grader/store/atomic.h"
#include "runner/prepare/prepare_run.h"
#include "runner/validate/validate.h"

char *prepare_cache_store(const Settings *settings)
{
    return g_build_filename(settings->cache, "problems", NULL);
}

void prepare_label_error(GError **error, const char *label)
{
    g_prefix_error(error, "%s: ", label);
    if (error && *error) {
        g_autofree char *raw = (*error)->message;
        (*error)->message = text_visible_lines(raw, -1);
    }
}

static bool check_flags(const Manifest *manifest, GError **error)
{
    if (manifest->validator != VALIDATOR_ICPC)
        return true;
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (!validate_check_flags(item->flags ?: manifest->flags, error)) {
            g_prefix_error(error, "the validator's flags for %s, from problem.yaml and testdata.yaml: ", item->input);
            return false;
        }
    }
    return true;
}

/* The first that this machine can run. If there is none, the first stays, to be named in a refusal. */
static void choose_reference(Package *package, const Languages *languages)
{
    for (guint i = 0; package->references && i < package->references->len; i++) {
        if (languages_find(languages, package_language(package, package->references->pdata[i]), NULL)) {
            package->reference = package->references->pdata[i];
            return;
        }
    }
}

Package *prepare_open(const char *path, const char *label, const Settings *settings, const Languages *languages,
                      const char *store, GError **error)
{
    g_autoptr(GHashTable) extensions = languages_by_extension(languages);
    g_autoptr(Package) package = package_open(path, settings, extensions, store, error);
    if (package && check_flags(package->manifest, error)) {
        choose_reference(package, languages);
        return g_steal_pointer(&package);
    }
    prepare_label_error(error, label);
    return NULL;
}

static bool hash_file(Hasher *hasher, const Package *package, const char *name, GError **error)
{
    hasher_add_text(hasher, name ?: "");
    g_autofree char *path = name ? package_path(package, name) : NULL;
    return !name || !g_file_test(path, G_FILE_TEST_IS_REGULAR) || hasher_add_file(hasher, path, error);
}

/* `timed` is the solutions from which a time limit is to be derived, or NULL. */
static char *make_key(const Package *package, const Solutions *timed, const Languages *languages, GError **error)
{
    g_autoptr(Hasher) hasher = hasher_new();
    g_autoptr(GBytes) settings = manifest_text(package->manifest);
    g_autofree char *rules =
        g_strdup_printf(GRADEFS_VERSION " %d %d %d %a %" G_GINT64_FORMAT, package->normalisation, package->derives_time,
                        package->rounds_time_up, package->time_factor, package->time_step);
    hasher_add(hasher, g_bytes_get_data(settings, NULL), g_bytes_get_size(settings));
    hasher_add_text(hasher, rules);
    bool read = !prepare_lacks_outputs(package) || hash_file(hasher, package, package->reference, error);
    g_autoptr(GPtrArray) files = manifest_files(package->manifest);
    for (guint i = 0; read && i < files->len; i++)
        read = hash_file(hasher, package, ((const VersionFile *)files->pdata[i])->source, error);
    g_autofree char *constants = package->constants ? json_dumps(package->constants, JSON_SORT_KEYS) : NULL;
    hasher_add_text(hasher, constants ?: "");
    for (guint i = 0; read && timed && i < timed->list->len; i++) {
        const Solution *solution = timed->list->pdata[i];
        read = !prepare_can_time(solution, languages) || hash_file(hasher, package, solution->file, error);
    }
    return read ? hasher_finish(hasher) : NULL;
}

static Problem *recall(const char *note, const char *store)
{
    g_autofree char *version = NULL;
    if (!g_file_get_contents(note, &version, NULL, NULL) || !problem_is_version(version))
        return NULL;
    g_autofree char *folder = g_build_filename(store, version, NULL);
    return snapshot_open(folder, NULL);
}

static bool remember(const char *note, const Problem *problem, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(note);
    return atomic_make_folder(folder, 0755, error) &&
           atomic_write(note, problem->version, strlen(problem->version), 0644, error);
}

static Problem *build(Package *package, const Solutions *timed, const Languages *languages, const char *store,
                      GError **error)
{
    g_autoptr(Stage) stage = stage_new(store, error);
    bool staged = stage && package_stage(package, stage, error) &&
                  (!prepare_lacks_outputs(package) || prepare_outputs(package, languages, stage, error)) &&
                  (!timed || prepare_time_limit(package, timed, languages, stage, error));
    return staged ? snapshot_seal(stage, store, true, error) : NULL;
}

/* A daemon's store keeps every version, as runs refer to them. */
static void tend_cache(const Problem *problem, bool is_new, const Settings *settings, const char *store)
{
    g_autofree char *cache = prepare_cache_store(settings);
    if (!g_str_equal(store, cache))
        return;
    snapshot_touch(problem);
    if (is_new)
        snapshot_trim(store, settings->input_cache);
}

static Problem *recall_or_build(Package *package, const Languages *languages, const char *store, GError **error)
{
    g_autoptr(Solutions) timed = package->derives_time ? solutions_read(package, error) : NULL;
    g_autofree char *key = timed || !package->derives_time ? make_key(package, timed, languages, error) : NULL;
    if (!key)
        return NULL;
    g_autofree char *note = g_build_filename(store, ".prepared", key, NULL);
    g_autoptr(Problem) problem = recall(note, store);
    bool is_new = !problem;
    if (is_new && (!(problem = build(package, timed, languages, store, error)) || !remember(note, problem, error)))
        return NULL;
    tend_cache(problem, is_new, package->settings, store);
    return g_steal_pointer(&problem);
}

Problem *prepare_package(Package *package, const char *label, const Languages *languages, const char *store,
                         GError **error)
{
    Problem *problem = recall_or_build(package, languages, store, error);
    for (guint i = 0; i < package->warnings->len; i++)
        g_warning("%s: %s", label, (char *)package->warnings->pdata[i]);
    if (!problem)
        prepare_label_error(error, label);
    return problem;
}

Problem *prepare_problem(const char *path, const char *label, const Settings *settings, const Languages *languages,
                         const char *store, GError **error)
{
    g_autoptr(Package) package = prepare_open(path, label, settings, languages, store, error);
    return package ? prepare_package(package, label, languages, store, error) : NULL;
}
