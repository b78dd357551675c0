/* What a caller may see of a run. Every door asks here, and decides nothing itself. For any thread. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/caller.h"
#include "grader/store/records.h"

/* Each includes the ones before it. */
typedef enum {
    SIGHT_NONE,      /* not even that the run exists */
    SIGHT_SUBMITTER, /* the job, the source and the result, but nothing that could give a case away */
    SIGHT_ALL,       /* also the whole result, the logs and the outputs */
} Sight;

/* With a `run` of NULL: what the caller may see of every run, as in the ledger, the events and scores.csv. */
Sight caller_sight(const Caller *caller, const Run *run);

/* A result as someone with this sight gets it. The caller owns the answer, and must not change it. */
json_t *sight_result(Sight sight, json_t *result);
