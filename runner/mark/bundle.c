/* Unpacking an attempt: its archives, the marks that sites and browsers add to names, and documents. */
#include "runner/mark/bundle.h"

#include <string.h>

#include "grader/base/text.h"
#include "grader/files/gather.h"
#include "grader/files/naming.h"
#include "grader/files/survey.h"
#include "runner/mark/names.h"

#define MAX_ARCHIVES 20  /* side by side */
#define MAX_UNPACKINGS 3 /* of archives within archives */

static const char *const DOCUMENTS[] = {"pdf", "doc",  "docx", "odt", "rtf", "pages",
                                        "ppt", "pptx", "odp",  "mp4", "mov", NULL};
static const char *const FOREIGN_ARCHIVES[] = {"rar", "7z", "bz2", "xz", NULL};

static bool has_extension(const char *name, const char *const *extensions)
{
    g_autofree char *extension = naming_extension(name);
    return g_strv_contains(extensions, extension);
}

bool bundle_is_source(const Homework *homework, const char *name)
{
    return survey_language_of(name, homework->extensions) != NULL;
}

bool bundle_is_code(const Homework *homework, const char *name)
{
    return bundle_is_source(homework, name) || naming_is_c_header(name);
}

bool bundle_has_code(const Homework *homework, const FileSet *files)
{
    for (size_t i = 0; i < fileset_count(files); i++)
        if (bundle_is_code(homework, fileset_at(files, i)->name))
            return true;
    return false;
}

void bundle_free(Bundle *bundle)
{
    fileset_unref(bundle->files);
    g_ptr_array_unref(bundle->documents);
    g_ptr_array_unref(bundle->unpacked);
    g_free(bundle->fault);
    g_free(bundle);
}

/* The first fault is enough to send a person to look. */
static void add_fault(Bundle *bundle, const char *name, const char *cause)
{
    g_autofree char *shown = text_quote(name);
    if (!bundle->fault)
        bundle->fault = g_strdup_printf("%s%s%s", shown, *name ? " cannot be opened: " : "", cause);
}

static bool is_archive(const char *name)
{
    return gather_is_archive(name, NULL) || g_str_has_suffix(name, ".tar");
}

static bool gather_upload(Bundle *bundle, Gatherer *gatherer, const Listing *listing, const ExportFile *file,
                          GError **error)
{
    if (file->listed->kind == MEMBER_SYMLINK)
        return gather_link(gatherer, file->name, file->listed->target ?: "", error);
    if (has_extension(file->name, DOCUMENTS)) {
        g_ptr_array_add(bundle->documents, g_path_get_basename(file->name));
        return true;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = listing_read(listing, file->listed, &cause);
    if (content)
        return gather_file(gatherer, file->name, content, error);
    add_fault(bundle, file->name, cause->message);
    return true;
}

static FileSet *gather_uploads(Bundle *bundle, const Listing *listing, const ExportAttempt *attempt, GError **error)
{
    g_autoptr(Gatherer) gatherer = gatherer_new(listing->settings, listing->code_page);
    for (guint i = 0; i < attempt->files->len; i++)
        if (!gather_upload(bundle, gatherer, listing, attempt->files->pdata[i], error))
            return NULL;
    return gather_finish_as_packed(gatherer, error);
}

bool bundle_mentions(const FileSet *files, const char *name)
{
    for (size_t i = 0; i < fileset_count(files); i++) {
        size_t size;
        const void *data = g_bytes_get_data(fileset_at(files, i)->content, &size);
        bool is_other = !g_str_equal(fileset_at(files, i)->name, name) && !is_archive(fileset_at(files, i)->name);
        if (is_other && size > 0 && memmem(data, size, name, strlen(name)))
            return true;
    }
    return false;
}

/* Whether the number in task-2.py is the student's own: it tells the exercise, or the program uses that name. */
static bool needs_its_number(const Homework *homework, const FileSet *files, const char *name, const char *plain)
{
    g_autofree char *stem = name_stem(name), *plain_stem = name_stem(plain);
    for (guint i = 0; i < homework->count; i++)
        for (GStrv wanted = homework->exercises[i].names; *wanted; wanted++)
            if (name_has_words(stem, *wanted) && !name_has_words(plain_stem, *wanted))
                return true;
    return bundle_mentions(files, name);
}

/* helper-1.py must be helper.py again, or importing it fails. Files that would then share a name keep theirs. */
static void remove_copy_marks(const Homework *homework, FileSet *files, bool renumbered)
{
    g_autoptr(GHashTable) renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < fileset_count(files); i++) {
        const char *name = fileset_at(files, i)->name;
        if (strchr(name, '/') || !strpbrk(name, "(-"))
            continue;
        g_autofree char *plain = name_without_copy_mark(name, renumbered);
        if (fileset_find(files, plain) || needs_its_number(homework, files, name, plain))
            continue;
        char *sole = g_hash_table_contains(renamed, plain) ? NULL : g_strdup(name);
        g_hash_table_insert(renamed, g_steal_pointer(&plain), sole);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, renamed);
    for (void *plain, *name; g_hash_table_iter_next(&each, &plain, &name);) {
        if (!name)
            continue;
        fileset_put(files, plain, fileset_find(files, name));
        fileset_remove(files, name);
    }
}

/* Whether an archive has code, or maybe an archive of code, that was not handed in beside it as well. */
static bool adds_code(const Homework *homework, const FileSet *inner, const FileSet *files)
{
    for (size_t i = 0; i < fileset_count(inner); i++) {
        const NamedFile *file = fileset_at(inner, i);
        g_autofree char *base = g_path_get_basename(file->name);
        GBytes *beside = fileset_find(files, base);
        bool is_copy = beside && g_bytes_equal(beside, file->content);
        if (!is_copy && (bundle_is_code(homework, file->name) || is_archive(file->name)))
            return true;
    }
    return false;
}

static char *folder_for(const NamedFile *archive)
{
    size_t stem = strlen(archive->name) - strlen(".tar");
    gather_is_archive(archive->name, &stem);
    return g_strdup_printf("%.*s/", (int)stem, archive->name);
}

static FileSet *open_archive(const Listing *listing, const NamedFile *archive, GError **error)
{
    g_autofree char *folder = folder_for(archive);
    g_autoptr(Gatherer) gatherer = gatherer_new(listing->settings, listing->code_page);
    if (!gather_archive(gatherer, folder, archive->content, error))
        return NULL;
    return gather_finish_as_packed(gatherer, error);
}

/* An archive without code, beside other files, may be the program's data. It stays as it is. */
static void unpack(Bundle *bundle, const Homework *homework, const Listing *listing, const NamedFile *archive,
                   FileSet *into)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(FileSet) inner = open_archive(listing, archive, &cause);
    if (!inner) {
        add_fault(bundle, archive->name, cause->message);
    } else if (fileset_count(bundle->files) > 1 && !adds_code(homework, inner, bundle->files)) {
        fileset_put(into, archive->name, archive->content);
    } else if (fileset_size(into) + fileset_size(inner) > listing->settings->max_archive) {
        add_fault(bundle, archive->name, "Together the archives are too large.");
    } else {
        g_ptr_array_add(bundle->unpacked, folder_for(archive));
        for (size_t i = 0; i < fileset_count(inner); i++) {
            const NamedFile *file = fileset_at(inner, i);
            GBytes *loose = fileset_find(bundle->files, file->name) ?: fileset_find(into, file->name);
            if (loose && !g_bytes_equal(loose, file->content))
                add_fault(bundle, archive->name, "It has another version of a file that was handed in beside it.");
            fileset_put(into, file->name, loose ?: file->content);
        }
    }
}

/* One round, which may bring more archives to light. Returns whether it met any. */
static bool unpack_archives(Bundle *bundle, const Homework *homework, const Listing *listing)
{
    FileSet *files = fileset_new();
    guint met = 0;
    for (size_t i = 0; i < fileset_count(bundle->files); i++) {
        const NamedFile *file = fileset_at(bundle->files, i);
        met += is_archive(file->name);
        if (is_archive(file->name) && met > MAX_ARCHIVES)
            add_fault(bundle, file->name, "There are more than " G_STRINGIFY(MAX_ARCHIVES) " archives.");
        else if (is_archive(file->name))
            unpack(bundle, homework, listing, file, files);
        else if (has_extension(file->name, FOREIGN_ARCHIVES))
            add_fault(bundle, file->name, "Only zip and tar.gz archives are read.");
        else if (has_extension(file->name, DOCUMENTS))
            g_ptr_array_add(bundle->documents, g_path_get_basename(file->name));
        else
            fileset_put(files, file->name, file->content);
    }
    fileset_unref(bundle->files);
    bundle->files = files;
    return met > 0;
}

Bundle *bundle_open(const Homework *homework, const CourseExport *export, const ExportAttempt *attempt)
{
    Bundle *bundle = g_new0(Bundle, 1);
    bundle->documents = g_ptr_array_new_with_free_func(g_free);
    bundle->unpacked = g_ptr_array_new_with_free_func(g_free);
    if (attempt->has_text)
        g_ptr_array_add(bundle->documents, g_strdup("a text typed on the site"));
    g_autoptr(GError) cause = NULL;
    bundle->files = gather_uploads(bundle, export->listing, attempt, &cause);
    if (!bundle->files) {
        add_fault(bundle, "", cause->message);
        bundle->files = fileset_new();
    }
    remove_copy_marks(homework, bundle->files, export->site->renumbers);
    for (int round = 0; round <= MAX_UNPACKINGS; round++)
        if (!unpack_archives(bundle, homework, export->listing))
            break;
    return bundle;
}
