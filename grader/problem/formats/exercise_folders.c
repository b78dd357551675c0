/* Taking a whole folder of an exercise into its version. */
#include "grader/base/error.h"
#include "grader/files/fileset.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/unpack.h"

/* Other names with a leading dot are kept, as a program may well be meant to read one. */
static bool is_left_by_a_tool(const char *base)
{
    static const char *const NAMES[] = {".git",        ".gitkeep", ".idea", ".pytest_cache", ".ipynb_checkpoints",
                                        "__pycache__", NULL};
    return g_strv_contains(NAMES, base) || g_str_has_suffix(base, "~") || unpack_is_clutter(base);
}

typedef struct {
    Package *package;
    const char *folder, *to;
    GPtrArray *names;
} FolderWalk;

static bool take_entry(FolderWalk *walk, const char *name, GError **error);

/* `inner` is a folder below the walk's, or "". */
static bool take_entries(FolderWalk *walk, const char *inner, GError **error)
{
    g_autofree char *path = g_build_filename(walk->package->root, walk->folder, inner, NULL);
    g_auto(GStrv) entries = file_list(path, error);
    if (!entries)
        return false;
    guint before = walk->names->len;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *name = g_build_filename(inner, *entry, NULL);
        if (!is_left_by_a_tool(*entry) && !take_entry(walk, name, error))
            return false;
    }
    if (*inner && walk->names->len == before)
        g_ptr_array_add(walk->names, g_strconcat(inner, "/", NULL));
    return true;
}

static bool take_entry(FolderWalk *walk, const char *name, GError **error)
{
    Package *package = walk->package;
    /* This bounds the depth too, and so ends a loop of links. */
    if (!fileset_check_name(name, error)) {
        g_prefix_error(error, "in %s: ", walk->folder);
        return false;
    }
    gint64 most = package->settings->max_project_files;
    if (walk->names->len >= most)
        return fail(error, ERROR_TOO_BIG,
                    "%s has more than %" G_GINT64_FORMAT " files. Remove some, or raise max_project_files.",
                    walk->folder, most);

    g_autofree char *source = g_build_filename(walk->folder, name, NULL);
    if (package_is_folder(package, source))
        return take_entries(walk, name, error);
    g_autofree char *target = g_build_filename(walk->to, name, NULL);
    manifest_add_file(package->manifest, target, source);
    g_ptr_array_add(walk->names, g_strdup(name));
    return true;
}

GStrv exercise_take_folder(Package *package, const char *folder, const char *to, GError **error)
{
    if (folder && !package_is_folder(package, folder)) {
        fail(error, ERROR_INVALID, "%s must be a folder. Make one of that name, and put the files in it.", folder);
        return NULL;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FolderWalk walk = {package, folder, to, names};
    if (folder && !take_entries(&walk, "", error))
        return NULL;
    package_use(package, folder);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_steal(names, NULL);
}
