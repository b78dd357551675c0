/* One copy of some bytes for all who read them at the same time. It goes with its last reader. For any thread. */
#pragma once

#include <glib.h>

/* Up to this size, a copy for each reader costs less than sharing one. */
#define SHARE_ABOVE ((gint64)32 * 1024)

/* The bytes that are in use under this key, or NULL. A key must always mean the same bytes. */
GBytes *share_find(const char *key);

/* Borrows `content`, and returns it as the shared copy, unless the key has one already. */
GBytes *share_add(const char *key, GBytes *content);

/* How many keys are in use. */
unsigned share_count(void);
