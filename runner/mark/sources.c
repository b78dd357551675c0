/* Laying out the students' code, and finding twins. */
#include "runner/mark/sources.h"

#include <string.h>

#include "grader/base/hasher.h"
#include "grader/base/text.h"
#include "grader/files/naming.h"
#include "grader/files/notebook.h"

#define TWINS_NAMED 4

GBytes *sources_text(const NamedFile *file, char **name)
{
    g_autofree char *extension = naming_extension(file->name);
    GBytes *cells = g_str_equal(extension, "ipynb") ? notebook_code(file->content) : NULL;
    if (name) {
        const char *slash = strrchr(file->name, '/');
        g_autofree char *stem = naming_stem(file->name);
        *name = g_strdup_printf("%.*s%s.%s", slash ? (int)(slash + 1 - file->name) : 0, file->name, stem,
                                cells ? "py" : extension);
    }
    return cells ?: g_bytes_ref(file->content);
}

static char *digest_without_blanks(const NamedFile *file)
{
    g_autoptr(GBytes) content = sources_text(file, NULL);
    size_t size;
    const char *text = g_bytes_get_data(content, &size);
    text = text_skip_bom(text ?: "", &size);
    g_autoptr(GString) dense = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++)
        if (!g_ascii_isspace(text[i]))
            g_string_append_c(dense, text[i]);
    return g_strdup(digest_sha256(dense->str, dense->len).hex);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Of the code alone, so that renaming a file hides nothing. */
static char *fingerprint(const Homework *homework, const StudentProgram *program)
{
    const FileSet *files = program->work->files;
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < fileset_count(files); i++)
        if (bundle_is_code(homework, fileset_at(files, i)->name))
            g_ptr_array_add(digests, digest_without_blanks(fileset_at(files, i)));
    g_ptr_array_sort(digests, by_text);
    g_autoptr(Hasher) hasher = hasher_new();
    hasher_add_text(hasher, program->exercise->id);
    for (guint i = 0; i < digests->len; i++)
        hasher_add_text(hasher, digests->pdata[i]);
    return hasher_finish(hasher);
}

void sources_note_twin(Marking *marking, Student *student, const StudentProgram *program)
{
    if (!student->is_first)
        return;
    g_autofree char *key = fingerprint(marking->homework, program);
    GPtrArray *twins = g_hash_table_lookup(marking->twins, key);
    if (!twins) {
        twins = g_ptr_array_sized_new(1);
        g_hash_table_insert(marking->twins, g_steal_pointer(&key), twins);
    }
    /* Two attempts of one student may be the same. */
    if (twins->len == 0 || twins->pdata[twins->len - 1] != student)
        g_ptr_array_add(twins, student);
}

char *sources_twins_of(const Marking *marking, const Student *student, const StudentProgram *program)
{
    g_autofree char *key = fingerprint(marking->homework, program);
    const GPtrArray *twins = g_hash_table_lookup(marking->twins, key);
    if (!twins || twins->len < 2)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < twins->len && names->len < TWINS_NAMED; i++) {
        const Student *twin = twins->pdata[i];
        if (twin->entry != student->entry)
            g_ptr_array_add(names, student_label(twin));
    }
    return naming_list(names, twins->len - 1);
}

bool sources_write(const Marking *marking, const Student *student, const StudentProgram *program, GError **error)
{
    const Homework *homework = marking->homework;
    const FileSet *files = program->work->files;
    g_autofree char *exercise = homework->count > 1 ? g_strconcat(program->exercise->id, "/", NULL) : g_strdup("");
    for (size_t i = 0; files && i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        if (!bundle_is_code(homework, file->name))
            continue;
        g_autofree char *name = NULL;
        g_autoptr(GBytes) text = sources_text(file, &name);
        bool is_taken = fileset_find(files, name) || fileset_has_folder(files, name);
        g_autofree char *path =
            g_strconcat("sources/", student->folder, "/", exercise, is_taken ? file->name : name, NULL);
        if (!out_folder_write(marking->out, path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), NULL, error))
            return false;
    }
    return true;
}
