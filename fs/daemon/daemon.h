/* The grader: one core, with its runners and its doors. */
#pragma once

#include "grader/base/settings.h"

/* Serves until it is stopped; in the background, returns once it is ready. `mountpoint` may be NULL. */
bool daemon_run(const Settings *settings, const char *mountpoint, bool foreground, GError **error);

/* The same for a mount of the grader at `url`, which keeps no state here. */
bool daemon_run_remote(const Settings *settings, const char *mountpoint, const char *url, bool foreground,
                       GError **error);

/* Refuses a setting's folder, which may be NULL, if it is under the mount: the daemon would wait for itself. */
bool daemon_check_outside(const char *mountpoint, const char *folder, const char *setting, GError **error);
