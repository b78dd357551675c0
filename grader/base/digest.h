/* Hashes and random tokens, from OpenSSL, as lower-case hex. */
#pragma once

#include <glib.h>

typedef struct {
    char hex[65];
} Digest;

Digest digest_sha256(const void *data, size_t size);
Digest digest_bytes(GBytes *bytes);

/* Up to 32 raw bytes, such as a hash computed piece by piece. */
Digest digest_hex(const void *raw, size_t size);

/* Unguessable: `size` bytes (at most 32) as hex, and a positive 63-bit number. */
Digest digest_random(size_t size);
gint64 digest_random_id(void);
