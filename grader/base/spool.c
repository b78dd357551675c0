/* Bytes on their way in. */
#include "grader/base/spool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"

#define MEMORY_LIMIT (256 * KIB)

struct Spool {
    const char *folder;
    GArray *memory; /* NULL once it has overflowed */
    Fd fd;
    gint64 size;
    bool off_disk;
};

Spool *spool_new(const char *folder)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.folder = folder, .memory = g_array_new(TRUE, TRUE, 1), .fd = -1};
    return spool;
}

void spool_free(Spool *spool)
{
    g_clear_pointer(&spool->memory, g_array_unref);
    fd_clear(&spool->fd);
    g_free(spool);
}

gint64 spool_size(const Spool *spool)
{
    return spool->size;
}

void spool_keep_in_memory(Spool *spool)
{
    spool->off_disk = true;
}

static int open_overflow(const Spool *spool)
{
    if (spool->off_disk)
        return memfd_create("gradefs-spool", MFD_CLOEXEC);
    g_autofree char *path = g_build_filename(spool->folder, ".spool-XXXXXX", NULL);
    g_auto(Fd) fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 || unlink(path) != 0)
        return -1;
    return g_steal_fd(&fd);
}

static bool overflow(Spool *spool, GError **error)
{
    g_auto(Fd) fd = open_overflow(spool);
    if (fd < 0 || !fd_write_all(fd, spool->memory->data, spool->memory->len))
        return fail_errno(error, "Cannot keep an upload in %s", spool->folder);
    spool->fd = g_steal_fd(&fd);
    g_clear_pointer(&spool->memory, g_array_unref);
    return true;
}

bool spool_resize(Spool *spool, gint64 size, GError **error)
{
    if (spool->memory && size > MEMORY_LIMIT && !overflow(spool, error))
        return false;
    if (spool->memory)
        g_array_set_size(spool->memory, size);
    else if (ftruncate(spool->fd, size) != 0)
        return fail_errno(error, "Cannot keep an upload in %s", spool->folder);
    spool->size = size;
    return true;
}

bool spool_write(Spool *spool, gint64 offset, const void *data, size_t size, GError **error)
{
    if (size == 0)
        return true;
    if (offset + (gint64)size > spool->size && !spool_resize(spool, offset + (gint64)size, error))
        return false;
    if (spool->memory)
        memcpy(spool->memory->data + offset, data, size);
    else if (lseek(spool->fd, offset, SEEK_SET) < 0 || !fd_write_all(spool->fd, data, size))
        return fail_errno(error, "Cannot keep an upload in %s", spool->folder);
    return true;
}

GBytes *spool_read(Spool *spool, gint64 offset, size_t size, GError **error)
{
    offset = MIN(offset, spool->size);
    size = MIN(size, (size_t)(spool->size - offset));
    if (spool->memory)
        return g_bytes_new(spool->memory->data + offset, size);
    return fd_read_range(spool->fd, offset, size, error);
}

GBytes *spool_bytes(Spool *spool, GError **error)
{
    if (spool->size <= MEMORY_LIMIT)
        return spool_read(spool, 0, spool->size, error);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(spool->fd, FALSE, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
