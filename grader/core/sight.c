/* What a caller may see of a run. */
#include "grader/core/sight.h"

#include "grader/score/result.h"

Sight caller_sight(const Caller *caller, const Run *run)
{
    if (caller->role & ROLES_STAFF)
        return SIGHT_ALL;
    /* A runner sees only the jobs that it may claim, and has those through the queue. */
    if (caller->role != ROLE_SUBMITTER || !run)
        return SIGHT_NONE;
    bool own = *run->owner && g_str_equal(caller->name, run->owner);
    return own ? SIGHT_SUBMITTER : SIGHT_NONE;
}

json_t *sight_result(Sight sight, json_t *result)
{
    if (sight == SIGHT_ALL)
        return json_incref(result);
    if (sight == SIGHT_SUBMITTER)
        return result_redact(result);
    return json_object();
}
