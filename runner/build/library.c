/* Running a language's `precompile` command, or waiting for the runner that is. */
#include "runner/build/library.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/build/support.h"
#include "runner/build/toolchain.h"

#define CAPACITY GIB
#define BUILD_TIME (300 * G_TIME_SPAN_SECOND)
#define BUILD_MEMORY (2 * GIB)
#define PAUSE (20 * G_TIME_SPAN_MILLISECOND)

/* The compiler is part of the key, as the command may be only a script that calls it. So is the C library, of which
 * support/prelink.sh copies a part that must match the rest. */
static Digest library_key(const Language *language)
{
    g_autoptr(GString) text = g_string_new(command_digest(language->precompile, language).hex);
    g_string_append(text, command_digest(language->compile, language).hex);
    toolchain_describe_libc(text);
    return digest_sha256(text->str, text->len);
}

/* Waits for whoever is making it. If that runner seems stuck, gives an empty entry anyway. */
static CacheEntry *claim(const Cache *cache, const char *key, Pulse pulse, GError **error)
{
    for (gint64 waited = 0; waited < BUILD_TIME; waited += PAUSE) {
        g_autoptr(GError) cause = NULL;
        CacheEntry *entry = cache_claim(cache, key, &cause);
        if (entry)
            return entry;
        if (error_code(cause) != ERROR_BUSY)
            break;
        if (pulse.tick && !pulse.tick(pulse.data)) {
            fail(error, ERROR_CANCELLED, "The run was cancelled.");
            return NULL;
        }
        g_usleep(PAUSE);
    }
    return cache_obtain(cache, key, 0, error);
}

static bool precompile(Sandbox *sandbox, const Language *language, Pulse pulse, const char *folder, GError **error)
{
    Placeholders values = {.folder = WORK_FOLDER, .memory = BUILD_MEMORY};
    g_auto(GStrv) command = command_expand(language->precompile, &values);
    g_auto(GStrv) environment = command_environment(language, &values);
    SandboxRun run = command_compiler_run(BUILD_TIME, BUILD_MEMORY, pulse);
    run.argv = (const char *const *)command;
    run.env = (const char *const *)environment;
    run.files = (const SandboxFile[]){{WORK_NAME "/"}};
    run.file_count = 1;

    g_auto(SandboxReport) report = {0};
    if (!support_setup_box(sandbox, NULL, NULL, error))
        return false;
    if (!sandbox_run(sandbox, &run, &report, error))
        return false;
    Meta meta = command_meta(&report);
    if (meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&meta);
        g_autofree char *said = bytes_text(report.errors);
        return fail(error, ERROR_FAILED, "The precompile command of %s %s. Check its toolchain.\n%s", language->name,
                    failure, said);
    }
    if (mkdir(folder, 0755) != 0)
        return fail_errno(error, "Cannot make %s", folder);
    return sandbox_export(sandbox, WORK_NAME, folder, CAPACITY, error);
}

static char *files_folder(const CacheEntry *entry)
{
    return g_build_filename(entry->path, "files", NULL);
}

static bool has_files(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return listing && g_dir_read_name(listing);
}

CacheEntry *library_obtain(const Settings *settings, Sandbox *sandbox, const Language *language, Pulse pulse,
                           char **folder, GError **error)
{
    g_autoptr(Cache) cache = cache_open(settings->cache, "libraries", CAPACITY, error);
    if (!cache)
        return NULL;
    Digest key = library_key(language);
    g_autoptr(CacheEntry) entry = claim(cache, key.hex, pulse, error);
    if (!entry)
        return NULL;
    if (!entry->kept) {
        g_autofree char *unfinished = files_folder(entry);
        if (!precompile(sandbox, language, pulse, unfinished, error))
            return NULL;
        cache_keep(cache, key.hex, entry);
    }
    g_autofree char *files = files_folder(entry);
    *folder = has_files(files) ? g_steal_pointer(&files) : NULL;
    return g_steal_pointer(&entry);
}
