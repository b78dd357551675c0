/* A mounted grader with no runner, and a client that does a run's whole cycle through its files. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/bench/beanstalk.h"

#define BENCH_PATH 512

typedef struct {
    GPid pid;
    const char *name; /* of its mount point, and with ".state" of its state folder */
    gint submitted;
} Mounted;

typedef struct {
    Mounted *grader;
    int number;
} MountClient;

static inline void mounted_start(Mounted *grader)
{
    g_autofree char *program = bench_program();
    g_autofree char *state = g_strconcat(grader->name, ".state", NULL);
    g_autofree char *status = g_build_filename(grader->name, "status", NULL);
    const char *const argv[] = {program,    "mount",      grader->name,  "-f",        "--state",
                                state,      "--problems", "problems",    "--runners", "0",
                                "--config", "/dev/null",  "--log-level", "warning",   NULL};
    grader->pid = bench_spawn(argv);
    while (access(status, F_OK) != 0) {
        bench_require(waitpid(grader->pid, NULL, WNOHANG) == 0, "start the grader");
        g_usleep(200);
    }
}

static inline void bench_write(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    bench_require(fd >= 0 && fd_write_all(fd, text, strlen(text)) && close(fd) == 0, path);
}

/* One read, without the last newline. */
static inline void bench_read(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, room);
    bench_require(size > 0 && close(fd) == 0, path);
    text[size - 1] = '\0';
}

static inline void *mount_connect(void *server, int number)
{
    MountClient client = {server, number};
    g_autofree char *home = g_strdup_printf("%s/runners/r%d", client.grader->name, number);
    bench_require(mkdir(home, 0755) == 0 || errno == EEXIST, "register a runner");
    return g_memdup2(&client, sizeof client);
}

/* By the strict path. Returns the number in the run's name. */
static inline int mount_submit(const MountClient *client)
{
    char staged[BENCH_PATH], target[BENCH_PATH], source[BENCH_JOB_SIZE + 1];
    int id = g_atomic_int_add(&client->grader->submitted, 1) + 1;
    snprintf(source, sizeof source, "#%*d", BENCH_JOB_SIZE - 1, id);
    snprintf(staged, sizeof staged, "%s/queue/tmp/%d", client->grader->name, id);
    snprintf(target, sizeof target, "%s/queue/new/noop.%d.py", client->grader->name, id);
    bench_write(staged, source);
    bench_require(rename(staged, target) == 0, "submit");
    return id;
}

/* As cp does. Its close does not wait for the commit, but the claim that follows in a cycle does. */
static inline void mount_drop(const MountClient *client)
{
    char target[BENCH_PATH], source[BENCH_JOB_SIZE + 1];
    int id = g_atomic_int_add(&client->grader->submitted, 1) + 1;
    snprintf(source, sizeof source, "#%*d", BENCH_JOB_SIZE - 1, id);
    snprintf(target, sizeof target, "%s/queue/new/noop.%d.py", client->grader->name, id);
    bench_write(target, source);
}

/* Claims a run, reads its source and commits a result. */
static inline void mount_grade(const MountClient *client)
{
    const char *mount = client->grader->name;
    char entry[64], from[BENCH_PATH], to[BENCH_PATH], claim[BENCH_PATH / 2], source[BENCH_JOB_SIZE + 1];
    snprintf(from, sizeof from, "%s/queue/next", mount);
    bench_read(from, entry, sizeof entry);
    snprintf(from, sizeof from, "%s/queue/%s", mount, entry);
    snprintf(claim, sizeof claim, "%s/runners/r%d%s", mount, client->number, strchr(entry, '/'));
    bench_require(rename(from, claim) == 0, "claim");
    snprintf(from, sizeof from, "%s/source", claim);
    bench_read(from, source, sizeof source);
    snprintf(from, sizeof from, "%s/.tmp", claim);
    snprintf(to, sizeof to, "%s/result.json", claim);
    bench_write(from, "{\"verdict\":\"AC\",\"score\":1}");
    bench_require(rename(from, to) == 0, "commit a result");
}

static inline void mount_cycle(void *client)
{
    mount_submit(client);
    mount_grade(client);
}

static inline void mount_drop_cycle(void *client)
{
    mount_drop(client);
    mount_grade(client);
}
