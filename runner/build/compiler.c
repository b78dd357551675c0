/* Naming the sources, running the compiler, and keeping what it made. */
#include "runner/build/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "runner/build/header.h"
#include "runner/build/java.h"
#include "runner/build/library.h"
#include "runner/build/source_text.h"
#include "runner/build/support.h"

#define MAX_PROGRAM (128 * MIB)
#define USUAL_PROGRAM (4 * MIB)
#define NOT_UTF8                                                                                                       \
    "The source is not saved as UTF-8. Each byte that could not be read was replaced by U+FFFD, which is harmless in " \
    "a "                                                                                                               \
    "comment but changes a string. Save it as UTF-8."

struct Compiler {
    const Settings *settings;
    Cache *cache;
    Headers *headers;
};

/* One compilation's input. */
typedef struct {
    const Order *order;
    GArray *files; /* of SandboxFile, which it owns */
    GStrv sources; /* those of them that the compiler is given */
} CompileUnit;

Compiler *compiler_new(const Settings *settings, GError **error)
{
    Compiler *compiler = g_new0(Compiler, 1);
    compiler->settings = settings;
    compiler->cache = cache_open(settings->cache, "programs", settings->compile_cache, error);
    if (compiler->cache)
        compiler->headers = headers_new(settings, error);
    if (!compiler->headers) {
        compiler_free(compiler);
        return NULL;
    }
    return compiler;
}

void compiler_free(Compiler *compiler)
{
    g_clear_pointer(&compiler->headers, headers_free);
    g_clear_pointer(&compiler->cache, cache_free);
    g_free(compiler);
}

static void file_clear(void *data)
{
    SandboxFile *file = data;
    g_free((char *)file->name);
    g_bytes_unref(file->data.bytes);
}

static void unit_clear(CompileUnit *unit)
{
    g_array_unref(unit->files);
    g_strfreev(unit->sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CompileUnit, unit_clear)

static bool is_source(const Language *language, const char *name)
{
    static const char *const CPP[] = {"cc", "cxx", "c++", NULL};
    const char *dot = strrchr(name, '.');
    return dot && (g_str_equal(dot + 1, language->suffix) ||
                   (g_str_equal(language->suffix, "cpp") && g_strv_contains(CPP, dot + 1)));
}

static bool runs_a_class(const Language *language)
{
    return g_strv_contains((const char *const *)language->run, "{class}");
}

static void name_main(Program *program, const char *given, GBytes *content)
{
    if (runs_a_class(program->language)) {
        g_auto(JavaNames) names = java_names(content);
        program->main = g_steal_pointer(&names.file);
        program->main_class = g_steal_pointer(&names.main_class);
    } else {
        const char *dot = strrchr(given, '.');
        int stem = dot ? (int)(dot - given) : (int)strlen(given);
        program->main = g_strdup_printf("%s%.*s.%s", *given == '-' ? "_" : "", stem, given, program->language->suffix);
    }
}

static CompileUnit unit_new(Program *program, const Order *order)
{
    const SourceFile *files = order->files;
    CompileUnit unit = {.order = order, .files = g_array_new(FALSE, FALSE, sizeof(SandboxFile))};
    g_array_set_clear_func(unit.files, file_clear);
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    for (size_t i = 0; i < order->count; i++) {
        bool is_code = i == 0 || (!files[i].is_data && is_source(program->language, files[i].name));
        bool needs_utf8 = is_code && program->language->needs_utf8, mended = false;
        SandboxFile file = {0};
        if (files[i].is_data)
            file.data.bytes = g_bytes_ref(files[i].content);
        else
            file.data.bytes = source_text(files[i].content, needs_utf8, &mended);
        if (mended)
            program->note = NOT_UTF8;
        if (i == 0)
            name_main(program, files[i].name, file.data.bytes);
        file.name = g_build_filename(WORK_NAME, i == 0 ? program->main : files[i].name, NULL);
        g_array_append_val(unit.files, file);
        g_autofree char *word = i == 0 ? g_strdup(program->main) : g_strconcat("./", files[i].name, NULL);
        if (is_code)
            g_strv_builder_add(sources, word);
    }
    unit.sources = g_strv_builder_end(sources);
    return unit;
}

static Digest unit_key(const CompileUnit *unit, const Language *language)
{
    g_autoptr(GString) text = g_string_new(command_digest(language->compile, language).hex);
    if (*language->fallback)
        g_string_append(text, command_digest(language->fallback, language).hex);
    for (guint i = 0; i < unit->files->len; i++) {
        const SandboxFile *file = &g_array_index(unit->files, SandboxFile, i);
        g_string_append_printf(text, " %s %s", digest_bytes(file->data.bytes).hex, file->name);
    }
    return digest_sha256(text->str, text->len);
}

/* Makes the program one that did not compile, adding to what the compiler said. */
static void refuse(Program *program, const char *why)
{
    g_autofree char *said = program->messages;
    program->messages = g_strconcat(said, *said && !g_str_has_suffix(said, "\n") ? "\n" : "", why, "\n", NULL);
    if (program->meta.verdict == VERDICT_OK)
        program->meta.verdict = VERDICT_RTE;
}

/* `precompiled` is the host folder of a precompiled header or library, or NULL. */
static bool run_compiler(const Compiler *compiler, Sandbox *sandbox, Program *program, const CompileUnit *unit,
                         GStrv words, const char *precompiled, GError **error)
{
    const Language *language = program->language;
    Placeholders values = {.folder = WORK_FOLDER,
                           .main = program->main,
                           .main_class = program->main_class,
                           .header = precompiled ? HEADER_FLAG : NULL,
                           .precompiled = precompiled ? HEADER_FOLDER : NULL,
                           .sources = unit->sources,
                           .memory = compiler->settings->compile_memory};
    g_auto(GStrv) command = command_expand(*words ? words : (char *[]){"/bin/true", NULL}, &values);
    g_auto(GStrv) environment = command_environment(language, &values);
    SandboxRun run =
        command_compiler_run(compiler->settings->compile_time, compiler->settings->compile_memory, unit->order->pulse);
    run.argv = (const char *const *)command;
    run.env = (const char *const *)environment;
    run.files = &g_array_index(unit->files, SandboxFile, 0);
    run.file_count = unit->files->len;

    g_auto(SandboxReport) report = {0};
    if (!support_setup_box(sandbox, precompiled, HEADER_FOLDER, error))
        return false;
    if (!sandbox_run(sandbox, &run, &report, error))
        return false;
    program->meta = command_meta(&report);
    program->origin = "compiled";
    if (precompiled)
        program->origin =
            *language->precompile ? "compiled with a precompiled library" : "compiled with a precompiled header";
    g_free(program->messages);
    program->messages = bytes_text(report.errors);
    return true;
}

/* Compiles with whatever has been precompiled for this source, if anything has. */
static bool compile_quickly(Compiler *compiler, Sandbox *sandbox, Program *program, const CompileUnit *unit,
                            GError **error)
{
    const Language *language = program->language;
    g_autofree char *folder = NULL;
    g_autoptr(CacheEntry) precompiled = NULL;
    if (*language->precompile) {
        precompiled = library_obtain(compiler->settings, sandbox, language, unit->order->pulse, &folder, error);
        if (!precompiled)
            return false;
    } else if (!unit->sources[1]) {
        GBytes *main = g_array_index(unit->files, SandboxFile, 0).data.bytes;
        precompiled = headers_find(compiler->headers, language, main, unit->order->in_bulk, &folder);
    }
    if (!run_compiler(compiler, sandbox, program, unit, language->compile, folder, error))
        return false;
    if (!folder)
        return true;

    /* A header changes the compiler's messages, so only a compilation without it may refuse a program. */
    bool refused_with_header = !*language->precompile && !program_compiled(program);
    if (refused_with_header || !cache_entry_check(precompiled, NULL))
        return run_compiler(compiler, sandbox, program, unit, language->compile, NULL, error);
    return true;
}

/* If this fails too, the first command's messages are the ones to show. */
static bool compile_with_fallback(const Compiler *compiler, Sandbox *sandbox, Program *program, const CompileUnit *unit,
                                  GError **error)
{
    Meta first_meta = program->meta;
    g_autofree char *first_messages = g_strdup(program->messages);
    if (!run_compiler(compiler, sandbox, program, unit, program->language->fallback, NULL, error))
        return false;
    if (!program_compiled(program)) {
        program->meta = first_meta;
        g_free(program->messages);
        program->messages = g_steal_pointer(&first_messages);
    }
    return true;
}

static bool compile(Compiler *compiler, Sandbox *sandbox, Program *program, const CompileUnit *unit, GError **error)
{
    const Language *language = program->language;
    if (!compile_quickly(compiler, sandbox, program, unit, error))
        return false;
    if (*language->fallback && program->meta.verdict == VERDICT_RTE) {
        if (!compile_with_fallback(compiler, sandbox, program, unit, error))
            return false;
    }

    if (!program_compiled(program) && (program->meta.verdict != VERDICT_RTE || !*program->messages)) {
        g_autofree char *failure = command_failure_text(&program->meta);
        g_autofree char *why = g_strdup_printf("The compiler %s.", failure);
        refuse(program, why);
    } else if (program_compiled(program) && runs_a_class(program->language) && !program->main_class) {
        refuse(program, "No class has the method `public static void main(String[] args)`. Add one.");
    }
    return true;
}

static char *messages_path(const Program *program)
{
    return g_build_filename(program->entry->path, "messages", NULL);
}

static bool export(Sandbox *sandbox, Program *program, GError **error)
{
    g_autofree char *folder = program_folder(program);
    g_autofree char *messages = messages_path(program);
    if (mkdir(folder, 0755) != 0)
        return fail_errno(error, "Cannot make %s", folder);
    g_autoptr(GError) cause = NULL;
    if (sandbox_export(sandbox, WORK_NAME, folder, MAX_PROGRAM, &cause)) {
        if (!*program->messages)
            return true;
        return g_file_set_contents_full(messages, program->messages, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
    }
    if (error_code(cause) != ERROR_TOO_BIG) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    refuse(program, "The compiled program is larger than 128 MiB. Is a huge array given initial values?");
    return true;
}

/* Go, Rust and Pascal compile a library without complaint, and then there is nothing to start. */
static void check_startable(Program *program)
{
    const char *command = *program->language->run;
    g_autofree char *folder = program_folder(program);
    g_autofree char *path = g_build_filename(folder, command, NULL);
    struct stat info;
    if (g_str_has_prefix(command, "./") &&
        (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || !(info.st_mode & S_IXOTH)))
        refuse(program, "It compiles to no program that can be run. Is it a library, with no main?");
}

static void recall_messages(Program *program)
{
    g_autofree char *path = messages_path(program);
    char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL)) {
        g_free(program->messages);
        program->messages = text;
    }
}

Program *compiler_build(Compiler *compiler, Sandbox *sandbox, const Order *order, GError **error)
{
    if (!*order->language->run) {
        fail(error, ERROR_INVALID, "\"%s\" is not a programming language.", order->language->id);
        return NULL;
    }
    g_autoptr(Program) program = program_new(order->language);
    g_auto(CompileUnit) unit = unit_new(program, order);
    Digest key = unit_key(&unit, order->language);
    gint64 patience = order->shared ? compiler->settings->compile_time : 0;
    program->entry = cache_obtain(compiler->cache, key.hex, patience, error);
    if (!program->entry)
        return NULL;
    if (program->entry->kept) {
        program->origin = "taken from the cache";
        recall_messages(program);
        return g_steal_pointer(&program);
    }
    if (!compile(compiler, sandbox, program, &unit, error))
        return NULL;
    /* Each of the next two steps may yet refuse the program. */
    if (program_compiled(program) && !export(sandbox, program, error))
        return NULL;
    if (program_compiled(program))
        check_startable(program);
    if (program_compiled(program))
        cache_keep(compiler->cache, key.hex, program->entry);
    else
        g_clear_pointer(&program->entry, cache_entry_free);
    return g_steal_pointer(&program);
}

static bool check_room(const Compiler *compiler, GError **error)
{
    g_autoptr(CacheEntry) entry = cache_obtain(compiler->cache, digest_random(16).hex, 0, error);
    if (!entry)
        return false;
    g_auto(Fd) fd = openat(entry->lock, "room", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        errno = posix_fallocate(fd, 0, USUAL_PROGRAM);
    if (fd < 0 || errno != 0)
        return fail_errno(error, "Cannot write in the cache, %s", compiler->settings->cache);
    return true;
}

bool compiler_check(Compiler *compiler, Sandbox *sandbox, GError **error)
{
    SandboxRun run =
        command_compiler_run(compiler->settings->compile_time, compiler->settings->compile_memory, (Pulse){0});
    run.argv = (const char *const[]){"/bin/true", NULL};
    run.cwd = NULL;
    g_auto(SandboxReport) report = {0};
    if (!check_room(compiler, error))
        return false;
    if (!sandbox_setup(sandbox, NULL, 0, error))
        return false;
    return sandbox_run(sandbox, &run, &report, error);
}
