/* Deciding when a precompiled header applies, and building one in the background. */
#include "runner/build/header.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/build/command.h"
#include "runner/build/includes.h"
#include "runner/build/support.h"

#define CAPACITY GIB
#define BUILD_TIME (120 * G_TIME_SPAN_SECOND)
#define BUILD_MEMORY (2 * GIB)

typedef struct {
    Headers *headers;
    const Language *language;
    GStrv flags;
    Digest key;
    IncludeSet set;
    CacheEntry *entry;
    int finished; /* atomic */
    GThread *thread;
} Build;

struct Headers {
    const Settings *settings;
    Cache *cache;
    Build *build; /* the latest, or NULL */
    int closing;  /* atomic */
    int broken;   /* atomic: a build failed, and another would too */
};

Headers *headers_new(const Settings *settings, GError **error)
{
    Cache *cache = cache_open(settings->cache, "headers", CAPACITY, error);
    if (!cache)
        return NULL;
    Headers *headers = g_new(Headers, 1);
    *headers = (Headers){.settings = settings, .cache = cache};
    return headers;
}

static void build_free(Build *build)
{
    g_thread_join(build->thread);
    g_strfreev(build->flags);
    g_free(build);
}

void headers_free(Headers *headers)
{
    g_atomic_int_set(&headers->closing, true);
    g_clear_pointer(&headers->build, build_free);
    cache_free(headers->cache);
    g_free(headers);
}

static char *files_folder(const CacheEntry *entry)
{
    return g_build_filename(entry->path, "include", NULL);
}

static bool is_wanted(void *data)
{
    Headers *headers = data;
    return !g_atomic_int_get(&headers->closing);
}

static bool precompile(const Build *build, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)build->flags);
    g_strv_builder_add_many(words, "-x", "c++-header", HEADER_NAME, "-o", HEADER_NAME ".gch", NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) environment = command_environment(build->language, &(Placeholders){.memory = BUILD_MEMORY});
    g_autofree char *lines = includes_text(build->set);
    g_autoptr(GBytes) source = text_bytes("%s", lines);

    SandboxRun run = command_compiler_run(BUILD_TIME, BUILD_MEMORY, (Pulse){is_wanted, build->headers});
    run.argv = (const char *const *)command;
    run.env = (const char *const *)environment;
    run.files = (const SandboxFile[]){{WORK_NAME "/" HEADER_NAME, {source}}};
    run.file_count = 1;

    g_autoptr(Sandbox) sandbox = sandbox_new(build->headers->settings, error);
    g_auto(SandboxReport) report = {0};
    if (!sandbox || !support_setup_box(sandbox, NULL, NULL, error))
        return false;
    if (!sandbox_run(sandbox, &run, &report, error))
        return false;
    Meta meta = command_meta(&report);
    if (meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&meta);
        return fail(error, ERROR_FAILED, "The compiler %s.", failure);
    }
    g_autofree char *folder = files_folder(build->entry);
    if (mkdir(folder, 0755) != 0)
        return fail_errno(error, "Cannot make %s", folder);
    return sandbox_export(sandbox, WORK_NAME, folder, CAPACITY, error);
}

static void *build_work(void *data)
{
    Build *build = data;
    g_autoptr(GError) error = NULL;
    if (precompile(build, &error)) {
        cache_keep(build->headers->cache, build->key.hex, build->entry);
    } else if (error_code(error) != ERROR_CANCELLED) {
        g_warning("%s compiles more slowly, as its headers could not be precompiled: %s", build->language->name,
                  error->message);
        g_atomic_int_set(&build->headers->broken, true);
    }
    g_clear_pointer(&build->entry, cache_entry_free);
    g_atomic_int_set(&build->finished, true);
    return NULL;
}

static Digest set_key(Digest compiler, IncludeSet set)
{
    g_autofree char *lines = includes_text(set);
    g_autofree char *text = g_strconcat(compiler.hex, lines, NULL);
    return digest_sha256(text, strlen(text));
}

static bool start_build(Headers *headers, const Language *language, GStrv flags, Digest key, IncludeSet set)
{
    if ((headers->build && !g_atomic_int_get(&headers->build->finished)) || g_atomic_int_get(&headers->broken))
        return false;
    g_autoptr(CacheEntry) entry = cache_claim(headers->cache, key.hex, NULL);
    if (!entry || entry->kept)
        return false;
    g_clear_pointer(&headers->build, build_free);
    headers->build = g_new(Build, 1);
    *headers->build = (Build){headers, language, g_strdupv(flags), key, set, g_steal_pointer(&entry)};
    headers->build->thread = g_thread_new("header", build_work, headers->build);
    return true;
}

static GStrv words_before_header(GStrv command)
{
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    for (; !g_str_equal(*command, "{header}"); command++)
        g_strv_builder_add(flags, *command);
    return g_strv_builder_end(flags);
}

static CacheEntry *find_best(const Headers *headers, Digest compiler, IncludeSet wanted, IncludeSet *served)
{
    g_autoptr(GArray) choices = includes_choices(wanted);
    for (guint i = 0; i < choices->len; i++) {
        *served = g_array_index(choices, IncludeSet, i);
        CacheEntry *entry = cache_find(headers->cache, set_key(compiler, *served).hex);
        if (entry)
            return entry;
    }
    *served = 0;
    return NULL;
}

CacheEntry *headers_find(Headers *headers, const Language *language, GBytes *source, bool in_bulk, char **folder)
{
    if (!g_strv_contains((const char *const *)language->compile, "{header}"))
        return NULL;
    g_auto(GStrv) flags = words_before_header(language->compile);
    Digest compiler = command_digest(flags, language);
    IncludeSet wanted = includes_at_start(source), served = 0;
    CacheEntry *entry = find_best(headers, compiler, wanted, &served);
    IncludeSet missed = includes_note_use(compiler.hex, wanted, served, in_bulk);
    if (missed && start_build(headers, language, flags, set_key(compiler, missed), missed)) {
        includes_note_build(compiler.hex, missed);
        if (in_bulk) {
            g_clear_pointer(&headers->build, build_free); /* waits for it */
            g_clear_pointer(&entry, cache_entry_free);
            entry = find_best(headers, compiler, wanted, &served);
        }
    }
    *folder = entry ? files_folder(entry) : NULL;
    return entry;
}
