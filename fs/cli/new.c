/* gradefs new: writes a small working exercise to start from. */
#include <fcntl.h>
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/base/embedded.h"
#include "grader/base/file.h"
#include "grader/base/text.h"

/* From examples/exercises/, each of whose folders is a kind. */
extern const EmbeddedFile EXAMPLE_FILES[];

static bool check_kind(const char *kind, GError **error)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new_with_free_func(g_free);
    for (const EmbeddedFile *file = EXAMPLE_FILES; file->name; file++) {
        g_autofree char *folder = g_strndup(file->name, strcspn(file->name, "/"));
        if (g_str_equal(folder, kind))
            return true;
        if (!g_ptr_array_find_with_equal_func(kinds, folder, g_str_equal, NULL))
            g_ptr_array_add(kinds, g_steal_pointer(&folder));
    }
    g_ptr_array_add(kinds, NULL);
    g_autofree char *known = g_strjoinv(", ", (GStrv)kinds->pdata);
    return fail(error, ERROR_USAGE, "--kind takes one of %s, not \"%s\".", known, kind);
}

static bool check_unused(const char *folder, GError **error)
{
    if (!*folder)
        return fail(error, ERROR_USAGE, "The folder's name is empty. Give one, such as hw1.");
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    g_auto(GStrv) names = file_list(folder, NULL);
    if (names && !*names)
        return true;
    return fail(error, ERROR_INVALID, "%s is there already. Name a new folder, or an empty one.", folder);
}

static bool write_file(const char *path, const EmbeddedFile *file, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return fail_errno(error, "Cannot make the folder %s", parent);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    if (fd < 0 || !fd_write_all(fd, file->data, file->size))
        return fail_errno(error, "Cannot write %s", path);
    return true;
}

static bool write_exercise(const char *folder, const char *kind, GError **error)
{
    if (!check_kind(kind, error) || !check_unused(folder, error))
        return false;
    g_autofree char *prefix = g_strconcat(kind, "/", NULL);
    for (const EmbeddedFile *file = EXAMPLE_FILES; file->name; file++) {
        if (!g_str_has_prefix(file->name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, file->name + strlen(prefix), NULL);
        if (!write_file(path, file, error))
            return false;
        g_autofree char *shown = text_visible(path, -1);
        puts(shown);
    }
    fflush(stdout);
    g_message("Change these files to suit your task, and check them with: gradefs verify %s", folder);
    return true;
}

int cmd_new(int argc, char **argv)
{
    g_autofree char *kind = NULL;
    const GOptionEntry entries[] = {
        {"kind", 0, 0, G_OPTION_ARG_FILENAME, &kind, "io (default), pytest, junit or make", "KIND"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "DIR",
        .summary = "Writes a small working exercise to start from, in a new or empty folder.",
        .example = "gradefs new hw1 --kind io && gradefs verify hw1",
        .least = 1,
        .most = 1,
        .options = entries,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings || !write_exercise(argv[1], kind ?: "io", &error))
        return cli_fail(error);
    return 0;
}
