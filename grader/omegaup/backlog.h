/* A set of omegaUp's run ids that gives fresh submissions before rejudges, and each kind oldest first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Backlog Backlog;

Backlog *backlog_new(void);
void backlog_free(Backlog *backlog);

gint64 backlog_length(const Backlog *backlog);

/* Adding an id again changes nothing. */
void backlog_add(Backlog *backlog, gint64 id, bool fresh);
bool backlog_remove(Backlog *backlog, gint64 id);
bool backlog_pop(Backlog *backlog, gint64 *id, bool *fresh);

/* Moves all of `from`. */
void backlog_merge(Backlog *backlog, Backlog *from);
