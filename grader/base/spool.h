/* Bytes on their way in: in memory while they are few, then in an unnamed temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Spool Spool;

/* `folder` is where it overflows to, and must outlive the spool. */
Spool *spool_new(const char *folder);

/* Before the first write: its overflow never touches a disk. For what may hold passwords. */
void spool_keep_in_memory(Spool *spool);

void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

gint64 spool_size(const Spool *spool);
bool spool_write(Spool *spool, gint64 offset, const void *data, size_t size, GError **error);
bool spool_resize(Spool *spool, gint64 size, GError **error);
GBytes *spool_read(Spool *spool, gint64 offset, size_t size, GError **error);

/* All of it; a large spool is mapped, not copied, so do not change the spool while the result is in use. */
GBytes *spool_bytes(Spool *spool, GError **error);
