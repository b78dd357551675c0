/* The rules of contests and homework. One model serves both; a homework only has other defaults.
 *
 * Theory of operation. Three things are kept, and all else is derived from them whenever it is wanted:
 *
 *   Contest        what the organiser's folder says: terms, problems and people      read.h makes it
 *   ContestClock   the Contest, and the staff's decisions so far                     clock.h, control.h
 *   ContestRun     one run, as far as the rules care                                 run.h
 *
 * admit.h says whether a team may submit, and sight.h what a reader may learn. standings.h ranks a snapshot of those
 * three for one reader, and scoreboard.h, marks.h, clics.h and feed.h write it out.
 *
 * Nothing here reads the time, a database or a socket. All three are immutable and counted by reference, so any thread
 * may hold them: a change makes a new one. Runs and decisions name teams and problems by id, so they outlast
 * installing the folder again. */
#pragma once

#include "grader/contest/terms.h"

#define MAX_CONTEST_ID 100 /* bytes, of any id or label */

typedef struct {
    const char *id, *label, *name;
    const char *path;        /* of its package, a folder or an archive, from the contest's folder */
    const char *color, *rgb; /* or NULL */
    mpq_t points;
    int cases;         /* from the package */
    gint64 time_limit; /* from the package, in microseconds; 0 if unknown */

    /* What the list of problems says, which holds over the package. In microseconds and bytes; 0 if it is silent. */
    gint64 listed_time, listed_memory, listed_output;
} ContestProblem;

typedef struct {
    const char *id, *name;
    bool hidden;
} ContestGroup;

typedef struct {
    const char *id, *name;
    const char *formal_name, *country; /* or NULL */
} ContestOrganization;

typedef struct {
    const char *id, *name, *label;
    const char *display_name, *icpc_id, *organization; /* or NULL */
    const char **groups;                               /* ids, ending in NULL */
    bool hidden;                                       /* itself or by a group: it may submit, and is not ranked */
} ContestTeam;

typedef enum {
    ACCOUNT_TEAM,
    ACCOUNT_JURY,
    ACCOUNT_ADMIN,
    ACCOUNT_SPECTATOR, /* sees what the public sees */
} ContestAccountRole;

extern const char *const CONTEST_ACCOUNT_ROLES[];

typedef struct {
    const char *username, *name;
    const char *team; /* NULL unless the role is ACCOUNT_TEAM */
    ContestAccountRole role;
} ContestAccount;

typedef struct {
    const char *id, *name;
    ContestTerms terms;

    ContestProblem *problems;
    ContestGroup *groups;
    ContestOrganization *organizations;
    ContestTeam *teams;
    ContestAccount *accounts;
    guint problem_count, group_count, organization_count, team_count, account_count;

    bool open_to_all; /* no team is listed, so every person is their own */
    char digest[17];  /* differs between two models that differ */
    json_t *document; /* owns the strings above */
    GHashTable *teams_by_id, *accounts_by_name;
} Contest;

Contest *contest_ref(const Contest *contest);
void contest_unref(Contest *contest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contest, contest_unref)

/* The model as one JSON text, which holds no password; and back. */
char *contest_to_json(const Contest *contest);
Contest *contest_from_json(const char *text, GError **error);
Contest *contest_from_document(json_t *document, GError **error);

/* What a problem's package says. The title and the points hold only where the contest gives none. */
typedef struct {
    const char *title; /* or NULL */
    mpq_srcptr points; /* NULL if it states none */
    int cases;
    gint64 time_limit; /* microseconds */
} ContestPackageFacts;

/* A new model that knows its packages. `facts` has an entry for each problem, in order. */
Contest *contest_with_packages(const Contest *contest, const ContestPackageFacts *facts);

/* For a model that knows its packages. Where some problems are given points, one that has none was forgotten: it is
 * refused, unless all are worth 1 anyway. */
bool contest_check_points(const Contest *contest, GError **error);

/* Refuses an allowed language that is not among `known`, the ids and extensions of the grader's languages. */
bool contest_check_languages(const Contest *contest, const char *const *known, GError **error);

/* Each gives NULL if there is none. A problem goes by its id or its label, in any letter case. */
const ContestProblem *contest_problem(const Contest *contest, const char *name);
const ContestProblem *contest_problem_by_id(const Contest *contest, const char *id);
const ContestGroup *contest_group(const Contest *contest, const char *id);
const ContestTeam *contest_team(const Contest *contest, const char *id);
const ContestAccount *contest_account(const Contest *contest, const char *username);

/* As people are shown it. For a team that is not listed, that is `id` itself. */
const char *contest_team_name(const Contest *contest, const char *id);

/* The id of the team for which a person submits, or NULL if they take no part. It may be `person` itself. */
const char *contest_team_of(const Contest *contest, const char *person);

/* Whether runs under this team id belong to the contest. */
bool contest_has_team(const Contest *contest, const char *id);
