/* The first step: a submission's files under the names that its author meant, and an exercise's files over them. */
#include "grader/files/naming.h"
#include "grader/files/notebook.h"
#include "runner/build/command.h"
#include "runner/build/java.h"
#include "runner/build/sketch.h"
#include "runner/build/source_text.h"

#define WORD "([\\w\\x80-\\xff-]++)"

static void replace_content(SketchFile *file, GBytes *content)
{
    g_bytes_unref(file->content);
    file->content = content;
}

static void read_code(Sketch *sketch, SketchFile *file)
{
    const Language *language = sketch->request->language;
    replace_content(file, source_code(file->content, language, &sketch->project->note));
    g_autofree char *text = bytes_text(file->content);
    file->code = dialect_blank(sketch->dialect, text, false);
    file->bare = dialect_blank(sketch->dialect, text, true);
}

/* make takes a carriage return for a part of the word before it. */
static void mend_makefile(Sketch *sketch, SketchFile *file)
{
    bool mended = false;
    g_autoptr(GBytes) plain = source_text(file->content, false, &mended);
    g_autofree char *text = bytes_text(plain);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    char *joined = g_strjoinv("\n", lines);
    replace_content(file, g_bytes_new_take(joined, strlen(joined)));
    if (!g_str_has_suffix(file->name, "makefile") || file->is_provided)
        sketch_rename(sketch, file, "Makefile");
}

static void rename_with(Sketch *sketch, SketchFile *file, const char *stem)
{
    g_autofree char *extension = naming_extension(file->name);
    bool keeps_extension = dialect_is_c(sketch->dialect) && (file->is_header || naming_is_c_source(file->name));
    const char *suffix = keeps_extension ? extension : sketch->request->language->suffix;
    g_autofree char *base = g_strconcat(stem, ".", suffix, NULL);
    sketch_rename(sketch, file, base);
}

static bool is_damaged_notebook(const SketchFile *file)
{
    g_autofree char *extension = naming_extension(file->name);
    if (!file->is_source || !g_str_equal(extension, "ipynb"))
        return false;
    bool mended = false;
    g_autoptr(GBytes) text = source_text(file->content, true, &mended);
    g_autoptr(GBytes) code = notebook_code(text);
    return !code;
}

static void mend_file(Sketch *sketch, SketchFile *file)
{
    file->is_source = dialect_takes(sketch->request->language, file->name);
    file->is_header = dialect_is_c(sketch->dialect) && naming_is_c_header(file->name);
    if (naming_is_makefile(file->name))
        mend_makefile(sketch, file);
    if (!file->is_source && !file->is_header)
        return;
    if (is_damaged_notebook(file))
        sketch->damaged = file->own_name;
    read_code(sketch, file);
    g_autofree char *stem = naming_stem(file->name);
    rename_with(sketch, file, stem);
    if (!g_str_equal(sketch->dialect->suffix, "java"))
        return;
    g_auto(JavaNames) names = java_names(file->content);
    file->main_class = g_steal_pointer(&names.main_class);
    if (names.has_public_type)
        sketch_rename(sketch, file, names.file);
}

/* Gathering takes off a folder that holds all the rest, though the exercise may expect it. NULL if none is missing. */
static char *lost_folder(const ProjectRequest *request)
{
    const char *makefile = request->provided ? survey_makefile(request->provided) : NULL;
    bool makefile_names_src = makefile && bytes_contain(fileset_find(request->provided, makefile), "src/");
    bool build_names_src = request->build && strstr(request->build, "src/");
    g_autofree char *folder = NULL;
    if (request->main && strchr(request->main, '/'))
        folder = g_path_get_dirname(request->main);
    else if (makefile_names_src || build_names_src)
        folder = g_strdup("src");
    if (!folder || !fileset_check_name(folder, NULL) || fileset_has_folder(request->files, folder))
        return NULL;
    return g_steal_pointer(&folder);
}

/* The notebook is kept, since its export may call IPython. */
static bool is_export_of_notebook(const FileSet *files, const NamedFile *file)
{
    if (!g_str_has_suffix(file->name, ".py"))
        return false;
    g_autofree char *name = g_strdup_printf("%.*sipynb", (int)(strlen(file->name) - strlen("py")), file->name);
    GBytes *notebook = fileset_find(files, name);
    return notebook && notebook_is_exported_as(notebook, file->content);
}

static void add_submission(Sketch *sketch)
{
    const FileSet *files = sketch->request->files;
    g_autofree char *folder = lost_folder(sketch->request);
    /* The linker could not write ./program in the place of a folder. */
    bool is_linked = g_strcmp0(*sketch->request->language->run, "./program") == 0 && !sketch->request->build;
    if (!folder && is_linked && fileset_has_folder(files, "program"))
        folder = g_strdup("project");
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        g_autofree char *name = g_build_filename(folder ?: "", file->name, NULL);
        if (!is_export_of_notebook(files, file))
            sketch_add(sketch, name, file->name, file->content);
    }
    for (guint i = 0; i < sketch->files->len; i++)
        mend_file(sketch, sketch->files->pdata[i]);
}

/* A lone source is saved as the exercise's main, unless the exercise brings that file itself. */
static void name_lone_source(Sketch *sketch)
{
    const ProjectRequest *request = sketch->request;
    if (!request->main || (request->provided && fileset_find(request->provided, request->main)))
        return;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        if (file->is_source)
            g_ptr_array_add(naming_is_test(file->name) ? tests : sources, file);
    }
    /* Beside unit tests the author's own do not count. Elsewhere test.py may be the program, and the other its helper.
     */
    if (sources->len == 0 || !request->is_library)
        g_ptr_array_extend(sources, tests, NULL, NULL);
    if (sources->len == 1)
        sketch_save_as_main(sketch, sources->pdata[0]);
}

/* "list.h" for src/List (2).h. */
static char *plain_base(const char *name)
{
    g_autofree char *stem = naming_plain_stem(name);
    g_autofree char *extension = naming_extension(name);
    g_autofree char *base = g_strconcat(stem, ".", extension, NULL);
    return g_ascii_strdown(base, -1);
}

static bool is_in_the_way(const FileSet *provided, const char *name)
{
    if (fileset_has_folder(provided, name))
        return true;
    g_autofree char *path = g_strdup(name);
    while (!fileset_find(provided, path)) {
        char *slash = strrchr(path, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

static bool share_a_folder(const char *one, const char *other)
{
    g_autofree char *first = g_path_get_dirname(one);
    g_autofree char *second = g_path_get_dirname(other);
    return g_str_equal(first, second);
}

/* A student's copy of a provided file loses to it. Where all sources are compiled together, that holds in any folder.
 */
static void drop_copies(Sketch *sketch, const FileSet *provided)
{
    g_autoptr(GHashTable) bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < fileset_count(provided); i++) {
        const NamedFile *file = fileset_at(provided, i);
        g_autofree char *base = g_path_get_basename(file->name);
        g_hash_table_insert(bases, g_ascii_strdown(base, -1), (void *)file);
    }
    bool is_flat = dialect_is_c(sketch->dialect) || g_str_equal(sketch->dialect->suffix, "java");
    for (guint i = sketch->files->len; i-- > 0;) {
        SketchFile *file = sketch->files->pdata[i];
        g_autofree char *base = plain_base(file->name);
        const NamedFile *original = g_hash_table_lookup(bases, base);
        bool is_copy = original && file->is_source && (is_flat || share_a_folder(file->name, original->name));
        bool is_second_makefile = naming_is_makefile(file->name) && survey_makefile(provided);
        if (is_in_the_way(provided, file->name) || is_copy || is_second_makefile)
            sketch_remove(sketch, file);
        else if (original && file->is_header)
            replace_content(file, g_bytes_ref(original->content));
    }
}

static void add_provided(Sketch *sketch, const FileSet *provided)
{
    drop_copies(sketch, provided);
    guint first = sketch->files->len;
    for (size_t i = 0; i < fileset_count(provided); i++) {
        const NamedFile *file = fileset_at(provided, i);
        sketch_add(sketch, file->name, file->name, file->content)->is_provided = true;
    }
    for (guint i = first; i < sketch->files->len; i++)
        mend_file(sketch, sketch->files->pdata[i]);
}

/* From each word by which a source or Makefile may name a file, in lower case, to that word as it is written. */
static GHashTable *words_in_use(const Sketch *sketch)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < sketch->files->len; i++) {
        const SketchFile *file = sketch->files->pdata[i];
        g_autofree char *text = NULL;
        if (naming_is_makefile(file->name)) {
            text = bytes_text(file->content);
        } else if (file->code && sketch->dialect->imports) {
            g_auto(GStrv) imports = sketch_captures(sketch->dialect->imports, file->code);
            text = g_strjoinv(" ", imports);
        }
        g_auto(GStrv) found = sketch_captures(WORD, text ?: "");
        for (GStrv word = found; *word; word++)
            g_hash_table_insert(words, g_ascii_strdown(*word, -1), g_strdup(*word));
    }
    return words;
}

static const char *word_for(GHashTable *words, const char *stem)
{
    g_autofree char *lower = g_ascii_strdown(stem, -1);
    return g_hash_table_lookup(words, lower);
}

/* "helper (2).py" is helper.py if that is what the others ask for. A name such as lab-2.c is otherwise left alone. */
static void drop_copy_marks(Sketch *sketch)
{
    g_autoptr(GHashTable) words = words_in_use(sketch);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sketch->files->len; i++) {
        char *base = plain_base(((SketchFile *)sketch->files->pdata[i])->name);
        g_hash_table_replace(counts, base, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, base)) + 1));
    }
    for (guint i = 0; i < sketch->files->len; i++) {
        SketchFile *file = sketch->files->pdata[i];
        g_autofree char *base = plain_base(file->name);
        if (!file->code || file->is_provided || GPOINTER_TO_INT(g_hash_table_lookup(counts, base)) > 1)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        g_autofree char *plain = naming_plain_stem(file->name);
        bool is_marked = !g_str_equal(stem, plain) && !word_for(words, stem);
        const char *asked = word_for(words, plain);
        if (is_marked && (asked || sketch->request->is_library))
            rename_with(sketch, file, plain);
    }
}

void sketch_lay_out(Sketch *sketch)
{
    add_submission(sketch);
    name_lone_source(sketch);
    if (sketch->request->provided)
        add_provided(sketch, sketch->request->provided);
    drop_copy_marks(sketch);
}
