/* Finding the control group that gradefs was started in, and making it fit to hold the boxes' groups.
 *
 * Under v2 a group cannot both hold processes and hand controllers to children. So the first gradefs process moves
 * itself to a leaf, where its children then start, and the boxes' groups are that leaf's siblings. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "runner/sandbox/cgroup.h"

#define LEAF "gradefs-processes"

static const char *const V1_CONTROLLERS[CONTROLLER_COUNT] = {"memory", "pids", "cpuacct"};
static const char *const ADVICE[] = {
    [1] = "Run gradefs as root, or start it in memory, pids and cpuacct groups that this user owns.",
    [2] = "Start gradefs alone in a delegated cgroup: `systemd-run --user --scope -p Delegate=yes gradefs ...` "
          "(as root, without --user), or a service with Delegate=yes.",
};

static CgroupHome home;

/* A file cut at any of the separators; nothing if it cannot be read. */
static GStrv read_pieces(const char *folder, const char *file, const char *separators)
{
    g_autofree char *path = g_build_filename(folder, file, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strsplit_set(g_strchomp(text), separators, -1)
                                                        : g_new0(char *, 1);
}

static bool lists(const char *commas, const char *word)
{
    g_auto(GStrv) words = g_strsplit(commas, ",", -1);
    return g_strv_contains((const char *const *)words, word);
}

/* This process's group in the hierarchy of a v1 controller, or of v2 for NULL. */
static char *own_path(const char *controller)
{
    g_auto(GStrv) lines = read_pieces("/proc/self", "cgroup", "\n");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && (controller ? lists(fields[1], controller) : !fields[1][0]))
            return g_strdup(fields[2]);
    }
    return NULL;
}

/* A line of mountinfo is "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS". */
static char *folder_in_mount(const char *line, const char *controller, const char *path)
{
    const char *dash = strstr(line, controller ? " - cgroup " : " - cgroup2 ");
    if (!dash || (controller && !lists(strrchr(dash, ' ') + 1, controller)))
        return NULL;
    g_auto(GStrv) fields = g_strsplit(line, " ", 6);
    g_autofree char *root = g_strcompress(fields[3]), *mount_point = g_strcompress(fields[4]);
    if (!g_str_has_prefix(path, root))
        return NULL;
    g_autofree char *folder = g_build_filename(mount_point, path + strlen(root), NULL);
    return g_canonicalize_filename(folder, NULL);
}

static char *own_folder(const char *controller)
{
    g_autofree char *path = own_path(controller);
    g_auto(GStrv) mounts = read_pieces("/proc/self", "mountinfo", "\n");
    char *folder = NULL;
    for (char **line = mounts; path && !folder && *line; line++)
        folder = folder_in_mount(*line, controller, path);
    return folder;
}

static bool has_controllers(const char *folder, const char *file)
{
    g_auto(GStrv) words = read_pieces(folder, file, " ");
    return g_strv_contains((const char *const *)words, "memory") && g_strv_contains((const char *const *)words, "pids");
}

static bool is_alone_in(const char *folder)
{
    g_auto(GStrv) pids = read_pieces(folder, "cgroup.procs", "\n");
    return g_strv_length(pids) == 1 && g_ascii_strtoll(pids[0], NULL, 10) == getpid();
}

/* A pid means something only within its namespace, so names carry both. */
static char *name_prefix(void)
{
    struct stat namespace;
    return g_strdup_printf("gradefs-%lu-", stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0);
}

char *cgroup_unique_name(void)
{
    static gint made;
    g_autofree char *prefix = name_prefix();
    return g_strdup_printf("%s%d-%d", prefix, getpid(), g_atomic_int_add(&made, 1));
}

/* Runs before this process has made any, so those under its own pid are a predecessor's. */
static void remove_orphans(const char *folder)
{
    g_autofree char *prefix = name_prefix();
    g_auto(GStrv) names = file_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        if (!g_str_has_prefix(*name, prefix))
            continue;
        pid_t owner = g_ascii_strtoll(*name + strlen(prefix), NULL, 10);
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if ((owner == getpid() || (kill(owner, 0) != 0 && errno == ESRCH)) && rmdir(path) != 0)
            g_debug("Cannot remove %s: %s", path, g_strerror(errno));
    }
}

/* At exit, the last process out puts the group back as it was found. */
static void leave_leaf(void)
{
    const char *folder = home.folders[0];
    g_autofree char *leaf = g_build_filename(folder, LEAF, NULL);
    if (!is_alone_in(leaf))
        return;
    if (!cgroup_write(folder, "cgroup.subtree_control", "-memory -pids", NULL))
        return;
    if (!cgroup_write(folder, "cgroup.procs", "0", NULL))
        return;
    if (rmdir(leaf) != 0)
        g_debug("Cannot remove %s: %s", leaf, g_strerror(errno));
}

static bool enter_leaf(const char *folder, GError **error)
{
    g_autofree char *leaf = g_build_filename(folder, LEAF, NULL);
    if (!has_controllers(folder, "cgroup.controllers"))
        return fail(error, ERROR_FAILED, "%s has not been given the memory and pids controllers", folder);
    if (!is_alone_in(folder))
        return fail(error, ERROR_FAILED, "Other processes share the cgroup %s", folder);
    if (mkdir(leaf, 0755) != 0 && errno != EEXIST)
        return fail_errno(error, "Cannot create a cgroup in %s", folder);
    if (!cgroup_write(leaf, "cgroup.procs", "0", error))
        return false;
    return cgroup_write(folder, "cgroup.subtree_control", "+memory +pids", error);
}

static bool find_v2(GError **error)
{
    g_autofree char *own = own_folder(NULL);
    if (!own)
        return fail(error, ERROR_FAILED, "No cgroup file system is mounted");
    g_autofree char *folder = g_str_has_suffix(own, "/" LEAF) ? g_path_get_dirname(own) : g_strdup(own);
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        home.folders[i] = g_strdup(folder);
    if (atexit(leave_leaf) != 0)
        return fail(error, ERROR_FAILED, "Cannot arrange to leave %s at exit", folder);
    if (has_controllers(folder, "cgroup.subtree_control"))
        return true;
    return enter_leaf(folder, error);
}

static bool find_v1(GError **error)
{
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        if (!(home.folders[i] = own_folder(V1_CONTROLLERS[i])))
            return fail(error, ERROR_FAILED, "The cgroup controller %s is not mounted", V1_CONTROLLERS[i]);
    return true;
}

static bool try_home(GError **error)
{
    for (Controller i = 0; i < CONTROLLER_COUNT; i++)
        remove_orphans(home.folders[i]);
    g_autoptr(Cgroup) trial = cgroup_new(&home, error);
    return trial != NULL;
}

static void *find_home(void *unused)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *v1_memory = own_path("memory");
    home.version = v1_memory ? 1 : 2;
    bool found = v1_memory ? find_v1(&error) : find_v2(&error);
    if (!found || !try_home(&error)) {
        home.why_not = g_strdup_printf("%s. %s", error->message, ADVICE[home.version]);
        home.version = 0;
    }
    return &home;
}

const CgroupHome *cgroup_home(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_home, NULL);
}
