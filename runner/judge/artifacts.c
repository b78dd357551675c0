/* Collecting logs.txt and files.zip in memory. */
#include "runner/judge/artifacts.h"

#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/base/zip.h"

/* Streams are kept whole until they fill the room, and from then on only their beginnings. */
#define ROOM (32 * MIB)
#define BEGINNING KIB

struct Artifacts {
    GString *log;
    Zip *zip;
    gint64 room;
    int pass; /* see artifacts_set_pass */
};

Artifacts *artifacts_new(void)
{
    Artifacts *artifacts = g_new(Artifacts, 1);
    *artifacts = (Artifacts){g_string_new(NULL), zip_create(), ROOM};
    return artifacts;
}

void artifacts_finish(Artifacts *artifacts, GBytes **logs, GBytes **files)
{
    if (!artifacts)
        return;
    *files = zip_finish(artifacts->zip);
    if (!*files)
        artifacts_log(artifacts, "files.zip could not be made");
    *logs = g_string_free_to_bytes(artifacts->log);
    zip_free(artifacts->zip);
    g_free(artifacts);
}

void artifacts_log(Artifacts *artifacts, const char *format, ...)
{
    if (!artifacts)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_visible(text, -1);
    g_string_append_c(g_string_append(artifacts->log, line), '\n');
}

void artifacts_set_pass(Artifacts *artifacts, int pass)
{
    if (artifacts)
        artifacts->pass = pass;
}

static size_t allowance(const Artifacts *artifacts, gint64 size)
{
    return MIN(size, MAX(artifacts->room, BEGINNING));
}

static void add_file(Artifacts *artifacts, const char *stem, const char *suffix, GBytes *content)
{
    g_autofree char *name = artifacts->pass > 1 ? g_strdup_printf("pass%d/%s%s", artifacts->pass, stem, suffix)
                                                : g_strconcat(stem, suffix, NULL);
    size_t size = 0;
    const void *data = content ? g_bytes_get_data(content, &size) : NULL;
    size = allowance(artifacts, (gint64)size);
    zip_add(artifacts->zip, name, data, size);
    artifacts->room -= (gint64)size;
}

static void add_process(Artifacts *artifacts, const char *stem, GBytes *output, GBytes *errors, const Meta *meta)
{
    g_autoptr(GBytes) report = command_meta_text(meta);
    add_file(artifacts, stem, ".out", output);
    add_file(artifacts, stem, ".err", errors);
    add_file(artifacts, stem, ".meta", report);
}

void artifacts_add_compilation(Artifacts *artifacts, const char *folder, const Program *program)
{
    if (!artifacts)
        return;
    g_autofree char *stem = g_build_filename(folder, "compile", NULL);
    g_autoptr(GBytes) messages = text_bytes("%s", program->messages);
    add_process(artifacts, stem, NULL, messages, &program->meta);
    artifacts_log(artifacts, "%s (%s): %s, %s, %.3f s", folder, program->language->id, program->origin,
                  program_compiled(program) ? "OK" : "failed", (double)program->meta.time / G_USEC_PER_SEC);
}

void artifacts_add_run(Artifacts *artifacts, const char *prefix, const char *name, int output, GBytes *errors,
                       const Meta *meta)
{
    if (!artifacts)
        return;
    g_autofree char *stem = g_strconcat(prefix, name, NULL);
    g_autoptr(GBytes) printed = fd_read_range(output, 0, allowance(artifacts, meta->output_size), NULL);
    add_process(artifacts, stem, printed, errors, meta);
}
