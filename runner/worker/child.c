/* Starting and ending the daemon's helper processes. */
#include "runner/worker/child.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

/* Returns an errno, or 0. /proc/self/exe is this very program, even after an upgrade has replaced its file. */
static int spawn(pid_t *pid, int socket, const char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int status = posix_spawn_file_actions_init(&actions);
    if (status != 0)
        return status;
    status = posix_spawnattr_init(&attributes);
    if (status == 0) {
        status = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
        if (status == 0)
            status = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
        if (status == 0)
            status = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        if (status == 0)
            status = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, (char **)arguments, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

bool child_start(Child *child, const char *command, const char *argument, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "Cannot make a socket for the %s", command);
    g_auto(Fd) ours = ends[0], theirs = ends[1];
    if (!g_unix_set_fd_nonblocking(ours, TRUE, error))
        return false;
    errno = spawn(&child->pid, theirs, (const char *const[]){"gradefs", command, argument, NULL});
    if (errno != 0)
        return fail_errno(error, "Cannot start the %s", command);
    child->socket = g_steal_fd(&ours);
    return true;
}

bool process_await(pid_t pid, gint64 patience, GError **error)
{
    g_auto(Fd) fd = pidfd_open(pid, 0);
    if (fd < 0 && errno == ESRCH)
        return true;
    if (fd < 0)
        return fail_errno(error, "Cannot wait for process %d", pid);
    int milliseconds = patience < 0 ? -1 : (int)(patience / 1000);
    int ready = (int)TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, milliseconds));
    if (ready < 0)
        return fail_errno(error, "Cannot wait for process %d", pid);
    if (ready == 0)
        return fail(error, ERROR_BUSY, "Process %d has not stopped.", pid);
    return true;
}

void child_end(Child *child, gint64 patience)
{
    fd_clear(&child->socket);
    if (!process_await(child->pid, patience, NULL) && kill(child->pid, SIGKILL) != 0)
        g_warning("Cannot end process %d: %s", child->pid, g_strerror(errno));
    if (TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0)) < 0)
        g_warning("Cannot reap process %d: %s", child->pid, g_strerror(errno));
    child->pid = 0;
}
