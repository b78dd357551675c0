/* Running a compiled program. */
#include "runner/build/program.h"

#include "grader/base/units.h"
#include "runner/build/support.h"

#define MAX_ERRORS (64 * KIB)
#define MAX_IMPORTS KIB
#define SCRATCH (64 * MIB)

/* An exercise's own command finds the built files in its working folder, behind a case's and the data. */
#define LINK_FILES "cp -rsn " PROGRAM_FOLDER "/. . 2>/dev/null; "

Program *program_new(Project *project)
{
    Program *program = g_new(Program, 1);
    *program = (Program){.language = project->language,
                         .project = project_ref(project),
                         .data = command_files(project->data, ""),
                         .meta.verdict = VERDICT_OK,
                         .messages = g_strdup(""),
                         .origin = "not compiled"};
    return program;
}

void program_free(Program *program)
{
    g_clear_pointer(&program->entry, cache_entry_free);
    g_array_unref(program->data);
    project_unref(program->project);
    g_free(program->messages);
    g_free(program->imports);
    g_strfreev(program->command);
    g_strfreev(program->environment);
    g_free(program);
}

bool program_compiled(const Program *program)
{
    return program->meta.verdict == VERDICT_OK;
}

char *program_folder(const Program *program)
{
    return g_build_filename(program->entry->path, "files", NULL);
}

GStrv program_environment(const Program *program, const Placeholders *values)
{
    GStrv environment = command_environment(program->language, values);
    for (GStrv assignment = program->project->environment; *assignment; assignment++) {
        g_auto(GStrv) sides = g_strsplit(*assignment, "=", 2);
        environment = g_environ_setenv(environment, sides[0], sides[1], TRUE);
    }
    return environment;
}

/* A case's arguments are added after these words. */
static GStrv start_command(const Project *project, const Placeholders *values)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (project->run) {
        g_autofree char *run = g_strchomp(g_strdup(project->run));
        g_autofree char *script = g_strconcat(LINK_FILES, run, " \"$@\"", NULL);
        g_strv_builder_add_many(words, "/bin/sh", "-c", script, "run", NULL);
        return g_strv_builder_end(words);
    }
    for (GStrv word = project->language->run; *word; word++) {
        if (project->module && g_str_equal(*word, "{main}"))
            g_strv_builder_add_many(words, "-m", project->module, NULL);
        else
            g_strv_builder_add(words, *word);
    }
    g_auto(GStrv) pattern = g_strv_builder_end(words);
    return command_expand(pattern, values);
}

/* The words of the entry point's unindented `import` lines. support/warm_start.py picks from them. */
static char *find_imports(const Project *project)
{
    g_autofree char *text = bytes_text(fileset_find(project->files, project->main));
    g_autoptr(GRegex) statement =
        g_regex_new("^(?|import +([\\w, ]+)|from +(\\w+) +import)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *words = g_string_new(NULL);
    for (g_regex_match(statement, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *names = g_match_info_fetch(match, 1);
        if (words->len + strlen(names) < MAX_IMPORTS)
            g_string_append_printf(words, "%s ", g_strdelimit(names, ",", ' '));
    }
    return g_string_free(words, FALSE);
}

static bool can_start_warm(const Project *project)
{
    if (!project->language->warm_start || project->run || !project->main)
        return false;
    return fileset_find(project->files, project->main) != NULL;
}

bool program_load(Program *program, Sandbox *sandbox, const Limits *limits, GError **error)
{
    const Language *language = program->language;
    g_autofree char *main = g_build_filename(PROGRAM_FOLDER, program->project->main, NULL);
    Placeholders values = {.folder = PROGRAM_FOLDER,
                           .main = main,
                           .main_class = program->project->main_class,
                           .sources = (char *[]){main, NULL},
                           .memory = limits->memory,
                           .headroom = sandbox_caps_addresses(sandbox) ? language->headroom : 0};
    g_strfreev(program->command);
    g_strfreev(program->environment);
    program->command = start_command(program->project, &values);
    program->environment = program_environment(program, &values);
    g_free(program->imports);
    program->imports = can_start_warm(program->project) ? find_imports(program->project) : NULL;
    program->limits = (SandboxLimits){.cpu = limits->time,
                                      .wall = 2 * limits->time + G_USEC_PER_SEC + limits->extra_wall_time,
                                      .memory = limits->memory + language->allowance,
                                      .address_headroom = language->headroom,
                                      .processes = MAX_THREADS,
                                      .output = limits->output,
                                      .errors = MAX_ERRORS,
                                      .last_errors = MAX_ERRORS,
                                      .file_size = SCRATCH,
                                      .scratch = SCRATCH};
    return program_enter(program, sandbox, error);
}

bool program_enter(const Program *program, Sandbox *sandbox, GError **error)
{
    return program_enter_with(program, sandbox, NULL, 0, error);
}

bool program_enter_with(const Program *program, Sandbox *sandbox, const SandboxBind *binds, size_t count,
                        GError **error)
{
    g_autofree char *folder = program_folder(program);
    return support_setup_box_with(sandbox, folder, PROGRAM_FOLDER, binds, count, error);
}

SandboxRun program_run(const Program *program, Pulse pulse)
{
    return (SandboxRun){
        .argv = (const char *const *)program->command,
        .env = (const char *const *)program->environment,
        .probes_network = program->language->probes_network,
        .files = (const SandboxFile *)program->data->data,
        .file_count = program->data->len,
        .limits = program->limits,
        .warm = {program->imports ? g_strv_length(program->command) : 0, PROGRAM_FOLDER, program->imports},
        .tick = pulse.tick,
        .data = pulse.data};
}

/* A runtime that is refused memory says so as it dies. */
static bool ran_out_of_memory(const Language *language, GBytes *errors)
{
    if (!language->out_of_memory)
        return false;
    g_autofree char *text = bytes_text(errors);
    return g_regex_match(language->out_of_memory, text, 0, NULL);
}

Meta program_meta(const Program *program, const SandboxReport *report)
{
    const Language *language = program->language;
    Meta meta = command_meta(report);
    bool ignores_status = language->ignore_exit_status || program->project->has_void_main;
    if (meta.verdict == VERDICT_RTE && ran_out_of_memory(language, report->errors)) {
        meta.verdict = VERDICT_MLE;
        meta.memory = MAX(meta.memory, program->limits.memory - language->allowance);
    } else if (meta.verdict == VERDICT_RTE && !meta.signal && meta.exit_status == language->time_limit_status) {
        meta.verdict = VERDICT_TLE;
    } else if (meta.verdict == VERDICT_RTE && !meta.signal && ignores_status) {
        meta.verdict = VERDICT_OK;
    }
    return meta;
}
