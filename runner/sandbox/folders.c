/* Checking box_folders against the places that programs must not see. */
#include "runner/sandbox/folders.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "grader/base/error.h"

static bool holds(const char *folder, const char *path)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* With its links followed, as far as it exists yet. */
static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *base = g_path_get_basename(whole);
    g_autofree char *real_parent = real_path(parent);
    return g_build_filename(real_parent, base, NULL);
}

bool box_folders_hold(const Settings *settings, const char *path)
{
    for (GStrv folder = settings->box_folders; *folder; folder++) {
        g_autofree char *shown = g_canonicalize_filename(*folder, "/");
        if (holds(shown, path))
            return true;
    }
    return false;
}

bool box_folders_check_hidden(const Settings *settings, const char *path, const char *what, GError **error)
{
    for (GStrv folder = settings->box_folders; path && *folder; folder++) {
        g_autofree char *shown = real_path(*folder);
        g_autofree char *hidden = real_path(path);
        if (holds(shown, hidden) || holds(hidden, shown))
            return fail(error, ERROR_INVALID,
                        "box_folders has %s, which would show %s (%s) to every submission. Keep the two apart.",
                        *folder, what, path);
    }
    return true;
}

static bool check_folder(const char *folder, GError **error)
{
    struct stat info;
    if (!g_path_is_absolute(folder))
        return fail(error, ERROR_INVALID, "box_folders has %s. Give its whole path, from /.", folder);
    if (stat(folder, &info) != 0 || !S_ISDIR(info.st_mode))
        return fail(error, ERROR_INVALID, "box_folders has %s, which is not a folder here. Correct it.", folder);
    if (!(info.st_mode & S_IXOTH))
        return fail(error, ERROR_INVALID, "box_folders has %s, which programs may not read. Run: chmod -R o+rX %s",
                    folder, folder);
    return true;
}

bool box_folders_check(const Settings *settings, GError **error)
{
    for (GStrv folder = settings->box_folders; *folder; folder++)
        if (!check_folder(*folder, error))
            return false;
    const struct {
        const char *path, *what;
    } hidden[] = {
        {settings->state, "the state"},        {settings->replica, "the replica"},
        {settings->cache, "the cache"},        {settings->problems, "the problems"},
        {settings->certs, "the certificates"}, {settings->omegaup_config, "omegaUp's configuration"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++)
        if (!box_folders_check_hidden(settings, hidden[i].path, hidden[i].what, error))
            return false;
    return true;
}
