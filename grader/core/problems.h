/* The core's side of problems. lookup.h has the calls that read them. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/lookup.h"

typedef struct ProblemCache ProblemCache;

ProblemCache *problems_new(void);
void problems_free(ProblemCache *cache);

/* Keeps a version that another thread has read, so that the core's need not read it. */
void problems_keep(Core *core, Problem *problem);

/* Any thread. Where an installed or fetched version lies, or NULL. */
char *version_folder(const Core *core, const char *version);

/* Any thread that owns `db`. The installed alias, in any letter case; or a refusal that lists them. */
char *problem_alias(Db *db, const char *typed, GError **error);

void problem_count_upload(Core *core, const char *alias, int change);
bool problem_is_uploading(Core *core, const char *alias);
gint64 problem_upload_began(Core *core, const char *alias); /* of one that is uploading; monotonic */
