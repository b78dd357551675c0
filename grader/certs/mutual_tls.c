/* Mutual TLS from the files that `gradefs certs` makes, for both ends. */
#include "grader/certs/mutual_tls.h"

#include <gnutls/gnutls.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/certs/authority.h"
#include "grader/certs/identity.h"

struct MutualTls {
    const Settings *settings;
    char *certificate, *key, *trust; /* PEM text */
    Revocations *revocations;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MutualTls, mutual_tls_free)

void mutual_tls_options_init(MutualTlsOptions *options, const Settings *settings)
{
    *options = (MutualTlsOptions){.listen = g_strdupv(settings->listen)};
    if (!settings->certs)
        return;
    options->certificate = g_build_filename(settings->certs, AUTHORITY_SERVER, NULL);
    options->key = g_build_filename(settings->certs, AUTHORITY_SERVER_KEY, NULL);
    options->trust = g_build_filename(settings->certs, AUTHORITY_CA, NULL);
    options->revoked = g_build_filename(settings->certs, AUTHORITY_REVOKED, NULL);
}

void mutual_tls_options_clear(MutualTlsOptions *options)
{
    g_strfreev(options->listen);
    g_free(options->certificate);
    g_free(options->key);
    g_free(options->trust);
    g_free(options->revoked);
}

static bool read_pem(const char *path, char **pem, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) text = file_read(path, 16 * MIB, &cause);
    if (!text)
        return fail(error, error_code(cause), "%s. Give --certs a folder made by: gradefs certs init DIR",
                    cause->message);
    size_t size = g_bytes_get_size(text);
    *pem = g_strndup(size ? g_bytes_get_data(text, NULL) : "", size);
    return true;
}

static gnutls_datum_t datum_of(char *pem)
{
    return (gnutls_datum_t){(unsigned char *)pem, pem ? strlen(pem) : 0};
}

/* The server would only say that it did not start. */
bool tls_check_pair(char *certificate, char *key, const char *certificate_path, const char *key_path, GError **error)
{
    gnutls_datum_t chain = datum_of(certificate), secret = datum_of(key);
    gnutls_certificate_credentials_t credentials = NULL;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return fail(error, ERROR_FAILED, "There is no memory for the certificates.");
    int paired = gnutls_certificate_set_x509_key_mem(credentials, &chain, &secret, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    if (paired < 0)
        return fail(error, ERROR_INVALID, "%s and %s are not a certificate and its key in PEM form: %s",
                    certificate_path, key_path, gnutls_strerror(paired));
    return true;
}

static bool check_credentials(const MutualTls *tls, const MutualTlsOptions *options, GError **error)
{
    if (!tls_check_pair(tls->certificate, tls->key, options->certificate, options->key, error))
        return false;
    gnutls_datum_t trust = datum_of(tls->trust);
    gnutls_certificate_credentials_t credentials = NULL;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return fail(error, ERROR_FAILED, "There is no memory for the certificates.");
    int trusted = gnutls_certificate_set_x509_trust_mem(credentials, &trust, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    if (trusted <= 0)
        return fail(error, ERROR_INVALID, "%s holds no certificate in PEM form.", options->trust);
    return true;
}

MutualTls *mutual_tls_open(const MutualTlsOptions *options, const Settings *settings, GError **error)
{
    if (!options->certificate || !options->key || !options->trust) {
        fail(error, ERROR_USAGE, "--listen needs --certs DIR. Make that folder with: gradefs certs init DIR");
        return NULL;
    }
    g_autoptr(MutualTls) tls = g_new0(MutualTls, 1);
    tls->settings = settings;
    if (!read_pem(options->certificate, &tls->certificate, error) || !read_pem(options->key, &tls->key, error) ||
        !read_pem(options->trust, &tls->trust, error))
        return NULL;
    if (!check_credentials(tls, options, error))
        return NULL;
    tls->revocations = revocations_open(options->revoked, error);
    return tls->revocations ? g_steal_pointer(&tls) : NULL;
}

void mutual_tls_free(MutualTls *tls)
{
    g_clear_pointer(&tls->revocations, revocations_free);
    g_free(tls->certificate);
    g_free(tls->key);
    g_free(tls->trust);
    g_free(tls);
}

/* A connection's certificate is read once. Whether it has expired or been revoked is asked every time. */
static bool identify(const HttpRequest *request, void **memo, void *data, Caller *caller, GError **error)
{
    MutualTls *tls = data;
    if (!*memo) {
        GBytes *certificate = http_peer_certificate(request);
        if (!certificate)
            return fail(error, ERROR_DENIED, "You have shown no certificate. Ask for one.");
        Identity found;
        if (!identity_read(&found, certificate, tls->settings, error))
            return false;
        *memo = g_memdup2(&found, sizeof found);
    }
    const Identity *identity = *memo;
    if (!identity_check(identity, tls->revocations, error))
        return false;
    if (identity->caller.role == ROLE_NONE)
        return fail(error, ERROR_DENIED,
                    "The certificate of \"%s\" has no role. Issue one with --role, or list the name in a setting such "
                    "as runner_names.",
                    identity->caller.name);
    *caller = identity->caller;
    return true;
}

static void free_identity(void *identity)
{
    identity_clear(identity);
    g_free(identity);
}

HttpTerms mutual_tls_terms(MutualTls *tls)
{
    return (HttpTerms){tls->certificate, tls->key, tls->trust, identify, free_identity, tls};
}

static char *client_file(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    fail(error, ERROR_NOT_FOUND, "Cannot read %s: %s. Give --certs a folder DIR/NAME made by: gradefs certs issue",
         path, g_strerror(errno));
    return NULL;
}

HttpClient *mutual_tls_client(const char *url, const Settings *settings, GError **error)
{
    if (g_ascii_strncasecmp(url, "https://", 8) != 0) {
        fail(error, ERROR_USAGE, "The grader's URL must start with https://, like https://grader.example.org:21680");
        return NULL;
    }
    if (!settings->certs) {
        fail(error, ERROR_USAGE, "--url needs --certs DIR/NAME. Make that folder with: gradefs certs issue");
        return NULL;
    }
    g_autofree char *certificate = client_file(settings->certs, AUTHORITY_CLIENT, error);
    if (!certificate)
        return NULL;
    g_autofree char *key = client_file(settings->certs, AUTHORITY_CLIENT_KEY, error);
    if (!key)
        return NULL;
    g_autofree char *trust = client_file(settings->certs, AUTHORITY_CA, error);
    if (!trust)
        return NULL;
    HttpClient *client = http_client_new(url, trust, certificate, key, error);
    if (client)
        http_client_set_silence(client, settings->idle_timeout);
    return client;
}
