/* Filling the scratch folder before a run, and reading it afterwards without trusting what is there.
 * Both happen while the box has no process but the zygote. */
#include "runner/sandbox/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"

enum {
    MAX_FILES = 8192,
    MAX_EXPORT_DEPTH = 32,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool copy_file(int from, int to)
{
    off_t offset = 0;
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(sendfile(to, from, &offset, GIB))) > 0)
        continue;
    return count == 0;
}

static bool write_data(const SandboxData *data, int to)
{
    if (data->bytes)
        return fd_write_all(to, g_bytes_get_data(data->bytes, NULL), g_bytes_get_size(data->bytes));
    return data->fd <= 0 || copy_file(data->fd, to);
}

/* The file itself would not do, even read-only: its owner could reopen it for writing through /proc. */
Fd scratch_seal_input(const SandboxData *data, GError **error)
{
    g_auto(Fd) copy = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (copy >= 0 && write_data(data, copy) && lseek(copy, 0, SEEK_SET) == 0 &&
        fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
        return g_steal_fd(&copy);
    fail_errno(error, "Cannot copy the program's input");
    return -1;
}

/* Never 0, which to tmpfs is no limit. */
static bool measure_room(const SandboxRun *run, gint64 *room, GError **error)
{
    *room = MAX(run->limits.scratch, 1);
    for (const SandboxFile *file = run->files; file && file < run->files + run->file_count; file++) {
        struct stat info = {.st_size = file->data.bytes ? g_bytes_get_size(file->data.bytes) : 0};
        if (!file->data.bytes && file->data.fd > 0 && fstat(file->data.fd, &info) != 0)
            return fail_errno(error, "Cannot measure %s", file->name);
        *room += info.st_size + getpagesize();
    }
    return true;
}

/* Most programs never touch the folder, and a new one is costly. The size tells of entries, and the times, which
 * start at zero, of any that came and went. */
static bool is_as_new(const Box *box)
{
    const struct stat *was = &box->scratch_when_new;
    struct stat is;
    return box->scratch >= 0 && fstat(box->scratch, &is) == 0 && is.st_size == was->st_size &&
           is.st_mode == was->st_mode && memcmp(&is.st_atim, &was->st_atim, sizeof is.st_atim) == 0 &&
           memcmp(&is.st_mtim, &was->st_mtim, sizeof is.st_mtim) == 0 &&
           memcmp(&is.st_ctim, &was->st_ctim, sizeof is.st_ctim) == 0;
}

static bool renew(Box *box, gint64 room, size_t file_count, GError **error)
{
    Request request = {REQUEST_SCRATCH, .scratch_size = room, .scratch_files = MAX_FILES + file_count};
    fd_clear(&box->scratch);
    box->scratch_size = room;
    if (!box_send(box, &request, sizeof request, NULL, 0, error) ||
        !box_receive(box, &(Reply){0}, &box->scratch, error))
        return false;
    if (futimens(box->scratch, (struct timespec[2]){0}) != 0 || fstat(box->scratch, &box->scratch_when_new) != 0)
        return fail_errno(error, "Cannot prepare the scratch folder");
    return true;
}

static Fd open_beneath(int folder, const char *name, int flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC | O_NONBLOCK, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    return syscall(SYS_openat2, folder, name, &how, sizeof how);
}

/* These two set the mode whatever the umask. */
static bool make_folder(int parent, const char *name, mode_t mode)
{
    return (mkdirat(parent, name, mode) == 0 || errno == EEXIST) && fchmodat(parent, name, mode, 0) == 0;
}

static bool make_file(int parent, const char *name, mode_t mode, const SandboxData *data)
{
    g_auto(Fd) fd = openat(parent, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    return fd >= 0 && fchmod(fd, mode) == 0 && write_data(data, fd);
}

static bool put(int scratch, const SandboxFile *file, GError **error)
{
    g_autofree char *name = g_strdup(file->name), *enclosed = g_strconcat("/", name, "/", NULL);
    if (name[0] == '/' || strstr(enclosed, "/../"))
        return fail(error, ERROR_INVALID, "%s is outside the sandbox's scratch folder.", name);
    bool made = true;
    for (char *slash = name; made && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        made = make_folder(scratch, name, 0777);
    }
    if (made && !g_str_has_suffix(name, "/"))
        made = make_file(scratch, name, 0777, &file->data);
    if (!made)
        return fail_errno(error, "Cannot put %s in the sandbox", name);
    return true;
}

bool scratch_prepare(Box *box, const SandboxRun *run, GError **error)
{
    gint64 room;
    if (!measure_room(run, &room, error))
        return false;
    if ((room != box->scratch_size || !is_as_new(box)) && !renew(box, room, run->file_count, error))
        return false;
    for (size_t i = 0; i < run->file_count; i++)
        if (!put(box->scratch, &run->files[i], error))
            return false;
    return true;
}

GBytes *scratch_read(int scratch, const char *name, gint64 limit)
{
    g_auto(Fd) fd = open_beneath(scratch, name, O_RDONLY);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    return fd_read_range(fd, 0, MIN(info.st_size, limit), NULL);
}

typedef struct {
    gint64 limit, used; /* sparse files and hard links count in full */
    int depth;
} Export;

static bool export_folder(Export *export, int from, const char *name, int to, GError **error);

static bool export_file(Export *export, int from, const char *name, int to, GError **error)
{
    g_auto(Fd) fd = open_beneath(from, name, O_RDONLY);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return fail_errno(error, "Cannot read %s in the sandbox", name);
    if (info.st_size > export->limit - export->used) {
        g_autofree char *most = size_text(export->limit);
        return fail(error, ERROR_TOO_BIG, "The files made in the sandbox are larger than the limit of %s.", most);
    }
    export->used += info.st_size;
    mode_t mode = info.st_mode & S_IXUSR ? 0755 : 0644;
    if (!make_file(to, name, mode, &(SandboxData){.fd = fd}))
        return fail_errno(error, "Cannot copy %s out of the sandbox", name);
    return true;
}

static bool export_subfolder(Export *export, int from, const char *name, int to, GError **error)
{
    if (export->depth == MAX_EXPORT_DEPTH)
        return fail(error, ERROR_TOO_BIG, "The folders made in the sandbox are more than %d deep.", MAX_EXPORT_DEPTH);
    g_auto(Fd) copy = make_folder(to, name, 0755) ? open_beneath(to, name, O_DIRECTORY) : -1;
    if (copy < 0)
        return fail_errno(error, "Cannot copy %s out of the sandbox", name);
    export->depth++;
    bool done = export_folder(export, from, name, copy, error);
    export->depth--;
    return done;
}

static bool export_folder(Export *export, int from, const char *name, int to, GError **error)
{
    g_auto(Fd) fd = open_beneath(from, name, O_DIRECTORY);
    if (fd < 0 && errno == ELOOP)
        errno = ENOENT;
    g_autoptr(DIR) listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return fail_errno(error, "Cannot list %s in the sandbox", name);
    int folder = g_steal_fd(&fd);
    for (struct dirent *entry; (entry = readdir(listing));) {
        bool is_subfolder =
            entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
        if (is_subfolder && !export_subfolder(export, folder, entry->d_name, to, error))
            return false;
        if (entry->d_type == DT_REG && !export_file(export, folder, entry->d_name, to, error))
            return false;
    }
    return true;
}

bool scratch_export(int scratch, const char *folder, const char *to, gint64 limit, GError **error)
{
    g_auto(Fd) target = open(to, O_DIRECTORY | O_CLOEXEC);
    if (target < 0 || fchmod(target, 0755) != 0)
        return fail(error, ERROR_FAILED, "Cannot write in %s: %s", to, g_strerror(errno));
    return export_folder(&(Export){limit}, scratch, folder, target, error);
}
