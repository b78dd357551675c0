/* Preparing a package once. STORE/.prepared/KEY holds the version that was made from a package, where KEY hashes all
 * that went into it, and then any warnings from making it. Losing such a note only repeats the work. */
#include "runner/prepare/prepare.h"

#include "grader/base/error.h"
#include "grader/base/hasher.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/files/gather.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/formats/libinteractive.h"
#include "grader/problem/snapshot.h"
#include "grader/store/atomic.h"
#include "grader/store/store.h"
#include "runner/build/command.h"
#include "runner/prepare/answers.h"
#include "runner/prepare/exercise_tests.h"
#include "runner/prepare/glue.h"
#include "runner/prepare/inputs.h"
#include "runner/prepare/outputs.h"
#include "runner/prepare/prepare_run.h"
#include "runner/prepare/reference.h"
#include "runner/sandbox/folders.h"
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
    if (manifest->validator != VALIDATOR_ICPC && manifest->validator != VALIDATOR_LINES)
        return true;
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (!validate_check_flags(manifest->validator, item->flags ?: manifest->flags, error)) {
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
        const char *language = package_solution_language(package, package->references->pdata[i]);
        if (language && languages_find(languages, language, NULL)) {
            package->reference = package->references->pdata[i];
            return;
        }
    }
}

Package *prepare_open(const char *path, const char *label, const Settings *settings, const Languages *languages,
                      const char *store, GError **error)
{
    if (!box_folders_check_hidden(settings, path, "the problem", error))
        return NULL;
    g_autoptr(GHashTable) extensions = languages_by_extension(languages);
    g_autoptr(Package) package = package_open(path, settings, extensions, store, error);
    if (package && check_flags(package->manifest, error)) {
        choose_reference(package, languages);
        return g_steal_pointer(&package);
    }
    prepare_label_error(error, label);
    return NULL;
}

/* A solution of several files. */
static bool hash_project(Hasher *hasher, const char *folder, const Settings *settings, GError **error)
{
    g_autoptr(FileSet) files = fileset_from_folder(folder, settings, error);
    if (!files)
        return false;
    Digest digest = fileset_digest(files);
    hasher_add_text(hasher, digest.hex);
    return true;
}

/* A NULL name is a file that the package lacks. */
static bool hash_file(Hasher *hasher, const Package *package, const char *name, GError **error)
{
    hasher_add_text(hasher, name ?: "");
    if (!name)
        return true;
    g_autofree char *path = package_path(package, name);
    if (package_is_folder(package, name))
        return hash_project(hasher, path, package->settings, error);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true; /* whoever reads it will refuse it by name */
    return hasher_add_file(hasher, path, error);
}

/* A derived limit depends on the solutions that are timed, and on the tools that compile and run them. */
static bool hash_timed(Hasher *hasher, const Package *package, const Solutions *timed, const Languages *languages,
                       GError **error)
{
    for (guint i = 0; i < timed->list->len; i++) {
        const Solution *solution = timed->list->pdata[i];
        if (!prepare_can_time(solution, languages))
            continue;
        const Language *language = languages_for_run(languages, &package->manifest->language_rules, solution->language);
        Digest compiler = command_digest(language->compile, language);
        Digest runtime = command_digest(language->run, language);
        hasher_add_text(hasher, compiler.hex);
        hasher_add_text(hasher, runtime.hex);
        if (!hash_file(hasher, package, solution->file, error))
            return false;
    }
    return true;
}

static bool hash_files(Hasher *hasher, const Package *package, GStrv names, GError **error)
{
    for (; names && *names; names++)
        if (!hash_file(hasher, package, *names, error))
            return false;
    return true;
}

static bool hash_recipes(Hasher *hasher, const Package *package, GError **error)
{
    const Manifest *manifest = package->manifest;
    for (guint i = 0; i < manifest->generators->len; i++) {
        const ProgramFiles *generator = manifest->generators->pdata[i];
        hasher_add_text(hasher, generator->language);
        if (!hash_files(hasher, package, generator->files, error) ||
            !hash_files(hasher, package, generator->data, error))
            return false;
    }
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        const Recipe *recipe = &item->recipe;
        if (recipe->text) {
            hasher_add_text(hasher, item->name);
            hasher_add_text(hasher, recipe->text);
        }
        if (!recipe->generator)
            continue;
        g_autofree char *arguments = g_strjoinv("\n", recipe->arguments);
        hasher_add_text(hasher, recipe->generator->files[0]);
        hasher_add_text(hasher, arguments);
        hasher_add_text(hasher, recipe->file ?: "");
    }
    return true;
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
    bool runs_reference = package->checks_reference || prepare_lacks_outputs(package);
    if (runs_reference && !hash_file(hasher, package, package->reference, error))
        return NULL;
    if (package->checks_reference)
        hasher_add_text(hasher, "checked");
    if (libinteractive_lacks_glue(package) && !hasher_add_file(hasher, package->settings->libinteractive, error))
        return NULL;
    g_autoptr(GPtrArray) files = manifest_files(package->manifest);
    for (guint i = 0; i < files->len; i++)
        if (!hash_file(hasher, package, ((const VersionFile *)files->pdata[i])->source, error))
            return NULL;
    if (!hash_recipes(hasher, package, error))
        return NULL;
    if (package->derives_points)
        hasher_add_text(hasher, "points");
    if (package->reference_language)
        hasher_add_text(hasher, package->reference_language);
    g_autofree char *constants = package->constants ? json_dumps(package->constants, JSON_SORT_KEYS) : NULL;
    hasher_add_text(hasher, constants ?: "");
    if (timed && !hash_timed(hasher, package, timed, languages, error))
        return NULL;
    return hasher_finish(hasher);
}

/* The first line of a note. The package gets the other lines as warnings. NULL if there is no such note. */
static char *read_note(const char *note, const Package *package)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(note, &text, NULL, NULL))
        return NULL;
    char *rest = text;
    char *first = g_strdup(strsep(&rest, "\n"));
    for (const char *line; (line = strsep(&rest, "\n"));)
        package_warn(package, "%s", line);
    return first;
}

static bool write_note(const char *note, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(note);
    if (!atomic_make_folder(folder, 0755, error))
        return false;
    return atomic_write(note, text, strlen(text), 0644, error);
}

static Problem *recall(const char *note, const Package *package, const char *store)
{
    g_autofree char *version = read_note(note, package);
    if (!version || !problem_is_version(version))
        return NULL;
    g_autofree char *folder = g_build_filename(store, version, NULL);
    return snapshot_open(folder, NULL);
}

/* The package's warnings from `first_warning` on came from running its programs, which the note spares next time. */
static bool remember(const char *note, const Problem *problem, const Package *package, guint first_warning,
                     GError **error)
{
    g_autoptr(GString) text = g_string_new(problem->version);
    for (guint i = first_warning; i < package->warnings->len; i++)
        g_string_append_printf(text, "\n%s", (char *)package->warnings->pdata[i]);
    return write_note(note, text->str, error);
}

static Problem *build(Package *package, const Solutions *timed, const Languages *languages, const char *store,
                      GError **error)
{
    if (libinteractive_lacks_glue(package) && !glue_generate(package, languages, error))
        return NULL;
    if (!exercise_find_tests(package, languages, store, error))
        return NULL;
    if (package->manifest->exercise && !exercise_finish(package, error))
        return NULL;
    g_autoptr(Stage) stage = stage_new(store, error);
    if (!stage || !package_stage(package, stage, error))
        return NULL;
    if (!prepare_inputs(package, languages, stage, error))
        return NULL;
    if (prepare_lacks_outputs(package) && !prepare_outputs(package, languages, stage, error))
        return NULL;
    if (package->manifest->exercise && !answers_settle(package, languages, stage, error))
        return NULL;
    if (package->derives_points && !prepare_points(package, languages, stage, error))
        return NULL;
    if (timed && !prepare_time_limit(package, timed, languages, stage, error))
        return NULL;
    if (package->checks_reference && package->reference && !reference_check(package, languages, stage, error))
        return NULL;
    return snapshot_seal(stage, store, true, error);
}

static bool is_cache(const char *store, const Settings *settings)
{
    g_autofree char *cache = prepare_cache_store(settings);
    return g_str_equal(store, cache);
}

/* A daemon's store keeps every version, as runs refer to them. */
static void tend_cache(const Problem *problem, bool is_new, const Settings *settings, const char *store)
{
    if (!is_cache(store, settings))
        return;
    snapshot_touch(problem);
    if (is_new)
        snapshot_trim(store, settings->input_cache);
}

static bool is_id_or_suffix(const Languages *languages, const char *word)
{
    const GPtrArray *all = languages_all(languages);
    for (guint i = 0; i < all->len; i++) {
        const Language *language = all->pdata[i];
        if (g_str_equal(language->id, word) || g_str_equal(language->suffix, word))
            return true;
    }
    return false;
}

/* A language need not be installed here, as a runner may have it. */
static bool check_language_rules(const LanguageRules *rules, const Languages *languages, GError **error)
{
    const Language *python = rules->python ? languages_lookup(languages, rules->python) : NULL;
    if (rules->python && (!python || !g_str_equal(python->suffix, "py")))
        return fail(error, ERROR_INVALID,
                    "python is \"%.60s\", which is not the id of a language for .py files. Use pypy3 or py3.",
                    rules->python);
    const char *word;
    json_t *factor;
    json_object_foreach (rules->time_factors, word, factor) {
        if (!is_id_or_suffix(languages, word))
            return fail(error, ERROR_INVALID,
                        "time_factors has \"%.60s\", which is no language. Use an id or its usual extension, such as "
                        "py, java or cpp.",
                        word);
    }
    return true;
}

static Problem *recall_or_build(Package *package, const Languages *languages, const char *store, GError **error)
{
    if (!check_language_rules(&package->manifest->language_rules, languages, error))
        return NULL;
    g_autoptr(Solutions) timed = package->derives_time ? solutions_read(package, error) : NULL;
    if (package->derives_time && !timed)
        return NULL;
    g_autofree char *key = make_key(package, timed, languages, error);
    if (!key)
        return NULL;

    g_autofree char *note = g_build_filename(store, STORE_PREPARED, key, NULL);
    guint first_warning = package->warnings->len;
    g_autoptr(Problem) problem = recall(note, package, store);
    bool is_new = !problem;
    if (is_new) {
        g_ptr_array_set_size(package->warnings, (int)first_warning);
        problem = build(package, timed, languages, store, error);
        if (!problem || !remember(note, problem, package, first_warning, error))
            return NULL;
    }
    tend_cache(problem, is_new, package->settings, store);
    return g_steal_pointer(&problem);
}

/* A daemon knows which version a new one replaces. A command has only a note of the limit that this path last had. */
static gint64 exchange_noted_time(const Package *package, gint64 time, const char *store)
{
    Digest path = digest_sha256(package->origin, strlen(package->origin));
    g_autofree char *note = g_strconcat(store, "/.prepared/", path.hex, ".time", NULL);
    g_autofree char *before = read_note(note, package);
    g_autofree char *now = g_strdup_printf("%" G_GINT64_FORMAT, time);
    g_autoptr(GError) error = NULL;
    if (g_strcmp0(before, now) != 0 && !write_note(note, now, &error))
        g_warning("%s", error->message);
    return before ? g_ascii_strtoll(before, NULL, 10) : 0;
}

/* Marks that were given under the earlier limit would not be given again, though the author changed no limit. */
static void report_new_time(const Package *package, const Problem *problem, const char *store)
{
    gint64 time = problem->limits.time;
    gint64 earlier = package->earlier_time;
    if (is_cache(store, package->settings))
        earlier = exchange_noted_time(package, time, store);
    if (earlier == 0 || earlier == time)
        return;
    g_autofree char *was = duration_text(earlier);
    g_autofree char *is = duration_text(time);
    package_warn(package,
                 "the time limit was %s and is now %s, as it is derived from the accepted solutions. To keep the old "
                 "one, put \"time_limit: %g\" under \"limits:\" in problem.yaml.",
                 was, is, (double)earlier / G_USEC_PER_SEC);
}

void prepare_take_limits(Package *package, const ContestProblem *listed)
{
    Limits *limits = &package->manifest->limits;
    limits->time = listed->listed_time ?: limits->time;
    limits->memory = listed->listed_memory ?: limits->memory;
    limits->output = listed->listed_output ?: limits->output;
    if (listed->listed_time)
        package->derives_time = false;
}

bool prepare_take_terms(Package *package, const ContestTerms *terms, GError **error)
{
    g_autoptr(json_t) rules = json_pack("{ss* sO*}", "python", terms->python, "time_factors", terms->time_factors);
    return language_rules_read(&package->manifest->language_rules, rules, contest_terms_file(terms->homework), error);
}

Problem *prepare_package(Package *package, const char *label, const Languages *languages, const char *store,
                         GError **error)
{
    Problem *problem = recall_or_build(package, languages, store, error);
    if (problem && package->derives_time)
        report_new_time(package, problem, store);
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
