/* What the run in a box has used so far. */
#pragma once

#include "runner/sandbox/box.h"

typedef struct {
    gint64 cpu;
    gint64 memory;      /* resident, all processes together; only measured without a cgroup */
    bool out_of_memory; /* the cgroup killed a process */
    bool active;        /* some thread is running, or waiting for a processor or a disk */
    bool present;       /* the last look found a process of the program's */
} RunUsage;

/* A look at a run in progress. The figures in `usage` start as zeros, and only grow. */
bool usage_sample(const Box *box, RunUsage *usage, GError **error);

/* The last look, given the zygote's reply. The box's next run starts from zero. */
bool usage_settle(Box *box, const Reply *reply, RunUsage *usage, GError **error);
