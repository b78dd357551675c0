/* From an organiser's folder or archive to a contest that the core can install. All of this blocks. */
#pragma once

#include "grader/core/contest_changes.h"
#include "runner/build/language.h"

typedef struct {
    const char *id;
    const char *path; /* a folder or an archive in the contests folder; or else */
    GBytes *archive;  /* what was uploaded */
} ContestSource;

bool contest_check_id(const char *id, GError **error);

/* The first fault refuses it whole. Not for the core's thread. */
ReadyContest *contest_package_read(const Core *core, const Languages *languages, const ContestSource *source,
                                   GError **error);

/* The contests of a folder, as a table from id to path. A folder that is itself a contest is a table of one. */
GTree *contest_packages_list(const char *folder, GError **error);
