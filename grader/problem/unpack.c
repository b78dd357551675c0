/* Unpacking with libarchive. Symbolic links are made only after every file and folder, so nothing is written through
 * one; then each is resolved, and must end inside the folder. */
#include "grader/problem/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

/* Room for each case's files and notes, and for statements and solutions. */
#define MEMBERS_PER_CASE 5
#define OTHER_MEMBERS 10000
#define MAX_DEPTH 32

typedef struct {
    struct archive *archive;
    const Settings *settings;
    const char *folder; /* with no link in it */
    gint64 bytes, members;
    GHashTable *links; /* from a link's path to its target */
} Unpacker;

bool unpack_is_clutter(const char *name)
{
    return g_str_equal(name, "__MACOSX") || g_str_equal(name, ".DS_Store") || g_str_has_prefix(name, "._") ||
           g_ascii_strcasecmp(name, "Thumbs.db") == 0 || g_ascii_strcasecmp(name, "desktop.ini") == 0;
}

bool unpack_fail_too_big(const Settings *settings, GError **error)
{
    g_autofree char *most = size_text(settings->max_package);
    return fail(error, ERROR_TOO_BIG,
                "the package is larger than the limit of %s, unpacked. Make it smaller, or raise max_package.", most);
}

static bool fail_damaged(const Unpacker *unpacker, GError **error)
{
    const char *cause = archive_error_string(unpacker->archive);
    g_autofree char *shown = text_visible(cause ? cause : "it is cut short", -1);
    return fail(error, ERROR_INVALID, "this is not a whole zip or tar.gz archive (%s). Pack it again.", shown);
}

static bool fail_member(const char *name, const char *problem, GError **error)
{
    g_autofree char *shown = text_visible(name, -1);
    return fail(error, ERROR_INVALID, "the member \"%s\" %s", shown, problem);
}

static bool fail_to_make(const char *name, GError **error)
{
    if (errno == EEXIST || errno == ENOTDIR || errno == EISDIR || errno == ENOENT || errno == ENAMETOOLONG)
        return fail_member(name, "clashes with another, links to none, or has too long a name. Pack the folder again.",
                           error);
    return fail_errno(error, "cannot unpack the archive");
}

/* Sets *path to where a member goes, or leaves it NULL for clutter. */
static bool place(const Unpacker *unpacker, const char *name, char **path, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/\\", -1);
    if (*name == '/' || *name == '\\' || g_strv_contains((const char *const *)parts, ".."))
        return fail_member(name, "leaves the archive. Pack the problem's folder alone, with relative names.", error);
    if (g_strv_length(parts) > MAX_DEPTH)
        return fail_member(name, "is nested too deep. Remove it.", error);
    for (GStrv part = parts; *part; part++)
        if (unpack_is_clutter(*part))
            return true;
    g_autofree char *relative = g_strjoinv("/", parts);
    *path = g_canonicalize_filename(relative, unpacker->folder);
    return true;
}

static bool count_bytes(Unpacker *unpacker, gint64 bytes, GError **error)
{
    if (bytes > unpacker->settings->max_package - unpacker->bytes)
        return unpack_fail_too_big(unpacker->settings, error);
    unpacker->bytes += MAX(bytes, 0);
    return true;
}

/* The size in a header was counted before any byte was read; a member that outgrows it is counted as it comes. */
static bool write_file(Unpacker *unpacker, const char *name, const char *path, gint64 declared, GError **error)
{
    g_auto(Fd) fd =
        unlink(path) == 0 || errno == ENOENT ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644) : -1;
    if (fd < 0)
        return fail_to_make(name, error);
    char block[64 * KIB];
    la_ssize_t count;
    while ((count = archive_read_data(unpacker->archive, block, sizeof block)) > 0) {
        gint64 covered = CLAMP(declared, 0, count);
        declared -= covered;
        if (!count_bytes(unpacker, count - covered, error))
            return false;
        if (!fd_write_all(fd, block, count))
            return fail_to_make(name, error);
    }
    return count == 0 || fail_damaged(unpacker, error);
}

static bool write_hard_link(const Unpacker *unpacker, const char *name, const char *path, const char *target,
                            GError **error)
{
    g_autofree char *original = NULL;
    return place(unpacker, target, &original, error) &&
           (!original || link(original, path) == 0 || fail_to_make(name, error));
}

static bool write_member(Unpacker *unpacker, struct archive_entry *entry, const char *name, const char *path,
                         GError **error)
{
    if (archive_entry_filetype(entry) == AE_IFDIR || g_str_has_suffix(name, "\\") ||
        g_str_equal(path, unpacker->folder))
        return g_mkdir_with_parents(path, 0755) == 0 || fail_to_make(name, error);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0755) != 0)
        return fail_to_make(name, error);
    if (archive_entry_hardlink(entry))
        return write_hard_link(unpacker, name, path, archive_entry_hardlink(entry), error);
    if (archive_entry_symlink(entry)) {
        g_hash_table_insert(unpacker->links, g_strdup(path), g_strdup(archive_entry_symlink(entry)));
        return count_bytes(unpacker, (gint64)strlen(archive_entry_symlink(entry)), error);
    }
    if (archive_entry_filetype(entry) != AE_IFREG)
        return fail_member(name, "is not a file, a folder or a link. Remove it.", error);
    return write_file(unpacker, name, path, archive_entry_size(entry), error);
}

char *unpack_zip_name(const char *raw)
{
    char *name = g_utf8_validate(raw, -1, NULL) ? NULL : g_convert(raw, -1, "UTF-8", "CP850", NULL, NULL, NULL);
    return name ?: g_strdup(raw);
}

static char *member_name(const Unpacker *unpacker, const char *raw)
{
    bool is_zip = (archive_format(unpacker->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    return is_zip ? unpack_zip_name(raw) : g_strdup(raw);
}

static bool write_members(Unpacker *unpacker, GError **error)
{
    gint64 most = MIN(unpacker->settings->max_cases, G_MAXINT32) * MEMBERS_PER_CASE + OTHER_MEMBERS;
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(unpacker->archive, &entry)) != ARCHIVE_EOF;) {
        const char *raw = status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
        if (!raw)
            return fail_damaged(unpacker, error);
        g_autofree char *name = member_name(unpacker, raw);
        if (++unpacker->members > most)
            return fail(error, ERROR_TOO_BIG,
                        "the archive has more than %" G_GINT64_FORMAT " members. Remove some, or raise max_cases.",
                        most);
        g_autofree char *path = NULL;
        if (!count_bytes(unpacker, archive_entry_size(entry), error) || !place(unpacker, name, &path, error) ||
            (path && !write_member(unpacker, entry, name, path, error)))
            return false;
    }
    return true;
}

static bool is_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool check_link(const Unpacker *unpacker, const char *path, const char *target, GError **error)
{
    const char *name = path + strlen(unpacker->folder) + 1;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *written = g_canonicalize_filename(target, parent);
    g_autofree char *real = realpath(path, NULL);
    if (*target == '/' || !is_inside(written, unpacker->folder) || (real && !is_inside(real, unpacker->folder)))
        return fail_member(name, "is a link that leaves the archive. Pack the file itself instead.", error);
    return real || unlink(path) == 0 || fail_to_make(name, error);
}

static bool write_links(const Unpacker *unpacker, GError **error)
{
    GHashTableIter at;
    void *path, *target;
    for (g_hash_table_iter_init(&at, unpacker->links); g_hash_table_iter_next(&at, &path, &target);)
        if (symlink(target, path) != 0)
            return fail_to_make((char *)path + strlen(unpacker->folder) + 1, error);
    for (g_hash_table_iter_init(&at, unpacker->links); g_hash_table_iter_next(&at, &path, &target);)
        if (!check_link(unpacker, path, target, error))
            return false;
    return true;
}

static bool unpack(int fd, const char *folder, const Settings *settings, GError **error)
{
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Unpacker unpacker = {.archive = archive_read_new(), .settings = settings, .folder = folder, .links = links};
    /* Only the reader that needs a zip's directory, which is at its end: a zip that is cut short must not pass. */
    archive_read_support_format_zip_seekable(unpacker.archive);
    archive_read_support_format_tar(unpacker.archive);
    archive_read_support_filter_gzip(unpacker.archive);
    bool done =
        (archive_read_open_fd(unpacker.archive, fd, 64 * KIB) == ARCHIVE_OK || fail_damaged(&unpacker, error)) &&
        write_members(&unpacker, error) && write_links(&unpacker, error);
    archive_read_free(unpacker.archive);
    return done;
}

bool unpack_archive(const char *archive, const char *folder, const Settings *settings, GError **error)
{
    g_auto(Fd) fd = open(archive, O_RDONLY | O_CLOEXEC);
    g_autofree char *real = fd >= 0 ? realpath(folder, NULL) : NULL;
    /* libarchive gives names in the thread's character set. */
    locale_t utf8 = real ? newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) : NULL;
    if (!utf8)
        return fail_errno(error, "cannot open the archive");
    locale_t before = uselocale(utf8);
    bool done = unpack(fd, real, settings, error);
    uselocale(before);
    freelocale(utf8);
    return done;
}
