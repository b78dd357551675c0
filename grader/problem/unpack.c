/* Unpacking to a folder. Symbolic links are made only after every file and folder, so nothing is written through
 * one; then each is resolved, and must end inside the folder. */
#include "grader/problem/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "grader/base/archive.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

/* Room for each case's files and notes, and for statements and solutions. */
#define MEMBERS_PER_CASE 5
#define OTHER_MEMBERS 10000
#define MAX_DEPTH 32
#define MAX_SECRET (16 * MIB)

typedef struct {
    ArchiveReader *reader;
    const Settings *settings;
    const char *folder; /* with no link in it */
    gint64 bytes, members;
    GHashTable *links;            /* from a link's path to its target */
    const UnpackSecrets *secrets; /* or NULL */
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

/* omegaUp takes a Mac's cases/._1.in for a case, and lists it in settings.json. Where it is not listed, it is passed
 * over later, like any hidden file. */
static bool may_be_case(GStrv parts, GStrv part)
{
    if (part == parts || part[1] || !g_str_equal(part[-1], "cases"))
        return false;
    return g_str_has_suffix(*part, ".in") || g_str_has_suffix(*part, ".out");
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
        if (unpack_is_clutter(*part) && !may_be_case(parts, part))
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

static bool withhold(Unpacker *unpacker, const ArchiveMember *member, const char *path, GError **error)
{
    GBytes *content = archive_reader_read(unpacker->reader, MAX_SECRET, error);
    if (!content)
        return false;
    g_hash_table_insert(unpacker->secrets->withheld, g_strdup(path), content);
    return count_bytes(unpacker, (gint64)g_bytes_get_size(content) - member->size, error);
}

/* The size in a header was counted before any byte was read; a member that outgrows it is counted as it comes. */
static bool write_file(Unpacker *unpacker, const ArchiveMember *member, const char *path, GError **error)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return fail_to_make(member->name, error);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return fail_to_make(member->name, error);
    if (unpacker->secrets && unpacker->secrets->is_secret(member->name))
        return withhold(unpacker, member, path, error);

    char block[64 * KIB];
    gint64 counted = member->size;
    gssize count;
    while ((count = archive_reader_read_some(unpacker->reader, block, sizeof block, error)) > 0) {
        gint64 covered = MIN(counted, count);
        counted -= covered;
        if (!count_bytes(unpacker, count - covered, error))
            return false;
        if (!fd_write_all(fd, block, count))
            return fail_to_make(member->name, error);
    }
    return count == 0;
}

static bool write_hard_link(const Unpacker *unpacker, const ArchiveMember *member, const char *path, GError **error)
{
    g_autofree char *original = NULL;
    if (!place(unpacker, member->target, &original, error))
        return false;
    if (original && link(original, path) != 0)
        return fail_to_make(member->name, error);
    return true;
}

static bool write_member(Unpacker *unpacker, const ArchiveMember *member, const char *path, GError **error)
{
    bool is_folder = member->kind == MEMBER_FOLDER || g_str_equal(path, unpacker->folder);
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return fail_to_make(member->name, error);
    if (is_folder)
        return true;
    switch (member->kind) {
    case MEMBER_FILE:
        return write_file(unpacker, member, path, error);
    case MEMBER_HARD_LINK:
        return write_hard_link(unpacker, member, path, error);
    case MEMBER_SYMLINK:
        g_hash_table_insert(unpacker->links, g_strdup(path), g_strdup(member->target));
        return count_bytes(unpacker, (gint64)strlen(member->target), error);
    default:
        return fail_member(member->name, "is not a file, a folder or a link. Remove it.", error);
    }
}

static bool take_member(Unpacker *unpacker, const ArchiveMember *member, GError **error)
{
    gint64 most = MIN(unpacker->settings->max_cases, G_MAXINT32) * MEMBERS_PER_CASE + OTHER_MEMBERS;
    if (++unpacker->members > most)
        return fail(error, ERROR_TOO_BIG,
                    "the archive has more than %" G_GINT64_FORMAT " members. Remove some, or raise max_cases.", most);
    if (!member->name)
        return fail(error, ERROR_INVALID, "a name in the archive is damaged. Pack it again.");
    g_autofree char *path = NULL;
    if (!count_bytes(unpacker, member->size, error) || !place(unpacker, member->name, &path, error))
        return false;
    return !path || write_member(unpacker, member, path, error);
}

static bool write_members(Unpacker *unpacker, GError **error)
{
    GError *damage = NULL;
    for (const ArchiveMember *member; (member = archive_reader_next(unpacker->reader, &damage));)
        if (!take_member(unpacker, member, error))
            return false;
    if (!damage)
        return true;
    g_propagate_error(error, damage);
    return false;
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
    if (real)
        return true;

    /* A link to nothing cannot be checked, but removing it could lose a case in silence. It becomes a link to itself.
     */
    g_autofree char *base = g_path_get_basename(path);
    if (unlink(path) != 0 || symlink(base, path) != 0)
        return fail_to_make(name, error);
    return true;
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

static bool unpack(ArchiveReader *reader, const char *folder, const Settings *settings, const UnpackSecrets *secrets,
                   GError **error)
{
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Unpacker unpacker = {.reader = reader, .settings = settings, .folder = folder, .links = links, .secrets = secrets};
    return write_members(&unpacker, error) && write_links(&unpacker, error);
}

bool unpack_bytes(GBytes *archive, const char *folder, const Settings *settings, const UnpackSecrets *secrets,
                  GError **error)
{
    g_autoptr(ArchiveReader) reader = archive_reader_open_bytes(archive, NULL, error);
    return reader && unpack(reader, folder, settings, secrets, error);
}

bool unpack_archive(const char *archive, const char *folder, const Settings *settings, GError **error)
{
    g_auto(Fd) fd = open(archive, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open the archive");
    g_autofree char *real = realpath(folder, NULL);
    if (!real)
        return fail_errno(error, "cannot unpack the archive");
    g_autoptr(ArchiveReader) reader = archive_reader_open_fd(fd, NULL, error);
    return reader && unpack(reader, real, settings, NULL, error);
}
