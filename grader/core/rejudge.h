/* What a staged rejudge shares with an ordinary one. submit.h has the call that doors use. */
#pragma once

#include "grader/core/slices.h"
#include "grader/problem/problem.h"

/* Selects runs on another thread (selection.h), checks that their problems can be had, and begins a sliced change. */
void rejudge_select(Core *core, const char *contest, GBytes *lines, const SliceKind *kind, const char *argument,
                    CoreDone done, void *data);

/* In a transaction: gives the run, in memory, the terms that it would be rejudged on. Returns that version. */
Problem *rejudge_take_terms(Core *core, Run *run, GError **error);

/* In a transaction: an ordinary rejudge of one run. `by` may be NULL. */
bool rejudge_run(Core *core, gint64 id, const char *by, GError **error);
