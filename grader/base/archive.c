/* Reading archives with libarchive. It checks neither gzip's checksum nor that a tar is whole, so a tar's bytes reach
 * it through zlib, which checks the first, and are counted here for the second. */
#include "grader/base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define TAR_BLOCK 512
#define TAR_MAGIC_OFFSET 257
#define BUFFER_SIZE (64 * KIB)

/* A tar ends with blocks of zeros. No archiver writes this many. */
#define MAX_TAR_PADDING (16 * MIB)

struct ArchiveReader {
    struct archive *archive;
    bool zip_only;
    char *code_page;
    locale_t utf8;   /* libarchive gives names in the thread's character set */
    GBytes *content; /* a zip's, if it is in memory */
    ArchiveMember member;

    /* For a tar, compressed or not. */
    gzFile tar;
    char *buffer;
    gint64 tar_size;    /* bytes so far */
    gint64 end_of_data; /* the offset just past the last byte that was not zero */
};

static ArchiveReader *reader_new(const ArchiveOptions *options)
{
    ArchiveReader *reader = g_new0(ArchiveReader, 1);
    reader->archive = archive_read_new();
    reader->zip_only = options && options->zip_only;
    reader->code_page = g_strdup(options && options->code_page ? options->code_page : "CP850");
    reader->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return reader;
}

static void member_clear(ArchiveMember *member)
{
    g_free(member->name);
    g_free(member->target);
    *member = (ArchiveMember){0};
}

void archive_reader_free(ArchiveReader *reader)
{
    archive_read_free(reader->archive);
    g_clear_pointer(&reader->tar, gzclose_r);
    g_clear_pointer(&reader->utf8, freelocale);
    g_clear_pointer(&reader->content, g_bytes_unref);
    member_clear(&reader->member);
    g_free(reader->code_page);
    g_free(reader->buffer);
    g_free(reader);
}

/* A NULL cause is the one that zlib or libarchive gives. */
static bool fail_damaged(const ArchiveReader *reader, const char *cause, GError **error)
{
    int zlib_status = Z_OK;
    if (reader->tar)
        gzerror(reader->tar, &zlib_status);
    if (zlib_status == Z_ERRNO)
        return fail_errno(error, "cannot read the archive");
    if (zlib_status == Z_DATA_ERROR)
        cause = "its data is damaged, or its checksum is wrong";
    if (!cause && zlib_status == Z_OK)
        cause = archive_error_string(reader->archive);

    g_autofree char *shown = g_strstrip(text_visible(cause ?: "it is cut short", -1));
    if (reader->zip_only)
        return fail(error, ERROR_INVALID, "It cannot be read as a zip file (%s). Pack it again.", shown);
    return fail(error, ERROR_INVALID, "this is not a whole zip or tar.gz archive (%s). Pack it again.", shown);
}

/* Returns how many bytes are now in the buffer: 0 at the end, and -1 if the stream is damaged or cut. */
static int fill_buffer(ArchiveReader *reader)
{
    int count = gzread(reader->tar, reader->buffer, BUFFER_SIZE);
    int status;
    gzerror(reader->tar, &status);
    if (count < 0 || status != Z_OK)
        return -1;
    int data = count;
    while (data > 0 && reader->buffer[data - 1] == 0)
        data--;
    if (data > 0)
        reader->end_of_data = reader->tar_size + data;
    reader->tar_size += count;
    return count;
}

static la_ssize_t supply_tar(struct archive *archive, void *data, const void **buffer)
{
    ArchiveReader *reader = data;
    *buffer = reader->buffer;
    return fill_buffer(reader);
}

static bool open_tar(ArchiveReader *reader, int fd, GError **error)
{
    g_auto(Fd) own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (own < 0 || lseek(own, 0, SEEK_SET) != 0)
        return fail_errno(error, "cannot read the archive");
    reader->tar = gzdopen(own, "rb");
    if (!reader->tar)
        return fail_errno(error, "cannot read the archive");
    own = -1; /* zlib closes it */

    reader->buffer = g_malloc(BUFFER_SIZE);
    archive_read_support_format_tar(reader->archive);
    if (archive_read_open(reader->archive, reader, NULL, supply_tar, NULL) != ARCHIVE_OK)
        return fail_damaged(reader, NULL, error);
    return true;
}

/* From `fd` if the reader has no content. This zip reader needs the directory at the end, so a cut zip cannot pass. */
static bool open_zip(ArchiveReader *reader, int fd, GError **error)
{
    archive_read_support_format_zip_seekable(reader->archive);
    int status;
    if (reader->content) {
        size_t size;
        const void *data = g_bytes_get_data(reader->content, &size);
        status = archive_read_open_memory(reader->archive, data, size);
    } else {
        if (lseek(fd, 0, SEEK_SET) != 0)
            return fail_errno(error, "cannot read the archive");
        status = archive_read_open_fd(reader->archive, fd, BUFFER_SIZE);
    }
    if (status != ARCHIVE_OK)
        return fail_damaged(reader, NULL, error);
    return true;
}

static bool is_tar(const ArchiveReader *reader, GBytes *start)
{
    size_t size;
    const char *data = g_bytes_get_data(start, &size);
    if (reader->zip_only)
        return false;
    if (size >= 2 && memcmp(data, "\x1f\x8b", 2) == 0)
        return true;
    return size >= TAR_BLOCK && memcmp(data + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) == 0;
}

ArchiveReader *archive_reader_open_fd(int fd, const ArchiveOptions *options, GError **error)
{
    g_autoptr(ArchiveReader) reader = reader_new(options);
    g_autoptr(GBytes) start = fd_read_range(fd, 0, TAR_BLOCK, error);
    if (!start)
        return NULL;
    bool opened = is_tar(reader, start) ? open_tar(reader, fd, error) : open_zip(reader, fd, error);
    return opened ? g_steal_pointer(&reader) : NULL;
}

ArchiveReader *archive_reader_open_bytes(GBytes *content, const ArchiveOptions *options, GError **error)
{
    g_autoptr(ArchiveReader) reader = reader_new(options);
    if (!is_tar(reader, content)) {
        reader->content = g_bytes_ref(content);
        return open_zip(reader, -1, error) ? g_steal_pointer(&reader) : NULL;
    }

    /* zlib's checked reading takes only a file. */
    g_auto(Fd) fd = memfd_create("archive", MFD_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content))) {
        fail_errno(error, "cannot read the archive");
        return NULL;
    }
    return open_tar(reader, fd, error) ? g_steal_pointer(&reader) : NULL;
}

/* After the last member there must be zeros, and nothing else. Reading them all makes zlib compare the checksum. */
static bool check_tar_end(ArchiveReader *reader, GError **error)
{
    gint64 end_of_members = archive_read_header_position(reader->archive);
    int count = 1;
    while (count > 0 && reader->tar_size - end_of_members <= MAX_TAR_PADDING)
        count = fill_buffer(reader);
    if (count < 0)
        return fail_damaged(reader, NULL, error);
    if (count > 0 || reader->end_of_data > end_of_members)
        return fail_damaged(reader, "more follows its end", error);
    if (reader->tar_size < end_of_members + TAR_BLOCK)
        return fail_damaged(reader, "it is cut short", error);
    return true;
}

static char *member_name(const ArchiveReader *reader, const char *raw)
{
    if (!raw)
        return NULL;
    bool is_old_zip = !reader->tar && !g_utf8_validate(raw, -1, NULL);
    char *name = is_old_zip ? g_convert(raw, -1, "UTF-8", reader->code_page, NULL, NULL, NULL) : g_strdup(raw);
    return g_strdelimit(name ?: g_utf8_make_valid(raw, -1), "\\", '/');
}

static MemberKind member_kind(struct archive_entry *entry, const char *name)
{
    if (archive_entry_filetype(entry) == AE_IFDIR || (name && g_str_has_suffix(name, "/")))
        return MEMBER_FOLDER;
    if (archive_entry_hardlink(entry))
        return MEMBER_HARD_LINK;
    if (archive_entry_symlink(entry))
        return MEMBER_SYMLINK;
    return archive_entry_filetype(entry) == AE_IFREG ? MEMBER_FILE : MEMBER_OTHER;
}

static const ArchiveMember *read_header(ArchiveReader *reader, GError **error)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(reader->archive, &entry);
    if (status == ARCHIVE_EOF) {
        if (reader->tar)
            check_tar_end(reader, error);
        return NULL;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
        fail_damaged(reader, NULL, error);
        return NULL;
    }
    ArchiveMember *member = &reader->member;
    member->name = member_name(reader, archive_entry_pathname(entry));
    member->kind = member_kind(entry, member->name);
    member->size = MAX(archive_entry_size(entry), 0);
    member->target = g_strdup(archive_entry_hardlink(entry) ?: archive_entry_symlink(entry));
    member->encrypted = archive_entry_is_encrypted(entry);
    return member;
}

const ArchiveMember *archive_reader_next(ArchiveReader *reader, GError **error)
{
    member_clear(&reader->member);
    locale_t before = uselocale(reader->utf8);
    const ArchiveMember *member = read_header(reader, error);
    uselocale(before);
    return member;
}

gssize archive_reader_read_some(ArchiveReader *reader, void *buffer, size_t size, GError **error)
{
    if (reader->member.encrypted) {
        fail(error, ERROR_INVALID, "the archive is protected by a password. Pack it again without one.");
        return -1;
    }
    la_ssize_t count = archive_read_data(reader->archive, buffer, size);
    if (count >= 0)
        return count;
    fail_damaged(reader, NULL, error);
    return -1;
}

GBytes *archive_reader_read(ArchiveReader *reader, gint64 limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    char block[BUFFER_SIZE];
    for (gssize count; (count = archive_reader_read_some(reader, block, sizeof block, error)) != 0;) {
        if (count < 0)
            return NULL;
        g_string_append_len(content, block, count);
        if ((gint64)content->len > limit) {
            g_autofree char *most = size_text(limit);
            fail(error, ERROR_TOO_BIG, "It is larger than the limit of %s.", most);
            return NULL;
        }
    }
    return g_string_free_to_bytes(g_steal_pointer(&content));
}
