/* Where MySQL is, from a data source name as Go's driver writes it:
 * [USER[:PASSWORD]@][tcp(HOST[:PORT]) or unix(PATH)]/DATABASE[?OPTIONS] */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    DSN_TLS_OFF,
    DSN_TLS_UNVERIFIED,
    DSN_TLS_VERIFIED,
} DsnTls;

typedef struct {
    char *user, *password, *database;
    char *host, *socket; /* one of the two */
    unsigned port;
    DsnTls tls;
} Dsn;

/* Fills a zeroed Dsn, which must be cleared even after a failure. No message quotes the text. */
bool dsn_parse(Dsn *dsn, const char *text, GError **error);
void dsn_clear(Dsn *dsn);
