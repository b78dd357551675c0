/* A runner's loop: claim, judge, report. It is the same over every transport.
 *
 * Each slot is a thread with its own Judge and its own Transport. While a job runs, the loop sends checkpoints and
 * signs of life. SIGTERM or SIGINT drains: running jobs finish, and no more are claimed. After a fault of the
 * machine, a slot claims nothing until judge_check passes. */
#pragma once

#include "runner/judge/judge.h"

/* One claimed run. Owns its members. */
typedef struct {
    json_t *job; /* job.json: language, max_score (and max_score_exact), score_mode, ... */
    GBytes *source;
    Problem *problem;
    json_t *parts; /* by case name, or NULL */
    GError *fault; /* in place of `problem`: why it cannot be had, which is reported as JE */
} Assignment;

typedef enum {
    CLAIM_GOT,
    CLAIM_NONE,  /* the wait ended without work */
    CLAIM_RETRY, /* the grader cannot be reached; the loop backs off and asks again */
    CLAIM_FATAL,
} ClaimStatus;

/* A transport holds at most one claim, and is used by one thread. Its calls block. */
typedef struct Transport Transport;
struct Transport {
    /* Waits for work: until `stop_fd` is readable, or for at most `patience` microseconds if that is positive. */
    ClaimStatus (*claim)(Transport *transport, int stop_fd, gint64 patience, Assignment *assignment, GError **error);

    /* A checkpoint; with NULLs, only a sign of life. False means that the claim is lost. */
    bool (*progress)(Transport *transport, const char *case_name, const json_t *part);

    /* Ends the claim, whether or not the grader takes the outcome. With NULL, lets go of a claim that is lost.
     * With `goes_on`, it may bring the next claim back. */
    bool (*finish)(Transport *transport, const Outcome *outcome, bool goes_on, GError **error);

    void (*free)(Transport *transport);

    /* Optional, between claims: whether the grader is gone for good, so that `claim` would be CLAIM_FATAL. */
    bool (*is_over)(Transport *transport);

    /* Ends the claim at no cost to the run, which is left to other runners. If it fails, the claim stays. */
    bool (*decline)(Transport *transport);

    /* Optional, between claims: whether `finish` has brought one, which `claim` must then be called for. */
    bool (*has_next)(Transport *transport);
};

typedef struct {
    const char *name; /* NULL for the transport's own choice */
    int slots;
    gint64 idle_limit; /* if positive: exit after this long without work */
    gint64 beat;       /* the time between signs of life */

    /* Makes one slot's transport. `languages` are the ids that this machine can grade. */
    Transport *(*connect)(const char *where, const char *name, const Settings *settings, const char *const *languages,
                          GError **error);
    const char *where; /* a mount point, or URLs */

    void (*announce)(bool ready); /* optional: called once every slot is ready, and once they have stopped */
} WorkerOptions;

/* Returns once drained or idle. Call it before the process has other threads. */
bool worker_run(const WorkerOptions *options, const Settings *settings, GError **error);
