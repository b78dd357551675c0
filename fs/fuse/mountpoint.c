/* Getting a mount point ready, and taking a mount away. */
#include "fs/fuse/mountpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "runner/worker/child.h"

/* A killed daemon's own fusermount3 gets this long to clear its mount, lest it clear the next one instead. */
#define CLEARING_TRIES 20
#define CLEARING_PAUSE (10 * G_TIME_SPAN_MILLISECOND)

/* statfs always asks the daemon; stat may be answered from the kernel's memory. */
static bool is_dead(const char *path)
{
    struct statfs info;
    return statfs(path, &info) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

static bool is_live(const char *path)
{
    struct statfs info;
    g_autofree char *queue = g_build_filename(path, "queue", NULL), *readme = g_build_filename(path, "README", NULL);
    return statfs(path, &info) == 0 && info.f_type == FUSE_SUPER_MAGIC &&
           ((access(queue, F_OK) == 0 && access(readme, F_OK) == 0) || errno == EHOSTUNREACH);
}

static bool clear_dead(const char *path, GError **error)
{
    for (int tries = 0; tries < CLEARING_TRIES && is_dead(path); tries++)
        g_usleep(CLEARING_PAUSE);
    if (!is_dead(path))
        return true;
    const char *command[] = {"fusermount3", "-uz", "--", path, NULL};
    g_autofree char *complaint = NULL;
    if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint, NULL, error))
        return false;
    if (is_dead(path))
        return fail(error, ERROR_FAILED, "Cannot clear the dead mount at %s: %s", path, g_strstrip(complaint));
    return true;
}

bool mountpoint_prepare(const char *path, GError **error)
{
    if (!clear_dead(path, error))
        return false;
    if (is_live(path))
        return fail(error, ERROR_CONFLICT, "gradefs is mounted on %s already. Stop it with: gradefs unmount %s", path,
                    path);
    if (g_mkdir_with_parents(path, 0777) != 0)
        return fail_errno(error, "Cannot use %s as a mount point", path);
    return true;
}

bool mountpoint_check(const char *path, GError **error)
{
    if (g_str_has_prefix(path, "https://"))
        return fail(error, ERROR_USAGE,
                    "%s is an address, not a mount. Mount it with: gradefs mount MNT --url %s --certs DIR", path, path);
    if (is_dead(path))
        return fail(error, ERROR_UNREACHABLE, "The grader at %s has died. Mount it again.", path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INVALID, "%s is a file, not a mount. The mount comes first.", path);
    errno = 0;
    if (is_live(path))
        return true;
    if (errno == EACCES)
        return fail(error, ERROR_DENIED,
                    "You may not use %s. It is someone else's, you have no role there, or its certificate has been "
                    "revoked or has expired. Ask the grader's admin.",
                    path);
    return fail(error, ERROR_NOT_FOUND, "There is no gradefs at %s. Start one with: gradefs mount %s", path, path);
}

static bool ask_to_stop(const char *path, gint32 *pid, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs info;
    if (fd >= 0 && fstatfs(fd, &info) == 0 && info.f_type == FUSE_SUPER_MAGIC && ioctl(fd, MOUNT_STOP, pid) == 0)
        return true;
    if (errno == EACCES)
        return fail(error, ERROR_DENIED, "Only an admin may stop the grader at %s.", path);
    return fail(error, ERROR_NOT_FOUND, "There is no gradefs mounted at %s.", path);
}

bool mountpoint_unmount(const char *path, GError **error)
{
    if (is_dead(path))
        return clear_dead(path, error);
    gint32 pid = 0;
    errno = 0;
    return ask_to_stop(path, &pid, error) && process_await(pid, -1, error);
}
