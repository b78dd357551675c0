/* From the names of a program's files in a package to a loaded program. */
#include "runner/prepare/own_program.h"

#include "grader/base/error.h"
#include "grader/problem/formats/listed.h"
#include "grader/problem/formats/validator_files.h"
#include "runner/judge/generator.h"

#define OWN_TIME ((gint64)120 * G_USEC_PER_SEC)
#define OWN_MEMORY (2 * GIB)
#define MAX_GENERATED (256 * MIB)

bool own_program_find(Package *package, const char *name, const char *language, ProgramFiles *files, GError **error)
{
    if (package_is_folder(package, name))
        return program_take_folder(package, name, NULL, files, error);
    if (!listed_exists(package, name))
        return fail(error, ERROR_INVALID, "%s is missing. Add it.", name);
    return listed_program(package, name, language, files, error);
}

/* What lies in the main source's folder is at the top. Any other file keeps its name in the package. */
static FileSet *read_files(const Package *package, const char *main, GStrv names, GError **error)
{
    size_t folder = base_name(main) - main;
    g_autoptr(FileSet) files = fileset_new();
    for (; names && *names; names++) {
        const char *name = strncmp(*names, main, folder) == 0 ? *names + folder : *names;
        if (!fileset_check_name(name, error))
            return NULL;
        g_autoptr(GBytes) content = package_read_source(package, *names, error);
        if (!content)
            return NULL;
        if (g_str_equal(name, "build") || g_str_equal(name, "run"))
            content = normalise(content, NORMALISE_LINE_ENDS);
        fileset_put(files, name, content);
    }
    return g_steal_pointer(&files);
}

static Project *project_in(const Package *package, const Languages *languages, const ProgramFiles *files,
                           const char *id, GError **error)
{
    const char *main = files->files[0];
    g_autoptr(FileSet) code = read_files(package, main, files->files, error);
    if (!code)
        return NULL;
    if (program_has_scripts(files->files))
        return project_of_scripts(code);
    const Language *language = languages_find(languages, id, error);
    if (!language)
        return NULL;
    g_autoptr(FileSet) data = read_files(package, main, files->data, error);
    if (!data)
        return NULL;
    return project_of_program(language, code, base_name(main), data);
}

static Program *load_as(Judge *judge, const Package *package, const Languages *languages, const ProgramFiles *files,
                        const char *id, GError **error)
{
    g_autoptr(Project) project = project_in(package, languages, files, id, error);
    if (!project)
        return NULL;
    Limits limits = {
        .time = OWN_TIME, .memory = OWN_MEMORY, .output = MIN(MAX_GENERATED, package->settings->max_package)};
    return generator_load(judge, project, &limits, error);
}

/* Old programs are in Python 2 without saying so. Python 3's compiler tells by their print statements. */
Program *own_program_load(Judge *judge, const Package *package, const Languages *languages, const ProgramFiles *files,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    Program *program = load_as(judge, package, languages, files, files->language, &cause);
    if (program)
        return program;
    if (g_str_equal(files->language, "py3") && strstr(cause->message, "Missing parentheses in call to 'print'"))
        return load_as(judge, package, languages, files, "py2", error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
