/* The one error domain. A message is a sentence for the user: the thing, the cause and the way out.
 * The code says how each door reports it: as an errno, an HTTP status or an exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define GRADEFS_ERROR (error_quark())
GQuark error_quark(void);

typedef enum {
    ERROR_FAILED, /* our fault, or the machine's */
    ERROR_USAGE,  /* the command line */
    ERROR_INVALID,
    ERROR_NOT_FOUND,
    ERROR_TOO_BIG,
    ERROR_DENIED,
    ERROR_CONFLICT,
    ERROR_NOT_EMPTY,
    ERROR_BUSY,       /* a cap is reached; the same request may work later */
    ERROR_INSTALLING, /* its problem is being installed, and the caller cannot be kept waiting */
    ERROR_NO_SPACE,
    ERROR_UNREACHABLE, /* a peer is down */
    ERROR_CANCELLED,
    ERROR_DAMAGED,         /* something that was stored is not as it was written; the request is not at fault */
    ERROR_UNAUTHENTICATED, /* a password is wrong or missing, or a session has ended */
} ErrorCode;

/* A longer message loses its middle, so that no quotation of a user's text, however made, is without a bound. */
#define ERROR_MAX_LENGTH 8192

/* Both set *error and return false. fail_errno appends ": " and errno's text, and derives the code from errno. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These understand GLib's file errors too; any other domain counts as ERROR_FAILED. */
ErrorCode error_code(const GError *error);
int error_errno(const GError *error);
unsigned error_http_status(const GError *error);
int error_exit_status(const GError *error);

/* A code as a word for the wire ("not_found"), and back. An unknown word is ERROR_FAILED. */
const char *error_code_name(ErrorCode code);
ErrorCode error_code_parse(const char *name);
