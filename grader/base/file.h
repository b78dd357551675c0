/* Checked file operations that GLib lacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `g_auto(Fd) fd = open(...)` closes at the end of the scope; g_steal_fd keeps it open. */
typedef int Fd;
void fd_clear(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_clear)

/* Writes everything, or returns false with errno set. */
bool fd_write_all(int fd, const void *data, size_t size);

/* Up to `size` bytes at `offset`: fewer only at the end of the file. */
GBytes *fd_read_range(int fd, gint64 offset, size_t size, GError **error);

/* A whole file or pipe, or ERROR_TOO_BIG as soon as it passes `limit` bytes. */
GBytes *file_read(const char *path, gint64 limit, GError **error);

/* A folder's entries, sorted bytewise. */
GStrv file_list(const char *folder, GError **error);

/* Removes a file or a folder with all in it, following no link. A missing path is success. */
bool file_remove_tree(const char *path, GError **error);

/* About the room that a folder takes: each file and folder counts as a block at least. What cannot be read counts 0. */
gint64 file_tree_size(const char *path);
