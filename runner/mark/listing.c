/* Listing a folder, or unpacking an archive into a spool. */
#include "runner/mark/listing.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/files/fileset.h"
#include "grader/files/litter.h"
#include "grader/store/atomic.h"

#define MAX_EXPORT_FILES 1000000
#define MAX_EXPORT_SIZE (16 * GIB)

static void file_free(void *data)
{
    ListedFile *file = data;
    g_free(file->name);
    g_free(file->path);
    g_free(file->target);
    g_free(file->fault);
    g_free(file);
}

void listing_free(Listing *listing)
{
    g_ptr_array_unref(listing->files);
    g_free(listing->wrapper);
    g_clear_pointer(&listing->spool, spool_free);
    g_free(listing);
}

static ListedFile *add_file(Listing *listing, const char *name, MemberKind kind, GError **error)
{
    if (listing->files->len >= MAX_EXPORT_FILES) {
        fail(error, ERROR_TOO_BIG, "It has more than %d files. Export one group at a time.", MAX_EXPORT_FILES);
        return NULL;
    }
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    ListedFile *file = g_new(ListedFile, 1);
    *file = (ListedFile){.name = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC), .kind = kind};
    g_ptr_array_add(listing->files, file);
    return file;
}

/* What archivers, desktops and git add. Other litter is listed, so that a student who handed in only that has a row. */
static bool is_clutter(const char *name)
{
    static GRegex *clutter;
    if (!clutter)
        clutter = g_regex_new("(^|/)(\\.[^./]|(__MACOSX|Thumbs\\.db|desktop\\.ini)(/|$))", G_REGEX_RAW, 0, NULL);
    return !*name || g_regex_match(clutter, name, 0, NULL);
}

static gint64 largest_file(const Listing *listing)
{
    return MAX(listing->settings->max_archive, listing->settings->max_project);
}

static bool spool_member(Listing *listing, ArchiveReader *reader, ListedFile *file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = archive_reader_read(reader, largest_file(listing), &cause);
    if (!content) {
        file->fault = g_strdup(cause->message);
        return true;
    }
    file->offset = spool_size(listing->spool);
    file->size = (gint64)g_bytes_get_size(content);
    if (file->offset + file->size > MAX_EXPORT_SIZE) {
        g_autofree char *most = size_text(MAX_EXPORT_SIZE);
        return fail(error, ERROR_TOO_BIG, "It unpacks to more than %s. Export one group at a time.", most);
    }
    return spool_write(listing->spool, file->offset, g_bytes_get_data(content, NULL), file->size, error);
}

static bool list_member(Listing *listing, ArchiveReader *reader, const ArchiveMember *member, GError **error)
{
    if (!member->name)
        return fail(error, ERROR_INVALID, "The name of a file in it is damaged. Download it again.");
    g_autofree char *name = g_strdup(member->name + (g_str_has_prefix(member->name, "./") ? 2 : 0));
    if (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';
    if (is_clutter(name) || g_str_equal(name, "."))
        return true;
    ListedFile *file = add_file(listing, name, member->kind, error);
    if (!file)
        return false;
    file->target = g_strdup(member->target);
    return member->kind != MEMBER_FILE || spool_member(listing, reader, file, error);
}

static bool list_archive(Listing *listing, const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "Cannot read it");
    if (!atomic_make_folder(listing->settings->cache, 0700, error))
        return false;
    listing->spool = spool_new(listing->settings->cache);
    const ArchiveOptions options = {.code_page = listing->code_page};
    GError *cause = NULL;
    g_autoptr(ArchiveReader) reader = archive_reader_open_fd(fd, &options, &cause);
    for (const ArchiveMember *member; reader && (member = archive_reader_next(reader, &cause));)
        if (!list_member(listing, reader, member, error))
            return false;
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static MemberKind kind_of(const struct stat *info)
{
    if (S_ISDIR(info->st_mode))
        return MEMBER_FOLDER;
    if (S_ISLNK(info->st_mode))
        return MEMBER_SYMLINK;
    return S_ISREG(info->st_mode) ? MEMBER_FILE : MEMBER_OTHER;
}

static bool list_folder(Listing *listing, const char *folder, ListedFile *parent, int depth, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) entries = file_list(folder, parent ? &cause : error);
    if (!entries && parent)
        parent->fault = g_strdup(cause->message);
    if (!entries)
        return parent != NULL;
    for (GStrv entry = entries; *entry; entry++) {
        if (is_clutter(*entry) || (parent && litter_is_folder(*entry)))
            continue;
        g_autofree char *path = g_build_filename(folder, *entry, NULL);
        g_autofree char *name = parent ? g_strconcat(parent->name, "/", *entry, NULL) : g_strdup(*entry);
        /* A link at the top is the teacher's own, and is followed. */
        struct stat info;
        if ((parent ? lstat(path, &info) : stat(path, &info)) != 0)
            return fail_errno(error, "Cannot read %s", path);
        ListedFile *file = add_file(listing, name, kind_of(&info), error);
        if (!file)
            return false;
        file->path = g_strdup(path);
        file->target = file->kind == MEMBER_SYMLINK ? g_file_read_link(path, NULL) : NULL;
        if (file->kind == MEMBER_FOLDER && depth > FILESET_MAX_DEPTH)
            file->fault = g_strdup("It is nested too deep in other folders.");
        else if (file->kind == MEMBER_FOLDER && !list_folder(listing, path, file, depth + 1, error))
            return false;
    }
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(ListedFile *const *)a)->name, (*(ListedFile *const *)b)->name);
}

Listing *listing_open(const char *path, const char *code_page, const Settings *settings, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autoptr(Listing) listing = g_new(Listing, 1);
    *listing = (Listing){.settings = settings,
                         .code_page = code_page,
                         .files = g_ptr_array_new_with_free_func(file_free),
                         .wrapper = g_filename_display_basename(whole)};
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    bool listed = is_folder ? list_folder(listing, path, NULL, 0, error) : list_archive(listing, path, error);
    if (!listed)
        return NULL;
    g_ptr_array_sort(listing->files, by_name);
    return g_steal_pointer(&listing);
}

bool listing_is_wrapped(const Listing *listing)
{
    const GPtrArray *files = listing->files;
    const char *first = files->len > 0 ? ((ListedFile *)files->pdata[0])->name : "";
    size_t length = strcspn(first, "/");
    bool holds_something = false;
    for (guint i = 0; i < files->len; i++) {
        const ListedFile *file = files->pdata[i];
        if (file->kind == MEMBER_FOLDER && strlen(file->name) == length && i == 0)
            continue;
        if (strncmp(file->name, first, length) != 0 || file->name[length] != '/')
            return false;
        holds_something = true;
    }
    return holds_something;
}

void listing_unwrap(Listing *listing)
{
    GPtrArray *files = listing->files;
    const char *first = ((ListedFile *)files->pdata[0])->name;
    size_t length = strcspn(first, "/");
    g_free(listing->wrapper);
    listing->wrapper = g_strndup(first, length);
    /* An archive may or may not list the folder itself. */
    if (!first[length])
        g_ptr_array_remove_index(files, 0);
    for (guint i = 0; i < files->len; i++) {
        char *name = ((ListedFile *)files->pdata[i])->name;
        memmove(name, name + length + 1, strlen(name + length + 1) + 1);
    }
}

void listing_wrap(Listing *listing, const char *outer_wrapper)
{
    for (guint i = 0; i < listing->files->len; i++) {
        ListedFile *file = listing->files->pdata[i];
        g_autofree char *inner = file->name;
        file->name = g_strconcat(listing->wrapper, "/", inner, NULL);
    }
    g_free(listing->wrapper);
    listing->wrapper = g_strdup(outer_wrapper);
}

GBytes *listing_read(const Listing *listing, const ListedFile *file, GError **error)
{
    if (file->fault || file->kind != MEMBER_FILE) {
        fail(error, ERROR_INVALID, "%s", file->fault ?: "It is not a plain file.");
        return NULL;
    }
    if (file->path)
        return file_read(file->path, largest_file(listing), error);
    return spool_read(listing->spool, file->offset, file->size, error);
}
