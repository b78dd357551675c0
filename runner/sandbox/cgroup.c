/* One box's control group: its limits and counters. */
#include "runner/sandbox/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

typedef enum {
    COUNTER_CPU,
    COUNTER_MEMORY_KILLS,
    COUNTER_LIMIT_REACHED,
    COUNTER_COUNT,
} Counter;

typedef struct {
    const char *memory_limit, *swap, *entrance;
    struct {
        Controller controller;
        const char *file, *label;
        int per_unit;
    } counters[COUNTER_COUNT];
} CgroupDialect;

static const CgroupDialect DIALECTS[] = {
    [1] = {.memory_limit = "memory.limit_in_bytes",
           .swap = "memory.swappiness",
           .entrance = "tasks",
           .counters = {{CONTROLLER_CPU, "cpuacct.usage", "", 1000},
                        {CONTROLLER_MEMORY, "memory.oom_control", "\noom_kill ", 1},
                        {CONTROLLER_MEMORY, "memory.failcnt", "", 1}}},
    [2] = {.memory_limit = "memory.max",
           .swap = "memory.swap.max",
           .entrance = ".",
           .counters = {{CONTROLLER_CPU, "cpu.stat", "usage_usec ", 1},
                        {CONTROLLER_MEMORY, "memory.events", "\noom_kill ", 1},
                        {CONTROLLER_MEMORY, "memory.events", "\nmax ", 1}}},
};

struct Cgroup {
    int version;
    char *folders[CONTROLLER_COUNT];
    Fd entrances[CONTROLLER_COUNT], counters[COUNTER_COUNT];
    gint64 memory, processes; /* the limits in force */
};

static bool open_file(const char *folder, const char *file, int flags, Fd *fd, GError **error)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    *fd = open(path, flags | O_CLOEXEC);
    if (*fd < 0)
        return fail_errno(error, "Cannot open %s", path);
    return true;
}

bool cgroup_write(const char *folder, const char *file, const char *text, GError **error)
{
    g_auto(Fd) fd = -1;
    if (!open_file(folder, file, O_WRONLY, &fd, error))
        return false;
    if (!fd_write_all(fd, text, strlen(text)))
        return fail_errno(error, "Cannot write %s to %s/%s", text, folder, file);
    return true;
}

/* Controllers that share a hierarchy share a folder, hence EEXIST. */
static bool make_folders(Cgroup *group, const CgroupHome *home, GError **error)
{
    g_autofree char *name = cgroup_unique_name();
    for (Controller i = 0; i < CONTROLLER_COUNT; i++) {
        group->folders[i] = g_build_filename(home->folders[i], name, NULL);
        if (mkdir(group->folders[i], 0755) != 0 && errno != EEXIST)
            return fail_errno(error, "Cannot create a cgroup in %s", home->folders[i]);
    }
    return true;
}

static bool open_files(Cgroup *group, GError **error)
{
    const CgroupDialect *dialect = &DIALECTS[group->version];
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        if (!open_file(group->folders[i], dialect->entrance, group->version == 1 ? O_WRONLY : O_RDONLY,
                       &group->entrances[i], error))
            return false;
    for (Counter i = 0; i < COUNTER_COUNT; i++)
        if (!open_file(group->folders[dialect->counters[i].controller], dialect->counters[i].file, O_RDONLY,
                       &group->counters[i], error))
            return false;
    return true;
}

/* At its limit a program must be killed: neither swapped out nor, as v1 may inherit, paused. */
static bool make_limit_strict(const Cgroup *group, GError **error)
{
    const char *folder = group->folders[CONTROLLER_MEMORY], *swap = DIALECTS[group->version].swap;
    g_autofree char *path = g_build_filename(folder, swap, NULL);
    /* A kernel without swap has no such file. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !cgroup_write(folder, swap, "0", error))
        return false;
    if (group->version == 2)
        return true;
    return cgroup_write(folder, "memory.oom_control", "0", error);
}

Cgroup *cgroup_new(const CgroupHome *home, GError **error)
{
    g_autoptr(Cgroup) group = g_new(Cgroup, 1);
    *group =
        (Cgroup){home->version, .entrances = {-1, -1, -1}, .counters = {-1, -1, -1}, .memory = -1, .processes = -1};
    if (!make_folders(group, home, error))
        return NULL;
    if (!open_files(group, error))
        return NULL;
    if (!make_limit_strict(group, error))
        return NULL;
    return g_steal_pointer(&group);
}

void cgroup_free(Cgroup *group)
{
    for (Counter i = 0; i < COUNTER_COUNT; i++)
        fd_clear(&group->counters[i]);
    for (Controller i = 0; i < CONTROLLER_COUNT; i++) {
        fd_clear(&group->entrances[i]);
        if (group->folders[i] && rmdir(group->folders[i]) != 0 && errno != ENOENT)
            g_debug("Cannot remove %s: %s", group->folders[i], g_strerror(errno));
        g_free(group->folders[i]);
    }
    g_free(group);
}

size_t cgroup_describe(const Cgroup *group, Setup *setup, int fds[MAX_PASSED_FDS])
{
    size_t count = group->version == 1 ? CONTROLLER_COUNT : 1;
    setup->cgroup_version = group->version;
    for (size_t i = 0; i < count; i++) {
        g_strlcpy(setup->group_folders[i], group->folders[i], sizeof setup->group_folders[i]);
        fds[i] = group->entrances[i];
    }
    return count;
}

static bool set_limit(const char *folder, const char *file, gint64 wanted, gint64 *in_force, GError **error)
{
    if (wanted == *in_force)
        return true;
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, wanted);
    if (!cgroup_write(folder, file, text, error))
        return false;
    *in_force = wanted;
    return true;
}

bool cgroup_limit(Cgroup *group, gint64 memory, gint64 processes, GError **error)
{
    const char *memory_file = DIALECTS[group->version].memory_limit;
    if (!set_limit(group->folders[CONTROLLER_MEMORY], memory_file, memory, &group->memory, error))
        return false;
    return set_limit(group->folders[CONTROLLER_PIDS], "pids.max", processes, &group->processes, error);
}

static bool read_counter(const Cgroup *group, Counter which, gint64 *value, GError **error)
{
    const typeof(*DIALECTS->counters) *counter = &DIALECTS[group->version].counters[which];
    char text[512] = "";
    if (pread(group->counters[which], text, sizeof text - 1, 0) < 0)
        return fail_errno(error, "Cannot read the box's %s", counter->file);
    const char *label = strstr(text, counter->label);
    if (!label)
        return fail(error, ERROR_FAILED, "The box's %s lacks a counter that Linux 5.14 and later have", counter->file);
    *value = g_ascii_strtoll(label + strlen(counter->label), NULL, 10) / counter->per_unit;
    return true;
}

bool cgroup_read(const Cgroup *group, CgroupCounters *counters, GError **error)
{
    if (!read_counter(group, COUNTER_CPU, &counters->cpu, error))
        return false;
    if (!read_counter(group, COUNTER_MEMORY_KILLS, &counters->memory_kills, error))
        return false;
    if (counters->memory_kills == 0)
        return true;

    /* A kill in a group that never reached its limit is the machine's trouble, not the program's. */
    gint64 reached = 0;
    if (!read_counter(group, COUNTER_LIMIT_REACHED, &reached, error))
        return false;
    if (reached == 0)
        return fail(error, ERROR_FAILED, "The machine ran out of memory and killed the program. Use fewer runners");
    return true;
}
