/* Who is at the other end of a TLS session, and whether their certificate still counts. For any thread. */
#pragma once

#include <gnutls/gnutls.h>

#include "grader/base/error.h"
#include "grader/base/settings.h"
#include "grader/core/caller.h"

typedef struct {
    Caller caller; /* its name is NULL until the certificate has been read */
    GBytes *serial;
    time_t expires;
} Identity;

/* Makes the handshake fail unless the client has a valid client certificate from a trusted authority. */
void identity_demand(gnutls_session_t session);

bool identity_read(Identity *identity, gnutls_session_t session, const Settings *settings, GError **error);
void identity_clear(Identity *identity);

/* A revocation list in a PEM file, which is read again whenever it has changed. `path` may be NULL, or missing. */
typedef struct Revocations Revocations;

Revocations *revocations_open(const char *path, GError **error);
void revocations_free(Revocations *revocations);

/* A connection may outlast its certificate, so this is asked for every request. */
bool identity_check(const Identity *identity, Revocations *revocations, GError **error);
