/* The small files of support/, which fit a compiler or a runtime to the box. languages.conf refers to them. */
#pragma once

#include "runner/sandbox/sandbox.h"

/* Gives the sandbox a new box that shows them in /gradefs, and the host's `folder`, unless it is NULL, at `path`. */
bool support_setup_box(Sandbox *sandbox, const char *folder, const char *path, GError **error);

/* The same, showing these `count` binds besides. */
bool support_setup_box_with(Sandbox *sandbox, const char *folder, const char *path, const SandboxBind *more,
                            size_t count, GError **error);

/* Appends all that they say, for the key of a cache. */
void support_describe(GString *text);
