/* The FIFOs that join a problem's own program to one process of a submission: a folder that holds `in`, which that
 * process reads, and `out`, which it writes. Bind `folder` in both boxes, and give `fifos` to both runs. */
#pragma once

#include "grader/base/settings.h"
#include "grader/problem/stage.h"

typedef struct {
    Stage *stage;
    char *folder;   /* on the host */
    char *fifos[3]; /* the same; NULL-terminated */
} Pipes;

/* They serve any number of runs, as what is left in a FIFO goes when the last program closes it. */
Pipes *pipes_new(const Settings *settings, GError **error);
void pipes_free(Pipes *pipes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipes, pipes_free)
