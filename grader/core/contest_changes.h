/* Installing a contest, and deciding in one. Both are changes like any other, with their ledger lines. */
#pragma once

#include "grader/core/contests.h"
#include "grader/problem/problem.h"

/* An organiser's folder, with all that was slow to work out about it. Owns its members. */
typedef struct {
    Contest *contest;
    ContestRow row;        /* its folder_seal is NULL for an upload */
    GPtrArray *versions;   /* of Problem, one for each of the contest's problems; they lie in the state's folder */
    GHashTable *passwords; /* from a user name to a hash; the stored one, if the password has not changed */
} ReadyContest;

void ready_contest_free(ReadyContest *ready);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadyContest, ready_contest_free)

/* Takes `ready`, and clears the refusal under the package's `name`. The runs and the decisions of an earlier contest
 * with that id stay. One from the contests folder is passed over unless the folder has changed, so a restart undoes no
 * upload. `by` is for the ledger, and may be NULL. */
void core_install_contest(Core *core, ReadyContest *ready, const char *name, const char *by, CoreDone done, void *data);

/* The lines "WARNING ..." of the contest's last install; often "". */
char *core_contest_warnings(Core *core, const HostedContest *hosted);

/* Lines of `control`, made in order. If one is refused, none is made. */
void core_decide(Core *core, const HostedContest *hosted, const Caller *caller, GBytes *lines, CoreDone done,
                 void *data);
