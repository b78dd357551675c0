/* Mutual TLS from the files that `gradefs certs` makes: the terms of a listener, and a client for a grader. */
#pragma once

#include "grader/http/client.h"
#include "grader/http/server.h"

/* Owns its members. */
typedef struct {
    GStrv listen;                    /* addresses, as for http_server_listen */
    char *certificate, *key, *trust; /* PEM files */
    char *revoked;                   /* a revocation list, which need not exist; or NULL */
} MutualTlsOptions;

/* From `listen` and `certs`. What they do not give is left empty, for the bridge to fill in. */
void mutual_tls_options_init(MutualTlsOptions *options, const Settings *settings);
void mutual_tls_options_clear(MutualTlsOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MutualTlsOptions, mutual_tls_options_clear)

/* Whether these PEM texts are a certificate and its key. The paths are for the message. */
bool tls_check_pair(char *certificate, char *key, const char *certificate_path, const char *key_path, GError **error);

typedef struct MutualTls MutualTls;

/* Reads the files. Roles by name come from the settings. Free it after any server that has its terms. */
MutualTls *mutual_tls_open(const MutualTlsOptions *options, const Settings *settings, GError **error);
void mutual_tls_free(MutualTls *tls);

/* Every client needs a certificate, and each request is from the name and role in it. */
HttpTerms mutual_tls_terms(MutualTls *tls);

/* For a gradefs grader: https only, with a folder that `gradefs certs issue` made. Connects to nothing yet. */
HttpClient *mutual_tls_client(const char *url, const Settings *settings, GError **error);
