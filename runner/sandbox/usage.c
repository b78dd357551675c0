/* Measuring a run from outside, through its cgroup and the box's /proc. */
#include "runner/sandbox/usage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "grader/base/error.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    FIELD_FIRST_NUMBER = 4,
    FIELD_USER = 14,
    FIELD_SYSTEM,
    FIELD_CHILDREN_USER,
    FIELD_CHILDREN_SYSTEM,
    FIELD_THREADS = 20,
    FIELD_RESIDENT_PAGES = 24,
};

typedef struct {
    bool active;
    gint64 fields[FIELD_RESIDENT_PAGES + 1];
} Task;

static int is_number(const struct dirent *entry)
{
    return g_ascii_isdigit(entry->d_name[0]);
}

/* The pids or thread ids in a folder, or NULL. */
static GStrv list_tasks(int proc, const char *folder)
{
    struct dirent **entries;
    int count = scandirat(proc, folder, &entries, is_number, NULL);
    if (count < 0)
        return NULL;
    GStrv names = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = g_strdup(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

/* False if the task has gone. It chose its own name, so the fields start after the last parenthesis. */
static bool read_task(int proc, const char *folder, const char *id, Task *task)
{
    g_autofree char *path = g_build_filename(folder, id, "stat", NULL);
    g_auto(Fd) fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    char text[1024] = "";
    char *next = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (!next)
        return false;
    task->active = next[2] == 'R' || next[2] == 'D';
    next += strlen(") S");
    for (size_t i = FIELD_FIRST_NUMBER; i < G_N_ELEMENTS(task->fields); i++)
        task->fields[i] = g_ascii_strtoll(next, &next, 10);
    return true;
}

static bool has_active_thread(int proc, const char *pid)
{
    g_autofree char *folder = g_build_filename(pid, "task", NULL);
    g_auto(GStrv) ids = list_tasks(proc, folder);
    Task thread;
    for (char **id = ids; id && *id; id++)
        if (read_task(proc, folder, *id, &thread) && thread.active)
            return true;
    return false;
}

/* Of the zygote, only the children that it has reaped are the program's. */
static void add_process(int proc, const char *pid, Usage *total)
{
    Task task;
    if (!read_task(proc, ".", pid, &task))
        return;
    gint64 ticks = task.fields[FIELD_CHILDREN_USER] + task.fields[FIELD_CHILDREN_SYSTEM];
    if (strcmp(pid, "1") != 0) {
        ticks += task.fields[FIELD_USER] + task.fields[FIELD_SYSTEM];
        total->memory += task.fields[FIELD_RESIDENT_PAGES] * getpagesize();
    }
    total->cpu += ticks * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    total->active = total->active || task.active || (task.fields[FIELD_THREADS] > 1 && has_active_thread(proc, pid));
}

static bool read_group(const Box *box, CgroupCounters *counters, Usage *usage, GError **error)
{
    if (!cgroup_read(box->group, counters, error))
        return false;
    usage->cpu = counters->cpu - box->counted.cpu;
    usage->out_of_memory = counters->memory_kills > box->counted.memory_kills;
    return true;
}

bool usage_sample(const Box *box, Usage *usage, GError **error)
{
    g_auto(GStrv) pids = list_tasks(box->proc, ".");
    if (!pids)
        return fail(error, ERROR_FAILED, "Cannot list the sandbox's processes: %s", g_strerror(errno));
    Usage total = {.cpu = -box->reaped_cpu};
    for (char **pid = pids; *pid; pid++)
        add_process(box->proc, *pid, &total);
    usage->active = total.active;
    if (box->group)
        return read_group(box, &(CgroupCounters){0}, usage, error);
    usage->cpu = MAX(usage->cpu, total.cpu);
    usage->memory = MAX(usage->memory, total.memory);
    return true;
}

bool usage_settle(Box *box, const Reply *reply, Usage *usage, GError **error)
{
    CgroupCounters counters = {0};
    if (box->group && !read_group(box, &counters, usage, error))
        return false;
    box->counted = counters;
    box->reaped_cpu += reply->user + reply->sys;
    usage->cpu = MAX(usage->cpu, reply->user + reply->sys);
    usage->memory = MAX(usage->memory, reply->memory);
    return true;
}
