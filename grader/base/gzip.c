/* A gzip stream is an archive in the raw format with one member. */
#include "grader/base/gzip.h"

#include <archive.h>
#include <archive_entry.h>

#include "grader/base/error.h"

static la_ssize_t append(struct archive *writer, void *packed, const void *piece, size_t size)
{
    g_string_append_len(packed, piece, (gssize)size);
    return (la_ssize_t)size;
}

GBytes *gzip_bytes(GBytes *plain, GError **error)
{
    size_t size;
    const void *data = g_bytes_get_data(plain, &size);
    g_autoptr(GString) packed = g_string_new(NULL);
    struct archive *writer = archive_write_new();
    struct archive_entry *member = archive_entry_new();
    archive_entry_set_filetype(member, AE_IFREG);
    bool written = archive_write_set_format_raw(writer) == ARCHIVE_OK &&
                   archive_write_add_filter_gzip(writer) == ARCHIVE_OK &&
                   archive_write_set_bytes_per_block(writer, 0) == ARCHIVE_OK &&
                   archive_write_open(writer, packed, NULL, append, NULL) == ARCHIVE_OK &&
                   archive_write_header(writer, member) == ARCHIVE_OK &&
                   (size == 0 || archive_write_data(writer, data, size) == (la_ssize_t)size) &&
                   archive_write_close(writer) == ARCHIVE_OK;
    if (!written)
        fail(error, ERROR_FAILED, "Cannot compress: %s", archive_error_string(writer));
    archive_entry_free(member);
    archive_write_free(writer);
    return written ? g_string_free_to_bytes(g_steal_pointer(&packed)) : NULL;
}
