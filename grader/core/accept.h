/* Deciding what a submission is: the run that its name already has, a rejudge of it, or a new run. */
#pragma once

#include "grader/core/ephemeral.h"
#include "grader/core/request.h"

/* A submission, with all that was slow to work out about it. */
typedef struct {
    const char *owner, *name; /* an ephemeral run may have no name, and is then named by its id */
    gint64 arrived_at;        /* its last byte: wall clock, in microseconds */
    Submission *submission;
    HashedBytes source;      /* borrows the submission's bytes */
    InlineProblem *unpacked; /* its inline problem, until the ephemeral cache takes it */

    /* Only in a contest. The texts are interned. */
    const char *contest, *person;
    bool by_staff;
} ReadySubmission;

/* In a transaction. Returns the run that the submission is, or 0. */
gint64 submission_accept(Core *core, ReadySubmission *ready, bool takes_name, GError **error);
