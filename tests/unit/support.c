/* What the unit tests share. */
#include "tests/unit/support.h"

#include "grader/base/file.h"

Scratch *scratch_new(void)
{
    g_autoptr(GError) error = NULL;
    char *folder = g_dir_make_tmp("gradefs-test-XXXXXX", &error);
    g_assert_no_error(error);
    return folder;
}

void scratch_free(Scratch *folder)
{
    g_assert_true(file_remove_tree(folder, NULL));
    g_free(folder);
}

void scratch_write(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(parent, 0755), ==, 0);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}
