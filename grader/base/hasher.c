/* Hashing a series of pieces, with OpenSSL. A piece is followed by its length, as 8 bytes, high byte first. */
#include "grader/base/hasher.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "grader/base/digest.h"
#include "grader/base/error.h"
#include "grader/base/file.h"

struct Hasher {
    EVP_MD_CTX *context;
};

static void check(bool done)
{
    if (!done)
        g_error("OpenSSL cannot compute SHA-256");
}

Hasher *hasher_new(void)
{
    Hasher *hasher = g_new(Hasher, 1);
    hasher->context = EVP_MD_CTX_new();
    check(hasher->context && EVP_DigestInit_ex(hasher->context, EVP_sha256(), NULL));
    return hasher;
}

void hasher_free(Hasher *hasher)
{
    EVP_MD_CTX_free(hasher->context);
    g_free(hasher);
}

static void end_piece(Hasher *hasher, guint64 size)
{
    guint64 length = GUINT64_TO_BE(size);
    check(EVP_DigestUpdate(hasher->context, &length, sizeof length));
}

void hasher_add(Hasher *hasher, const void *data, size_t size)
{
    check(EVP_DigestUpdate(hasher->context, data, size));
    end_piece(hasher, size);
}

void hasher_add_text(Hasher *hasher, const char *text)
{
    hasher_add(hasher, text, strlen(text));
}

bool hasher_add_file(Hasher *hasher, const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char block[64 * 1024];
    guint64 size = 0;
    ssize_t count = -1;
    while (fd >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        check(EVP_DigestUpdate(hasher->context, block, count));
        size += count;
    }
    if (count < 0)
        return fail_errno(error, "Cannot read %s", path);
    end_piece(hasher, size);
    return true;
}

char *hasher_finish(Hasher *hasher)
{
    guchar raw[EVP_MAX_MD_SIZE];
    check(EVP_DigestFinal_ex(hasher->context, raw, NULL));
    return g_strdup(digest_hex(raw, 20).hex);
}
