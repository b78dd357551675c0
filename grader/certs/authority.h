/* A small certificate authority, kept in one folder.
 *
 *   ca.pem, ca-key.pem           the authority; the grader needs only the first
 *   server.pem, server-key.pem   the grader's own certificate
 *   issued.pem                   every client certificate that was issued, so that one can be revoked by name
 *   crl.pem                      the revocation list, which a running grader follows
 *   NAME/                        a client's folder, to be copied to it: ca.pem, cert.pem, key.pem
 *
 * Keys are P-256 and readable only by their owner. A client's name is its CN, and its role is in its OU. */
#pragma once

#include "grader/base/error.h"
#include "grader/core/caller.h"

#define AUTHORITY_CA "ca.pem"
#define AUTHORITY_SERVER "server.pem"
#define AUTHORITY_SERVER_KEY "server-key.pem"
#define AUTHORITY_REVOKED "crl.pem"
#define AUTHORITY_CLIENT "cert.pem"
#define AUTHORITY_CLIENT_KEY "key.pem"

/* So that another authority's "OU=admin" means nothing here. */
#define AUTHORITY_ROLE_PREFIX "gradefs:"

/* Makes the authority unless it exists, and a new server certificate for localhost and `hosts` (names or addresses). */
bool authority_init(const char *folder, const char *const *hosts, int days, GError **error);

bool authority_issue(const char *folder, const char *name, Role role, int days, GError **error);

/* Revokes every certificate that was issued to the name so far. */
bool authority_revoke(const char *folder, const char *name, GError **error);

/* A client's name becomes a folder of the tree, so not every CN will do. */
bool authority_check_name(const char *name, GError **error);
