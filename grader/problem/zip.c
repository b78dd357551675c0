/* Reading and writing zip files in memory, with libarchive. */
#include "grader/problem/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/unpack.h"

/* Below this, setting up the compressor costs more than it saves. */
#define WORTH_COMPRESSING (2 * KIB)

struct Zip {
    struct archive *archive;
    locale_t utf8; /* libarchive converts names to and from the thread's locale */
    GBytes *content;
    char *name;
    GByteArray *written;
    bool failed;
};

static Zip *zip_new(struct archive *archive)
{
    Zip *zip = g_new(Zip, 1);
    *zip = (Zip){.archive = archive, .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    return zip;
}

void zip_free(Zip *zip)
{
    archive_free(zip->archive);
    g_clear_pointer(&zip->utf8, freelocale);
    g_clear_pointer(&zip->content, g_bytes_unref);
    g_clear_pointer(&zip->written, g_byte_array_unref);
    g_free(zip->name);
    g_free(zip);
}

static void *unreadable(Zip *zip, GError **error)
{
    const char *cause = archive_error_string(zip->archive);
    fail(error, ERROR_INVALID, "It cannot be read as a zip file (%s). Pack it again.", cause ? cause : "damaged");
    return NULL;
}

Zip *zip_open(GBytes *content, GError **error)
{
    g_autoptr(Zip) zip = zip_new(archive_read_new());
    zip->content = g_bytes_ref(content);
    if (archive_read_support_format_zip_seekable(zip->archive) != ARCHIVE_OK ||
        archive_read_open_memory(zip->archive, g_bytes_get_data(content, NULL), g_bytes_get_size(content)) !=
            ARCHIVE_OK)
        return unreadable(zip, error);
    return g_steal_pointer(&zip);
}

/* A name that is damaged must not hide the other members. */
static char *member_name(struct archive_entry *entry)
{
    return unpack_zip_name(archive_entry_pathname(entry) ?: "(damaged name)");
}

const char *zip_next(Zip *zip, GError **error)
{
    locale_t before = uselocale(zip->utf8);
    struct archive_entry *entry = NULL;
    int status;
    do
        status = archive_read_next_header(zip->archive, &entry);
    while ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && archive_entry_filetype(entry) != AE_IFREG);
    g_free(zip->name);
    zip->name = status == ARCHIVE_OK || status == ARCHIVE_WARN ? member_name(entry) : NULL;
    uselocale(before);
    if (status == ARCHIVE_EOF)
        return NULL;
    return zip->name ? g_strdelimit(zip->name, "\\", '/') : unreadable(zip, error);
}

GBytes *zip_read(Zip *zip, gint64 limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    char block[64 * 1024];
    for (la_ssize_t count; (count = archive_read_data(zip->archive, block, sizeof block)) != 0;) {
        if (count < 0)
            return unreadable(zip, error);
        if ((gint64)g_string_append_len(content, block, count)->len > limit) {
            g_autofree char *most = size_text(limit);
            fail(error, ERROR_TOO_BIG, "It is larger than the limit of %s.", most);
            return NULL;
        }
    }
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

static la_ssize_t append(struct archive *archive, void *written, const void *data, size_t size)
{
    g_byte_array_append(written, data, size);
    return (la_ssize_t)size;
}

Zip *zip_create(void)
{
    Zip *zip = zip_new(archive_write_new());
    zip->written = g_byte_array_new();
    zip->failed = archive_write_set_format_zip(zip->archive) != ARCHIVE_OK ||
                  archive_write_set_options(zip->archive, "compression-level=1") != ARCHIVE_OK ||
                  archive_write_set_bytes_per_block(zip->archive, 0) != ARCHIVE_OK ||
                  archive_write_open(zip->archive, zip->written, NULL, append, NULL) != ARCHIVE_OK;
    return zip;
}

void zip_add(Zip *zip, const char *name, const void *data, size_t size)
{
    locale_t before = uselocale(zip->utf8);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    zip->failed = zip->failed ||
                  (size < WORTH_COMPRESSING ? archive_write_zip_set_compression_store
                                            : archive_write_zip_set_compression_deflate)(zip->archive) != ARCHIVE_OK ||
                  archive_write_header(zip->archive, entry) < ARCHIVE_WARN ||
                  (size > 0 && archive_write_data(zip->archive, data, size) != (la_ssize_t)size);
    archive_entry_free(entry);
    uselocale(before);
}

GBytes *zip_finish(Zip *zip)
{
    if (archive_write_close(zip->archive) != ARCHIVE_OK || zip->failed)
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&zip->written));
}
