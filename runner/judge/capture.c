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
    return ftruncate(capture, 0) == 0 ? capture_rewind(capture, error) : fail_errno(error, TROUBLE);
}

bool capture_rewind(int capture, GError **error)
{
    return lseek(capture, 0, SEEK_SET) == 0 || fail_errno(error, TROUBLE);
}

bool capture_set(int capture, GBytes *content, GError **error)
{
    return capture_empty(capture, error) &&
           (fd_write_all(capture, g_bytes_get_data(content, NULL), g_bytes_get_size(content)) ||
            fail_errno(error, TROUBLE));
}
