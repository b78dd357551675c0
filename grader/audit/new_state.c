/* The stage of a new state folder: making, checking and publishing it. */
#include "grader/audit/new_state.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"

#define STAGE_MARK ".gradefs-backup-"

/* Passes a finding on, in the name of the original: the stage will soon be gone. A URL may hold a password. */
static void report_finding(const char *sentence, bool is_fault, void *data)
{
    const NewState *new_state = data;
    g_autoptr(GString) text = g_string_new(sentence);
    g_string_replace(text, new_state->stage, g_uri_peek_scheme(new_state->origin) ? "REPLICA" : new_state->origin, 0);
    new_state->findings->faults += is_fault;
    new_state->findings->report(text->str, is_fault, new_state->findings->data);
}

void new_state_report_fault(NewState *new_state, const char *sentence)
{
    report_finding(sentence, true, new_state);
}

bool new_state_check_going(const NewState *new_state, GError **error)
{
    if (new_state->findings->stop && *new_state->findings->stop)
        return fail(error, ERROR_CANCELLED, "The %s was interrupted.", new_state->what);
    return true;
}

static bool fill_and_check(NewState *new_state, GError **error)
{
    if (!new_state->fill(new_state, error))
        return false;
    if (!atomic_sync_tree(new_state->stage, error))
        return false;
    Findings of_copy = {.report = report_finding, .data = new_state, .stop = new_state->findings->stop};
    if (!check_state(new_state->stage, &of_copy, error))
        return false;
    new_state->findings->lines = of_copy.lines;
    new_state->findings->runs = of_copy.runs;
    return new_state_check_going(new_state, error);
}

static bool is_vacant(const char *destination)
{
    g_auto(GStrv) names = file_list(destination, NULL);
    return names ? !*names : !g_file_test(destination, G_FILE_TEST_EXISTS);
}

/* The descriptor that holds the stage's lock, or -1. */
static int lock_stage(const char *stage)
{
    g_auto(Fd) fd = open(stage, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0)
        return -1;
    return g_steal_fd(&fd);
}

static void remove_abandoned_stages(const char *parent)
{
    g_auto(GStrv) names = file_list(parent, NULL);
    for (char **name = names; name && *name; name++) {
        if (!g_pattern_match_simple(".*" STAGE_MARK "??????", *name))
            continue;
        g_autofree char *stage = g_build_filename(parent, *name, NULL);
        /* An empty one may be new, and about to be locked. */
        if (is_vacant(stage))
            continue;
        g_auto(Fd) lock = lock_stage(stage);
        if (lock >= 0)
            atomic_discard(stage);
    }
}

static char *make_stage(const char *destination, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(destination), *name = g_path_get_basename(destination);
    if (!atomic_make_folder(parent, 0777, error))
        return NULL;
    remove_abandoned_stages(parent);
    g_autofree char *stage = g_strdup_printf("%s/.%.200s" STAGE_MARK "XXXXXX", parent, name);
    if (!g_mkdtemp(stage)) {
        fail_errno(error, "Cannot make a folder in %s", parent);
        return NULL;
    }
    return g_steal_pointer(&stage);
}

/* A damaged copy may be the only one that there will be, so it is kept, but not under the name of a good one. */
static bool publish(const NewState *new_state, const char *target, GError **error)
{
    if (!new_state->findings->faults)
        return atomic_publish(new_state->stage, target, error);
    g_autofree char *aside = g_strconcat(target, ".damaged", NULL);
    if (!is_vacant(aside)) {
        g_warning("No %s was made: the copy is damaged, and %s exists already.", new_state->what, aside);
        atomic_discard(new_state->stage);
        return true;
    }
    if (!atomic_publish(new_state->stage, aside, error))
        return false;
    g_warning("No %s was made: the copy is damaged. It is kept as %s.", new_state->what, aside);
    return true;
}

/* If `destination` is a link to a folder, the stage takes the place of that folder. */
static char *find_target(const char *destination)
{
    g_autofree char *path = g_canonicalize_filename(destination, NULL);
    char *linked = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    return linked ?: g_steal_pointer(&path);
}

static bool is_mount_point(const char *path)
{
    struct statx info;
    if (statx(AT_FDCWD, path, 0, 0, &info) != 0)
        return false;
    return info.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

bool new_state_make(NewState *new_state, const char *destination, GError **error)
{
    g_autofree char *target = find_target(destination);
    if (is_mount_point(target))
        return fail(error, ERROR_INVALID,
                    "%s is a mount point, and a %s cannot take its place. Give a new folder inside it.", target,
                    new_state->what);
    if (!is_vacant(target))
        return fail(error, ERROR_INVALID, "%s exists already, and a %s replaces nothing. Give a new name.", target,
                    new_state->what);
    g_autofree char *stage = make_stage(target, error);
    if (!stage)
        return false;

    new_state->stage = stage;
    g_auto(Fd) lock = lock_stage(stage);
    if (lock < 0)
        fail_errno(error, "Cannot lock %s", stage);
    else if (fill_and_check(new_state, error))
        return publish(new_state, target, error);
    atomic_discard(stage);
    return false;
}
