/* Making and revoking certificates, on OpenSSL. */
#include "grader/certs/authority.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/file.h>

#include "grader/base/digest.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"

#define CA_KEY "ca-key.pem"
#define ISSUED "issued.pem"
#define CA_DAYS (20 * 365)
#define MAX_NAME 64
#define MAX_FILE (256 * MIB)

/* Certificates are dated back, for machines whose clocks are behind. */
#define CLOCK_SLACK (24L * 60 * 60)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_CRL, X509_CRL_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_REVOKED, X509_REVOKED_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ASN1_TIME, ASN1_TIME_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free_all)

typedef struct {
    X509 *certificate;
    EVP_PKEY *key;
} KeyPair;

static void pair_clear(KeyPair *pair)
{
    X509_free(pair->certificate);
    EVP_PKEY_free(pair->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyPair, pair_clear)

typedef struct {
    const char *name, *unit;
    const char *purpose; /* NULL for the authority itself */
    const char *hosts;
    int days;
} Terms;

static bool fail_openssl(GError **error, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    return fail(error, ERROR_FAILED, "Cannot %s: %s.", what, reason ? reason : "OpenSSL gave no reason");
}

static bool add_field(X509 *certificate, const char *field, const char *value)
{
    return !value || X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                                (const unsigned char *)value, -1, -1, 0);
}

static bool add_extensions(X509 *certificate, X509 *issuer, const Terms *terms)
{
    const struct {
        int id;
        const char *value;
    } rows[] = {
        {NID_basic_constraints, terms->purpose ? "critical,CA:FALSE" : "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, terms->purpose ? "critical,digitalSignature" : "critical,keyCertSign,cRLSign"},
        {NID_ext_key_usage, terms->purpose},
        {NID_subject_alt_name, terms->hosts},
        {NID_subject_key_identifier, "hash"},
        {NID_authority_key_identifier, terms->purpose ? "keyid" : NULL},
    };
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(X509_EXTENSION) extension =
            rows[i].value ? X509V3_EXT_conf_nid(NULL, &context, rows[i].id, rows[i].value) : NULL;
        if (rows[i].value && (!extension || !X509_add_ext(certificate, extension, -1)))
            return false;
    }
    return true;
}

/* `issuer` may be `pair` itself. */
static bool make_pair(KeyPair *pair, const KeyPair *issuer, const Terms *terms, GError **error)
{
    pair->key = EVP_EC_gen("P-256");
    X509 *made = pair->certificate = X509_new();
    bool good = pair->key && made && X509_set_version(made, X509_VERSION_3) &&
                ASN1_INTEGER_set_int64(X509_get_serialNumber(made), digest_random_id()) &&
                X509_gmtime_adj(X509_getm_notBefore(made), -CLOCK_SLACK) &&
                X509_time_adj_ex(X509_getm_notAfter(made), terms->days, 0, NULL) &&
                add_field(made, "OU", terms->unit) && add_field(made, "CN", terms->name) &&
                X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate)) &&
                X509_set_pubkey(made, pair->key) && add_extensions(made, issuer->certificate, terms) &&
                X509_sign(made, issuer->key, EVP_sha256());
    if (!good)
        return fail_openssl(error, "make a certificate");
    return true;
}

static bool save(BIO *text, const char *folder, const char *name, int mode, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *data = NULL;
    long size = BIO_get_mem_data(text, &data);
    return atomic_write(path, data, size, mode, error);
}

static bool save_certificate(X509 *certificate, const char *folder, const char *name, GError **error)
{
    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    if (!text || !PEM_write_bio_X509(text, certificate))
        return fail_openssl(error, "write a certificate");
    return save(text, folder, name, 0644, error);
}

static bool save_pair(const KeyPair *pair, const char *folder, const char *name, const char *key_name, GError **error)
{
    g_autoptr(BIO) text = BIO_new(BIO_s_secmem());
    if (!text || !PEM_write_bio_PrivateKey(text, pair->key, NULL, NULL, 0, NULL, NULL))
        return fail_openssl(error, "write a key");
    return save(text, folder, key_name, 0600, error) && save_certificate(pair->certificate, folder, name, error);
}

static bool exists(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A file's text, to read from and to append to. A missing file is empty. */
static BIO *load(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) bytes = exists(folder, name) ? file_read(path, MAX_FILE, error) : g_bytes_new(NULL, 0);
    if (!bytes)
        return NULL;
    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    int size = (int)g_bytes_get_size(bytes);
    if (text && (size == 0 || BIO_write(text, g_bytes_get_data(bytes, NULL), size) == size))
        return g_steal_pointer(&text);
    fail_openssl(error, "read a file");
    return NULL;
}

static bool load_authority(KeyPair *authority, const char *folder, GError **error)
{
    if (!exists(folder, AUTHORITY_CA) || !exists(folder, CA_KEY))
        return fail(error, ERROR_NOT_FOUND,
                    "%s has no " AUTHORITY_CA " with its " CA_KEY ". Name a folder made by: gradefs certs init DIR",
                    folder);
    g_autoptr(BIO) certificate = load(folder, AUTHORITY_CA, error);
    g_autoptr(BIO) key = certificate ? load(folder, CA_KEY, error) : NULL;
    if (!key)
        return false;
    authority->certificate = PEM_read_bio_X509(certificate, NULL, NULL, NULL);
    authority->key = PEM_read_bio_PrivateKey(key, NULL, NULL, "");
    if (!authority->certificate || !authority->key || !X509_check_private_key(authority->certificate, authority->key))
        return fail(error, ERROR_INVALID,
                    "In %s, " AUTHORITY_CA " and " CA_KEY
                    " are not a certificate and its key. Restore them from a backup.",
                    folder);
    return true;
}

/* Two commands at once would lose each other's entries. */
static int lock_folder(const char *folder, GError **error)
{
    g_auto(Fd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0)
        return g_steal_fd(&fd);
    fail_errno(error, "Cannot use %s, which `gradefs certs init` should have made", folder);
    return -1;
}

static char *host_entry(const char *host)
{
    if (g_hostname_is_ip_address(host))
        return g_strconcat("IP:", host, NULL);
    g_autofree char *ascii = g_hostname_to_ascii(host);
    if (!ascii || !g_regex_match_simple("^(\\*\\.)?[\\w-]+(\\.[\\w-]+)*$", ascii, G_REGEX_DOLLAR_ENDONLY, 0))
        return NULL;
    return g_strconcat("DNS:", ascii, NULL);
}

static char *host_list(const char *const *hosts, GError **error)
{
    g_autoptr(GString) list = g_string_new("DNS:localhost,IP:127.0.0.1,IP:::1");
    for (; *hosts; hosts++) {
        g_autofree char *entry = host_entry(*hosts);
        if (!entry) {
            fail(error, ERROR_USAGE, "\"%s\" is not a host name or an address. Leave out any scheme and port.", *hosts);
            return NULL;
        }
        g_string_append_printf(list, ",%s", entry);
    }
    return g_strdup(list->str);
}

static bool make_authority(KeyPair *authority, const char *folder, GError **error)
{
    g_autofree char *name = g_strconcat("gradefs authority ", digest_random(4).hex, NULL);
    return make_pair(authority, authority, &(Terms){.name = name, .days = CA_DAYS}, error) &&
           save_pair(authority, folder, AUTHORITY_CA, CA_KEY, error);
}

bool authority_init(const char *folder, const char *const *hosts, int days, GError **error)
{
    g_autofree char *list = host_list(hosts, error);
    g_auto(Fd) lock = list && atomic_make_folder(folder, 0700, error) ? lock_folder(folder, error) : -1;
    g_auto(KeyPair) authority = {0};
    if (lock < 0 || !(exists(folder, AUTHORITY_CA) ? load_authority : make_authority)(&authority, folder, error))
        return false;
    g_auto(KeyPair) server = {0};
    Terms terms = {.name = "gradefs server", .purpose = "serverAuth", .hosts = list, .days = days};
    return make_pair(&server, &authority, &terms, error) &&
           save_pair(&server, folder, AUTHORITY_SERVER, AUTHORITY_SERVER_KEY, error);
}

bool authority_check_name(const char *name, GError **error)
{
    g_autofree char *visible = text_visible(name, -1);
    if (!*name || *name == '.' || strchr(name, '/') || !g_str_equal(name, visible) ||
        g_utf8_strlen(name, -1) > MAX_NAME)
        return fail(error, ERROR_USAGE,
                    "\"%s\" cannot be a name. Use 1 to %d visible characters, with no slash and no dot at the start.",
                    visible, MAX_NAME);
    return true;
}

static bool record_issue(X509 *certificate, const char *folder, GError **error)
{
    g_autoptr(BIO) issued = load(folder, ISSUED, error);
    if (issued && !PEM_write_bio_X509(issued, certificate))
        return fail_openssl(error, "write a certificate");
    return issued && save(issued, folder, ISSUED, 0644, error);
}

bool authority_issue(const char *folder, const char *name, Role role, int days, GError **error)
{
    g_auto(Fd) lock = authority_check_name(name, error) ? lock_folder(folder, error) : -1;
    g_auto(KeyPair) authority = {0};
    if (lock < 0 || !load_authority(&authority, folder, error))
        return false;
    if (g_strv_contains((const char *const[]){ISSUED, AUTHORITY_REVOKED, NULL}, name))
        return fail(error, ERROR_USAGE, "The authority needs the name %s for itself. Choose another.", name);
    g_autofree char *home = g_build_filename(folder, name, NULL);
    if (exists(folder, name))
        return fail(error, ERROR_CONFLICT, "%s exists. Choose another name, or remove it to issue this one again.",
                    home);

    g_auto(KeyPair) client = {0};
    g_autofree char *unit = role ? g_strconcat(AUTHORITY_ROLE_PREFIX, role_name(role), NULL) : NULL;
    Terms terms = {.name = name, .unit = unit, .purpose = "clientAuth", .days = days};
    return make_pair(&client, &authority, &terms, error) && record_issue(client.certificate, folder, error) &&
           atomic_make_folder(home, 0700, error) &&
           save_certificate(authority.certificate, home, AUTHORITY_CA, error) &&
           save_pair(&client, home, AUTHORITY_CLIENT, AUTHORITY_CLIENT_KEY, error);
}

static bool is_named(X509 *certificate, const char *name)
{
    char found[4 * MAX_NAME + 1];
    return X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, found, sizeof found) >= 0 &&
           g_str_equal(found, name);
}

static bool add_revoked(X509_CRL *list, ASN1_INTEGER *serial, ASN1_TIME *when)
{
    X509_REVOKED *known = NULL;
    if (X509_CRL_get0_by_serial(list, &known, serial))
        return true;
    g_autoptr(X509_REVOKED) entry = X509_REVOKED_new();
    return entry && X509_REVOKED_set_serialNumber(entry, serial) && X509_REVOKED_set_revocationDate(entry, when) &&
           X509_CRL_add0_revoked(list, g_steal_pointer(&entry));
}

static X509_CRL *load_revoked(const char *folder, GError **error)
{
    g_autoptr(BIO) text = load(folder, AUTHORITY_REVOKED, error);
    if (!text)
        return NULL;
    X509_CRL *list = exists(folder, AUTHORITY_REVOKED) ? PEM_read_bio_X509_CRL(text, NULL, NULL, NULL) : X509_CRL_new();
    if (!list)
        fail(error, ERROR_INVALID, "%s/" AUTHORITY_REVOKED " is not a revocation list. Restore it from a backup.",
             folder);
    return list;
}

static bool revoke_name(X509_CRL *list, const char *folder, const char *name, ASN1_TIME *now, GError **error)
{
    g_autoptr(BIO) issued = load(folder, ISSUED, error);
    if (!issued)
        return false;
    bool found = false;
    for (;;) {
        g_autoptr(X509) certificate = PEM_read_bio_X509(issued, NULL, NULL, NULL);
        if (!certificate)
            break;
        if (!is_named(certificate, name))
            continue;
        found = true;
        if (!add_revoked(list, X509_get_serialNumber(certificate), now))
            return fail_openssl(error, "revoke a certificate");
    }
    if (!found)
        return fail(error, ERROR_NOT_FOUND, "%s has issued no certificate to \"%s\". Check the name.", folder, name);
    return true;
}

bool authority_revoke(const char *folder, const char *name, GError **error)
{
    g_auto(Fd) lock = lock_folder(folder, error);
    g_auto(KeyPair) authority = {0};
    g_autoptr(X509_CRL) list =
        lock >= 0 && load_authority(&authority, folder, error) ? load_revoked(folder, error) : NULL;
    g_autoptr(ASN1_TIME) now = ASN1_TIME_set(NULL, time(NULL));
    if (!list || !revoke_name(list, folder, name, now, error))
        return false;
    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    if (!text || !X509_CRL_set_version(list, X509_CRL_VERSION_2) ||
        !X509_CRL_set_issuer_name(list, X509_get_subject_name(authority.certificate)) ||
        !X509_CRL_set1_lastUpdate(list, now) ||
        !X509_CRL_set1_nextUpdate(list, X509_get0_notAfter(authority.certificate)) || !X509_CRL_sort(list) ||
        !X509_CRL_sign(list, authority.key, EVP_sha256()) || !PEM_write_bio_X509_CRL(text, list))
        return fail_openssl(error, "sign the revocation list");
    return save(text, folder, AUTHORITY_REVOKED, 0644, error);
}
