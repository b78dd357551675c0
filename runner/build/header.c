/* Deciding when a precompiled header applies, and building one in the background. */
#include "runner/build/header.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/build/command.h"
#include "runner/build/support.h"

#define HEADER "bits/stdc++.h"
#define CAPACITY GIB
#define BUILD_TIME (120 * G_TIME_SPAN_SECOND)
#define BUILD_MEMORY (2 * GIB)
#define MISSES_BEFORE_BUILDING 2

/* Only comments may come first. Then the compiler's state after the header is the same either way. */
#define STARTS_WITH_HEADER "\\A(?:\\s++|//[^\\n]*+|/\\*.*?\\*/)*+#\\s*include\\s*[<\"]bits/stdc\\+\\+\\.h[>\"]"

typedef struct {
    Headers *headers;
    const Language *language;
    GStrv flags;
    Digest key;
    CacheEntry *entry;
    int finished; /* atomic */
    GThread *thread;
} Build;

struct Headers {
    const Settings *settings;
    Cache *cache;
    GRegex *applies;
    GHashTable *misses; /* by Language, since its last build began */
    Build *build;       /* the latest, or NULL */
    int closing;        /* atomic */
    int broken;         /* atomic: a build failed, and another would too */
};

Headers *headers_new(const Settings *settings, GError **error)
{
    Cache *cache = cache_open(settings->cache, "headers", CAPACITY, error);
    if (!cache)
        return NULL;
    Headers *headers = g_new(Headers, 1);
    *headers = (Headers){.settings = settings, .cache = cache, .misses = g_hash_table_new(NULL, NULL)};
    headers->applies = g_regex_new(STARTS_WITH_HEADER, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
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
    g_hash_table_unref(headers->misses);
    g_regex_unref(headers->applies);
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
    g_strv_builder_add_many(words, "-x", "c++-header", "../precompiled.h", "-o", HEADER ".gch", NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) environment = command_environment(build->language, &(Placeholders){.memory = BUILD_MEMORY});
    g_autoptr(GBytes) source = text_bytes("#include <" HEADER ">\n");
    /* GCC reads the plain file beside the precompiled one when the header is included a second time. */
    g_autoptr(GBytes) forwarder = text_bytes("#include_next <" HEADER ">\n");

    SandboxRun run = command_compiler_run(BUILD_TIME, BUILD_MEMORY, (Pulse){is_wanted, build->headers});
    run.argv = (const char *const *)command;
    run.env = (const char *const *)environment;
    run.files = (const SandboxFile[]){{"precompiled.h", {source}}, {WORK_NAME "/" HEADER, {forwarder}}};
    run.file_count = 2;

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
        g_warning("%s compiles more slowly, as <" HEADER "> could not be precompiled: %s", build->language->name,
                  error->message);
        g_atomic_int_set(&build->headers->broken, true);
    }
    g_clear_pointer(&build->entry, cache_entry_free);
    g_atomic_int_set(&build->finished, true);
    return NULL;
}

static bool is_missed_often(Headers *headers, const Language *language)
{
    guint misses = GPOINTER_TO_UINT(g_hash_table_lookup(headers->misses, language)) + 1;
    g_hash_table_insert(headers->misses, (void *)language, GUINT_TO_POINTER(misses));
    return misses >= MISSES_BEFORE_BUILDING;
}

static bool start_build(Headers *headers, const Language *language, GStrv flags, Digest key)
{
    if ((headers->build && !g_atomic_int_get(&headers->build->finished)) || g_atomic_int_get(&headers->broken))
        return false;
    g_autoptr(CacheEntry) entry = cache_claim(headers->cache, key.hex, NULL);
    if (!entry || entry->kept)
        return false;
    g_hash_table_remove(headers->misses, language);
    g_clear_pointer(&headers->build, build_free);
    headers->build = g_new(Build, 1);
    *headers->build = (Build){headers, language, g_strdupv(flags), key, g_steal_pointer(&entry)};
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

CacheEntry *headers_find(Headers *headers, const Language *language, GBytes *source, bool in_bulk, char **folder)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    if (size == 0 || !g_strv_contains((const char *const *)language->compile, "{header}") ||
        !g_regex_match_full(headers->applies, text, (gssize)size, 0, 0, NULL, NULL))
        return NULL;
    g_auto(GStrv) flags = words_before_header(language->compile);
    Digest key = command_digest(flags, language);
    CacheEntry *entry = cache_find(headers->cache, key.hex);
    if (!entry && (in_bulk || is_missed_often(headers, language))) {
        bool started = start_build(headers, language, flags, key);
        if (started && in_bulk) {
            g_clear_pointer(&headers->build, build_free); /* waits for it */
            entry = cache_find(headers->cache, key.hex);
        }
    }
    *folder = entry ? files_folder(entry) : NULL;
    return entry;
}
