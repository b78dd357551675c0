/* A sketch's list of files. */
#include "runner/build/sketch.h"

#include "grader/files/naming.h"

static void file_free(void *data)
{
    SketchFile *file = data;
    g_free(file->name);
    g_bytes_unref(file->content);
    g_free(file->code);
    g_free(file->bare);
    g_free(file->main_class);
    g_ptr_array_unref(file->uses);
    g_free(file);
}

Sketch sketch_new(const ProjectRequest *request, Project *project)
{
    return (Sketch){.request = request,
                    .dialect = dialect_of(request->language),
                    .project = project,
                    .files = g_ptr_array_new_with_free_func(file_free),
                    .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
}

void sketch_clear(Sketch *sketch)
{
    g_hash_table_unref(sketch->by_name);
    g_ptr_array_unref(sketch->files);
}

SketchFile *sketch_add(Sketch *sketch, const char *name, const char *own_name, GBytes *content)
{
    SketchFile *file = g_new(SketchFile, 1);
    *file = (SketchFile){
        .name = g_strdup(name), .own_name = own_name, .content = g_bytes_ref(content), .uses = g_ptr_array_new()};
    g_ptr_array_add(sketch->files, file);
    g_hash_table_insert(sketch->by_name, file->name, file);
    return file;
}

void sketch_remove(Sketch *sketch, SketchFile *file)
{
    g_hash_table_remove(sketch->by_name, file->name);
    g_ptr_array_remove(sketch->files, file);
}

SketchFile *sketch_find(const Sketch *sketch, const char *name)
{
    return g_hash_table_lookup(sketch->by_name, name);
}

static bool has_folder(const Sketch *sketch, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "/", NULL);
    for (guint i = 0; i < sketch->files->len; i++)
        if (g_str_has_prefix(((SketchFile *)sketch->files->pdata[i])->name, prefix))
            return true;
    return false;
}

void sketch_rename(Sketch *sketch, SketchFile *file, const char *base)
{
    const char *slash = strrchr(file->name, '/');
    g_autofree char *name = g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - file->name) : 0, file->name, base);
    if (sketch_find(sketch, name) || !fileset_check_name(name, NULL) || has_folder(sketch, name))
        return;
    g_hash_table_remove(sketch->by_name, file->name);
    g_free(file->name);
    file->name = g_steal_pointer(&name);
    g_hash_table_insert(sketch->by_name, file->name, file);
}

void sketch_save_as_main(Sketch *sketch, SketchFile *file)
{
    const ProjectRequest *request = sketch->request;
    /* Java's files are named after their classes. */
    if (!request->main || g_str_equal(sketch->dialect->suffix, "java"))
        return;
    g_autofree char *wanted = naming_extension(request->main);
    g_autofree char *extension = naming_extension(file->name);
    bool is_notebook = g_str_equal(wanted, "ipynb") && g_str_equal(extension, "py");
    if (*wanted && !is_notebook && !g_str_equal(wanted, extension))
        return;
    g_autofree char *stem = naming_stem(request->main);
    g_autofree char *base = g_strconcat(stem, ".", extension, NULL);
    sketch_rename(sketch, file, base);
}

GHashTable *sketch_reach(const SketchFile *from)
{
    GHashTable *reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_hash_table_add(reached, (void *)from);
    g_ptr_array_add(pending, (void *)from);
    while (pending->len > 0) {
        const SketchFile *file = g_ptr_array_steal_index(pending, pending->len - 1);
        for (guint i = 0; i < file->uses->len; i++)
            if (g_hash_table_add(reached, file->uses->pdata[i]))
                g_ptr_array_add(pending, file->uses->pdata[i]);
    }
    return reached;
}

bool sketch_matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

GStrv sketch_captures(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *captures = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(captures, g_match_info_fetch(match, 1));
    g_ptr_array_add(captures, NULL);
    return (GStrv)g_ptr_array_free(captures, FALSE);
}
