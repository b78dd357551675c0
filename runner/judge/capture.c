/* A reused memfd. */
#include "runner/judge/capture.h"

#include <sys/mman.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

#define TROUBLE "Cannot hold a program's output in memory"

int capture_new(GError **error)
{
    int capture = memfd_create("output", MFD_CLOEXEC);
    if (capture < 0)
        fail_errno(error, TROUBLE);
    return capture;
}

bool capture_empty(int capture, GError **error)
{
    if (ftruncate(capture, 0) != 0)
        return fail_errno(error, TROUBLE);
    return capture_rewind(capture, error);
}

bool capture_rewind(int capture, GError **error)
{
    if (lseek(capture, 0, SEEK_SET) != 0)
        return fail_errno(error, TROUBLE);
    return true;
}

GBytes *capture_get(int capture, GError **error)
{
    off_t size = lseek(capture, 0, SEEK_END);
    if (size >= 0)
        return fd_read_range(capture, 0, size, error);
    fail_errno(error, "Cannot read the program's output");
    return NULL;
}

bool capture_set(int capture, GBytes *content, GError **error)
{
    if (!capture_empty(capture, error))
        return false;
    if (!fd_write_all(capture, g_bytes_get_data(content, NULL), g_bytes_get_size(content)))
        return fail_errno(error, TROUBLE);
    return true;
}
