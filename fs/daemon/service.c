/* The daemon as a process: its background, its signals, and what it tells systemd. */
#include "fs/daemon/service.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/log.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"

/* One call on a mount is several requests in a row. Looking for the next this long is cheaper than being woken. */
#define LINGER_MICROSECONDS 60

/* On the pipe to the waiting parent. Anything else is an ErrorCode, followed by the message. */
#define READY 'R'

struct Service {
    int parent; /* the pipe, or -1 */
    bool stopping;
    void (*reload)(void *data);
    void *data;
};

static void tell_systemd(const char *state)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {AF_UNIX};
    if (!path || g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return;
    if (*path == '@')
        *address.sun_path = '\0';
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
    if (fd < 0 || sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address, size) < 0)
        g_warning("Cannot notify systemd: %s", g_strerror(errno));
}

void service_announce(bool ready)
{
    tell_systemd(ready ? "READY=1" : "STOPPING=1");
}

static void tell_parent(Service *service, char code, const char *message)
{
    if (service->parent >= 0 &&
        (!fd_write_all(service->parent, &code, 1) || !fd_write_all(service->parent, message, strlen(message))))
        g_warning("The command that started the daemon has left.");
    fd_clear(&service->parent);
}

void service_stop(void *service)
{
    ((Service *)service)->stopping = true;
}

static gboolean on_stop(void *service)
{
    service_stop(service);
    return G_SOURCE_CONTINUE;
}

static gboolean on_reload(void *data)
{
    const Service *service = data;
    if (service->reload)
        service->reload(service->data);
    return G_SOURCE_CONTINUE;
}

void service_loop(Service *service, void (*reload)(void *data), void *data)
{
    service->reload = reload;
    service->data = data;
    guint signals[] = {g_unix_signal_add(SIGTERM, on_stop, service), g_unix_signal_add(SIGINT, on_stop, service),
                       g_unix_signal_add(SIGHUP, on_reload, service)};
    service_announce(true);
    tell_parent(service, READY, "");
    gint64 linger = g_get_num_processors() > 1 ? LINGER_MICROSECONDS : 0;
    for (gint64 busy_at = 0; !service->stopping;)
        if (g_main_context_iteration(NULL, g_get_monotonic_time() - busy_at >= linger))
            busy_at = g_get_monotonic_time();
    service_announce(false);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        g_source_remove(signals[i]);
}

/* Every connection and every large unfinished file takes a descriptor. */
static bool raise_file_limit(GError **error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return fail_errno(error, "Cannot read the limit on open files");
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        return fail_errno(error, "Cannot raise the limit on open files");
    return true;
}

static bool run_body(Service *service, const Settings *settings, ServiceBody body, void *data, GError **error)
{
    log_setup(settings->log_level, true);
    return raise_file_limit(error) && body(service, data, error);
}

static bool leave_terminal(int log, GError **error)
{
    g_auto(Fd) nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || setsid() < 0 || chdir("/") != 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        return fail_errno(error, "Cannot go into the background");
    return true;
}

/* Whatever else the caller had open, such as a pipe that it waits on, must not stay open for the daemon's life. */
static bool close_inherited(int *kept, GError **error)
{
    int first = STDERR_FILENO + 1;
    if ((*kept != first && dup3(*kept, first, O_CLOEXEC) < 0) || close_range(first + 1, ~0U, 0) != 0)
        return fail_errno(error, "Cannot go into the background");
    *kept = first;
    return true;
}

static void repeat_warnings(int log, off_t start)
{
    g_autoptr(GBytes) bytes = fd_read_range(log, start, MIB, NULL);
    g_autofree char *text = bytes && g_bytes_get_size(bytes)
                                ? text_visible_lines(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes))
                                : g_strdup("");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *logged = g_ascii_isdigit(**line) ? strchr(*line, ' ') : NULL;
        if (logged && g_str_has_prefix(logged, " warning: "))
            fprintf(stderr, "gradefs:%s\n", logged);
        else if (!logged && **line)
            fprintf(stderr, "%s\n", *line);
    }
}

static bool await_child(pid_t child, int pipe, const char *log, GError **error)
{
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(pipe);
    g_autofree char *report = NULL;
    size_t size = 0;
    if (g_io_channel_set_encoding(channel, NULL, error) != G_IO_STATUS_NORMAL ||
        g_io_channel_read_to_end(channel, &report, &size, error) != G_IO_STATUS_NORMAL)
        return false;
    if (size && *report == READY)
        return true;
    if (waitpid(child, NULL, 0) < 0)
        return fail_errno(error, "Cannot wait for the daemon");
    if (!size)
        return fail(error, ERROR_FAILED, "The daemon died as it started. See %s.", log);
    return fail(error, (ErrorCode)*report, "%.*s", (int)size - 1, report + 1);
}

static bool run_in_background(const char *path, const Settings *settings, ServiceBody body, void *data, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int ends[2];
    if (!atomic_make_folder(folder, 0700, error) || !g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    g_auto(Fd) from_child = ends[0], to_parent = ends[1];
    g_auto(Fd) log = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    off_t start = log < 0 ? -1 : lseek(log, 0, SEEK_END);
    if (start < 0)
        return fail_errno(error, "Cannot open %s", path);
    pid_t child = fork();
    if (child < 0)
        return fail_errno(error, "Cannot start the daemon");
    if (child > 0) {
        fd_clear(&to_parent);
        bool ready = await_child(child, from_child, path, error);
        repeat_warnings(log, start);
        return ready;
    }
    Service service = {g_steal_fd(&to_parent)};
    from_child = -1;
    if (leave_terminal(g_steal_fd(&log), error) && close_inherited(&service.parent, error) &&
        run_body(&service, settings, body, data, error))
        return true;
    g_critical("%s", (*error)->message);
    tell_parent(&service, (char)error_code(*error), (*error)->message);
    exit(error_exit_status(*error));
}

bool service_run(const char *log, const Settings *settings, ServiceBody body, void *data, GError **error)
{
    return log ? run_in_background(log, settings, body, data, error)
               : run_body(&(Service){-1}, settings, body, data, error);
}
