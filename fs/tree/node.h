/* The local tree is a table of nodes, with one file for each directory. This is what those files share. */
#pragma once

#include "fs/daemon/installer.h"
#include "fs/tree/tree.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"

/* Entries in one answer to TREE_LIST. */
#define PAGE 512

typedef struct Node Node;

/* A path, followed. Each node on the way fills in what it stands for. It lives for one call of a node's function. */
typedef struct {
    Core *core;
    Installer *installer;
    TreeCall *call;
    GStrv segments;
    const Node *node;
    const char *name;
    bool exists, fixed;
    TreeKind kind;
    gint64 mtime;
    int tag;

    const char *owner;
    NameState state;
    Run *run;
    Result *result;
    Entry entry;
    Runner *runner;
    Claim *claim;
    char *disk; /* a path in a problem version's folder */
    gint64 disk_size;
} Place;

/* Any function may be NULL. One that fails sets place->call->error. */
struct Node {
    const char *name; /* "*" for any; a table ends with NULL */
    TreeKind kind;
    unsigned roles;             /* 0: whoever may use the parent */
    int tag;                    /* if not 0, it is place->tag from here down */
    bool (*find)(Place *place); /* whether it exists; without this it always does */
    bool steady;                /* see TreeStat */

    const Node *children;
    void (*list)(Place *place);            /* adds a page of the "*" children, and sets the next cursor */
    gint64 (*staging_limit)(Place *place); /* files may be staged here, up to this size */

    GBytes *(*content)(Place *place); /* of a TREE_WAIT or TREE_STREAM: NULL while there is none */
    gint64 (*size)(Place *place);     /* where the content would be a costly or wrong way to it */
    Watch *(*watch)(Place *place, WatchCheck check, void *data);

    /* Each of these ends the call, now or later. `open`, `write` and `make` also get a place that does not exist. */
    void (*open)(Place *place);
    void (*write)(Place *place);
    void (*rename)(Place *place, Place *target);
    void (*make)(Place *place);
    void (*remove)(Place *place);
    void (*touch)(Place *place);
    void (*lock)(Place *place);
};

extern const Node ROOT_NODES[], QUEUE_NODES[], RUNNERS_NODES[], CLAIM_NODES[], RUNS_NODES[], PROBLEMS_NODES[];
extern const Node NAME_NODES[], WAIT_NODES[], DISK_NODES[];

/* local.c: ending the place's call. place_done is a CoreDone for a TreeCall. */
void place_refuse(Place *place, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void place_opened(Place *place, WriteRule rule, gint64 limit);
void place_done(gint64 run_id, const GError *error, void *call);

/* In a listing: the number that the cursor holds, or `first`; and setting the next cursor, or ending with NULL. */
gint64 cursor_number(const Place *place, gint64 first);
void cursor_set(Place *place, char *cursor);

/* names.c: verdicts/, results/, wait/ and queue/rejected/, told apart by their tag. */
enum {
    VIEW_VERDICT = 1,
    VIEW_RESULT,
    VIEW_WAIT,
    VIEW_REFUSAL
};
void names_list(Place *place);

/* runs.c */
void runs_list(Place *place);
GBytes *run_job_text(Place *place);
GBytes *run_source(Place *place);
gint64 run_source_size(Place *place);
GBytes *run_verdict(Place *place);
GBytes *run_details(Place *place);
gint64 run_details_size(Place *place);

/* queue.c: a level's tag is the level plus one. `next` is for place->runner, if there is one. */
GBytes *next_offer(Place *place);
gint64 size_unknown(Place *place);
Watch *next_watch(Place *place, WatchCheck check, void *data);

/* drops.c: queue/new/NAME. */
void drop_node_open(Place *place);
void drop_node_write(Place *place);

/* runners.c, claims.c, problems.c */
void runners_list(Place *place);
void claims_list(Place *place);
bool claim_find(Place *place);
void claim_move(Place *place, Place *target);
gint64 results_limit(Place *place);
void problems_list(Place *place);
gint64 package_limit(Place *place);

/* disk.c: points the place at a version's folder. */
bool disk_enter(Place *place, const char *version);
void disk_list(Place *place);

/* For a node that can be written but never read. */
bool never(Place *place);
