/* The ways to a Project, and who builds one. */
#include "runner/build/project.h"

#include "grader/base/units.h"
#include "runner/build/command.h"
#include "runner/build/java.h"
#include "runner/build/sketch.h"
#include "runner/build/source_text.h"

static Project *project_new(const Language *language)
{
    Project *project = g_atomic_rc_box_new(Project);
    *project = (Project){
        .language = language, .files = fileset_new(), .data = fileset_new(), .environment = g_new0(char *, 1)};
    return project;
}

Project *project_ref(Project *project)
{
    return g_atomic_rc_box_acquire(project);
}

static void project_clear(void *data)
{
    Project *project = data;
    fileset_unref(project->files);
    fileset_unref(project->data);
    g_strfreev(project->sources);
    g_free(project->main);
    g_free(project->main_class);
    g_free(project->module);
    g_strfreev(project->environment);
    g_strfreev(project->options);
    g_free(project->build);
    g_free(project->run);
    g_free(project->refusal);
}

void project_unref(Project *project)
{
    g_atomic_rc_box_release_full(project, project_clear);
}

/* The entry point gets the extension that its compiler wants, or the name of its public class. */
static void put_main(Project *project, const char *given, GBytes *saved)
{
    const Language *language = project->language;
    g_autoptr(GBytes) content = source_code(saved, language, &project->note);
    if (g_strv_contains((const char *const *)language->run, "{class}")) {
        g_auto(JavaNames) names = java_names(content);
        project->main = g_steal_pointer(&names.file);
        project->main_class = g_steal_pointer(&names.main_class);
    } else {
        const char *dot = strrchr(given, '.');
        int stem = dot ? (int)(dot - given) : (int)strlen(given);
        project->main = g_strdup_printf("%s%.*s.%s", *given == '-' ? "_" : "", stem, given, language->suffix);
    }
    fileset_put(project->files, project->main, content);
}

static bool is_compiled_with(const Language *language, const char *name)
{
    static const char *const CPP[] = {"cc", "cxx", "c++", NULL};
    const char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    bool is_cpp = g_str_equal(language->suffix, "cpp") && g_strv_contains(CPP, dot + 1);
    return is_cpp || g_str_equal(dot + 1, language->suffix);
}

Project *project_of_program(const Language *language, const FileSet *code, const char *main, FileSet *data)
{
    Project *project = project_new(language);
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    put_main(project, main, fileset_find(code, main));
    g_strv_builder_add(sources, project->main);
    for (size_t i = 0; i < fileset_count(code); i++) {
        const NamedFile *file = fileset_at(code, i);
        if (g_str_equal(file->name, main))
            continue;
        bool is_source = is_compiled_with(language, file->name), mended = false;
        g_autoptr(GBytes) content = source_text(file->content, is_source && language->needs_utf8, &mended);
        fileset_put(project->files, file->name, content);
        g_autofree char *word = g_strconcat("./", file->name, NULL);
        if (is_source)
            g_strv_builder_add(sources, word);
    }
    for (size_t i = 0; data && i < fileset_count(data); i++) {
        const NamedFile *file = fileset_at(data, i);
        fileset_put(project->files, file->name, file->content);
        fileset_put(project->data, file->name, file->content);
    }
    project->sources = g_strv_builder_end(sources);
    return project;
}

Project *project_of_scripts(const FileSet *files)
{
    /* They may start any runtime, so they get what the most demanding one needs. */
    static char *none[] = {NULL};
    static char *shell[] = {"/bin/sh", NULL};
    static const Language SCRIPTS = {.id = "sh",
                                     .name = "a script",
                                     .suffix = "sh",
                                     .extensions = none,
                                     .precompile = none,
                                     .compile = none,
                                     .fallback = none,
                                     .run = shell,
                                     .environment = none,
                                     .headroom = 1024 * GIB,
                                     .probes_network = true};
    Project *project = project_new(&SCRIPTS);
    for (size_t i = 0; i < fileset_count(files); i++)
        fileset_put(project->files, fileset_at(files, i)->name, fileset_at(files, i)->content);
    project->sources = g_new0(char *, 1);
    project->build = g_strdup("if [ -f build ]; then ./build || exit; fi\n"
                              "[ -f run ] || { echo 'Its script build made no file named run.' >&2; exit 1; }\n"
                              "[ -x run ] || chmod +x run");
    project->build_is_needed = true;
    project->run = g_strdup("exec " PROGRAM_FOLDER "/run");
    return project;
}

Project *project_of_source(const Language *language, GBytes *source)
{
    g_autoptr(FileSet) code = fileset_new();
    fileset_put(code, "Main", source);
    return project_of_program(language, code, "Main", NULL);
}

void project_define(Project *project, GStrv macros)
{
    bool is_pascal = g_str_equal(project->language->suffix, "pas");
    if (!macros || !(is_pascal || dialect_is_c(dialect_of(project->language))))
        return;
    project->options = g_new0(char *, g_strv_length(macros) + 1);
    for (size_t i = 0; macros[i]; i++)
        project->options[i] = g_strconcat(is_pascal ? "-d" : "-D", macros[i], NULL);
}

/* Where nobody has said how to build, a C or C++ project's own Makefile is tried first. It cannot know of a driver, or
 * of an entry point that a person chose. */
static void choose_build(const Sketch *sketch)
{
    const ProjectRequest *request = sketch->request;
    Project *project = sketch->project;
    const char *makefile = survey_makefile(project->files);
    bool is_overruled = request->entry || (sketch->entry && sketch->entry->is_provided);
    bool is_offered = makefile && dialect_is_c(sketch->dialect) && !is_overruled;
    bool is_asked_for = g_strcmp0(request->build, "make") == 0;
    if (makefile && (is_asked_for || (is_offered && !request->build))) {
        g_autofree char *folder = g_path_get_dirname(makefile);
        g_autofree char *quoted = g_shell_quote(folder);
        project->build = g_strconcat("make --no-print-directory -C ", quoted, NULL);
    } else {
        project->build = g_strdup(request->build);
    }
    project->build_is_needed = request->build || (project->build && !sketch->entry && !request->is_library);
}

Project *project_arrange(const ProjectRequest *request)
{
    Project *project = project_new(request->language);
    project->run = g_strdup(request->run);
    project->is_library = request->is_library;
    g_auto(Sketch) sketch = sketch_new(request, project);
    sketch_lay_out(&sketch);
    sketch_find_entry(&sketch);
    sketch_finish(&sketch);
    choose_build(&sketch);

    /* Unit tests, a build that makes the program and a command that starts it each do without an entry point. */
    bool is_native = g_str_has_prefix(*request->language->run ?: "", "./");
    bool needs_entry = is_native ? !project->build : !project->run;
    if (request->is_library || !needs_entry) {
        project->fault = PROGRAM_FAULT_NONE;
        g_clear_pointer(&project->refusal, g_free);
    }
    return project;
}
