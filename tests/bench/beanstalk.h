/* The queue benchmarks' baseline, Debian's beanstalkd with a synced binlog, and the way that both sides are timed.
 * A cycle takes one job through a queue: for beanstalkd put, reserve and delete. */
#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/file.h"

enum {
    BENCH_CLIENTS = 16,
    BENCH_ROUNDS = 7,
    BENCH_ROUND_MS = 1000,
    BENCH_JOB_SIZE = 1024,
};

/* One side of a comparison. Each client has a thread of its own. */
typedef struct {
    void *(*connect)(void *server, int number);
    void (*cycle)(void *client);
    void (*close)(void *client);
    void *server;
} Contender;

static inline void bench_require(bool ok, const char *step)
{
    if (!ok) {
        fprintf(stderr, "Cannot %s (errno: %s).\n", step, g_strerror(errno));
        exit(EXIT_FAILURE);
    }
}

static inline void bench_end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static inline GPid bench_spawn(const char *const *argv)
{
    GPid pid = 0;
    bench_require(g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                bench_end_with_parent, NULL, &pid, NULL),
                  "start a server");
    return pid;
}

static inline void bench_stop(GPid pid)
{
    bench_require(kill(pid, SIGTERM) == 0 && waitpid(pid, NULL, 0) == pid, "stop a server");
}

static inline struct sockaddr_in bench_loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* Waits for a server that is still starting. */
static inline int bench_connect(int port)
{
    struct sockaddr_in address = bench_loopback(port);
    for (int tries = 0;; tries++) {
        g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        bench_require(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0,
                      "make a socket");
        if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
            return g_steal_fd(&fd);
        bench_require(tries < 1000, "connect");
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

static inline int bench_free_port(void)
{
    struct sockaddr_in address = bench_loopback(0);
    socklen_t size = sizeof address;
    g_auto(Fd) probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bench_require(probe >= 0 && bind(probe, (struct sockaddr *)&address, size) == 0 &&
                      getsockname(probe, (struct sockaddr *)&address, &size) == 0,
                  "find a free port");
    return ntohs(address.sin_port);
}

/* Goes to a new folder with a problem "noop" in problems/, and returns that folder. */
static inline char *bench_enter_folder(void)
{
    char *folder = g_dir_make_tmp("gradefs-bench-XXXXXX", NULL);
    bench_require(folder && chdir(folder) == 0 && g_mkdir_with_parents("problems/noop/cases", 0700) == 0 &&
                      g_file_set_contents("problems/noop/cases/1.in", "1\n", -1, NULL) &&
                      g_file_set_contents("problems/noop/cases/1.out", "1\n", -1, NULL),
                  "write a problem");
    return folder;
}

/* The gradefs of the same build. */
static inline char *bench_program(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    return g_canonicalize_filename("../../gradefs", self);
}

typedef struct {
    GPid pid;
    int port;
} Beanstalk;

static inline Beanstalk beanstalk_start(void)
{
    int port = bench_free_port();
    g_autofree char *text = g_strdup_printf("%d", port);
    bench_require(g_mkdir_with_parents("binlog", 0700) == 0, "make the binlog's folder");
    const char *const argv[] = {"beanstalkd", "-l", "127.0.0.1", "-p", text, "-b", "binlog", "-f0", NULL};
    return (Beanstalk){bench_spawn(argv), port};
}

static inline void *beanstalk_connect(void *server, int number)
{
    FILE *replies = fdopen(bench_connect(((Beanstalk *)server)->port), "r");
    bench_require(replies, "read from beanstalkd");
    return replies;
}

/* Returns the number that follows the reply's first word. */
static inline gint64 beanstalk_ask(FILE *replies, const char *command, const char *word)
{
    char line[64];
    bench_require(fd_write_all(fileno(replies), command, strlen(command)) && fgets(line, sizeof line, replies) &&
                      g_str_has_prefix(line, word),
                  "talk to beanstalkd");
    return g_ascii_strtoll(line + strlen(word), NULL, 10);
}

static inline void beanstalk_cycle(void *client)
{
    char text[BENCH_JOB_SIZE + 64];
    snprintf(text, sizeof text, "put 0 0 600 %d\r\n%*s\r\n", BENCH_JOB_SIZE, BENCH_JOB_SIZE, "job");
    beanstalk_ask(client, text, "INSERTED");
    gint64 id = beanstalk_ask(client, "reserve\r\n", "RESERVED");
    bench_require(fread(text, BENCH_JOB_SIZE + 2, 1, client) == 1, "read a job");
    snprintf(text, sizeof text, "delete %" G_GINT64_FORMAT "\r\n", id);
    beanstalk_ask(client, text, "DELETED");
}

static inline void beanstalk_close(void *client)
{
    fclose(client);
}

static inline Contender beanstalk_contender(Beanstalk *server)
{
    return (Contender){beanstalk_connect, beanstalk_cycle, beanstalk_close, server};
}

typedef struct {
    const Contender *contender;
    void *client;
    gint64 until;
    GThread *thread;
    GArray *times; /* of each cycle, in milliseconds */
} Lane;

static inline void *bench_run_lane(void *data)
{
    Lane *lane = data;
    for (gint64 start = g_get_monotonic_time(), end = 0; start < lane->until; start = end) {
        lane->contender->cycle(lane->client);
        end = g_get_monotonic_time();
        double time = (double)(end - start) / 1000;
        g_array_append_val(lane->times, time);
    }
    return NULL;
}

static inline int bench_compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static inline double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, bench_compare);
    return count ? values[count / 2] : 0;
}

/* With several clients, cycles a second; with one, the median cycle's milliseconds. */
static inline double bench_round(const Contender *contender, int clients)
{
    Lane lanes[BENCH_CLIENTS];
    for (int i = 0; i < clients; i++)
        lanes[i] = (Lane){contender, contender->connect(contender->server, i),
                          .times = g_array_new(FALSE, FALSE, sizeof(double))};
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < clients; i++) {
        lanes[i].until = start + BENCH_ROUND_MS * G_TIME_SPAN_MILLISECOND;
        lanes[i].thread = g_thread_new("client", bench_run_lane, &lanes[i]);
    }
    double cycles = 0;
    for (int i = 0; i < clients; i++) {
        g_thread_join(lanes[i].thread);
        cycles += lanes[i].times->len;
    }
    double rate = cycles * G_USEC_PER_SEC / (double)(g_get_monotonic_time() - start);
    double latency = bench_median((double *)lanes[0].times->data, lanes[0].times->len);
    for (int i = 0; i < clients; i++) {
        contender->close(lanes[i].client);
        g_array_unref(lanes[i].times);
    }
    return clients > 1 ? rate : latency;
}

/* Takes turns between the two, and prints their medians as one row. `clients` is BENCH_CLIENTS at most. */
static inline void bench_row(const char *row, const Contender *ours, const Contender *baseline, int clients)
{
    double figures[2][BENCH_ROUNDS];
    for (int round = 0; round < BENCH_ROUNDS; round++) {
        figures[0][round] = bench_round(ours, clients);
        figures[1][round] = bench_round(baseline, clients);
    }
    double our = bench_median(figures[0], BENCH_ROUNDS), their = bench_median(figures[1], BENCH_ROUNDS);
    printf("{\"row\":\"%s\",\"ours\":%.3f,\"baseline\":%.3f,\"unit\":\"%s\",\"ratio\":%.2f}\n", row, our, their,
           clients > 1 ? "cycles/s" : "ms", our / their);
    fflush(stdout);
}
