/* What gradefs and the zygote say to each other, over a packet socket. Both are built together, so plain structs do.
 *
 *   Setup, with the cgroup's descriptors            ->  Reply, with the box's /proc
 *   Request SCRATCH                                 ->  Reply, with a new, empty scratch folder
 *   Request WARM, with stdin, stdout and stderr     ->  Reply, once the warm parent is ready; see zygote/warm.c
 *   Request RUN, with stdin, stdout and stderr      ->  Reply, once every process of the run is gone
 *   Request STOP                                        kills the run, if there still is one
 *
 * The zygote's arguments describe the box's root, three words an entry: its kind, its path, and the host's path, the
 * link's target or the file's text. */
#pragma once

#include <limits.h>
#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ENTRY_BIND "bind"
#define ENTRY_LINK "link"
#define ENTRY_TEXT "text"
#define BOX_HOST_NAME "box"

enum {
    INNER_ID = 1000, /* in a user namespace. Any but 0, which would keep its capabilities across exec. */
    SOCKET_FD = 3,   /* in the zygote */
    MAX_PASSED_FDS = 3,
    MAX_GROUP_FOLDERS = 3,
    MAX_FILTER_LENGTH = 2048,
    MAX_WORDS = 4096,
    MAX_WORDS_SIZE = 96 * 1024,
};

typedef struct {
    uid_t uid;    /* what programs run as; 0 to use a user namespace instead */
    uint64_t key; /* as a call's sixth argument, lets the zygote through the filter where programs may not go */
    int cgroup_version;
    char group_folders[MAX_GROUP_FOLDERS][PATH_MAX]; /* removed when the box has died */
    char hidden_from_warm_parent[PATH_MAX];          /* a folder in the box; empty if the box has no warm parent */
    unsigned short filter_length;
    struct sock_filter filter[MAX_FILTER_LENGTH];
} Setup;

typedef enum {
    REQUEST_SCRATCH,
    REQUEST_WARM,
    REQUEST_RUN,
    REQUEST_STOP,
} RequestKind;

/* A run's request is followed by its words, each ending in a NUL: the working directory, arguments, environment. */
typedef struct {
    RequestKind kind;
    int argument_count, variable_count;
    int processor; /* to keep the program on, or -1 */
    bool probes_network;
    int64_t scratch_size, scratch_files;
    int64_t cpu_seconds, address_space, processes, file_size; /* -1 for no limit */
} Request;

typedef struct {
    int error;      /* an errno, or 0 */
    char step[256]; /* what failed, to follow "cannot " */
    int status;     /* the program's, as from wait */
    int call;       /* the number of a forbidden call, or -1 */
    int64_t user, sys, wall, memory;
} Reply;

/* Both set errno on failure. packet_receive returns the size, 0 if the peer is gone, or -1. It fills `fds` with
 * close-on-exec descriptors, and the rest of it with -1. */
bool packet_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count);
ssize_t packet_receive(int socket, void *data, size_t size, int fds[MAX_PASSED_FDS]);
