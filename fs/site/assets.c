/* The browser's files: those of pages/, which are compiled in, and KaTeX's. All are read and packed at the start. */
#include "fs/site/internal.h"
#include "fs/site/packed.h"
#include "fs/web/media.h"
#include "grader/base/embedded.h"
#include "grader/base/file.h"
#include "grader/base/units.h"

#define INDEX "/pages/index.html"
#define KATEX_SCRIPT "katex.min.js"
#define MAX_KATEX_FILE (4 * MIB)

/* Nothing inline, and nothing from another host. */
#define POLICY                                                                                                         \
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "               \
    "frame-ancestors 'none'"

extern const EmbeddedFile PAGE_FILES[];

static const char *type_of(const char *path)
{
    static const struct {
        const char *ending, *type;
    } TYPES[] = {
        {".html", HTML_TYPE},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".woff2", "font/woff2"},
        {".json", JSON_TYPE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_str_has_suffix(path, TYPES[i].ending))
            return TYPES[i].type;
    return TEXT_TYPE;
}

static void add(GHashTable *assets, const char *top, const char *name, GBytes *content)
{
    bool is_text = g_str_has_prefix(type_of(name), "text/");
    g_hash_table_insert(assets, g_strconcat(top, name, NULL), packed_new(content, is_text));
}

static bool add_katex_file(GHashTable *assets, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) content = file_read(path, MAX_KATEX_FILE, error);
    if (content)
        add(assets, "/katex/", name, content);
    return content != NULL;
}

static bool add_katex(GHashTable *assets, const char *folder, GError **error)
{
    if (!add_katex_file(assets, folder, KATEX_SCRIPT, error) || !add_katex_file(assets, folder, "katex.min.css", error))
        return false;
    g_autofree char *fonts = g_build_filename(folder, "fonts", NULL);
    g_auto(GStrv) names = file_list(fonts, error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *font = g_build_filename("fonts", *name, NULL);
        if (g_str_has_suffix(font, ".woff2") && !add_katex_file(assets, folder, font, error))
            return false;
    }
    return names != NULL;
}

GHashTable *assets_load(const Settings *settings, GError **error)
{
    g_autoptr(GHashTable) assets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)packed_free);
    for (const EmbeddedFile *file = PAGE_FILES; file->name; file++) {
        g_autoptr(GBytes) content = g_bytes_new_static(file->data, file->size);
        add(assets, "/pages/", file->name, content);
    }
    if (!settings->katex || !g_file_test(settings->katex, G_FILE_TEST_IS_DIR))
        g_message("KaTeX is not installed, so formulas in statements are shown as TeX. It is in libjs-katex.");
    else if (!add_katex(assets, settings->katex, error))
        return NULL;
    return g_steal_pointer(&assets);
}

bool assets_have_katex(GHashTable *assets)
{
    return g_hash_table_contains(assets, "/katex/" KATEX_SCRIPT);
}

static void send_asset(const WebSite *site, HttpRequest *request, const char *path)
{
    const PackedFile *packed = g_hash_table_lookup(site->assets, path);
    if (!packed) {
        http_reply_refusal(request, ERROR_NOT_FOUND, "The site has no such file.");
        return;
    }
    g_autofree char *tag = g_strdup_printf("W/\"%s\"", packed->tag);
    http_add_header(request, "ETag", tag);
    http_add_header(request, "Cache-Control", "no-cache");
    http_add_header(request, "Content-Security-Policy", POLICY);
    http_add_header(request, "Referrer-Policy", "same-origin");
    const char *known = http_header(request, "If-None-Match");
    if (known && strstr(known, packed->tag))
        http_reply(request, 304, NULL, NULL);
    else
        packed_send(packed, request, type_of(path));
}

void assets_send(HttpRequest *request, void *site)
{
    send_asset(site, request, http_path(request));
}

/* Each screen has its own URL, and the page finds out which it is. */
void assets_send_index(HttpRequest *request, void *site)
{
    send_asset(site, request, INDEX);
}
