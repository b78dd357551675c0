/* One batch of the loader's: looks each run up, and takes it as far towards the core's queue as it can go now. */
#pragma once

#include "grader/core/request.h"
#include "grader/omegaup/broadcaster.h"
#include "grader/omegaup/versions.h"

typedef enum {
    LOAD_GOING,
    LOAD_DONE,          /* it is queued or ready, or there was nothing to do */
    LOAD_NEEDS_PROBLEM, /* the row's version must be fetched first */
    LOAD_NEEDS_RELEASE, /* a rejudge of a run whose last result is still on its way */
    LOAD_FAILED,        /* for now: see `error` */
} LoadState;

typedef struct {
    gint64 id;
    bool fresh;
    LoadState state;
    RunRow *row;
    GError *error;

    /* Between the steps */
    char *name;
    bool known, busy; /* the core has this run; and is grading it or has it in the outbox */
    bool marked;      /* its row now says waiting */
    Submission *submission;
    GError *refusal; /* why it can never be graded */
} Load;

Load *load_new(gint64 id, bool fresh);
void load_free(Load *load);

typedef struct {
    Site *site;
    Versions *versions;
    Broadcaster *broadcaster;
    GHashTable *unusable; /* load_problem_key to the GError of a fetch that will never work */
} LoadTools;

/* Leaves no load going. */
void load_batch(const LoadTools *tools, GPtrArray *loads);

/* ALIAS/VERSION */
char *load_problem_key(const RunRow *row);

/* The most bytes that a run's source may have. */
gint64 load_source_limit(const Site *site, const char *language);
