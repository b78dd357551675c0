/* Control groups, v1 or v2: where this process may create them (cgroup_home.c), and one box's group (cgroup.c). */
#pragma once

#include <glib.h>

#include "runner/sandbox/protocol.h"

typedef enum {
    CONTROLLER_MEMORY,
    CONTROLLER_PIDS,
    CONTROLLER_CPU,
    CONTROLLER_COUNT,
} Controller;

/* The group that gradefs was started in. Under v2 the three folders are one. */
typedef struct {
    int version;   /* 0 if there is none to use */
    char *why_not; /* then: the cause, and how to mend it */
    char *folders[CONTROLLER_COUNT];
} CgroupHome;

/* Found once for the process, which also removes the groups that dead gradefs processes left there. Any thread. */
const CgroupHome *cgroup_home(void);

/* A name for a group that tells other gradefs processes when its owner is dead. */
char *cgroup_unique_name(void);

bool cgroup_write(const char *folder, const char *file, const char *text, GError **error);

typedef struct Cgroup Cgroup;

Cgroup *cgroup_new(const CgroupHome *home, GError **error);
void cgroup_free(Cgroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cgroup, cgroup_free)

/* Tells the zygote of the group. Returns how many `fds`, which stay the group's, it needs to put programs there. */
size_t cgroup_describe(const Cgroup *group, Setup *setup, int fds[MAX_PASSED_FDS]);

bool cgroup_limit(Cgroup *group, gint64 memory, gint64 processes, GError **error);

/* Totals since the group was made. */
typedef struct {
    gint64 cpu, memory_kills;
} CgroupCounters;

/* Fails if a process was killed for memory although the group was within its limit: the machine ran out. */
bool cgroup_read(const Cgroup *group, CgroupCounters *counters, GError **error);
