/* Client certificates: reading one's name and role, and the revocation list. */
#include "grader/certs/identity.h"

#include <gnutls/x509.h>
#include <openssl/asn1.h>
#include <sys/stat.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/certs/authority.h"

#define MAX_LIST_SIZE (64 * MIB)
#define MAX_SERIAL 64
#define MAX_FIELD 512

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_crt_t, gnutls_x509_crt_deinit, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_x509_crl_t, gnutls_x509_crl_deinit, NULL)

/* From the raw value, since GnuTLS's text has commas, plus signs and the like escaped. */
static char *subject_field(gnutls_x509_crt_t certificate, const char *oid)
{
    unsigned char raw[MAX_FIELD], *text = NULL;
    size_t size = sizeof raw;
    if (gnutls_x509_crt_get_dn_by_oid(certificate, oid, 0, 1, raw, &size) != 0)
        return NULL;
    ASN1_STRING *value = d2i_ASN1_PRINTABLE(NULL, &(const unsigned char *){raw}, (long)size);
    int length = value ? ASN1_STRING_to_UTF8(&text, value) : -1;
    char *field = length > 0 && !memchr(text, 0, (size_t)length) ? g_strndup((char *)text, (size_t)length) : NULL;
    OPENSSL_free(text);
    ASN1_STRING_free(value);
    return field;
}

static Role role_by_name(const Settings *settings, const char *name)
{
    const struct {
        GStrv patterns;
        Role role;
    } grants[] = {
        {settings->admin_names, ROLE_ADMIN},         {settings->frontend_names, ROLE_FRONTEND},
        {settings->jury_names, ROLE_JURY},           {settings->runner_names, ROLE_RUNNER},
        {settings->submitter_names, ROLE_SUBMITTER},
    };
    /* A name that is spelled out beats a pattern, whatever their roles. */
    for (size_t i = 0; i < G_N_ELEMENTS(grants); i++)
        if (g_strv_contains((const char *const *)grants[i].patterns, name))
            return grants[i].role;
    for (size_t i = G_N_ELEMENTS(grants); i-- > 0;)
        for (char **pattern = grants[i].patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return grants[i].role;
    return ROLE_NONE;
}

bool identity_read(Identity *identity, GBytes *der, const Settings *settings, GError **error)
{
    gnutls_datum_t datum = {(unsigned char *)g_bytes_get_data(der, NULL), g_bytes_get_size(der)};
    g_auto(gnutls_x509_crt_t) certificate = NULL;
    char serial[MAX_SERIAL];
    size_t serial_size = sizeof serial;
    if (gnutls_x509_crt_init(&certificate) < 0 ||
        gnutls_x509_crt_import(certificate, &datum, GNUTLS_X509_FMT_DER) < 0 ||
        gnutls_x509_crt_get_serial(certificate, serial, &serial_size) < 0)
        return fail(error, ERROR_DENIED, "Your certificate cannot be read. Ask for a new one.");

    g_autofree char *name = subject_field(certificate, GNUTLS_OID_X520_COMMON_NAME);
    if (!authority_check_name(name ? name : "", NULL))
        return fail(error, ERROR_DENIED, "Your certificate has no usable name (CN). Ask for a new one.");
    g_autofree char *unit = subject_field(certificate, GNUTLS_OID_X520_ORGANIZATIONAL_UNIT_NAME);
    Role role = unit && g_str_has_prefix(unit, AUTHORITY_ROLE_PREFIX) ? role_parse(unit + strlen(AUTHORITY_ROLE_PREFIX))
                                                                      : role_by_name(settings, name);
    *identity = (Identity){
        .caller = {.role = role, .name = g_intern_string(name), .certified = true},
        .serial = g_bytes_new(serial, serial_size),
        .expires = gnutls_x509_crt_get_expiration_time(certificate),
    };
    return true;
}

void identity_clear(Identity *identity)
{
    g_clear_pointer(&identity->serial, g_bytes_unref);
}

struct Revocations {
    char *path;
    GMutex lock;
    struct stat seen;
    GHashTable *serials; /* of GBytes */
};

static GHashTable *read_serials(const char *path, GError **error)
{
    g_autoptr(GBytes) text = file_read(path, MAX_LIST_SIZE, error);
    if (!text)
        return NULL;
    gnutls_datum_t pem = {(unsigned char *)g_bytes_get_data(text, NULL), g_bytes_get_size(text)};
    g_auto(gnutls_x509_crl_t) list = NULL;
    if (!pem.size || gnutls_x509_crl_init(&list) < 0 || gnutls_x509_crl_import(list, &pem, GNUTLS_X509_FMT_PEM) < 0) {
        fail(error, ERROR_INVALID, "%s is not a revocation list in PEM form. Restore it from a backup.", path);
        return NULL;
    }
    GHashTable *serials = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    gnutls_x509_crl_iter_t cursor = NULL;
    unsigned char serial[MAX_SERIAL];
    for (size_t size = sizeof serial; gnutls_x509_crl_iter_crt_serial(list, &cursor, serial, &size, NULL) == 0;
         size = sizeof serial)
        g_hash_table_add(serials, g_bytes_new(serial, size));
    gnutls_x509_crl_iter_deinit(cursor);
    return serials;
}

/* A list that has vanished or turned unreadable lets nobody back in: the last good one stays. */
static bool refresh(Revocations *revocations, GError **error)
{
    struct stat now, *seen = &revocations->seen;
    if (!revocations->path || stat(revocations->path, &now) != 0)
        return true;
    if (now.st_ino == seen->st_ino && now.st_size == seen->st_size && now.st_ctim.tv_sec == seen->st_ctim.tv_sec &&
        now.st_ctim.tv_nsec == seen->st_ctim.tv_nsec)
        return true;
    GHashTable *serials = read_serials(revocations->path, error);
    if (serials || error_code(*error) != ERROR_FAILED) /* what is the machine's fault may pass, so it is tried again */
        *seen = now;
    if (!serials)
        return false;
    g_clear_pointer(&revocations->serials, g_hash_table_unref);
    revocations->serials = serials;
    return true;
}

Revocations *revocations_open(const char *path, GError **error)
{
    Revocations *revocations = g_new0(Revocations, 1);
    revocations->path = g_strdup(path);
    g_mutex_init(&revocations->lock);
    g_autoptr(GError) cause = NULL;
    if (refresh(revocations, &cause))
        return revocations;
    g_propagate_error(error, g_steal_pointer(&cause));
    revocations_free(revocations);
    return NULL;
}

void revocations_free(Revocations *revocations)
{
    g_clear_pointer(&revocations->serials, g_hash_table_unref);
    g_mutex_clear(&revocations->lock);
    g_free(revocations->path);
    g_free(revocations);
}

bool identity_check(const Identity *identity, Revocations *revocations, GError **error)
{
    const char *name = identity->caller.name;
    if (time(NULL) > identity->expires)
        return fail(error, ERROR_DENIED, "The certificate of \"%s\" has expired. Ask for a new one.", name);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&revocations->lock);
    g_autoptr(GError) cause = NULL;
    if (!refresh(revocations, &cause))
        g_critical("%s The list that was read before stays in force.", cause->message);
    if (revocations->serials && g_hash_table_contains(revocations->serials, identity->serial))
        return fail(error, ERROR_DENIED, "The certificate of \"%s\" has been revoked. Ask for a new one.", name);
    return true;
}
