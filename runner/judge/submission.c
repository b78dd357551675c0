/* Reading the files that a problem lays over a submission, and asking for a project. */
#include "runner/judge/submission.h"

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/files/naming.h"
#include "runner/build/dialect.h"

bool submission_read_folder(FileSet *files, const char *top, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(top, folder, NULL);
    g_auto(GStrv) entries = file_list(path, error);
    if (!entries)
        return false;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *name = g_build_filename(folder, *entry, NULL);
        g_autofree char *child = g_build_filename(top, name, NULL);
        if (!fileset_check_name(name, error))
            return false;
        if (g_file_test(child, G_FILE_TEST_IS_DIR)) {
            if (!submission_read_folder(files, top, name, error))
                return false;
            continue;
        }
        g_autoptr(GBytes) content = file_read(child, GIB, error);
        if (!content)
            return false;
        fileset_put(files, name, content);
    }
    return true;
}

static FileSet *read_provided(const Problem *problem, const char *name, GError **error)
{
    g_autoptr(FileSet) files = fileset_new();
    g_autofree char *folder = g_build_filename(problem->folder, name, NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR) && !submission_read_folder(files, folder, "", error))
        return NULL;
    return g_steal_pointer(&files);
}

/* A lone source keeps its name, if that suits its language. */
static FileSet *set_of_source(const Job *job, const Language *language)
{
    g_autofree char *name = g_path_get_basename(job->name ?: "");
    if (!fileset_check_name(name, NULL) || !dialect_takes(language, name)) {
        g_free(name);
        name = g_strconcat("Main.", language->suffix, NULL);
    }
    FileSet *files = fileset_new();
    fileset_put(files, name, job->source);
    return files;
}

static bool has_only_unit_tests(const Problem *problem)
{
    for (size_t i = 0; i < problem->plan.case_count; i++)
        if (!problem->setups[i].suite)
            return false;
    return true;
}

/* A C++ driver makes a C++ program of a student's C sources and headers. */
static const Language *language_with(const FileSet *provided, const Language *language, const Languages *languages,
                                     GError **error)
{
    for (size_t i = 0; g_str_equal(language->suffix, "c") && i < fileset_count(provided); i++) {
        const char *name = fileset_at(provided, i)->name;
        if (naming_is_c_source(name) && !dialect_takes(language, name))
            return languages_for_file(languages, "driver.cpp", error);
    }
    return language;
}

static FileSet *read_included(const Problem *problem, const Language *language, GError **error)
{
    /* Python 2 shares its suffix with Python 3, but is another language. */
    const char *const words[] = {language->id, g_str_equal(language->id, "py2") ? language->id : language->suffix,
                                 "default"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *name = g_build_filename(PROBLEM_INCLUDE, words[i], NULL);
        g_autofree char *path = g_build_filename(problem->folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return read_provided(problem, name, error);
    }
    return fileset_new();
}

/* The included source that starts the program by its name alone, or NULL. Any other must show by its code that it does.
 */
static const char *find_driver(const FileSet *included, const Language *language)
{
    for (size_t i = 0; i < fileset_count(included); i++) {
        const char *name = fileset_at(included, i)->name;
        if (dialect_takes(language, name) &&
            g_regex_match_simple("^(main|__main__)\\.[^./]+$", name, G_REGEX_CASELESS, 0))
            return name;
    }
    return NULL;
}

static Project *project_with_included(const Job *job, const Language *language, GError **error)
{
    g_autoptr(FileSet) included = read_included(job->problem, language, error);
    if (!included)
        return NULL;
    if (fileset_count(included) == 0 && !job->files)
        return project_of_source(language, job->source);
    g_autoptr(FileSet) files = job->files ? fileset_ref(job->files) : fileset_new();
    g_autofree char *name = g_strconcat(job->problem->saved_as, ".", language->suffix, NULL);
    if (!job->files)
        fileset_put(files, name, job->source);
    return project_arrange(&(ProjectRequest){.language = language,
                                             .files = files,
                                             .entry = job->entry,
                                             .provided = included,
                                             .main = find_driver(included, language)});
}

Project *submission_project(const Job *job, const Languages *languages, GError **error)
{
    const char *id = language_rules_stand_in(&job->problem->language_rules, job->language);
    const Language *language = languages_find(languages, id, error);
    if (!language)
        return NULL;
    if (job->problem->saved_as)
        return project_with_included(job, language, error);
    const Exercise *exercise = job->problem->exercise;
    if (!exercise && !job->files)
        return project_of_source(language, job->source);
    if (!exercise)
        return project_arrange(&(ProjectRequest){.language = language, .files = job->files, .entry = job->entry});

    g_autoptr(FileSet) files = job->files ? fileset_ref(job->files) : set_of_source(job, language);
    g_autoptr(FileSet) provided = read_provided(job->problem, EXERCISE_PROVIDED, error);
    if (!provided)
        return NULL;
    language = language_with(provided, language, languages, error);
    if (!language)
        return NULL;
    return project_arrange(&(ProjectRequest){.language = language,
                                             .files = files,
                                             .entry = job->entry,
                                             .provided = provided,
                                             .main = exercise->main,
                                             .build = exercise->build,
                                             .run = exercise->run,
                                             .is_library = has_only_unit_tests(job->problem)});
}
