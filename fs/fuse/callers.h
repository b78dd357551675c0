/* The process behind a request: whose it is, and whether it is dying. */
#pragma once

#include <fuse_lowlevel.h>

#include "grader/base/settings.h"
#include "grader/core/caller.h"

typedef struct Callers Callers;

/* The mount's owner and root are admins. With allow_other, the others' roles come from their groups. */
Callers *callers_new(const Settings *settings, GError **error);
void callers_free(Callers *callers);
Caller callers_identify(Callers *callers, fuse_req_t req);

/* Whether the process is on its way out, killed or with a status other than 0. */
bool process_is_failing(pid_t pid);
