/* Reading and writing zip files in memory, with libarchive. */
#include "grader/base/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "grader/base/archive.h"
#include "grader/base/units.h"

/* Below this, setting up the compressor costs more than it saves. */
#define WORTH_COMPRESSING (2 * KIB)

struct Zip {
    ArchiveReader *reader;

    /* Or, when writing: */
    struct archive *archive;
    locale_t utf8; /* libarchive converts names from the thread's locale */
    GByteArray *written;
    bool failed;
};

void zip_free(Zip *zip)
{
    g_clear_pointer(&zip->reader, archive_reader_free);
    g_clear_pointer(&zip->archive, archive_write_free);
    g_clear_pointer(&zip->utf8, freelocale);
    g_clear_pointer(&zip->written, g_byte_array_unref);
    g_free(zip);
}

Zip *zip_open(GBytes *content, GError **error)
{
    ArchiveReader *reader = archive_reader_open_bytes(content, &(ArchiveOptions){.zip_only = true}, error);
    if (!reader)
        return NULL;
    Zip *zip = g_new0(Zip, 1);
    zip->reader = reader;
    return zip;
}

const char *zip_next(Zip *zip, GError **error)
{
    for (const ArchiveMember *member; (member = archive_reader_next(zip->reader, error));)
        if (member->kind == MEMBER_FILE)
            return member->name ?: "(damaged name)";
    return NULL;
}

GBytes *zip_read(Zip *zip, gint64 limit, GError **error)
{
    return archive_reader_read(zip->reader, limit, error);
}

static la_ssize_t append(struct archive *archive, void *written, const void *data, size_t size)
{
    g_byte_array_append(written, data, size);
    return (la_ssize_t)size;
}

Zip *zip_create(void)
{
    Zip *zip = g_new0(Zip, 1);
    zip->archive = archive_write_new();
    zip->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    zip->written = g_byte_array_new();
    zip->failed = archive_write_set_format_zip(zip->archive) != ARCHIVE_OK ||
                  archive_write_set_options(zip->archive, "compression-level=1") != ARCHIVE_OK ||
                  archive_write_set_bytes_per_block(zip->archive, 0) != ARCHIVE_OK ||
                  archive_write_open(zip->archive, zip->written, NULL, append, NULL) != ARCHIVE_OK;
    return zip;
}

static bool write_member(struct archive *archive, struct archive_entry *entry, const void *data, size_t size)
{
    int status = size < WORTH_COMPRESSING ? archive_write_zip_set_compression_store(archive)
                                          : archive_write_zip_set_compression_deflate(archive);
    if (status != ARCHIVE_OK || archive_write_header(archive, entry) < ARCHIVE_WARN)
        return false;
    return size == 0 || archive_write_data(archive, data, size) == (la_ssize_t)size;
}

void zip_add(Zip *zip, const char *name, const void *data, size_t size)
{
    if (zip->failed)
        return;
    locale_t before = uselocale(zip->utf8);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    /* It gets no time, so that the same files always make the same zip. */
    zip->failed = !write_member(zip->archive, entry, data, size);
    archive_entry_free(entry);
    uselocale(before);
}

GBytes *zip_finish(Zip *zip)
{
    if (archive_write_close(zip->archive) != ARCHIVE_OK || zip->failed)
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&zip->written));
}

GBytes *zip_take(Zip *zip)
{
    GBytes *taken = g_bytes_new(zip->written->data, zip->written->len);
    g_byte_array_set_size(zip->written, 0);
    return taken;
}
