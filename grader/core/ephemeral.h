/* The cache of ephemeral runs: their rows are in a database in memory, and their problems in the tmp folder. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/request.h"
#include "grader/problem/problem.h"
#include "grader/score/fraction.h"

typedef struct EphemeralCache EphemeralCache;

EphemeralCache *ephemerals_new(void);
void ephemerals_free(EphemeralCache *cache);

/* An inline problem, written out in a folder of its own. */
typedef struct {
    char *folder;
    Problem *problem;
    gint64 size; /* bytes on disk */
} InlineProblem;

/* Any thread, and slow. `total_weight` gets the sum of the cases' weights. */
InlineProblem *inline_problem_unpack(const Core *core, const Submission *submission, mpq_t total_weight,
                                     GError **error);
void inline_problem_discard(Core *core, InlineProblem *unpacked);

/* Gives a new run its id, or 0. Takes *unpacked, and clears it, unless the cache has that version already. */
gint64 ephemeral_admit(Core *core, InlineProblem **unpacked, gint64 source_size, GError **error);

void ephemeral_charge(Core *core, gint64 run_id, gint64 size);
void ephemeral_refresh(Core *core, gint64 run_id); /* after a transaction that touched it, stored or not */
void ephemerals_trim(Core *core);

/* A new reference, or NULL. */
Problem *ephemeral_problem(Core *core, const char *version);
bool ephemerals_exist(Core *core);
gint64 ephemerals_admitted(Core *core);
