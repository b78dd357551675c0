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
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_USER = 14,
    FIELD_SYSTEM,
    FIELD_CHILDREN_USER,
    FIELD_CHILDREN_SYSTEM,
    FIELD_THREADS = 20,
    FIELD_RESIDENT_PAGES = 24,
};

/* The kernel's PF_FORKNOEXEC. */
#define FORKED_WITHOUT_EXEC 0x40

typedef struct {
    char state;
    gint64 fields[FIELD_RESIDENT_PAGES + 1];
} KernelTask;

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
static bool read_task(int proc, const char *folder, const char *id, KernelTask *task)
{
    g_autofree char *path = g_build_filename(folder, id, "stat", NULL);
    g_auto(Fd) fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    char text[1024] = "";
    char *next = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (!next)
        return false;
    task->state = next[2];
    next += strlen(") S");
    for (size_t i = FIELD_FIRST_NUMBER; i < G_N_ELEMENTS(task->fields); i++)
        task->fields[i] = g_ascii_strtoll(next, &next, 10);
    return true;
}

/* What one look finds. State D is a wait for a disk, but also vfork's wait for the child to call exec. */
typedef struct {
    RunUsage total;
    GHashTable *held;    /* the pids with a thread in state D */
    GHashTable *forking; /* the pids with a child that has not called exec */
} Census;

static void note_state(Census *census, const char *pid, const KernelTask *task)
{
    census->total.active |= task->state == 'R';
    if (task->state == 'D')
        g_hash_table_add(census->held, GINT_TO_POINTER(g_ascii_strtoll(pid, NULL, 10)));
}

static void note_threads(int proc, const char *pid, Census *census)
{
    g_autofree char *folder = g_build_filename(pid, "task", NULL);
    g_auto(GStrv) ids = list_tasks(proc, folder);
    KernelTask thread;
    for (char **id = ids; id && *id && !census->total.active; id++)
        if (read_task(proc, folder, *id, &thread))
            note_state(census, pid, &thread);
}

static gboolean waits_for_disk(void *pid, void *value, void *forking)
{
    return !g_hash_table_contains(forking, pid);
}

/* Of the zygote, only the children that it has reaped are the program's. */
static void add_process(int proc, const char *pid, Census *census)
{
    RunUsage *total = &census->total;
    KernelTask task;
    if (!read_task(proc, ".", pid, &task))
        return;
    gint64 ticks = task.fields[FIELD_CHILDREN_USER] + task.fields[FIELD_CHILDREN_SYSTEM];
    if (strcmp(pid, "1") != 0) {
        ticks += task.fields[FIELD_USER] + task.fields[FIELD_SYSTEM];
        total->memory += task.fields[FIELD_RESIDENT_PAGES] * getpagesize();
    }
    total->cpu += ticks * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    if (task.state != 'Z' && (task.fields[FIELD_FLAGS] & FORKED_WITHOUT_EXEC))
        g_hash_table_add(census->forking, GINT_TO_POINTER(task.fields[FIELD_PARENT]));
    note_state(census, pid, &task);
    if (!total->active && task.fields[FIELD_THREADS] > 1)
        note_threads(proc, pid, census);
}

static bool read_group(const Box *box, CgroupCounters *counters, RunUsage *usage, GError **error)
{
    if (!cgroup_read(box->group, counters, error))
        return false;
    usage->cpu = counters->cpu - box->counted.cpu;
    usage->out_of_memory = counters->memory_kills > box->counted.memory_kills;
    return true;
}

bool usage_sample(const Box *box, RunUsage *usage, GError **error)
{
    g_auto(GStrv) pids = list_tasks(box->proc, ".");
    if (!pids)
        return fail(error, ERROR_FAILED, "Cannot list the sandbox's processes: %s", g_strerror(errno));
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL), forking = g_hash_table_new(NULL, NULL);
    Census census = {{.cpu = -box->reaped_cpu}, held, forking};
    for (char **pid = pids; *pid; pid++)
        add_process(box->proc, *pid, &census);
    /* With only the zygote there, the program has not begun or has just ended, and the look says nothing of it. */
    usage->present = g_strv_length(pids) > 1;
    if (usage->present)
        usage->active = census.total.active || g_hash_table_find(held, waits_for_disk, forking);
    if (box->group)
        return read_group(box, &(CgroupCounters){0}, usage, error);
    usage->cpu = MAX(usage->cpu, census.total.cpu);
    usage->memory = MAX(usage->memory, census.total.memory);
    return true;
}

bool usage_settle(Box *box, const Reply *reply, RunUsage *usage, GError **error)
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
