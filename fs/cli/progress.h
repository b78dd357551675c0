/* One line on stderr that says how far a command is and how long it will take. It shows only on a terminal. */
#pragma once

#include <glib.h>

typedef struct Progress Progress;

/* `verb` is such as "Graded", and must outlive the line. */
Progress *progress_new(const char *verb, gint64 total);
void progress_free(Progress *progress); /* erases the line */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Counts one more as done, and draws the line. */
void progress_step(Progress *progress);

/* Erases the line until the next step. Call it before printing anything else. */
void progress_hide(Progress *progress);
