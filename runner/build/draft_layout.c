/* The first step: a submission's files under the names that its author meant, and an exercise's files over them. */
#include "grader/files/naming.h"
#include "runner/build/command.h"
#include "runner/build/draft.h"
#include "runner/build/java.h"
#include "runner/build/source_text.h"

#define WORD "([\\w\\x80-\\xff-]++)"

static void replace_content(DraftFile *file, GBytes *content)
{
    g_bytes_unref(file->content);
    file->content = content;
}

static void read_code(Draft *draft, DraftFile *file)
{
    const Language *language = draft->request->language;
    replace_content(file, source_code(file->content, language, &draft->project->note));
    g_autofree char *text = bytes_text(file->content);
    file->code = dialect_blank(draft->dialect, text, false);
    file->bare = dialect_blank(draft->dialect, text, true);
}

/* make takes a carriage return for a part of the word before it. */
static void mend_makefile(Draft *draft, DraftFile *file)
{
    bool mended = false;
    g_autoptr(GBytes) plain = source_text(file->content, false, &mended);
    g_autofree char *text = bytes_text(plain);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    char *joined = g_strjoinv("\n", lines);
    replace_content(file, g_bytes_new_take(joined, strlen(joined)));
    if (!g_str_has_suffix(file->name, "makefile") || file->is_provided)
        draft_rename(draft, file, "Makefile");
}

static void rename_with(Draft *draft, DraftFile *file, const char *stem)
{
    g_autofree char *extension = naming_extension(file->name);
    bool keeps_extension = dialect_is_c(draft->dialect) && (file->is_header || naming_is_c_source(file->name));
    const char *suffix = keeps_extension ? extension : draft->request->language->suffix;
    g_autofree char *base = g_strconcat(stem, ".", suffix, NULL);
    draft_rename(draft, file, base);
}

static void mend_file(Draft *draft, DraftFile *file)
{
    file->is_source = dialect_takes(draft->request->language, file->name);
    file->is_header = dialect_is_c(draft->dialect) && naming_is_c_header(file->name);
    if (naming_is_makefile(file->name))
        mend_makefile(draft, file);
    if (!file->is_source && !file->is_header)
        return;
    read_code(draft, file);
    g_autofree char *stem = naming_stem(file->name);
    rename_with(draft, file, stem);
    if (!g_str_equal(draft->dialect->suffix, "java"))
        return;
    g_auto(JavaNames) names = java_names(file->content);
    file->main_class = g_steal_pointer(&names.main_class);
    if (names.has_public_type)
        draft_rename(draft, file, names.file);
}

/* Gathering takes off a folder that holds all the rest, though the exercise may expect it. NULL if none is missing. */
static char *lost_folder(const ProjectRequest *request)
{
    const char *makefile = request->provided ? survey_makefile(request->provided) : NULL;
    g_autofree char *folder = NULL;
    if (request->main && strchr(request->main, '/'))
        folder = g_path_get_dirname(request->main);
    else if (makefile && bytes_contain(fileset_find(request->provided, makefile), "src/"))
        folder = g_strdup("src");
    else if (request->build && strstr(request->build, "src/"))
        folder = g_strdup("src");
    if (!folder || !fileset_check_name(folder, NULL) || fileset_has_folder(request->files, folder))
        return NULL;
    return g_steal_pointer(&folder);
}

static void add_submission(Draft *draft)
{
    const FileSet *files = draft->request->files;
    g_autofree char *folder = lost_folder(draft->request);
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        g_autofree char *name = g_build_filename(folder ?: "", file->name, NULL);
        draft_add(draft, name, file->name, file->content);
    }
    for (guint i = 0; i < draft->files->len; i++)
        mend_file(draft, draft->files->pdata[i]);
}

/* A lone source is saved as the exercise's main, unless the exercise brings that file itself. */
static void name_lone_source(Draft *draft)
{
    const ProjectRequest *request = draft->request;
    if (!request->main || (request->provided && fileset_find(request->provided, request->main)))
        return;
    DraftFile *lone = NULL;
    guint count = 0;
    for (guint i = 0; i < draft->files->len; i++) {
        DraftFile *file = draft->files->pdata[i];
        if (file->is_source) {
            lone = file;
            count++;
        }
    }
    if (count == 1)
        draft_save_as_main(draft, lone);
}

/* "list.h" for the provided list.h, wherever it lies and whatever marks its name has. */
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

/* A student's copy of a provided file loses to it. Where all sources are compiled together, that holds in any folder. */
static void drop_copies(Draft *draft, const FileSet *provided)
{
    g_autoptr(GHashTable) bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < fileset_count(provided); i++)
        g_hash_table_insert(bases, plain_base(fileset_at(provided, i)->name), fileset_at(provided, i)->content);
    for (guint i = draft->files->len; i-- > 0;) {
        DraftFile *file = draft->files->pdata[i];
        g_autofree char *base = plain_base(file->name);
        GBytes *original = g_hash_table_lookup(bases, base);
        bool is_copy = original && file->is_source && (!draft->dialect->is_script || !strchr(file->name, '/'));
        bool is_second_makefile = naming_is_makefile(file->name) && survey_makefile(provided);
        if (is_in_the_way(provided, file->name) || is_copy || is_second_makefile)
            draft_remove(draft, file);
        else if (original && file->is_header)
            replace_content(file, g_bytes_ref(original));
    }
}

static void add_provided(Draft *draft, const FileSet *provided)
{
    drop_copies(draft, provided);
    guint first = draft->files->len;
    for (size_t i = 0; i < fileset_count(provided); i++) {
        const NamedFile *file = fileset_at(provided, i);
        draft_add(draft, file->name, file->name, file->content)->is_provided = true;
    }
    for (guint i = first; i < draft->files->len; i++)
        mend_file(draft, draft->files->pdata[i]);
}

/* From each word by which a source or Makefile may name a file, in lower case, to that word as it is written. */
static GHashTable *words_in_use(const Draft *draft)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < draft->files->len; i++) {
        const DraftFile *file = draft->files->pdata[i];
        g_autofree char *text = NULL;
        if (naming_is_makefile(file->name)) {
            text = bytes_text(file->content);
        } else if (file->code && draft->dialect->imports) {
            g_auto(GStrv) imports = draft_captures(draft->dialect->imports, file->code);
            text = g_strjoinv(" ", imports);
        }
        g_auto(GStrv) found = draft_captures(WORD, text ?: "");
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
static void drop_copy_marks(Draft *draft)
{
    g_autoptr(GHashTable) words = words_in_use(draft);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < draft->files->len; i++) {
        char *base = plain_base(((DraftFile *)draft->files->pdata[i])->name);
        g_hash_table_replace(counts, base, GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, base)) + 1));
    }
    for (guint i = 0; i < draft->files->len; i++) {
        DraftFile *file = draft->files->pdata[i];
        g_autofree char *base = plain_base(file->name);
        if (!file->code || file->is_provided || GPOINTER_TO_INT(g_hash_table_lookup(counts, base)) > 1)
            continue;
        g_autofree char *stem = naming_stem(file->name);
        g_autofree char *plain = naming_plain_stem(file->name);
        bool is_marked = !g_str_equal(stem, plain) && !word_for(words, stem);
        const char *asked = word_for(words, plain);
        if (is_marked && (asked || draft->request->is_library))
            rename_with(draft, file, plain);
    }
}

void draft_lay_out(Draft *draft)
{
    add_submission(draft);
    name_lone_source(draft);
    if (draft->request->provided)
        add_provided(draft, draft->request->provided);
    drop_copy_marks(draft);
}
