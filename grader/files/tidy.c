/* Leaving out the folders that tools made, replacing links by files, and unwrapping. */
#include "grader/files/tidy.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/files/litter.h"

#define MAX_LINK_STEPS 8

HandIn handin_new(void)
{
    return (HandIn){fileset_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void handin_clear(HandIn *handin)
{
    fileset_unref(handin->files);
    g_hash_table_unref(handin->links);
}

size_t handin_count(const HandIn *handin)
{
    return fileset_count(handin->files) + g_hash_table_size(handin->links);
}

static bool fail_name(const char *name, const char *fault, GError **error)
{
    g_autofree char *shown = text_visible(name, -1);
    return fail(error, ERROR_INVALID, "\"%s\" %s", shown, fault);
}

bool handin_add_file(HandIn *handin, const char *name, GBytes *content, GError **error)
{
    GBytes *earlier = fileset_find(handin->files, name);
    if (earlier && !g_bytes_equal(earlier, content))
        return fail_name(name, "is there twice, with different contents. Keep one of them.", error);
    fileset_put(handin->files, name, content);
    return true;
}

void handin_add_link(HandIn *handin, const char *name, const char *path)
{
    g_hash_table_insert(handin->links, g_strdup(name), g_strdup(path));
}

static gboolean is_below(void *name, void *unused, void *prefix)
{
    return g_str_has_prefix(name, prefix);
}

static void remove_folder(HandIn *handin, char *prefix)
{
    for (size_t i = fileset_count(handin->files); i-- > 0;)
        if (g_str_has_prefix(fileset_at(handin->files, i)->name, prefix))
            fileset_remove(handin->files, fileset_at(handin->files, i)->name);
    g_hash_table_foreach_remove(handin->links, is_below, prefix);
}

/* The length of "FOLDER/" if every file is in that one folder, or else 0. Names are sorted, so two tell for all. */
static size_t common_folder(const FileSet *files, size_t start)
{
    const char *first = fileset_at(files, 0)->name + start;
    const char *last = fileset_at(files, fileset_count(files) - 1)->name + start;
    size_t length = strcspn(first, "/") + 1;
    return first[length - 1] == '/' && strncmp(first, last, length) == 0 ? length : 0;
}

/* The length of the part of the names that all share. A Python package is no wrapping: imports need its name. */
static size_t wrapping_length(const FileSet *files)
{
    size_t start = 0;
    for (size_t length; fileset_count(files) > 0 && (length = common_folder(files, start)) > 0; start += length) {
        g_autofree char *marker = g_strdup_printf("%.*s__init__.py", (int)(start + length), fileset_at(files, 0)->name);
        if (fileset_find(files, marker))
            break;
    }
    return start;
}

/* The project's own folder stays, even if its author made a virtual environment of it. */
static void remove_tools_folders(HandIn *handin)
{
    size_t top = wrapping_length(handin->files);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < fileset_count(handin->files); i++) {
        const char *name = fileset_at(handin->files, i)->name;
        const char *slash = strrchr(name + top, '/');
        if (slash && litter_marks_its_folder(name))
            g_ptr_array_add(folders, g_strndup(name, slash + 1 - name));
    }
    for (guint i = 0; i < folders->len; i++)
        remove_folder(handin, folders->pdata[i]);
}

/* The name that a link's path comes to, or NULL if that is outside the hand-in. */
static char *resolve(const char *path)
{
    if (*path == '/')
        return NULL;
    /* No name has a control character, so a path that climbs above this top cannot come back into it. */
    static const char TOP[] = "/\n/";
    g_autofree char *full = g_canonicalize_filename(path, TOP);
    return g_str_has_prefix(full, TOP) && !strchr(path, '\n') ? g_strdup(full + strlen(TOP)) : NULL;
}

static bool copy_linked_file(HandIn *handin, const char *link, GError **error)
{
    g_autofree char *name = g_strdup(link);
    const char *path;
    for (int steps = 0; steps < MAX_LINK_STEPS && (path = g_hash_table_lookup(handin->links, name)); steps++) {
        g_free(name);
        name = resolve(path);
        if (!name)
            return fail_name(link, "is a link that leaves the project. Hand in the file itself.", error);
    }
    if (fileset_has_folder(handin->files, name))
        return fail_name(link, "is a link to a folder. Hand in the folder itself.", error);
    /* A link to nothing, or to litter, is left out. */
    GBytes *content = fileset_find(handin->files, name);
    return !content || handin_add_file(handin, link, content, error);
}

static bool copy_linked_files(HandIn *handin, GError **error)
{
    g_autoptr(GList) links = g_list_sort(g_hash_table_get_keys(handin->links), (GCompareFunc)strcmp);
    for (GList *link = links; link; link = link->next)
        if (!copy_linked_file(handin, link->data, error))
            return false;
    return true;
}

FileSet *handin_tidy(HandIn *handin, bool unwrap, GError **error)
{
    remove_tools_folders(handin);
    if (!copy_linked_files(handin, error))
        return NULL;
    size_t wrapping = unwrap ? wrapping_length(handin->files) : 0;
    g_autoptr(FileSet) files = fileset_new();
    for (size_t i = 0; i < fileset_count(handin->files); i++) {
        const NamedFile *file = fileset_at(handin->files, i);
        if (fileset_has_folder(handin->files, file->name)) {
            fail_name(file->name, "is both a file and a folder. Rename one of them.", error);
            return NULL;
        }
        fileset_put(files, file->name + wrapping, file->content);
    }
    return g_steal_pointer(&files);
}
