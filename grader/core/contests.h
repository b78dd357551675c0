/* The contests and homework that this grader hosts. grader/contest/ has the rules; this part keeps what they work on.
 *
 * Each contest's clock and runs are in memory, and follow the store as the queue does. A change may alter them inside
 * its transaction, so that the next change of the same turn is checked against it; if the commit fails, that is taken
 * back before anyone reads. So outside a transaction all of this is durable.
 *
 *   contest_runs.c     a run's row and result, as a ContestRun       contest_entry.h     what a submission must pass
 *   contest_changes.h  installing, and the lines of `control`        contest_views.h     scoreboards, marks, the feed
 */
#pragma once

#include "grader/contest/sight.h"
#include "grader/core/caller.h"
#include "grader/core/watch.h"
#include "grader/store/contest_records.h"
#include "grader/store/messages.h"

/* It lives as long as the core. Its members are good until the core's next turn. */
typedef struct {
    const char *id; /* interned */
    ContestClock *clock;
    json_t *handouts;           /* from a problem's id to the name of its handout's folder */
    GPtrArray *runs;            /* of ContestRun, by id: the teams' */
    GArray *run_ids;            /* of gint64, in order: those, and the staff's try-outs */
    GPtrArray *messages;        /* of ContestMessage, oldest first */
    bool is_newer_than_problem; /* that has the same name, for wait/ID.zip */

    /* The rest is for contests.c and contest_runs.c */
    ContestClock *stored_clock;         /* NULL until the first install is committed */
    GHashTable *teams;                  /* of HostedTeam, by id */
    gint64 revisions[READER_STAFF + 1]; /* for each kind of reader: counts the changes that it can see */
    gint64 next_turn;                   /* when the state next changes by itself, in microseconds since 1970 */
} HostedContest;

HostedContest *core_contest(Core *core, const char *id); /* NULL if there is none */
GPtrArray *core_contests(Core *core);                    /* by id */

/* The wall clock, kept from going back. In microseconds since 1970. */
gint64 contests_now(Core *core);

/* The reader that a caller is in a contest. It borrows from the clock. */
ContestReader contest_caller(const HostedContest *hosted, const Caller *caller);

/* The owner of the names that this caller writes there. A team shares one, and so do the staff. Interned. */
const char *contest_owner(const HostedContest *hosted, const Caller *caller);

/* A contest's problem as the store knows it: "ID/PROBLEM". */
char *contest_problem_alias(const char *contest, const char *problem);

ContestSnapshot *contest_snapshot(Core *core, const HostedContest *hosted);
const GPtrArray *contest_team_runs(const HostedContest *hosted, const char *team); /* by id; NULL if it has none */
const ContestRun *contest_find_run(const HostedContest *hosted, gint64 id);        /* NULL for a try-out too */

/* How one of the staff's try-outs stands, from the store. Its team is "". NULL if it cannot be read. */
ContestRun *contest_read_try_out(Core *core, gint64 id);

/* Up to `limit` ids above `after`, of the runs whose source the reader may see. */
GArray *contest_list_runs(const HostedContest *hosted, const ContestReader *reader, gint64 after, guint limit);

/* A number that grows whenever what this reader may see has changed, and never for what is hidden from them. */
gint64 contest_revision(const HostedContest *hosted, const ContestReader *reader);

/* The same, but a team's does not grow with other teams' runs, and the public's never. It starts anew with the core. */
gint64 contest_own_revision(const HostedContest *hosted, const ContestReader *reader);

/* Checked at any change in the contest; and only when its state, times or terms may have changed. */
Watch *watch_contest(Core *core, const HostedContest *hosted, WatchCheck check, void *data);
Watch *watch_contest_clock(Core *core, const HostedContest *hosted, WatchCheck check, void *data);

/* Once a contest is final, nothing that its results or its feed show may change. */
bool contest_check_not_final(const HostedContest *hosted, GError **error);

ContestMessage *contest_message_from(const MessageRow *row);

/* Takes a message that has been committed. */
void contest_add_message(Core *core, HostedContest *hosted, ContestMessage *message);

/* The grader's languages, as an array of clics_language. core_set_languages takes it. */
void core_set_languages(Core *core, json_t *languages);
json_t *core_languages(Core *core);

/* Those that the contest allows and that a file's name can ask for, each with `has_runner`. */
json_t *contest_languages(Core *core, const Contest *contest);

/* For the core's other parts */

typedef struct {
    GPtrArray *runs; /* borrows those of the contest */
    gint64 revision; /* counts the changes that only the team and the staff can see */
} HostedTeam;

typedef struct ContestTable {
    GTree *by_id;
    GHashTable *by_run;    /* from a run's id to its HostedContest */
    GArray *fresh_runs;    /* ids, added in the transaction in hand */
    bool clock_changed;    /* in the transaction in hand */
    gint64 now, opened_at; /* microseconds since 1970 */
    json_t *languages;
} ContestTable;

ContestTable *contests_new(void);
void contests_free(ContestTable *table);

bool contests_load(Core *core, GError **error);
void contests_keep_time(Core *core);

/* In a transaction: makes this the contest's clock, and takes it. The contest may be new. */
HostedContest *contest_set_clock(Core *core, ContestClock *clock);

/* After each transaction. */
void contests_settle(Core *core, bool stored);

/* contest_runs.c */

HostedTeam *hosted_team(HostedContest *hosted, const char *team); /* made if need be */
void contest_load_runs(Core *core, HostedContest *hosted);

/* Any thread that owns `db`. The teams' runs as they would stand if that staging were applied; 0 is none. */
GPtrArray *contest_read_runs(Db *db, const char *contest, gint64 staging);

/* In a transaction: a run has been made. contests_settle_runs takes it back, unless that is stored. */
void contest_add_run(Core *core, const Run *run);
void contests_settle_runs(Core *core, bool stored);

/* After a commit that changed how a run stands. Harmless for one that is in no contest. */
void contests_refresh_run(Core *core, gint64 id);

/* Any thread. What store_set_subtasks keeps of a settled result, or NULL. */
char *subtasks_text(const Run *of, const json_t *result);
