/* The grader: one core, with its runners and its doors. */
#pragma once

#include "grader/base/settings.h"

/* Serves until it is stopped; in the background, returns once it is ready. `mountpoint` may be NULL. */
bool daemon_run(const Settings *settings, const char *mountpoint, bool foreground, GError **error);
