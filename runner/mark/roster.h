/* The submissions that a command line names: files, and all that is in folders and zips, each with its language or
 * with the reason why it cannot be graded. A zip's members wait in a spool, so memory does not grow with the class. */
#pragma once

#include "runner/judge/judge.h"

typedef struct Roster Roster;

typedef struct {
    char *name;               /* its path; for a zip's member, below the zip's */
    const Language *language; /* NULL if it cannot be graded... */
    GError *refusal;          /* ...for this reason */
    bool is_project;
    gint64 offset, size; /* in the spool; an offset of -1 is a file on disk */
} RosterEntry;

/* With a `language`, extensions do not matter. All three must outlive the roster. */
Roster *roster_new(const Settings *settings, const Languages *languages, const Language *language);
void roster_free(Roster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roster, roster_free)

/* Adds a file, or the files of a folder or zip in the order of their names, without dot-files and other litter. */
void roster_add(Roster *roster, const char *path);

/* Adds a folder or an archive as one submission. Its language is known only once it has been read. */
void roster_add_project(Roster *roster, const char *path);

/* Of RosterEntry. */
const GPtrArray *roster_entries(const Roster *roster);

/* Gives the job its language and its source or files, which job_release frees; or says why it cannot be graded. */
bool roster_read(Roster *roster, RosterEntry *entry, Job *job, GError **error);
