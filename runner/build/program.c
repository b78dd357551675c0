/* Running a compiled program. */
#include "runner/build/program.h"

#include "grader/base/units.h"
#include "runner/build/support.h"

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
                           .memory = limits->memory,
                           .headroom = sandbox_caps_addresses(sandbox) ? language->headroom : 0};
    g_strfreev(program->command);
    g_strfreev(program->environment);
    program->command = command_expand(language->run, &values);
    program->environment = command_environment(language, &values);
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
    return support_setup_box(sandbox, folder, PROGRAM_FOLDER, error);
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
    if (meta.verdict == VERDICT_RTE && ran_out_of_memory(language, report->errors)) {
        meta.verdict = VERDICT_MLE;
        meta.memory = MAX(meta.memory, program->limits.memory - language->allowance);
    } else if (meta.verdict == VERDICT_RTE && !meta.signal && language->ignore_exit_status) {
        meta.verdict = VERDICT_OK;
    }
    return meta;
}
