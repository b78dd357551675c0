/* The steps of gathering that need to see all of a hand-in: tools' folders, links, and the wrapping folder. */
#pragma once

#include "grader/files/fileset.h"

/* A hand-in as it was met. Every name is one that a FileSet may hold. */
typedef struct {
    FileSet *files;
    GHashTable *links; /* from a name to the path that it points to, from the top; that may contain ".." */
} HandIn;

HandIn handin_new(void);
void handin_clear(HandIn *handin);
size_t handin_count(const HandIn *handin);

/* Refuses a name that is there already with other content. */
bool handin_add_file(HandIn *handin, const char *name, GBytes *content, GError **error);
void handin_add_link(HandIn *handin, const char *name, const char *path);

/* The author's files, which may be none. It changes the hand-in. */
FileSet *handin_tidy(HandIn *handin, bool unwrap, GError **error);
