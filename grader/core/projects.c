/* Surveying a project for its problem, and looking up a run's files by name. */
#include "grader/core/projects.h"

#include "grader/core/internal.h"
#include "grader/files/survey.h"

bool project_survey(Core *core, Run *run, const FileSet *files, const Problem *problem, ProjectRow *row, GError **error)
{
    g_auto(Survey) survey = survey_files(files, core->extensions, problem, NULL);
    row->needs_make = survey.needs_make;
    if (!row->language_is_given) {
        g_free(run->language);
        run->language = g_strdup(survey.language ? survey.language : "");
    }
    if (survey.fault == PROGRAM_FAULT_NO_PROGRAM)
        return fail(error, ERROR_INVALID, "%s", survey.message);
    return true;
}

void project_survey_again(Core *core, Run *run, const Problem *problem)
{
    if (!run->file_count)
        return;
    Db *db = db_of(core, run->id);
    g_autoptr(FileSet) names = store_project_names(db, run->id);
    ProjectRow row = store_project(db, run->id);
    project_survey(core, run, names, problem, &row, NULL);
    store_update_project(db, run->id, row);
}

gint64 core_file_size(Core *core, const Run *run, const char *name)
{
    return store_project_file_size(db_of(core, run->id), run->id, name);
}

char *core_file_from(Core *core, const Run *run, const char *from)
{
    return store_project_file_from(db_of(core, run->id), run->id, from);
}
