/* Loading a homework: contest/read.h has its terms, and each exercise is prepared as any problem is. */
#include "runner/mark/homework.h"

#include "grader/base/error.h"
#include "grader/contest/read.h"
#include "grader/problem/collection.h"
#include "grader/problem/formats/formats.h"
#include "grader/problem/stage.h"
#include "grader/problem/unpack.h"
#include "runner/mark/names.h"
#include "runner/prepare/prepare.h"

void homework_free(Homework *homework)
{
    for (guint i = 0; i < homework->count; i++) {
        HomeworkExercise *exercise = &homework->exercises[i];
        g_free(exercise->id);
        problem_unref(exercise->problem);
        mpq_clear(exercise->points);
        g_strfreev(exercise->names);
        g_hash_table_unref(exercise->given);
    }
    g_free(homework->exercises);
    g_free(homework->title);
    g_strfreev(homework->names);
    g_clear_pointer(&homework->contest, contest_unref);
    contest_terms_clear(&homework->defaults);
    mpq_clear(homework->points);
    g_hash_table_unref(homework->extensions);
    g_free(homework);
}

int homework_find(const Homework *homework, const char *id)
{
    for (guint i = 0; i < homework->count; i++)
        if (g_ascii_strcasecmp(homework->exercises[i].id, id) == 0)
            return (int)i;
    return -1;
}

static void add_folded(GStrvBuilder *names, const char *name)
{
    g_autofree char *folded = name_fold(name ?: "");
    if (*folded)
        g_strv_builder_add(names, folded);
}

static void add_given(HomeworkExercise *exercise, const char *below)
{
    g_autofree char *folder = g_build_filename(exercise->problem->folder, below, NULL);
    g_auto(GStrv) names = file_list(folder, NULL);
    for (GStrv name = names; name && *name; name++)
        g_hash_table_add(exercise->given, g_strdup(*name));
}

static bool add_exercise(Homework *homework, const ContestProblem *listed, const char *path, const char *label,
                         GError **error)
{
    g_autofree char *store = prepare_cache_store(homework->settings);
    g_autoptr(Package) package = prepare_open(path, label, homework->settings, homework->languages, store, error);
    if (!package)
        return false;
    package->checks_reference = true;
    prepare_take_limits(package, listed);
    if (homework->contest && !prepare_take_terms(package, &homework->contest->terms, error))
        return false;
    Problem *problem = prepare_package(package, label, homework->languages, store, error);
    if (!problem)
        return false;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    add_folded(names, listed->id);
    if (problem->exercise) {
        g_autofree char *main = name_stem(problem->exercise->main ?: "");
        add_folded(names, main);
        add_folded(names, problem->exercise->title);
    }
    homework->exercises = g_renew(HomeworkExercise, homework->exercises, homework->count + 1);
    HomeworkExercise *exercise = &homework->exercises[homework->count++];
    *exercise = (HomeworkExercise){.id = g_strdup(listed->id), .problem = problem, .names = g_strv_builder_end(names)};
    mpq_init(exercise->points);
    problem_points(problem, exercise->points);
    exercise->states_points = package->states_points;
    exercise->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_given(exercise, EXERCISE_HANDOUT "/starter");
    add_given(exercise, EXERCISE_PROVIDED);
    return true;
}

/* The homework's own points hold; an exercise's only where it gives none. */
static void settle_points(Homework *homework)
{
    g_autofree ContestPackageFacts *facts = g_new0(ContestPackageFacts, homework->count);
    for (guint i = 0; i < homework->count; i++)
        facts[i].points = homework->exercises[i].states_points ? homework->exercises[i].points : NULL;
    g_autoptr(Contest) bare = homework->contest;
    homework->contest = contest_with_packages(bare, facts);
    homework->terms = &homework->contest->terms;
    for (guint i = 0; i < homework->count; i++)
        mpq_set(homework->exercises[i].points, homework->contest->problems[i].points);
}

static bool load_homework(Homework *homework, const char *folder, const char *id, const char *label, GError **error)
{
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(homework->extensions, NULL);
    homework->contest = contest_read(folder, id, NULL, error);
    if (!homework->contest || !contest_check_languages(homework->contest, known, error)) {
        g_prefix_error(error, "%s: ", label);
        return false;
    }
    for (guint i = 0; i < homework->contest->problem_count; i++) {
        const ContestProblem *listed = &homework->contest->problems[i];
        g_autofree char *path = g_build_filename(folder, listed->path, NULL);
        g_autofree char *shown = g_build_filename(label, listed->path, NULL);
        if (!add_exercise(homework, listed, path, shown, error))
            return false;
    }
    settle_points(homework);
    if (!contest_check_points(homework->contest, error)) {
        g_prefix_error(error, "%s: ", label);
        return false;
    }
    homework->title = g_strdup(homework->contest->name);
    return true;
}

/* The folder with homework.yaml: this one, or the only one in it. NULL if there is none. */
static char *find_homework(const char *folder)
{
    if (contest_detect(folder))
        return g_strdup(folder);
    g_auto(GStrv) names = file_list(folder, NULL);
    if (!names || g_strv_length(names) != 1)
        return NULL;
    g_autofree char *inner = g_build_filename(folder, names[0], NULL);
    return contest_detect(inner) ? g_steal_pointer(&inner) : NULL;
}

static bool is_package(const Homework *homework, const char *folder)
{
    g_autoptr(Package) package = package_of_folder(folder, homework->settings, homework->extensions);
    return format_detect(package) != NULL;
}

/* Refuses a homework that lacks its main file. Windows may have saved that as homework.yaml.txt. */
static bool check_is_one(const Homework *homework, const char *folder, const char *label, GError **error)
{
    g_auto(GStrv) names = is_package(homework, folder) ? NULL : file_list(folder, NULL);
    g_autoptr(GPtrArray) exercises = g_ptr_array_new();
    for (GStrv name = names; name && *name; name++) {
        if (g_regex_match_simple("^homework(\\.ya?ml)?\\.txt$", *name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return fail(error, ERROR_INVALID, "%s has %s, but no homework.yaml. Rename it.", label, *name);
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (**name != '.' && !unpack_is_clutter(*name) && is_package(homework, path))
            g_ptr_array_add(exercises, *name);
    }
    if (exercises->len < 2)
        return true;
    g_autofree char *list = package_name_some(exercises);
    return fail(error, ERROR_INVALID,
                "%s holds the exercises %s, but no homework.yaml. Add that file beside them, with \"points:\" for "
                "each; or give the folder of one exercise.",
                label, list);
}

static bool load(Homework *homework, const char *path, const char *id, GError **error)
{
    g_autoptr(Stage) unpacked = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *store = prepare_cache_store(homework->settings);
        unpacked = stage_new(store, error);
        if (!unpacked || !unpack_archive(path, unpacked->path, homework->settings, error)) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    }
    g_autofree char *folder = find_homework(unpacked ? unpacked->path : path);
    if (folder)
        return load_homework(homework, folder, id, path, error);
    if (!check_is_one(homework, unpacked ? unpacked->path : path, path, error))
        return false;
    if (!add_exercise(homework, &(ContestProblem){.id = id}, path, path, error))
        return false;
    const Exercise *exercise = homework->exercises[0].problem->exercise;
    homework->title = g_strdup(exercise && exercise->title ? exercise->title : id);
    return true;
}

static bool add_up(Homework *homework, const char *path, mpq_srcptr max_score, GError **error)
{
    for (guint i = 0; i < homework->count; i++)
        mpq_add(homework->points, homework->points, homework->exercises[i].points);
    if (mpq_sgn(homework->points) == 0)
        return fail(error, ERROR_INVALID, "%s is worth 0 points. Give its exercises some.", path);
    if (!max_score)
        return true;
    for (guint i = 0; i < homework->count; i++) {
        mpq_ptr points = homework->exercises[i].points;
        mpq_mul(points, points, max_score);
        mpq_div(points, points, homework->points);
    }
    mpq_set(homework->points, max_score);
    return true;
}

Homework *homework_load(const char *path, mpq_srcptr max_score, const Settings *settings, const Languages *languages,
                        GError **error)
{
    g_autoptr(Homework) homework = g_new(Homework, 1);
    *homework =
        (Homework){.settings = settings, .languages = languages, .extensions = languages_by_extension(languages)};
    mpq_init(homework->points);
    g_autoptr(json_t) no_terms = json_object();
    if (!contest_terms_parse(&homework->defaults, no_terms, true, error))
        return NULL;
    homework->terms = &homework->defaults;

    /* Naming homework.yaml or exercise.yaml itself means its folder. */
    bool is_yaml = g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
    g_autofree char *given = is_yaml ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *whole = g_canonicalize_filename(given, NULL);
    g_autofree char *name = g_filename_display_basename(whole);
    g_autofree char *id = package_alias(name) ?: g_strdup(name);
    if (!load(homework, given, id, error) || !add_up(homework, given, max_score, error))
        return NULL;
    homework->names = g_strdupv((char *[]){homework->title, id, NULL});
    return g_steal_pointer(&homework);
}
