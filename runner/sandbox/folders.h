/* The setting box_folders: what every box shows besides the system, and what must therefore not lie there. */
#pragma once

#include "grader/base/settings.h"

/* Whether each is a folder that can be shown, and none shows the grader's own files. */
bool box_folders_check(const Settings *settings, GError **error);

/* Refuses a path that one of them holds, or that holds one of them. `what` names it: "the cache". */
bool box_folders_check_hidden(const Settings *settings, const char *path, const char *what, GError **error);

/* Whether one of them, as it is written, holds this absolute path. */
bool box_folders_hold(const Settings *settings, const char *path);
