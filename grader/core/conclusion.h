/* A result, made ready to store: settled on the run's terms, printed and hashed. That is the slow part of finishing a
 * run, so all of this suits any thread. */
#pragma once

#include "grader/base/json.h"
#include "grader/base/settings.h"
#include "grader/score/result.h"
#include "grader/store/records.h"

typedef struct {
    Result *result;      /* but for its serial, attempt and time */
    json_t *score;       /* as details.json has it */
    json_t *case_names;  /* of those that were run */
    HashedBytes details; /* details.json */
    GHashTable *files;   /* logs.txt and files.zip: from a name to HashedBytes */
    char *subtasks;      /* for store_set_subtasks */
} Conclusion;

/* Settles `details` in place. `artifacts` maps names to GBytes. */
Conclusion *conclusion_new(const Run *run, const char *runner, json_t *details, GHashTable *artifacts);
void conclusion_free(Conclusion *conclusion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conclusion, conclusion_free)

/* Its details and its files, as HashedBytes that stay its own. */
GPtrArray *conclusion_blobs(Conclusion *conclusion);

/* The cap on JSON values in a result, or in parts. */
bool results_check_size(const Settings *settings, GBytes *text, const char *what, GError **error);
