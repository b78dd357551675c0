/* From a student's entry in the export to programs that can be graded. */
#include "runner/mark/programs.h"

#include "grader/base/error.h"
#include "grader/base/hasher.h"
#include "grader/base/text.h"
#include "grader/files/naming.h"
#include "grader/files/survey.h"
#include "runner/mark/overrides.h"

static void attempt_free(void *data)
{
    OpenedAttempt *opened = data;
    for (guint i = 0; i < opened->count; i++)
        g_free(opened->programs[i].shard);
    g_free(opened->programs);
    route_free(opened->works, opened->count);
    bundle_free(opened->bundle);
    g_free(opened);
}

static bool is_allowed(const ContestTerms *terms, const Language *language)
{
    const char *const *allowed = (const char *const *)terms->languages;
    if (!allowed || g_strv_contains(allowed, language->id) || g_strv_contains(allowed, language->suffix))
        return true;
    for (GStrv extension = language->extensions; *extension; extension++)
        if (g_strv_contains(allowed, *extension))
            return true;
    return false;
}

/* Whatever would be refused before it is compiled is for a person to look at, and never a 0. */
static const Language *choose_language(const Homework *homework, const Problem *problem, const RoutedWork *work,
                                       GError **error)
{
    g_auto(Survey) survey = survey_files(work->files, homework->extensions, problem, work->main);
    if (survey.fault) {
        fail(error, ERROR_INVALID, "%s", survey.message);
        return NULL;
    }
    const Language *language = languages_find(homework->languages, survey.language, error);
    if (!language)
        return NULL;
    g_autofree char *objection = problem_objection(problem, language->id, language->suffix, 0);
    if (objection) {
        fail(error, ERROR_INVALID, "%s", objection);
        return NULL;
    }
    if (!is_allowed(homework->terms, language)) {
        fail(error, ERROR_INVALID, "It is in %s, which the homework does not allow.", language->name);
        return NULL;
    }
    return language;
}

static StudentProgram make_program(const Homework *homework, const HomeworkExercise *exercise, RoutedWork *work)
{
    StudentProgram program = {.exercise = exercise, .work = work};
    if (!work->files || work->obstacle)
        return program;
    g_autoptr(GError) cause = NULL;
    program.language = choose_language(homework, exercise->problem, work, &cause);
    if (!program.language) {
        work->obstacle = g_strdup(cause->message);
        return program;
    }
    g_autoptr(Hasher) hasher = hasher_new();
    hasher_add_text(hasher, exercise->id);
    hasher_add_text(hasher, fileset_digest(work->files).hex);
    hasher_add_text(hasher, work->main ?: "");
    program.shard = hasher_finish(hasher);
    return program;
}

GPtrArray *programs_open(const Marking *marking, const Student *student)
{
    const Homework *homework = marking->homework;
    g_autofree const char **mains = g_new0(const char *, homework->count);
    for (guint i = 0; i < homework->count; i++)
        if (overrides_find(student, (int)i))
            mains[i] = overrides_find(student, (int)i)->main;

    GPtrArray *attempts = g_ptr_array_new_with_free_func(attempt_free);
    for (guint i = 0; student->entry && i < student->entry->attempts->len; i++) {
        OpenedAttempt *opened = g_new(OpenedAttempt, 1);
        *opened = (OpenedAttempt){.attempt = student->entry->attempts->pdata[i], .count = homework->count};
        opened->bundle = bundle_open(homework, marking->export, opened->attempt);
        opened->works = route_bundle(homework, opened->bundle, mains);
        opened->programs = g_new(StudentProgram, homework->count);
        for (guint j = 0; j < homework->count; j++)
            opened->programs[j] = make_program(homework, &homework->exercises[j], &opened->works[j]);
        g_ptr_array_add(attempts, opened);
    }
    return attempts;
}

static bool check_main(const Marking *marking, const Student *student, const MarkOverride *override, GError **error)
{
    g_autoptr(GPtrArray) attempts = programs_open(marking, student);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++) {
        const FileSet *files = ((OpenedAttempt *)attempts->pdata[i])->bundle->files;
        const char *found = route_find_file(files, override->main);
        if (found && bundle_is_source(marking->homework, found))
            return true;
        for (size_t j = 0; j < fileset_count(files); j++)
            if (bundle_is_source(marking->homework, fileset_at(files, j)->name))
                g_ptr_array_add(sources, fileset_at(files, j)->name);
    }
    g_autofree char *list = sources->len > 0 ? naming_list(sources, sources->len) : g_strdup("none");
    g_autofree char *main = text_quote(override->main);
    return fail(error, ERROR_INVALID, "the main file \"%s\" is not exactly one of the student's sources. They have %s.",
                main, list);
}

static bool has_any_source(const Marking *marking)
{
    for (guint i = 0; i < marking->export->entries->len; i++) {
        const ExportEntry *entry = marking->export->entries->pdata[i];
        g_autoptr(Bundle) bundle = bundle_open(marking->homework, marking->export, entry->attempts->pdata[0]);
        if (bundle_has_code(marking->homework, bundle->files))
            return true;
    }
    return false;
}

bool programs_check(const Marking *marking, const char *overrides, GError **error)
{
    /* Almost anything looks like a folder for each student. */
    if (!marking->export->site->has_own_ids && !marking->order->kind && !has_any_source(marking))
        return fail(error, ERROR_INVALID,
                    "%s is no known kind of export: it has folders, but no program in any. Give the download of the "
                    "students' submissions.",
                    marking->order->export);
    for (guint i = 0; i < marking->students->len; i++) {
        for (guint j = 0; j < marking->homework->count; j++) {
            const MarkOverride *override = overrides_find(marking->students->pdata[i], (int)j);
            if (override && override->main && !check_main(marking, marking->students->pdata[i], override, error)) {
                g_prefix_error(error, "%s line %u: ", overrides, override->line);
                return false;
            }
        }
    }
    return true;
}
