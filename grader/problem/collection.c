/* Telling one package from a folder of them, and finding each by its alias. */
#include "grader/problem/collection.h"

#include "grader/problem/formats/formats.h"
#include "grader/problem/unpack.h"

char *package_alias(const char *name)
{
    static const char *const SUFFIXES[] = {".zip", ".tar.gz", ".tgz", ".tar"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(lower, SUFFIXES[i]))
            return g_strndup(name, strlen(name) - strlen(SUFFIXES[i]));
    return NULL;
}

static void entry_free(void *data)
{
    CollectionEntry *entry = data;
    g_free(entry->alias);
    g_free(entry->path);
    g_free(entry);
}

static void add_entry(GPtrArray *entries, const char *alias, const char *path)
{
    CollectionEntry *entry = g_new(CollectionEntry, 1);
    *entry = (CollectionEntry){.alias = g_strdup(alias), .path = g_strdup(path)};
    g_ptr_array_add(entries, entry);
}

/* The alias of a folder or an archive; NULL for anything else. */
static char *alias_of(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *name = base_name(whole);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(name) : package_alias(name);
}

static bool is_other_archive(const char *name)
{
    return g_regex_match_simple("\\.(rar|7z|xz|txz|bz2|zst|gz|kpp)$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Of two with one alias the first by name is taken, so a folder wins over its own archive. */
static GPtrArray *list_members(const char *folder, bool warn, GError **error)
{
    g_auto(GStrv) names = file_list(folder, error);
    if (!names)
        return NULL;
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GStrv name = names; *name; name++) {
        if (**name == '.' || unpack_is_clutter(*name))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *alias = alias_of(path);
        if (alias && g_hash_table_add(seen, g_strdup(alias)))
            add_entry(entries, alias, path);
        else if (warn && alias)
            g_warning("%s is left out: the folder has another package named \"%s\".", path, alias);
        else if (warn && is_other_archive(*name))
            g_warning("%s is left out. Pack it as a zip or tar.gz.", path);
    }
    return entries;
}

/* Whether the top of a folder has what only a package has. */
static bool has_package_parts(const Package *top)
{
    static const char *const PARTS[] = {"cases", "problem.yaml", "settings.json", "testplan"};
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++) {
        g_autofree char *name = package_find(top, "", PARTS[i]);
        if (name)
            return true;
    }
    return false;
}

typedef enum {
    LOOKS_LIKE_ONE,
    LOOKS_LIKE_MANY,
    LOOKS_LIKE_EITHER, /* it has cases at its top, and folders or archives too */
} FolderLook;

static FolderLook look_at_top(const char *folder, const Settings *settings, GHashTable *extensions)
{
    g_autofree char *root = g_canonicalize_filename(folder, NULL);
    const Package top = {.settings = settings, .extensions = extensions, .root = root};
    if (has_package_parts(&top))
        return LOOKS_LIKE_ONE;
    const PackageFormat *format = format_detect(&top);
    if (!format)
        return LOOKS_LIKE_MANY;
    if (format->read != plain_read)
        return LOOKS_LIKE_ONE;
    g_autoptr(GPtrArray) members = list_members(folder, false, NULL);
    return members && members->len > 0 ? LOOKS_LIKE_EITHER : LOOKS_LIKE_ONE;
}

GPtrArray *collection_candidates(const char *path, const Settings *settings, GHashTable *extensions)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) || look_at_top(path, settings, extensions) != LOOKS_LIKE_EITHER)
        return NULL;
    GPtrArray *entries = list_members(path, false, NULL);
    g_autofree char *alias = alias_of(path);
    if (entries && alias)
        add_entry(entries, alias, path);
    return entries;
}

static bool is_one_package(const char *folder, const Settings *settings, GHashTable *extensions)
{
    FolderLook look = look_at_top(folder, settings, extensions);
    if (look != LOOKS_LIKE_EITHER)
        return look == LOOKS_LIKE_ONE;

    /* It is one package if `judge` would take it for one. */
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Package) package = package_open(folder, settings, extensions, NULL, &refusal);
    if (!package)
        g_warning("%s is taken for a folder of problems, and the cases at its top are left out. As one problem: %s",
                  folder, refusal->message);
    return package != NULL;
}

GPtrArray *collection_list(const char *path, const Settings *settings, GHashTable *extensions, GError **error)
{
    g_autofree char *alias = alias_of(path);
    bool is_archive = alias && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (!is_archive && !is_one_package(path, settings, extensions))
        return list_members(path, true, error);
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    add_entry(entries, alias, path);
    return entries;
}

char *collection_find(const char *path, const char *alias)
{
    g_autoptr(GPtrArray) members = list_members(path, false, NULL);
    for (guint i = 0; members && i < members->len; i++) {
        const CollectionEntry *entry = members->pdata[i];
        if (g_str_equal(entry->alias, alias))
            return g_strdup(entry->path);
    }
    g_autofree char *own = alias_of(path);
    return g_strcmp0(own, alias) == 0 ? g_strdup(path) : NULL;
}
