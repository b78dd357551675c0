/* Sets of files, and gathering them from archives and folders. */
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/base/zip.h"
#include "grader/files/gather.h"
#include "tests/unit/support.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static Settings *settings;

/* Each file holds its own base name. */
static GBytes *zip_of(const char *const *names)
{
    g_autoptr(Zip) zip = zip_create();
    for (; *names; names++) {
        g_autofree char *base = g_path_get_basename(*names);
        zip_add(zip, *names, base, strlen(base));
    }
    return zip_finish(zip);
}

static void write_files(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        g_autofree char *base = g_path_get_basename(*names);
        scratch_write(folder, *names, base);
    }
}

static GBytes *tar_of(const char *folder)
{
    g_autoptr(Scratch) other = scratch_new();
    g_autofree char *path = g_build_filename(other, "x.tgz", NULL);
    g_autofree char *command = g_strdup_printf("tar -C %s -czf %s .", folder, path);
    int status = 1;
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    return file_read(path, GIB, NULL);
}

static void make_link(const char *folder, const char *name, const char *target)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_no_errno(symlink(target, path));
}

static void assert_names(const FileSet *files, const char *expected)
{
    g_assert_nonnull(files);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < fileset_count(files); i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", fileset_at(files, i)->name);
    g_assert_cmpstr(names->str, ==, expected);
}

static void assert_zip_gives(const char *const *names, const char *expected)
{
    g_autoptr(GBytes) zip = zip_of(names);
    g_autoptr(FileSet) files = fileset_from_archive(zip, settings, NULL);
    assert_names(files, expected);
}

static void assert_refused(GBytes *archive, const Settings *limits, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(fileset_from_archive(archive, limits, &error));
    assert_contains(error->message, part);
}

static void assert_zip_refused(const char *const *names, const char *part)
{
    g_autoptr(GBytes) zip = zip_of(names);
    assert_refused(zip, settings, part);
}

static void test_the_same_files_are_one_set_however_they_were_packed(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    write_files(folder, NAMES("Makefile", "src/main.c", ".git/config", "src/main.o"));
    g_autoptr(GBytes) tar = tar_of(folder);
    g_autoptr(GBytes) zip = zip_of(NAMES("work/hw1/src/main.c", "work/hw1/Makefile", "__MACOSX/hw1/._Makefile"));
    g_autoptr(FileSet) from_folder = fileset_from_folder(folder, settings, NULL);
    g_autoptr(GBytes) encoded = fileset_encode(from_folder, NULL);
    assert_names(from_folder, "Makefile src/main.c");

    FileSet *others[] = {fileset_from_archive(tar, settings, NULL), fileset_from_archive(zip, settings, NULL),
                         fileset_decode(encoded, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(FileSet) other = others[i];
        g_autoptr(GBytes) again = fileset_encode(other, NULL);
        g_assert_true(g_bytes_equal(again, encoded));
        Digest one = fileset_digest(from_folder), another = fileset_digest(other);
        g_assert_cmpstr(one.hex, ==, another.hex);
    }
}

static void test_litter_is_left_out(void)
{
    assert_zip_gives(NAMES("p/main.py", "p/venv/x.py", "p/env/pyvenv.cfg", "p/env/bin/activate_this.py",
                           "p/node_modules/a/b.js", "p/.idea/x.xml", "p/out/production/p/notes.txt", "p/bin/A.class",
                           "p/main.py~", "p/out/data.txt"),
                     "main.py out/data.txt");
    assert_zip_gives(NAMES("p/main.py", "p/pyvenv.cfg"), "main.py pyvenv.cfg");
    assert_zip_refused(NAMES("a.exe", ".vscode/tasks.json"), "It has no file");

    g_autoptr(Scratch) folder = scratch_new();
    write_files(folder, NAMES("sum.c"));
    scratch_write(folder, "sum", "\177ELF...");
    g_autoptr(FileSet) files = fileset_from_folder(folder, settings, NULL);
    assert_names(files, "sum.c");
}

static void test_a_python_package_is_no_wrapping_folder(void)
{
    assert_zip_gives(NAMES("hw/shapes/__init__.py", "hw/shapes/circle.py"), "shapes/__init__.py shapes/circle.py");
}

static void test_names_are_spelled_one_way(void)
{
    assert_zip_gives(NAMES("./p//a.c", "p/U\xcc\x88.c"), "a.c \xc3\x9c.c");
}

static void test_bad_names_are_refused(void)
{
    assert_zip_refused(NAMES("a.c", "../b.c"), "\"../b.c\" lies outside");
    assert_zip_refused(NAMES("a.c", "x/../../.b"), "lies outside");
    assert_zip_refused(NAMES("/etc/b.c"), "lies outside");
    assert_zip_refused(NAMES("a\033.c"), "\"a\\x1b.c\" has a name that is not plain");
    assert_zip_refused(NAMES("a", "a/b.c"), "both a file and a folder");
    assert_zip_refused(NAMES("a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/b.c"), "folders deep");
}

static void test_a_link_is_a_copy_unless_it_leaves_the_project(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    write_files(folder, NAMES("src/a.c", "env/pyvenv.cfg"));
    make_link(folder, "src/b.c", "../src/a.c");
    make_link(folder, "env/python", "/usr/bin/python3");
    g_autoptr(GBytes) tar = tar_of(folder);
    g_autoptr(FileSet) files = fileset_from_archive(tar, settings, NULL);
    assert_names(files, "a.c b.c");
    g_assert_true(g_bytes_equal(fileset_find(files, "a.c"), fileset_find(files, "b.c")));

    make_link(folder, "src/c.c", "../../secret");
    g_autoptr(GBytes) leaving = tar_of(folder);
    assert_refused(leaving, settings, "\"src/c.c\" is a link that leaves");
    g_autoptr(GError) error = NULL;
    g_assert_null(fileset_from_folder(folder, settings, &error));
    assert_contains(error->message, "\"src/c.c\" is a link that leaves");
}

static GBytes *wrap(GBytes *archive)
{
    g_autoptr(Zip) zip = zip_create();
    zip_add(zip, "inner.zip", g_bytes_get_data(archive, NULL), g_bytes_get_size(archive));
    return zip_finish(zip);
}

static void test_an_archive_in_an_archive_is_unpacked_to_a_depth(void)
{
    g_autoptr(GBytes) once = zip_of(NAMES("a.c", "a.h"));
    g_autoptr(GBytes) twice = wrap(once), thrice = wrap(twice), too_often = wrap(thrice);
    g_autoptr(FileSet) files = fileset_from_archive(thrice, settings, NULL);
    assert_names(files, "a.c a.h");
    assert_refused(too_often, settings, "nested too deep");
}

static void test_limits_name_the_file_and_the_setting(void)
{
    g_autoptr(Settings) tight = settings_new();
    g_autoptr(GBytes) zip = zip_of(NAMES("a.c", "b.c", "c.c", "venv/d.py"));
    tight->max_project_files = 3;
    tight->max_project = 9;
    g_autoptr(FileSet) files = fileset_from_archive(zip, tight, NULL);
    assert_names(files, "a.c b.c c.c");
    tight->max_project = 8;
    assert_refused(zip, tight, "With \"c.c\" the files are larger than the limit");
    tight->max_project_files = 2;
    assert_refused(zip, tight, "more than 2 files (max_project_files)");
    tight->max_archive = 10;
    assert_refused(zip, tight, "max_archive");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    G_GNUC_UNUSED g_autoptr(Settings) defaults = settings = settings_new();
    ADD_TEST(the_same_files_are_one_set_however_they_were_packed);
    ADD_TEST(litter_is_left_out);
    ADD_TEST(a_python_package_is_no_wrapping_folder);
    ADD_TEST(names_are_spelled_one_way);
    ADD_TEST(bad_names_are_refused);
    ADD_TEST(a_link_is_a_copy_unless_it_leaves_the_project);
    ADD_TEST(an_archive_in_an_archive_is_unpacked_to_a_depth);
    ADD_TEST(limits_name_the_file_and_the_setting);
    return g_test_run();
}
