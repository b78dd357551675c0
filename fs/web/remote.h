/* Another machine's tree, through its HTTPS door.
 *
 * Each call is one request, made as the certificate's owner whoever the caller is. A hold is a request that stays
 * open, so the grader lets go of it when this machine dies. Requests run side by side, except that none overtakes a
 * write or a release for which nobody waits: what a program closed has reached the tree before its next call does. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/base/settings.h"

/* Blocks until the grader has answered once. */
Tree *remote_tree_new(const char *url, const Settings *settings, GError **error);
