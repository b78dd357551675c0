/* A sorted array of files, its digest, and its form as a zip. */
#include "grader/files/fileset.h"

#include "grader/base/archive.h"
#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/base/zip.h"

#define MAX_NAME 1024 /* bytes in a whole name */
#define MAX_PART 255  /* bytes between two slashes, as on disk */
#define NAME_SHOWN 200

/* Above anything that the settings let in. It only bounds the cost of decoding a damaged set. */
#define MAX_DECODED GIB

struct FileSet {
    GArray *files; /* of NamedFile, by name */
};

static void file_clear(void *data)
{
    NamedFile *file = data;
    g_free(file->name);
    g_bytes_unref(file->content);
}

FileSet *fileset_new(void)
{
    FileSet *set = g_atomic_rc_box_new(FileSet);
    set->files = g_array_new(FALSE, FALSE, sizeof(NamedFile));
    g_array_set_clear_func(set->files, file_clear);
    return set;
}

FileSet *fileset_ref(FileSet *set)
{
    return g_atomic_rc_box_acquire(set);
}

static void set_clear(void *data)
{
    FileSet *set = data;
    g_array_unref(set->files);
}

void fileset_unref(FileSet *set)
{
    g_atomic_rc_box_release_full(set, set_clear);
}

static bool has_control(const char *name)
{
    for (; *name; name = g_utf8_next_char(name))
        if (g_unichar_iscntrl(g_utf8_get_char(name)))
            return true;
    return false;
}

/* The end of a sentence that says what is wrong with a name, or NULL. */
static const char *name_fault(const char *name)
{
    if (strlen(name) > MAX_NAME)
        return "has too long a name. Shorten it.";
    if (!g_utf8_validate(name, -1, NULL) || has_control(name))
        return "has a name that is not plain UTF-8 text. Rename it.";
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    if (*name == '/' || g_strv_contains((const char *const *)parts, ".."))
        return "lies outside the project's folder. Pack that folder alone, with relative names.";
    if (g_strv_length(parts) > FILESET_MAX_DEPTH + 1)
        return "is nested more than " G_STRINGIFY(FILESET_MAX_DEPTH) " folders deep. Move it up, or remove it.";
    if (!*name || strchr(name, '\\'))
        return "has an empty name, or a backslash in it. Rename it.";
    for (GStrv part = parts; *part; part++) {
        if (strlen(*part) > MAX_PART)
            return "has too long a name. Shorten it.";
        if (!**part || g_str_equal(*part, "."))
            return "does not have a name like src/main.c. Rename it.";
    }
    return NULL;
}

bool fileset_check_name(const char *name, GError **error)
{
    const char *fault = name_fault(name);
    if (!fault)
        return true;
    g_autofree char *shown = text_visible(name, (gssize)strnlen(name, NAME_SHOWN));
    return fail(error, ERROR_INVALID, "The file \"%s\" %s", shown, fault);
}

size_t fileset_count(const FileSet *set)
{
    return set->files->len;
}

const NamedFile *fileset_at(const FileSet *set, size_t index)
{
    return &g_array_index(set->files, NamedFile, index);
}

/* The index of the first file whose name is not below `name`. */
static size_t position_of(const FileSet *set, const char *name)
{
    size_t low = 0, high = fileset_count(set);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(fileset_at(set, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GBytes *fileset_find(const FileSet *set, const char *name)
{
    size_t index = position_of(set, name);
    if (index == fileset_count(set) || !g_str_equal(fileset_at(set, index)->name, name))
        return NULL;
    return fileset_at(set, index)->content;
}

bool fileset_has_folder(const FileSet *set, const char *name)
{
    g_autofree char *prefix = g_strconcat(name, "/", NULL);
    size_t index = position_of(set, prefix);
    return index < fileset_count(set) && g_str_has_prefix(fileset_at(set, index)->name, prefix);
}

void fileset_remove(FileSet *set, const char *name)
{
    if (fileset_find(set, name))
        g_array_remove_index(set->files, position_of(set, name));
}

void fileset_put(FileSet *set, const char *name, GBytes *content)
{
    /* Copied first, since the arguments may be those of the file that it replaces. */
    NamedFile file = {g_strdup(name), g_bytes_ref(content)};
    fileset_remove(set, file.name);
    g_array_insert_val(set->files, position_of(set, file.name), file);
}

gint64 fileset_size(const FileSet *set)
{
    gint64 size = 0;
    for (size_t i = 0; i < fileset_count(set); i++)
        size += (gint64)g_bytes_get_size(fileset_at(set, i)->content);
    return size;
}

Digest fileset_digest(const FileSet *set)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < fileset_count(set); i++) {
        const NamedFile *file = fileset_at(set, i);
        g_string_append_printf(list, "%s  %s\n", digest_bytes(file->content).hex, file->name);
    }
    return digest_sha256(list->str, list->len);
}

GBytes *fileset_encode(const FileSet *set, GError **error)
{
    g_autoptr(Zip) zip = zip_create();
    for (size_t i = 0; i < fileset_count(set); i++) {
        const NamedFile *file = fileset_at(set, i);
        zip_add(zip, file->name, g_bytes_get_data(file->content, NULL), g_bytes_get_size(file->content));
    }
    GBytes *encoded = zip_finish(zip);
    if (!encoded)
        fail(error, ERROR_FAILED, "The submission's files cannot be packed as a zip.");
    return encoded;
}

FileSet *fileset_decode(GBytes *zip, GError **error)
{
    g_autoptr(ArchiveReader) reader = archive_reader_open_bytes(zip, &(ArchiveOptions){.zip_only = true}, error);
    if (!reader)
        return NULL;
    g_autoptr(FileSet) set = fileset_new();
    gint64 room = MAX_DECODED;
    GError *cause = NULL;
    for (const ArchiveMember *member; (member = archive_reader_next(reader, &cause));) {
        if (!fileset_check_name(member->name ?: "", error))
            return NULL;
        g_autoptr(GBytes) content = archive_reader_read(reader, room, error);
        if (!content)
            return NULL;
        room -= (gint64)g_bytes_get_size(content);
        fileset_put(set, member->name, content);
    }
    if (cause) {
        g_propagate_error(error, cause);
        return NULL;
    }
    return g_steal_pointer(&set);
}
