/* Roles from Unix groups, and the state of a process from /proc. */
#include "fs/fuse/callers.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"

#define NO_GROUP ((gid_t)-1)
#define MAX_GROUPS 1024
#define ENTRY_BUFFER (64 * KIB)

/* The strongest first. */
static const Role ROLES[] = {ROLE_ADMIN, ROLE_FRONTEND, ROLE_JURY, ROLE_RUNNER, ROLE_SUBMITTER};

struct Callers {
    uid_t owner;
    gid_t groups[G_N_ELEMENTS(ROLES)];
    bool anyone_submits;
    GHashTable *names; /* interned, by uid */
};

static gid_t group_id(const char *name)
{
    const struct group *group = name ? getgrnam(name) : NULL;
    guint64 number = 0;
    if (group)
        return group->gr_gid;
    return name && g_ascii_string_to_unsigned(name, 10, 0, NO_GROUP - 1, &number, NULL) ? (gid_t)number : NO_GROUP;
}

Callers *callers_new(const Settings *settings, GError **error)
{
    const char *const names[] = {settings->admin_group, settings->frontend_group, settings->jury_group,
                                 settings->runner_group, settings->submitter_group};
    g_autofree Callers *callers = g_new(Callers, 1);
    *callers = (Callers){getuid(), .anyone_submits = !settings->submitter_group};
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++) {
        callers->groups[i] = settings->allow_other ? group_id(names[i]) : NO_GROUP;
        /* A group that still has its default name need not exist. */
        if (settings->allow_other && names[i] && callers->groups[i] == NO_GROUP &&
            (ROLES[i] == ROLE_SUBMITTER || !g_str_has_prefix(names[i], "gradefs-"))) {
            fail(error, ERROR_INVALID, "%s_group is \"%s\", but there is no such group.", role_name(ROLES[i]),
                 names[i]);
            return NULL;
        }
    }
    callers->names = g_hash_table_new(NULL, NULL);
    return g_steal_pointer(&callers);
}

void callers_free(Callers *callers)
{
    g_hash_table_unref(callers->names);
    g_free(callers);
}

static const char *user_name(Callers *callers, uid_t uid)
{
    const char *name = g_hash_table_lookup(callers->names, GUINT_TO_POINTER(uid));
    if (name)
        return name;
    g_autofree char *buffer = g_malloc(ENTRY_BUFFER), *number = g_strdup_printf("%u", uid);
    struct passwd entry, *found = NULL;
    if (getpwuid_r(uid, &entry, buffer, ENTRY_BUFFER, &found) != 0)
        return g_intern_string(number);
    name = g_intern_string(found ? found->pw_name : number);
    g_hash_table_insert(callers->names, GUINT_TO_POINTER(uid), (void *)name);
    return name;
}

static Role role_from_groups(const Callers *callers, fuse_req_t req)
{
    gid_t groups[MAX_GROUPS + 1] = {fuse_req_ctx(req)->gid};
    int others = fuse_req_getgroups(req, MAX_GROUPS, groups + 1);
    for (size_t role = 0; role < G_N_ELEMENTS(ROLES); role++)
        for (int i = 0; callers->groups[role] != NO_GROUP && i <= CLAMP(others, 0, MAX_GROUPS); i++)
            if (groups[i] == callers->groups[role])
                return ROLES[role];
    return callers->anyone_submits ? ROLE_SUBMITTER : ROLE_NONE;
}

Caller callers_identify(Callers *callers, fuse_req_t req)
{
    uid_t uid = fuse_req_ctx(req)->uid;
    return (Caller){uid == callers->owner || uid == 0 ? ROLE_ADMIN : role_from_groups(callers, req),
                    user_name(callers, uid)};
}

static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* statm comes first: a process has no memory only while it exits. Reading the stat of one that is in execve would
 * wait for that process, which waits for us. The exit status is stat's field 52, the 50th after the name. */
bool process_is_failing(pid_t pid)
{
    g_autofree char *memory = read_proc(pid, "statm");
    g_autofree char *stat = memory && g_str_has_prefix(memory, "0 0 ") ? read_proc(pid, "stat") : NULL;
    const char *after_name = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = after_name ? g_strsplit(after_name + 1, " ", -1) : NULL;
    return fields && g_strv_length(fields) > 50 && g_ascii_strtoll(fields[50], NULL, 10) != 0;
}
