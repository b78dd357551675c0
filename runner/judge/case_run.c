/* Giving a program a case's arguments and files. */
#include "runner/judge/case_run.h"

GBytes *case_read_file(const Trial *trial, const char *suffix, const char *inner, GError **error)
{
    g_autofree char *start = problem_case_path(trial->problem, trial->index, suffix);
    g_autofree char *path = g_build_filename(start, inner, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static void file_clear(void *data)
{
    SandboxFile *file = data;
    g_clear_pointer(&file->data.bytes, g_bytes_unref);
}

/* Whether `name` is one of `names`, or would be in its way as a file is in the way of a folder. */
static bool collides(const char *name, GStrv names)
{
    for (; names && *names; names++) {
        size_t shared = MIN(strlen(name), strlen(*names));
        if (strncmp(name, *names, shared) != 0)
            continue;
        if (name[shared] == (*names)[shared] || name[shared] == '/' || (*names)[shared] == '/')
            return true;
    }
    return false;
}

/* The submission's own files, and the case's. An output left over from the student's own trial must not pass for one
 * that the program wrote. */
static GArray *working_files(const Trial *trial, const SandboxRun *run, GError **error)
{
    const CaseSetup *setup = &trial->problem->setups[trial->index];
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(SandboxFile));
    g_array_set_clear_func(files, file_clear);
    for (size_t i = 0; i < run->file_count; i++) {
        SandboxFile file = run->files[i];
        if (collides(file.name, setup->expect) || collides(file.name, setup->files))
            continue;
        if (file.data.bytes)
            g_bytes_ref(file.data.bytes);
        g_array_append_val(files, file);
    }
    for (GStrv name = setup->files; name && *name; name++) {
        SandboxFile file = {.name = *name};
        if (!g_str_has_suffix(*name, "/")) {
            file.data.bytes = case_read_file(trial, ".files", *name, error);
            if (!file.data.bytes)
                return NULL;
        }
        g_array_append_val(files, file);
    }
    return g_steal_pointer(&files);
}

static GStrv with_arguments(const char *const *command, GStrv arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)command);
    if (arguments)
        g_strv_builder_addv(words, (const char **)arguments);
    return g_strv_builder_end(words);
}

bool case_run_prepare(CaseRun *prepared, const Program *program, const Trial *trial, GError **error)
{
    SandboxRun *run = &prepared->run;
    *run = program_run(program, trial->pulse);
    if (!trial->problem->setups)
        return true;
    prepared->files = working_files(trial, run, error);
    if (!prepared->files)
        return false;
    prepared->command = with_arguments(run->argv, trial->problem->setups[trial->index].arguments);
    run->argv = (const char *const *)prepared->command;
    run->files = (const SandboxFile *)prepared->files->data;
    run->file_count = prepared->files->len;
    return true;
}

void case_run_clear(CaseRun *prepared)
{
    g_strfreev(prepared->command);
    g_clear_pointer(&prepared->files, g_array_unref);
}
