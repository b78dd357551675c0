/* Password hashes, from libsodium. Each call takes tens of milliseconds and 19 MiB: never call on the core's thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A text that holds the salt and the cost too. */
char *password_hash(const char *password, GError **error);
bool password_matches(const char *hash, const char *password);

/* Wipes a password and frees it. */
void password_free(void *password);
