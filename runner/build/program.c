/* Running a compiled program. */
#include "runner/build/program.h"

#include "grader/base/units.h"

#define MAX_THREADS 128
#define MAX_ERRORS (64 * KIB)
#define SCRATCH (64 * MIB)

Program *program_new(const Language *language)
{
    Program *program = g_new(Program, 1);
    *program =
        (Program){.language = language, .meta.verdict = VERDICT_OK, .messages = g_strdup(""), .origin = "not compiled"};
    return program;
}

void program_free(Program *program)
{
    g_clear_pointer(&program->entry, cache_entry_free);
    g_free(program->main);
    g_free(program->main_class);
    g_free(program->messages);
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

bool program_load(Program *program, Sandbox *sandbox, const Limits *limits, GError **error)
{
    const Language *language = program->language;
    g_autofree char *main = g_build_filename(PROGRAM_FOLDER, program->main, NULL);
    Placeholders values = {.folder = PROGRAM_FOLDER,
                           .main = main,
                           .main_class = program->main_class,
                           .sources = (char *[]){main, NULL},
                           .memory = limits->memory};
    g_strfreev(program->command);
    g_strfreev(program->environment);
    program->command = command_expand(language->run, &values);
    program->environment = command_environment(language);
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
    g_autofree char *folder = program_folder(program);
    return sandbox_setup(sandbox, &(SandboxBind){folder, PROGRAM_FOLDER}, 1, error);
}

SandboxRun program_run(const Program *program, Pulse pulse)
{
    return (SandboxRun){.argv = (const char *const *)program->command,
                        .env = (const char *const *)program->environment,
                        .probes_network = program->language->probes_network,
                        .limits = program->limits,
                        .tick = pulse.tick,
                        .data = pulse.data};
}

Meta program_meta(const Program *program, const SandboxReport *report)
{
    const Language *language = program->language;
    Meta meta = command_meta(report);
    if (meta.verdict == VERDICT_RTE && language->out_of_memory &&
        bytes_contain(report->errors, language->out_of_memory)) {
        meta.verdict = VERDICT_MLE;
        meta.memory = MAX(meta.memory, program->limits.memory - language->allowance);
    } else if (meta.verdict == VERDICT_RTE && !meta.signal && language->ignore_exit_status) {
        meta.verdict = VERDICT_OK;
    }
    return meta;
}
