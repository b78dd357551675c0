/* A problem version's folder, shown as it is: problems/ALIAS/ and a claim's input/. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "fs/tree/node.h"
#include "grader/base/file.h"
#include "grader/base/share.h"
#include "grader/base/units.h"

#define READ_WHOLE_UP_TO (256 * KIB)

bool disk_enter(Place *place, const char *version)
{
    g_autoptr(Problem) problem = core_problem(place->core, version, &place->call->error);
    g_free(place->disk);
    place->disk = problem ? g_strdup(problem->folder) : NULL;
    return problem;
}

static bool find(Place *place)
{
    g_autofree char *folder = place->disk;
    place->disk = g_build_filename(folder, place->name, NULL);
    struct stat info;
    if (lstat(place->disk, &info) != 0) {
        if (errno != ENOENT && errno != ENAMETOOLONG)
            fail_errno(&place->call->error, "Cannot read the problem");
        return false;
    }
    place->kind = S_ISDIR(info.st_mode) ? TREE_FOLDER : info.st_size <= READ_WHOLE_UP_TO ? TREE_FILE : TREE_RANGED;
    place->disk_size = info.st_size;
    place->mtime = info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000;
    return S_ISDIR(info.st_mode) || S_ISREG(info.st_mode);
}

void disk_list(Place *place)
{
    g_auto(GStrv) names = file_list(place->disk, &place->call->error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(place->disk, *name, NULL);
        tree_add_entry(place->call, *name, g_file_test(path, G_FILE_TEST_IS_DIR));
    }
    cursor_set(place, NULL);
}

static gint64 size(Place *place)
{
    return place->disk_size;
}

static GBytes *read_range(Place *place, gint64 offset, gint64 count)
{
    g_auto(Fd) fd = open(place->disk, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(&place->call->error, "Cannot read the problem");
        return NULL;
    }
    return fd_read_range(fd, offset, (size_t)count, &place->call->error);
}

/* A version's files never change, so the path is enough to share one by. */
static GBytes *read_whole(Place *place)
{
    GBytes *shared = share_find(place->disk);
    if (shared)
        return shared;
    g_autoptr(GBytes) bytes = read_range(place, 0, place->disk_size);
    return bytes ? share_add(place->disk, bytes) : NULL;
}

static GBytes *content(Place *place)
{
    if (place->kind == TREE_FILE)
        return read_whole(place);
    gint64 offset = CLAMP(place->call->offset, 0, place->disk_size);
    return read_range(place, offset, CLAMP(place->call->size, 0, place->disk_size - offset));
}

const Node DISK_NODES[] = {
    {"*", TREE_FILE, .find = find, .children = DISK_NODES, .list = disk_list, .content = content, .size = size},
    {NULL},
};
