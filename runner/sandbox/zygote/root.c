/* The box's file system: a read-only root of binds, links and small files, /proc, and the scratch folder. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

/* Where the root is put together: a folder that surely exists, and holds nothing to bind. */
#define WORKSHOP "/proc"

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        require(mkdir(path, 0755) == 0 || errno == EEXIST, "make /%s in the box", path);
    }
}

static void make_read_only(const char *path, unsigned flags, bool keep_devices)
{
    struct mount_attr change = {.attr_set =
                                    MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | (keep_devices ? 0 : MOUNT_ATTR_NODEV)};
    require(mount_setattr(AT_FDCWD, path, flags, &change, sizeof change) == 0, "make /%s read-only", path);
}

static void add_bind(const char *path, const char *source)
{
    struct stat info;
    require(stat(source, &info) == 0, "find %s", source);
    int made = S_ISDIR(info.st_mode) ? mkdir(path, 0755) : mknod(path, S_IFREG | 0644, 0);
    require((made == 0 || errno == EEXIST) && mount(source, path, NULL, MS_BIND | MS_REC, NULL) == 0, "bind %s",
            source);
    make_read_only(path, AT_RECURSIVE, S_ISCHR(info.st_mode));
}

static void add_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    require(fd >= 0, "make /%s in the box", path);
    require(write(fd, text, strlen(text)) == (ssize_t)strlen(text), "write /%s in the box", path);
    require(close(fd) == 0, "close /%s in the box", path);
}

static void add_entry(const char *kind, char *path, const char *source)
{
    make_parents(path);
    if (strcmp(kind, ENTRY_LINK) == 0)
        require(symlink(source, path) == 0, "link /%s in the box", path);
    else if (strcmp(kind, ENTRY_TEXT) == 0)
        add_text(path, source);
    else
        add_bind(path, source);
}

/* Two, one over the other. Programs get the upper, which shows their own processes and nothing else. */
static int add_proc(void)
{
    const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;
    require(mkdir("proc", 0755) == 0 && mount("proc", "proc", "proc", flags, NULL) == 0, "mount /proc");
    int whole = open("proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    require(whole >= 0 && mount("proc", "proc", "proc", flags | MS_RDONLY, "hidepid=ptraceable,subset=pid") == 0,
            "restrict /proc");
    return whole;
}

int root_enter(char **entries)
{
    require(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0,
            "create a mount namespace");
    require(mount("root", WORKSHOP, "tmpfs", 0, "mode=0755") == 0 && chdir(WORKSHOP) == 0 && mkdir("tmp", 0755) == 0,
            "mount the box's root");
    for (char **entry = entries; *entry; entry += 3)
        add_entry(entry[0], entry[1] + 1, entry[2]);
    int proc = add_proc();
    make_read_only(".", 0, false);
    require(syscall(SYS_pivot_root, ".", ".") == 0 && umount2(".", MNT_DETACH) == 0 && chdir("/") == 0,
            "leave the host's root");
    return proc;
}

int root_renew_scratch(const Zygote *zygote, const Request *request)
{
    uint64_t key = zygote->setup.key;
    /* Programs write through their group. Ruby refuses a temporary folder that all may write in. */
    gid_t group = zygote->setup.uid ? zygote->setup.uid : INNER_ID;
    char options[128];
    snprintf(options, sizeof options, "mode=0775,gid=%u,size=%" PRId64 ",nr_inodes=%" PRId64, group,
             request->scratch_size, request->scratch_files);
    require(syscall(SYS_umount2, "/tmp", MNT_DETACH, 0, 0, 0, key) == 0 || errno == EINVAL, "unmount /tmp");
    require(syscall(SYS_mount, "scratch", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV | MS_NOATIME, options, key) == 0,
            "mount /tmp");
    int folder = open("/tmp", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    require(folder >= 0, "open /tmp");
    return folder;
}
