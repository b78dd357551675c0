/* The rows of contests and accounts. Failures follow db.h: they show at the commit. */
#pragma once

#include "grader/store/records.h"

/* A run that was made in a contest has the owner "ID/TEAM", and the problem "ID/PROBLEM". No other owner or problem
 * has a slash. Its `user` is its team, or NULL if staff were only trying a problem out. */
#define CONTEST_SEPARATOR "/"

/* The id of that contest, or NULL. The `contest` of any other run is a mere label. */
const char *run_contest(const Run *run);

/* Owns its members. */
typedef struct {
    char *id, *digest;
    char *folder_seal;    /* a password hash of all that the contests folder last gave; NULL if it never did */
    char *passwords_seal; /* a password hash of the whole list of passwords, which spares checking each again */
    char *warnings;       /* lines */
    char *handouts;       /* JSON: from a problem's id to the name of its handout's folder */
    char *model;          /* contest_to_json */
} ContestRow;

void contest_row_clear(ContestRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ContestRow, contest_row_clear)

/* A folder_seal of NULL leaves the stored one as it is. */
void store_put_contest(Db *db, const ContestRow *row);
bool store_contest(Db *db, const char *id, ContestRow *row);
char *store_contest_after(Db *db, const char *id); /* the next id in order; start from "" */
char *store_contest_warnings(Db *db, const char *id);

/* A line of `control`. Its text is borrowed. */
typedef struct {
    gint64 made_at; /* microseconds since 1970 */
    const char *made_by, *line;
    gint64 length; /* microseconds */
} DecisionRow;

void store_add_decision(Db *db, const char *contest, const DecisionRow *row);
void store_each_decision(Db *db, const char *contest, void (*visit)(const DecisionRow *row, void *data), void *data);

/* Appends to an array of gint64, in ascending order. */
void store_runs_of_contest(Db *db, const char *contest, GArray *ids);

/* The stored aliases that are `alias` in any letter case. */
GPtrArray *store_problems_like(Db *db, const char *alias);

/* What a run's newest result earned in each subtask, as JSON, so that no start has to read every result. NULL is none.
 */
void store_set_subtasks(Db *db, gint64 run_id, const char *scores);
char *store_subtasks(Db *db, gint64 run_id);

/* An account has the hash of its password, and that of the last one that a contest's folder gave it. The two differ
 * once the person has chosen their own. A folder never replaces the password of the grader's own staff. Each of these
 * gives NULL if there is none. */
void store_give_password(Db *db, const char *name, const char *hash, const char *contest);
char *store_given_password(Db *db, const char *name);
char *store_password_giver(Db *db, const char *name);
