/* One SHA-256 over a series of texts and files. Each piece is framed, so that no two series give the same bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Hasher Hasher;

Hasher *hasher_new(void);
void hasher_free(Hasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hasher, hasher_free)

void hasher_add(Hasher *hasher, const void *data, size_t size);
void hasher_add_text(Hasher *hasher, const char *text);
bool hasher_add_file(Hasher *hasher, const char *path, GError **error);

/* The first 40 hex digits. Nothing may be added afterwards. */
char *hasher_finish(Hasher *hasher);
