/* The local tree is a table of nodes, with one file for each directory. This is what those files share.
 *
 *     local.c, readers.c -> walk.c -> root.c -> runners.c -> claims.c, queue.c -> names.c, problems.c, drops.c
 *                        -> runs.c -> submitted.c, disk.c -> place.c
 *
 * contests.c, with contest_problems.c, contest_listing.c and standings.c, stands between root.c and queue.c.
 * Calls go only to the right. A new path is a new row in the table of its folder. */
#pragma once

#include "fs/tree/packages.h"
#include "fs/tree/tree.h"
#include "grader/core/claim.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/run_files.h"
#include "grader/core/stagings.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"

/* Entries in one answer to TREE_LIST. Others wait while it is made, so it costs about as much as a commit. */
#define PAGE 128

typedef struct Node Node;

/* What the nodes work on. It is the same for every path. */
typedef struct {
    Core *core;
    RunFiles *files;
    PackageIntake packages;
    gint64 started_at; /* microseconds since 1970 */
    GHashTable *explanations;
    GHashTable *tries;
} TreeContext;

/* Whose names a path speaks of. It starts as the caller's own, and a folder's `find` may change it for all that lies
 * below, as verdicts/OWNER/ does. NAME_FOLDERS and SCOPED_QUEUE_NODES take it from here and never look at the path
 * above them, so another folder can list those same rows under a scope of its own. */
typedef struct {
    const char *owner;
    bool of_staff; /* theirs has a folder for each other owner, whose name goes on from this one */
} NameScope;

/* A path, followed. It lives for one call of a node's function. */
typedef struct {
    Core *core;
    RunFiles *files;
    const PackageIntake *packages;
    GHashTable *explanations;
    GHashTable *tries;
    gint64 started_at;
    TreeCall *call;
    GStrv segments;
    NameScope scope;

    /* The last name of the path so far */
    const Node *node;
    const char *name;
    TreeKind kind;
    bool exists;
    bool fixed;   /* see TreeStat */
    gint64 mtime; /* microseconds since 1970 */

    /* What the nodes on the way have found. Each is empty until one does. */
    NameState state;
    Run *run;
    Result *result;
    QueueEntry entry;
    Runner *runner;
    Claim *claim;
    Staging *staging;
    char *disk; /* a path in a problem version's folder */
    gint64 disk_size;

    /* The same, below contests/ID/ */
    HostedContest *contest;
    ContestReader reader;
    const ContestProblem *problem;
    const char *group;
    const ContestMessage *question;
    char *view;      /* the argument of a view */
    char *submitted; /* a name among a run's files */
} Place;

void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

/* Any function may be NULL. One that fails sets place->call->error. */
struct Node {
    const char *name; /* "*" for any; a table ends with an empty row */
    TreeKind kind;
    unsigned roles;             /* 0: whoever may use the parent */
    Sight needs;                /* of the run that the path is about, or else of every run */
    bool (*find)(Place *place); /* whether it exists; without this it always does */
    bool steady;                /* see TreeStat */

    /* In place of all else: this row stands for the rows of another table. */
    const Node *rows;

    const Node *children;
    void (*list)(Place *place);            /* adds a page of the "*" children, and sets the next cursor */
    gint64 (*staging_limit)(Place *place); /* files may be staged here, up to this size */

    GBytes *(*content)(Place *place); /* of a TREE_WAIT or TREE_STREAM: NULL while there is none */
    gint64 (*size)(Place *place);     /* where the content would be a costly or wrong way to it */
    Watch *(*watch)(Place *place, WatchCheck check, void *data);
    bool watches_anew; /* `watch` is asked again after each look that finds nothing */

    /* In place of `content`, for a file that may take long to make. It calls place_fetched, now or later. It also
     * serves a stat, if there is no `size` or that gives -1. */
    void (*fetch)(Place *place);

    /* Each of these ends the call, now or later. `open`, `write` and `make` also get a place that does not exist. */
    void (*open)(Place *place);
    void (*write)(Place *place);
    void (*rename)(Place *place, Place *target);
    void (*make)(Place *place);
    void (*remove)(Place *place);
    void (*touch)(Place *place);
    void (*lock)(Place *place);
    bool takes_folders; /* `open` and `write` heed the call's is_folder */
};

extern const Node ROOT_NODES[], QUEUE_NODES[], SCOPED_QUEUE_NODES[];
extern const Node RUNNERS_NODES[], CLAIM_NODES[], RUNS_NODES[], PROBLEMS_NODES[], DISK_NODES[], SUBMITTED_NODES[];
extern const Node NAME_FOLDERS[], REJECTED_FOLDER[], RULING_NODES[], RUN_RESULT_NODES[], REJUDGES_FOLDER[],
    MESSAGE_NODES[], CONTEST_LISTING_NODES[];
extern const Node CONTESTS_NODES[], CONTEST_PROBLEMS_NODES[], STANDINGS_NODES[], UPLOAD_NODES[];

/* place.c: ending the place's call. place_done is a CoreDone for a TreeCall. place_fetched borrows the content. */
void place_refuse(Place *place, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void place_opened(Place *place, WriteRule rule, gint64 limit);
void place_done(gint64 run_id, const GError *error, void *call);
void place_fetched(GBytes *content, const GError *error, void *data);

/* For a node that can be written but never read. */
bool never(Place *place);

/* For a file whose time is always now. */
bool is_live(Place *place);

/* What the caller may see of the place's run; or else of every run, of its contest or of the grader. */
Sight place_sight(const Place *place);

/* In a listing: the number that the cursor holds, or `first`; and setting the next cursor, or ending with NULL. */
gint64 cursor_number(const Place *place, gint64 first);
void cursor_set(Place *place, char *cursor);

/* Lists a page of ids, an array of gint64, as folders. */
void place_list_ids(Place *place, const GArray *ids);

/* runs.c */
void runs_list(Place *place);
GBytes *run_job_text(Place *place);
void run_source(Place *place);
gint64 run_source_size(Place *place);
GBytes *run_verdict(Place *place);
void run_details(Place *place);
gint64 run_details_size(Place *place);

/* submitted.c */
void submitted_list(Place *place);

/* queue.c: `next` is for place->runner, if there is one. */
GBytes *next_offer(Place *place);
gint64 size_unknown(Place *place);
Watch *next_watch(Place *place, WatchCheck check, void *data);

/* drops.c: queue/new/NAME. */
void drop_node_open(Place *place);
void drop_node_write(Place *place);
void drop_node_make(Place *place);

/* runners.c, claims.c, problems.c */
void runners_list(Place *place);
void claims_list(Place *place);
bool claim_find(Place *place);
void claim_move(Place *place, Place *target);
gint64 results_limit(Place *place);
void problems_list(Place *place);
gint64 package_limit(Place *place);

/* tries.c */
extern const Node TRY_FOLDER[];
GHashTable *tries_new(void);

/* accounts.c */
extern const Node ACCOUNTS_NODES[];
void accounts_list(Place *place);

/* contests.c, contest_problems.c */
void contests_list(Place *place);
void contest_problems_list(Place *place);
bool place_sees_problems(Place *place);

/* disk.c: points the place at a version's folder. */
bool disk_enter(Place *place, const char *version);
void disk_list(Place *place);
