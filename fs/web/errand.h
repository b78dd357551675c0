/* An errand: a request that is answered by a few steps, each a call on the tree or work on another thread.
 *
 * It is the first member of a route's own structure, and is freed when the request ends. One step runs at a time. A
 * failed call or a client that leaves ends the request through `refuse`. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/http/server.h"

typedef struct Errand Errand;
typedef void (*ErrandStep)(Errand *errand, TreeCall *call);
typedef void (*ErrandWork)(Errand *errand);

typedef struct {
    size_t size;                                         /* of the whole structure */
    ErrandWork clear;                                    /* frees its other members; or NULL */
    void (*refuse)(Errand *errand, const GError *error); /* NULL for http_reply_error */
} ErrandKind;

struct Errand {
    const ErrandKind *kind;
    HttpServer *server;
    Tree *tree;
    HttpRequest *request;
    GError *error; /* for work on another thread to set */
    bool left;

    TreeCall *call; /* while one is unanswered */
    ErrandStep step;
    bool step_takes_failure; /* set after errand_call, for a step that gets a failed call too */
    bool is_offloaded;
    ErrandWork work, then;
    gint64 limit;
};

void *errand_new(const ErrandKind *kind, HttpServer *server, Tree *tree, HttpRequest *request);

/* errand_call makes a call as the request's caller, and errand_start starts it. `step` gets it if it succeeded. */
TreeCall *errand_call(Errand *errand, TreeOp op, const char *path, ErrandStep step);
void errand_start(Errand *errand);

/* Reads a whole file, unless it has more than `limit` bytes. */
void errand_read(Errand *errand, const char *path, gint64 limit, ErrandStep step);

/* `then` follows on the core's thread, unless `work` has set the errand's error. */
void errand_offload(Errand *errand, ErrandWork work, ErrandWork then);

/* Both end the request. */
void errand_fail(Errand *errand, const GError *error);
void errand_refuse(Errand *errand, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For a step that is about to wait for something else: ends the request if its client has left already. */
bool errand_has_ended(Errand *errand);
