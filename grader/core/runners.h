/* The core's side of the register of runners. claim.h has the calls that doors use. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/queue.h"

typedef struct RunnerTable RunnerTable;

RunnerTable *runners_new(void);
void runners_free(RunnerTable *table);

/* With its name and what it can do, and nothing else. */
Runner *runner_copy(const Runner *runner);
void runner_free(void *data);

void runners_expire(Core *core, gint64 now);

/* Any thread. */
bool runners_have_language(Core *core, const char *id);

/* Why no runner can take a lane's runs. */
typedef enum {
    SHORTAGE_NONE,
    SHORTAGE_DECLINED,    /* by all that could */
    SHORTAGE_REQUIREMENT, /* none has *word */
    SHORTAGE_COMBINATION, /* some runner has each requirement, but none has all */
} Shortage;

/* *word gets the requirement to count those runs under: the one that is lacking, or else their language. */
Shortage runners_shortage(Core *core, const Lane *lane, const char **word);
