/* Placeholders, the fixed environment, and reading the sandbox's reports. */
#include "runner/build/command.h"

#include <stdint.h>
#include <sys/stat.h>

#include "grader/base/units.h"
#include "runner/build/support.h"

enum {
    HEAP_PERCENT = 85, /* of the memory limit. A collector needs the rest for its own books, and for being late. */
    DEEP_STACKS = 32,  /* that fit in the headroom */
};
#define MAX_STACK GIB /* the JVM takes no more */
#define MIN_STACK (2 * MIB)

/* A stack may take all the memory. But each one takes address space too, and where that is capped `count` must fit. */
static gint64 stack_size(const Placeholders *values, int count)
{
    gint64 size = MIN(values->memory, MAX_STACK);
    if (values->headroom > 0)
        size = MIN(size, values->headroom / count);
    return MAX(size, MIN_STACK);
}

static void replace_number(GString *text, const char *placeholder, gint64 number)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, MAX(number, 1));
    g_string_replace(text, placeholder, digits, 0);
}

static void replace_placeholders(GString *text, const Placeholders *values)
{
    replace_number(text, "{memory}", values->memory / MIB);
    replace_number(text, "{heap}", values->memory / MIB * HEAP_PERCENT / 100);
    replace_number(text, "{stack}", stack_size(values, DEEP_STACKS) / KIB);
    replace_number(text, "{thread_stack}", stack_size(values, MAX_THREADS) / KIB);
    const char *dot = values->main ? strrchr(values->main, '.') : NULL;
    g_autofree char *stem = dot ? g_strndup(values->main, dot - values->main) : NULL;
    const char *const names[][2] = {{"{header}", values->header},
                                    {"{precompiled}", values->precompiled},
                                    {"{prelinked}", values->prelinked},
                                    {"{class}", values->main_class},
                                    {"{stem}", stem},
                                    {"{main}", values->main}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_replace(text, names[i][0], names[i][1] ? names[i][1] : "", 0);
}

static void add_word(GStrvBuilder *command, const char *word, const Placeholders *values)
{
    g_autoptr(GString) text = g_string_new(word);
    if (g_str_has_prefix(word, "./"))
        g_string_prepend(g_string_erase(text, 0, 1), values->folder);
    replace_placeholders(text, values);
    if (text->len > 0 || !*word)
        g_strv_builder_add(command, text->str);
}

GStrv command_expand(GStrv words, const Placeholders *values)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        if (!g_str_equal(*word, "{sources}"))
            add_word(command, *word, values);
        else if (values->sources)
            g_strv_builder_addv(command, (const char **)values->sources);
    }
    return g_strv_builder_end(command);
}

GStrv command_environment(const Language *language, const Placeholders *values)
{
    /* Each of malloc's arenas takes 64 MiB of address space, and by default every thread gets one. */
    static const char *const FIXED[] = {
        "PATH=" SYSTEM_PATH, "HOME=" SANDBOX_SCRATCH, "USER=" SANDBOX_USER, "LOGNAME=" SANDBOX_USER,
        "LANG=C.UTF-8",      "ONLINE_JUDGE=1",        "MALLOC_ARENA_MAX=2", NULL};
    GStrv environment = g_strdupv((char **)FIXED);
    for (char **assignment = language->environment; *assignment; assignment++) {
        g_auto(GStrv) sides = g_strsplit(*assignment, "=", 2);
        g_autoptr(GString) value = g_string_new(sides[1]);
        replace_placeholders(value, values);
        environment = g_environ_setenv(environment, sides[0], value->str, TRUE);
    }
    return environment;
}

static void file_clear(void *data)
{
    SandboxFile *file = data;
    g_free((char *)file->name);
}

GArray *command_files(const FileSet *set, const char *folder)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(SandboxFile));
    g_array_set_clear_func(files, file_clear);
    for (size_t i = 0; i < fileset_count(set); i++) {
        const NamedFile *named = fileset_at(set, i);
        SandboxFile file = {g_build_filename(folder, named->name, NULL), {.bytes = named->content}};
        g_array_append_val(files, file);
    }
    return files;
}

Digest command_digest(GStrv words, const Language *language)
{
    g_autoptr(GString) text = g_string_new(GRADEFS_VERSION);
    struct stat tool;
    if (*words && stat(*words, &tool) == 0)
        g_string_append_printf(text, " %jd %jd", (intmax_t)tool.st_size, (intmax_t)tool.st_mtime);
    for (char **word = words; *word; word++)
        g_string_append(g_string_append_c(text, '\0'), *word);
    for (char **assignment = language->environment; *assignment; assignment++)
        g_string_append(g_string_append_c(text, '\0'), *assignment);
    support_describe(text);
    return digest_sha256(text->str, text->len);
}

SandboxRun command_compiler_run(gint64 time, gint64 memory, Pulse pulse)
{
    return (SandboxRun){.cwd = WORK_FOLDER,
                        .merge_output = true,
                        .probes_network = true,
                        .tick = pulse.tick,
                        .data = pulse.data,
                        .limits = {.cpu = time,
                                   .wall = 2 * time + G_USEC_PER_SEC,
                                   .memory = memory,
                                   .address_headroom = SANDBOX_NO_ADDRESS_CAP,
                                   .processes = 256,
                                   .output = 64 * KIB,
                                   .errors = 64 * KIB,
                                   .file_size = 256 * MIB,
                                   .scratch = 512 * MIB}};
}

Meta command_meta(const SandboxReport *report)
{
    static const Verdict VERDICTS[] = {
        [SANDBOX_HIT_NOTHING] = VERDICT_OK,
        [SANDBOX_HIT_WALL] = VERDICT_TLE,
        [SANDBOX_HIT_CPU] = VERDICT_TLE,
        [SANDBOX_HIT_MEMORY] = VERDICT_MLE,
        [SANDBOX_HIT_FILE_SIZE] = VERDICT_OLE,
        [SANDBOX_HIT_OUTPUT] = VERDICT_OLE,
        [SANDBOX_HIT_FORBIDDEN_CALL] = VERDICT_RFE,
    };
    bool crashed = report->hit == SANDBOX_HIT_NOTHING && (report->signal || report->exit_code);
    Meta meta = {.verdict = crashed ? VERDICT_RTE : VERDICTS[report->hit],
                 .time = report->user + report->sys,
                 .sys_time = report->sys,
                 .wall_time = report->wall,
                 .memory = report->memory,
                 .output_size = report->output_size,
                 .exit_status = report->exit_code,
                 .signal = report->signal};
    g_strlcpy(meta.syscall, report->call, sizeof meta.syscall);
    return meta;
}

GBytes *command_meta_text(const Meta *meta)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "time:%jd\ntime-sys:%jd\ntime-wall:%jd\nmem:%jd\n", (intmax_t)(meta->time - meta->sys_time),
                    (intmax_t)meta->sys_time, (intmax_t)meta->wall_time, (intmax_t)meta->memory);
    g_autofree char *signal = meta->signal ? signal_name(meta->signal) : NULL;
    if (signal)
        g_string_append_printf(text, "signal:%s\n", signal);
    else
        g_string_append_printf(text, "status:%d\n", meta->exit_status);
    if (*meta->syscall)
        g_string_append_printf(text, "syscall:%s\n", meta->syscall);
    return g_string_free_to_bytes(text);
}

char *command_failure_text(const Meta *meta)
{
    static const char *const LIMITS[VERDICT_COUNT] = {
        [VERDICT_TLE] = "time", [VERDICT_MLE] = "memory", [VERDICT_OLE] = "output"};
    if (LIMITS[meta->verdict])
        return g_strdup_printf("exceeded its %s limit", LIMITS[meta->verdict]);
    if (meta->verdict == VERDICT_RFE)
        return g_strdup_printf("made a forbidden system call (%s)", meta->syscall);
    g_autofree char *signal = meta->signal ? signal_name(meta->signal) : NULL;
    if (signal)
        return g_strdup_printf("was killed by %s", signal);
    return g_strdup_printf("exited with status %d", meta->exit_status);
}

bool bytes_contain(GBytes *bytes, const char *text)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return !*text || (size > 0 && memmem(data, size, text, strlen(text)));
}

char *bytes_text(GBytes *bytes)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    char *text = g_malloc0(size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = data[i] ? data[i] : ' ';
    return text;
}
