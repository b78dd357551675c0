/* Password hashes, from libsodium. */
#include "grader/contest/password.h"

#include <sodium.h>
#include <string.h>

#include "grader/base/error.h"

/* Argon2id as OWASP advises. libsodium's own choice takes three times as long, and a contest has a thousand. */
#define PASSES 2
#define MEMORY ((size_t)19 << 20)

static void start_sodium(void)
{
    if (sodium_init() < 0)
        g_error("libsodium cannot start");
}

char *password_hash(const char *password, GError **error)
{
    start_sodium();
    char hash[crypto_pwhash_STRBYTES];
    if (crypto_pwhash_str(hash, password, strlen(password), PASSES, MEMORY) != 0) {
        fail_errno(error, "A password cannot be hashed");
        return NULL;
    }
    return g_strdup(hash);
}

bool password_matches(const char *hash, const char *password)
{
    start_sodium();
    return crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
}

void password_free(void *password)
{
    if (password)
        sodium_memzero(password, strlen(password));
    g_free(password);
}
