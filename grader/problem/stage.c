/* Temporary folders inside a store. */
#include "grader/problem/stage.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/store/atomic.h"

static void discard(const char *path)
{
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(path, &error))
        g_warning("%s", error->message);
}

static int lock_folder(const char *path, int how)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, how)) == 0 ? g_steal_fd(&fd) : -1;
}

static void sweep(const char *staging)
{
    g_auto(GStrv) names = file_list(staging, NULL);
    for (GStrv name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(staging, *name, NULL);
        g_auto(Fd) abandoned = lock_folder(path, LOCK_EX | LOCK_NB);
        if (abandoned >= 0)
            discard(path);
    }
}

Stage *stage_new(const char *store, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(store, NULL);
    g_autofree char *parent = g_build_filename(absolute, ".staging", NULL);
    if (!atomic_make_folder(parent, 0755, error))
        return NULL;

    /* Holding the parent keeps a sweep from finding a folder between its making and its locking. */
    g_auto(Fd) turn = lock_folder(parent, LOCK_EX);
    g_autofree char *path = g_build_filename(parent, "XXXXXX", NULL);
    Stage stage = {.lock = -1};
    if (turn >= 0) {
        sweep(parent);
        if (g_mkdtemp_full(path, 0755))
            stage.lock = lock_folder(path, LOCK_EX);
    }
    if (stage.lock < 0) {
        fail_errno(error, "Cannot make a folder in %s", parent);
        return NULL;
    }
    if (flock(turn, LOCK_UN) != 0) /* a child forked meanwhile would keep the lock past our close */
        g_debug("cannot unlock %s", parent);
    stage.path = g_steal_pointer(&path);
    return g_memdup2(&stage, sizeof stage);
}

void stage_free(Stage *stage)
{
    discard(stage->path);
    fd_clear(&stage->lock);
    g_free(stage->path);
    g_free(stage);
}

bool stage_write(const Stage *stage, const char *name, GBytes *content, GError **error)
{
    g_autofree char *path = g_build_filename(stage->path, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0755) != 0)
        return fail_errno(error, "Cannot make the folder %s", parent);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || !fd_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content)))
        return fail_errno(error, "Cannot write %s", path);
    return true;
}
