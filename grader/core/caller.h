/* Who is asking. Each door works this out in its own way; the rules after that are the same. */
#pragma once

#include <stdbool.h>

/* Bits, so that a rule can name several. A caller has exactly one, or none. */
typedef enum {
    ROLE_NONE = 0,
    ROLE_SUBMITTER = 1,
    ROLE_RUNNER = 2,
    ROLE_FRONTEND = 4,
    ROLE_ADMIN = 8,
    ROLE_JURY = 16,
    ROLE_PUBLIC = 32, /* a visitor who has not logged in; nobody can be given it */
} Role;

#define ROLES_FRONTING (ROLE_ADMIN | ROLE_FRONTEND) /* may speak for omegaUp's site */
#define ROLES_STAFF (ROLES_FRONTING | ROLE_JURY)    /* read everything, and decide */
#define ROLES_SUBMITTING (ROLES_STAFF | ROLE_SUBMITTER)
#define ROLES_GRADING (ROLE_ADMIN | ROLE_RUNNER)
#define ROLES_ALL (ROLES_SUBMITTING | ROLE_RUNNER)

typedef struct {
    Role role;
    const char *name; /* a certificate's CN or a Unix user; interned, so a Caller is copied freely */
    bool certified;   /* by a certificate, so a runner may go by this name only */
    bool by_password; /* or by a session that a password opened */
} Caller;

const char *role_name(Role role);
Role role_parse(const char *name);

/* Whether a rule for these roles lets the caller in. A password is not enough to grade, even an admin's. */
bool caller_may(const Caller *caller, unsigned roles);

/* The owner of the caller's names: staff share the empty one. */
const char *caller_owner(const Caller *caller);
