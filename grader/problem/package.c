/* Opening a package, finding its root and format, and copying it to a stage. */
#include "grader/problem/package.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/problem/formats/formats.h"
#include "grader/problem/input_validator.h"
#include "grader/problem/strays.h"
#include "grader/problem/unpack.h"

#define MAX_WRAPPERS 8
#define USUAL_SLOW_MARGIN 1.5

static bool find_root(Package *package, GError **error)
{
    for (;; package->wrappers++) {
        g_auto(GStrv) names = package_list(package, "", error);
        if (!names)
            return false;
        package->format = format_detect(package);
        if (package->format && package->format->read)
            return true;
        g_autofree char *inner = package_wrapped_folder(package);
        if (package->format || !inner || package->wrappers == MAX_WRAPPERS)
            return package_refuse_no_cases(package, error);
        g_autofree char *outer = package->root;
        package->root = g_build_filename(outer, inner, NULL);
    }
}

static bool locate(Package *package, const char *path, const char *store, GError **error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return fail_errno(error, "cannot open the package");
    if (S_ISDIR(info.st_mode)) {
        package->root = g_canonicalize_filename(path, NULL);
        return true;
    }
    if (!S_ISREG(info.st_mode))
        return fail(error, ERROR_INVALID, "a package must be a folder, or a zip or tar.gz file.");
    if (!(package->unpacked = stage_new(store, error)))
        return false;
    package->root = g_strdup(package->unpacked->path);
    return unpack_archive(path, package->root, package->settings, error);
}

/* Links count as often as they are used, since a version holds copies. */
static bool weigh(const Package *package, const char *name, gint64 *total, GError **error)
{
    g_autofree char *path = package_path(package, name);
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return fail(error, ERROR_INVALID, "%s is not a file, or is a link to nothing. Replace it with the file.", name);
    package_use(package, name);
    *total += info.st_size;
    if (*total > package->settings->max_package)
        return unpack_fail_too_big(package->settings, error);
    return true;
}

static bool check_files(const Package *package, GError **error)
{
    gint64 total = 0;
    g_autoptr(GPtrArray) files = manifest_files(package->manifest);
    for (guint i = 0; i < files->len; i++) {
        const VersionFile *file = files->pdata[i];
        if (file->source && !weigh(package, file->source, &total, error))
            return false;
    }
    return true;
}

static bool read_language_rules(Package *package, GError **error)
{
    g_autofree char *name = package_find(package, "", LANGUAGE_RULES_FILE) ?: package_find(package, "", "gradefs.yml");
    g_auto(YamlFile) file = {0};
    if (!package_read_yaml(package, name, &file, error))
        return false;
    if (!package_check_keys(package, name, file.root, (const char *const[]){"python", "time_factors", NULL}, error))
        return false;
    return language_rules_read(&package->manifest->language_rules, file.root, name, error);
}

static Package *package_new(const char *path, const Settings *settings, GHashTable *extensions)
{
    Package *package = g_new0(Package, 1);
    package->settings = settings;
    package->slow_margin = USUAL_SLOW_MARGIN;
    package->input_validators = g_ptr_array_new_with_free_func(input_validator_free);
    package->origin = g_canonicalize_filename(path, NULL);
    package->extensions = g_hash_table_ref(extensions);
    package->used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    package->warnings = g_ptr_array_new_with_free_func(g_free);
    return package;
}

Package *package_of_folder(const char *path, const Settings *settings, GHashTable *extensions)
{
    Package *package = package_new(path, settings, extensions);
    package->root = g_strdup(package->origin);
    return package;
}

Package *package_open(const char *path, const Settings *settings, GHashTable *extensions, const char *store,
                      GError **error)
{
    g_autoptr(Package) package = package_new(path, settings, extensions);
    package->store = store;
    if (!locate(package, path, store, error) || !find_root(package, error))
        return NULL;
    if (!package->format->read(package, error) || !check_files(package, error))
        return NULL;
    if (!read_language_rules(package, error))
        return NULL;
    for (guint i = 0; i < package->manifest->warnings->len; i++)
        package_warn(package, "%s", (char *)package->manifest->warnings->pdata[i]);
    if (!strays_check(package, error))
        return NULL;
    manifest_complete(package->manifest, settings->scoring);
    return g_steal_pointer(&package);
}

void package_free(Package *package)
{
    g_hash_table_unref(package->extensions);
    g_clear_pointer(&package->unpacked, stage_free);
    g_clear_pointer(&package->inner, stage_free);
    g_free(package->inner_name);
    g_clear_pointer(&package->manifest, manifest_free);
    json_decref(package->constants);
    g_hash_table_unref(package->used);
    g_ptr_array_unref(package->warnings);
    g_ptr_array_unref(package->input_validators);
    g_free(package->origin);
    g_free(package->root);
    g_clear_pointer(&package->references, g_ptr_array_unref);
    g_clear_pointer(&package->solutions, g_ptr_array_unref);
    g_free(package);
}

bool package_open_inner(Package *package, const char *name, GError **error)
{
    g_autofree char *archive = package_path(package, name);
    package->inner = stage_new(package->store, error);
    if (!package->inner)
        return false;
    package->inner_name = g_strdup(name);
    if (unpack_archive(archive, package->inner->path, package->settings, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

static GBytes *content_of(const Package *package, const VersionFile *file, GError **error)
{
    if (file->content)
        return g_bytes_ref(file->content);
    if (!file->source)
        return g_bytes_new(NULL, 0);
    return package_read(package, file->source, package->settings->max_package, error);
}

bool package_stage(const Package *package, const Stage *stage, GError **error)
{
    g_autoptr(GPtrArray) files = manifest_files(package->manifest);
    for (guint i = 0; i < files->len; i++) {
        const VersionFile *file = files->pdata[i];
        GBytes *raw = content_of(package, file, error);
        if (!raw)
            return false;
        g_autoptr(GBytes) content = normalise(raw, file->is_case ? package->normalisation : NORMALISE_LINE_ENDS);
        if (!stage_write(stage, file->name, content, error))
            return false;
    }
    return package_stage_settings(package, stage, error);
}

bool package_stage_settings(const Package *package, const Stage *stage, GError **error)
{
    g_autoptr(GBytes) text = manifest_text(package->manifest);
    return stage_write(stage, "settings.json", text, error);
}
