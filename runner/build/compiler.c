/* Running the compiler or a project's own build, and keeping what it made. */
#include "runner/build/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/files/naming.h"
#include "runner/build/header.h"
#include "runner/build/library.h"
#include "runner/build/support.h"
#include "runner/build/toolchain.h"

#define MAX_PROGRAM (128 * MIB)
#define USUAL_PROGRAM (4 * MIB)
#define NO_PACKAGE "\\.java:\\d+: error: package \\S+ does not exist"

/* The exit statuses of support/build.sh. */
enum {
    BUILT_NO_PROGRAM = 3,
    BUILT_TWO_PROGRAMS = 4
};

struct Compiler {
    const Settings *settings;
    Cache *cache;
    Headers *headers;
};

/* What speeds up one compilation. Each folder is the host's, or NULL; its entry keeps it in the cache. */
typedef struct {
    CacheEntry *header, *library;
    char *header_folder, *library_folder;
} Precompiled;

static const Precompiled NOTHING_PRECOMPILED;

static void precompiled_clear(Precompiled *precompiled)
{
    g_clear_pointer(&precompiled->header, cache_entry_free);
    g_clear_pointer(&precompiled->library, cache_entry_free);
    g_free(precompiled->header_folder);
    g_free(precompiled->library_folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Precompiled, precompiled_clear)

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

static bool runs_a_class(const Language *language)
{
    return g_strv_contains((const char *const *)language->run, "{class}");
}

/* Whether the build must leave a file to start, such as ./program. */
static bool must_link(const Project *project)
{
    return g_str_has_prefix(*project->language->run, "./") && !project->run && !project->is_library;
}

static Digest project_key(const Project *project)
{
    const Language *language = project->language;
    g_autoptr(GString) text = g_string_new(command_digest(language->compile, language).hex);
    if (*language->fallback)
        g_string_append(text, command_digest(language->fallback, language).hex);
    g_autofree char *sources = g_strjoinv("\n", project->sources);
    g_string_append_printf(text, "%s\n%s\n\n%s\n%d %d %d %d\n%s", fileset_digest(project->files).hex, sources,
                           project->main ?: "", project->build_is_needed, project->is_library, project->run != NULL,
                           project->build != NULL, project->build ?: "");
    for (GStrv option = project->options; option && *option; option++)
        g_string_append_printf(text, "\n%s", *option);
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

static Placeholders placeholders_for(const Compiler *compiler, const Project *project, const Precompiled *precompiled)
{
    /* An entry point that is given to the compiler is spelled there so as not to be taken for an option. */
    bool is_first = *project->sources && project->main && g_str_has_suffix(*project->sources, project->main);
    return (Placeholders){.folder = WORK_FOLDER,
                          .main = is_first ? *project->sources : project->main,
                          .main_class = project->main_class,
                          .header = precompiled->header_folder ? HEADER_FLAG : NULL,
                          .precompiled = precompiled->library_folder ? LIBRARY_FOLDER : NULL,
                          .prelinked = precompiled->library_folder ? PRELINKED_FLAG : NULL,
                          .sources = project->sources,
                          .memory = compiler->settings->compile_memory};
}

static bool set_up_box(Sandbox *sandbox, const Language *language, const Precompiled *precompiled, GError **error)
{
    SandboxBind binds[2];
    size_t count = 0;
    if (precompiled->header_folder)
        binds[count++] = (SandboxBind){.host = precompiled->header_folder, .path = HEADER_FOLDER};
    const char *own = language->compiler_reads;
    if (own && g_path_is_absolute(own) && g_file_test(own, G_FILE_TEST_IS_DIR))
        binds[count++] = (SandboxBind){.host = own};
    return support_setup_box_with(sandbox, precompiled->library_folder, LIBRARY_FOLDER, binds, count, error);
}

static bool run_command(const Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order,
                        const char *const *command, const Precompiled *precompiled, GError **error)
{
    Placeholders values = placeholders_for(compiler, order->project, precompiled);
    g_auto(GStrv) environment = program_environment(program, &values);
    g_autoptr(GArray) files = command_files(order->project->files, WORK_NAME);
    SandboxRun run =
        command_compiler_run(compiler->settings->compile_time, compiler->settings->compile_memory, order->pulse);
    run.argv = command;
    run.env = (const char *const *)environment;
    run.files = (const SandboxFile *)files->data;
    run.file_count = files->len;

    g_auto(SandboxReport) report = {0};
    if (!set_up_box(sandbox, program->language, precompiled, error))
        return false;
    if (!sandbox_run(sandbox, &run, &report, error))
        return false;
    program->meta = command_meta(&report);
    program->origin = "compiled";
    if (precompiled->header_folder)
        program->origin = "compiled with a precompiled header";
    else if (precompiled->library_folder)
        program->origin = "compiled with a precompiled library";
    g_free(program->messages);
    program->messages = bytes_text(report.errors);
    return true;
}

static void remove_word(GStrv words, const char *unwanted)
{
    GStrv kept = words;
    for (; *words; words++) {
        if (g_str_equal(*words, unwanted))
            g_free(*words);
        else
            *kept++ = *words;
    }
    *kept = NULL;
}

static bool run_compiler(const Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order, GStrv words,
                         const Precompiled *precompiled, GError **error)
{
    Placeholders values = placeholders_for(compiler, order->project, precompiled);
    bool has_work = *words && *order->project->sources;
    g_autoptr(GStrvBuilder) pattern = g_strv_builder_new();
    g_strv_builder_addv(pattern, has_work ? (const char **)words : (const char *[]){"/bin/true", NULL});
    if (order->project->options)
        g_strv_builder_addv(pattern, (const char **)order->project->options);
    g_auto(GStrv) whole = g_strv_builder_end(pattern);
    g_auto(GStrv) command = command_expand(whole, &values);
    if (order->project->links_dynamically)
        remove_word(command, "-static");
    return run_command(compiler, sandbox, program, order, (const char *const *)command, precompiled, error);
}

static bool uses_prelinked(const Language *language)
{
    return g_strv_contains((const char *const *)language->compile, "{prelinked}");
}

static bool find_precompiled(Compiler *compiler, Sandbox *sandbox, const Order *order, Precompiled *found,
                             GError **error)
{
    const Project *project = order->project;
    const Language *language = project->language;
    if (*language->precompile) {
        found->library =
            library_obtain(compiler->settings, sandbox, language, order->pulse, &found->library_folder, error);
        if (!found->library)
            return false;
    }
    if (g_strv_length(project->sources) == 1 && project->main) {
        GBytes *main = fileset_find(project->files, project->main);
        found->header = headers_find(compiler->headers, language, main, order->in_bulk, &found->header_folder);
    }
    return true;
}

/* Whether what the compiler did with their help can stand. */
static bool can_stand(const Program *program, const Precompiled *used)
{
    /* A header changes the compiler's messages, so only a compilation without it may refuse a program. */
    if (used->header_folder && !program_compiled(program))
        return false;
    /* The prelinked library clashes with a program that has its own malloc, say. */
    if (used->library_folder && uses_prelinked(program->language) && program->meta.verdict == VERDICT_RTE)
        return false;
    if (used->header_folder && !cache_entry_check(used->header, NULL))
        return false;
    return !used->library_folder || cache_entry_check(used->library, NULL);
}

/* Compiles with whatever has been precompiled for this source, if anything has. */
static bool compile_quickly(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order, GError **error)
{
    GStrv words = program->language->compile;
    g_auto(Precompiled) precompiled = {0};
    if (!find_precompiled(compiler, sandbox, order, &precompiled, error))
        return false;
    if (!run_compiler(compiler, sandbox, program, order, words, &precompiled, error))
        return false;
    if (can_stand(program, &precompiled))
        return true;
    return run_compiler(compiler, sandbox, program, order, words, &NOTHING_PRECOMPILED, error);
}

typedef bool (*BuildStep)(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order, GError **error);

/* Tries another way after one has failed. If this fails too, the first one's messages are those to show. */
static bool try_instead(BuildStep step, Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order,
                        GError **error)
{
    Meta first_meta = program->meta;
    g_autofree char *first_messages = g_strdup(program->messages);
    if (!step(compiler, sandbox, program, order, error))
        return false;
    if (!program_compiled(program)) {
        program->meta = first_meta;
        g_free(program->messages);
        program->messages = g_steal_pointer(&first_messages);
    }
    return true;
}

static bool compile_by_fallback(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order,
                                GError **error)
{
    return run_compiler(compiler, sandbox, program, order, program->language->fallback, &NOTHING_PRECOMPILED, error);
}

static bool compile_by_language(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order,
                                GError **error)
{
    if (!compile_quickly(compiler, sandbox, program, order, error))
        return false;
    if (*program->language->fallback && program->meta.verdict == VERDICT_RTE)
        return try_instead(compile_by_fallback, compiler, sandbox, program, order, error);
    return true;
}

static bool compile_by_own_build(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order,
                                 GError **error)
{
    const Project *project = order->project;
    if (g_regex_match_simple("\\bmake\\b", project->build, 0, 0) && !toolchain_has_make())
        return fail(error, ERROR_NOT_FOUND, "The project needs make. Install it (on Debian: apt install make).");
    g_autofree char *name = must_link(project) ? naming_stem(project->main ?: "") : NULL;
    const char *const command[] = {"/bin/sh", "/gradefs/build.sh", project->build, name, NULL};
    if (!run_command(compiler, sandbox, program, order, command, &NOTHING_PRECOMPILED, error))
        return false;
    if (program->meta.verdict == VERDICT_RTE && !project->build_is_needed) {
        if (!try_instead(compile_by_language, compiler, sandbox, program, order, error))
            return false;
    }
    if (program->meta.verdict == VERDICT_RTE && program->meta.exit_status == BUILT_NO_PROGRAM)
        program->fault = PROGRAM_FAULT_NO_PROGRAM;
    if (program->meta.verdict == VERDICT_RTE && program->meta.exit_status == BUILT_TWO_PROGRAMS)
        program->fault = PROGRAM_FAULT_TWO_PROGRAMS;
    return true;
}

static bool compile(Compiler *compiler, Sandbox *sandbox, Program *program, const Order *order, GError **error)
{
    const Project *project = order->project;
    BuildStep step = project->build ? compile_by_own_build : compile_by_language;
    if (!step(compiler, sandbox, program, order, error))
        return false;

    bool needs_class = runs_a_class(project->language) && !project->run && !project->is_library;
    if (!program_compiled(program) && (program->meta.verdict != VERDICT_RTE || !*program->messages)) {
        g_autofree char *failure = command_failure_text(&program->meta);
        g_autofree char *why = g_strdup_printf("The compiler %s.", failure);
        refuse(program, why);
    } else if (program_compiled(program) && needs_class && !project->main_class) {
        refuse(program, "No class has the method `public static void main(String[] args)`. Add one.");
    } else if (!program_compiled(program) && g_regex_match_simple(NO_PACKAGE, program->messages, G_REGEX_RAW, 0)) {
        refuse(program, "Only Java's own library is here: .jar files, pom.xml and build.gradle are not used.");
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
    if (must_link(program->project) && (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || !(info.st_mode & S_IXOTH)))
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
    const Project *project = order->project;
    if (!*project->language->run) {
        fail(error, ERROR_INVALID, "\"%s\" is not a programming language.", project->language->id);
        return NULL;
    }
    g_autoptr(Program) program = program_new(order->project);
    if (project->fault) {
        program->fault = project->fault;
        refuse(program, project->refusal);
        return g_steal_pointer(&program);
    }
    Digest key = project_key(project);
    gint64 patience = order->shared ? compiler->settings->compile_time : 0;
    program->entry = cache_obtain(compiler->cache, key.hex, patience, error);
    if (!program->entry)
        return NULL;
    if (program->entry->kept) {
        program->origin = "taken from the cache";
        recall_messages(program);
        return g_steal_pointer(&program);
    }
    if (!compile(compiler, sandbox, program, order, error))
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
