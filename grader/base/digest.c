/* Hashes and random tokens. */
#include "grader/base/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

/* GLib never joins a pool's threads. One that ends during exit calls into OpenSSL, which must still be there. */
__attribute__((constructor)) static void keep_openssl_through_exit(void)
{
    if (!OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL))
        g_error("OpenSSL cannot start");
}

Digest digest_hex(const void *raw, size_t size)
{
    Digest digest = {{0}};
    g_assert(size * 2 < sizeof digest.hex);
    for (size_t i = 0; i < size; i++) {
        guchar byte = ((const guchar *)raw)[i];
        digest.hex[2 * i] = "0123456789abcdef"[byte >> 4];
        digest.hex[2 * i + 1] = "0123456789abcdef"[byte & 15];
    }
    return digest;
}

static void *fetch_sha256(void *unused)
{
    return EVP_MD_fetch(NULL, "SHA256", NULL);
}

/* With EVP_sha256(), finding the algorithm takes longer than hashing a line. */
Digest digest_sha256(const void *data, size_t size)
{
    static GOnce once = G_ONCE_INIT;
    guchar raw[32];
    if (!EVP_Digest(data, size, raw, NULL, g_once(&once, fetch_sha256, NULL), NULL))
        g_error("OpenSSL cannot compute SHA-256");
    return digest_hex(raw, sizeof raw);
}

Digest digest_bytes(GBytes *bytes)
{
    return digest_sha256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void fill_random(void *out, size_t size)
{
    if (RAND_bytes(out, (int)size) != 1)
        g_error("OpenSSL has no random numbers");
}

Digest digest_random(size_t size)
{
    guchar raw[32];
    g_assert(size <= sizeof raw);
    fill_random(raw, size);
    return digest_hex(raw, size);
}

gint64 digest_random_id(void)
{
    guint64 raw = 0;
    while (raw >> 1 == 0)
        fill_random(&raw, sizeof raw);
    return (gint64)(raw >> 1);
}
