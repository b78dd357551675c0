/* Telling by their names that two sources are versions of one. */
#include "runner/mark/versions.h"

#include "grader/base/file.h"
#include "grader/files/naming.h"
#include "grader/files/notebook.h"
#include "grader/files/survey.h"
#include "runner/mark/bundle.h"

/* The key of the exercise's main file, in whichever folder. */
#define MAIN_KEY ""

static const char *main_of(const HomeworkExercise *exercise)
{
    return exercise->problem->exercise ? exercise->problem->exercise->main : NULL;
}

/* What all versions of a source share. NULL for any other file. */
static char *version_key(const Homework *homework, const HomeworkExercise *exercise, const char *name)
{
    const char *language = survey_language_of(name, homework->extensions);
    if (!language)
        return NULL;
    if (main_of(exercise) && naming_stands_for(name, main_of(exercise)))
        return g_strdup(MAIN_KEY);
    g_autofree char *folder = g_path_get_dirname(name), *stem = naming_plain_stem(name);
    g_autofree char *key = g_strjoin("/", folder, stem, language, NULL);
    return naming_is_test(name) ? NULL : g_ascii_strdown(key, -1);
}

static bool differ(const NamedFile *one, const NamedFile *other)
{
    if (g_bytes_equal(one->content, other->content))
        return false;
    return !notebook_is_exported_as(one->content, other->content) &&
           !notebook_is_exported_as(other->content, one->content);
}

static bool is_untouched_starter(const HomeworkExercise *exercise, const NamedFile *main)
{
    g_autofree char *path =
        g_build_filename(exercise->problem->folder, EXERCISE_HANDOUT "/starter", main_of(exercise), NULL);
    g_autoptr(GBytes) starter = file_read(path, (gint64)g_bytes_get_size(main->content), NULL);
    return starter && g_bytes_equal(starter, main->content);
}

/* Where the main file is the starter's still, the work may be in a script of another name that it does not import. */
static const NamedFile *find_renamed(const Homework *homework, const HomeworkExercise *exercise, const FileSet *files,
                                     const NamedFile *main)
{
    if (!g_str_has_suffix(main->name, ".py") || !is_untouched_starter(exercise, main))
        return NULL;
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        g_autofree char *base = g_path_get_basename(file->name), *stem = naming_stem(file->name);
        if (file == main || !bundle_is_source(homework, file->name) || naming_is_test(file->name))
            continue;
        size_t size;
        const char *text = g_bytes_get_data(main->content, &size);
        if (!g_hash_table_contains(exercise->given, base) && !memmem(text ?: "", size, stem, strlen(stem)))
            return file;
    }
    return NULL;
}

char *versions_find(const Homework *homework, const HomeworkExercise *exercise, const FileSet *files)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        g_autofree char *key = version_key(homework, exercise, file->name);
        const NamedFile *first = key ? g_hash_table_lookup(firsts, key) : NULL;
        if (first && differ(first, file))
            return g_strconcat(first->name, " and ", file->name, NULL);
        if (key && !first)
            g_hash_table_insert(firsts, g_steal_pointer(&key), (void *)file);
    }
    const NamedFile *main = g_hash_table_lookup(firsts, MAIN_KEY);
    const NamedFile *renamed = main ? find_renamed(homework, exercise, files, main) : NULL;
    return renamed ? g_strconcat(main->name, " and ", renamed->name, NULL) : NULL;
}

FileSet *versions_keep(const Homework *homework, const HomeworkExercise *exercise, const FileSet *files,
                       const char *chosen)
{
    g_autofree char *chosen_key = version_key(homework, exercise, chosen);
    FileSet *kept = fileset_new();
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        g_autofree char *key = version_key(homework, exercise, file->name);
        if (!key || g_strcmp0(key, chosen_key) != 0 || g_str_equal(file->name, chosen))
            fileset_put(kept, file->name, file->content);
    }
    return kept;
}
