/* The helper process that makes inotify fire, and the daemon's pipe to it. */
#include "fs/fuse/notifier.h"

#include <errno.h>
#include <glib-unix.h>
#include <stdio.h>

#include "grader/base/units.h"
#include "runner/worker/child.h"

#define MAX_BACKLOG (16 * MIB)

struct Notifier {
    Child child;
    GString *unsent;
    guint source;
};

Notifier *notifier_start(const char *mountpoint, GError **error)
{
    Child child;
    if (!child_start(&child, "embedded-notifier", mountpoint, error))
        return NULL;
    return g_memdup2(&(Notifier){child, g_string_new(NULL)}, sizeof(Notifier));
}

pid_t notifier_pid(const Notifier *notifier)
{
    return notifier->child.pid;
}

static gboolean send_more(int fd, GIOCondition condition, void *data)
{
    Notifier *notifier = data;
    ssize_t sent = write(fd, notifier->unsent->str, notifier->unsent->len);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) {
        g_warning("inotify cannot be told of verdicts: %s", g_strerror(errno));
        sent = (ssize_t)notifier->unsent->len;
    }
    g_string_erase(notifier->unsent, 0, MAX(sent, 0));
    if (!notifier->unsent->len)
        notifier->source = 0;
    return notifier->source != 0;
}

void notifier_send(Notifier *notifier, const char *path)
{
    if (notifier->unsent->len < MAX_BACKLOG)
        g_string_append_len(notifier->unsent, path, (gssize)strlen(path) + 1);
    if (!notifier->source)
        notifier->source = g_unix_fd_add(notifier->child.socket, G_IO_OUT, send_more, notifier);
}

void notifier_stop(Notifier *notifier)
{
    g_clear_handle_id(&notifier->source, g_source_remove);
    child_end(&notifier->child, 0);
    g_string_free(notifier->unsent, TRUE);
    g_free(notifier);
}

void notifier_serve(const char *mountpoint)
{
    char *path = NULL;
    size_t room = 0;
    while (getdelim(&path, &room, '\0', stdin) > 0) {
        g_autofree char *target = g_build_filename(mountpoint, path, NULL);
        g_autofree char *folder = g_path_get_dirname(target);
        g_autofree char *token = g_build_filename(folder, NOTIFIER_TOKEN, NULL);
        if (rename(token, target) != 0)
            g_debug("Cannot announce %s: %s", path, g_strerror(errno));
    }
    free(path);
}
