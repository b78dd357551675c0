/* gradefs's side of one live box: the zygote, its socket and its cgroup. After any failure, free it. */
#pragma once

#include <sys/stat.h>

#include "grader/base/file.h"
#include "runner/sandbox/cgroup.h"
#include "runner/sandbox/sandbox.h"

typedef struct {
    pid_t keeper;
    Fd keeper_fd, socket, proc;
    Cgroup *group; /* or NULL */

    /* Used by earlier runs */
    CgroupCounters counted;
    gint64 reaped_cpu;

    struct {
        char *key;         /* of the runs that its warm parent can fork; NULL if it has none */
        gint64 start_time; /* what a fork saves, in microseconds */
    } warm;

    Fd scratch;
    gint64 scratch_size;
    struct stat scratch_when_new;
} Box;

/* `uid` is 0 for a user namespace, and `home` NULL for no cgroup. With `hidden`, as in a SandboxWarmStart, the box
 * is made for a warm parent. */
Box *box_new(char *const *layout, uid_t uid, const CgroupHome *home, const char *hidden, GError **error);

/* Returns when all its processes are gone. */
void box_free(Box *box);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Box, box_free)

/* Fails if the box was signalled from outside, as a scheduler does to every process of a job: the run's end was then
 * not the program's doing. The sign is the end of the keeper, which no program can reach. */
bool box_check_undisturbed(const Box *box, const SandboxReport *report, GError **error);

bool box_send(Box *box, const void *packet, size_t size, const int *fds, size_t fd_count, GError **error);

/* A reply that reports a failure is one. `fd`, unless NULL, gets the descriptor that comes with it. */
bool box_receive(Box *box, Reply *reply, Fd *fd, GError **error);
