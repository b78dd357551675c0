/* A page of slips to print, cut and hand out. Each is written as its password is made, so none is lost to a failure. */
#pragma once

#include "grader/base/error.h"

typedef struct Slips Slips;

/* Makes a file that only its owner can read, and never replaces one. `address` may be NULL. */
Slips *slips_open(const char *path, const char *address, GError **error);
void slips_free(Slips *slips);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slips, slips_free)

/* `person` is the full name, or NULL. */
bool slips_add(Slips *slips, const char *person, const char *name, const char *password, GError **error);
