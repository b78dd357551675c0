/* Roles, and whose names a caller writes. */
#include "grader/core/caller.h"

#include <glib.h>

static const struct {
    Role role;
    const char *name;
} ROLES[] = {
    {ROLE_ADMIN, "admin"},   {ROLE_FRONTEND, "frontend"},   {ROLE_JURY, "jury"},
    {ROLE_RUNNER, "runner"}, {ROLE_SUBMITTER, "submitter"},
};

const char *role_name(Role role)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        if (ROLES[i].role == role)
            return ROLES[i].name;
    return "none";
}

Role role_parse(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(ROLES); i++)
        if (g_ascii_strcasecmp(ROLES[i].name, name) == 0)
            return ROLES[i].role;
    return ROLE_NONE;
}

bool caller_may(const Caller *caller, unsigned roles)
{
    if (caller->by_password && roles == ROLES_GRADING)
        return false;
    return roles & caller->role;
}

const char *caller_owner(const Caller *caller)
{
    return caller->role & ROLES_STAFF ? "" : caller->name;
}
