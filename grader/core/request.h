/* Reading what a user submits: a file's name, or a JSON request. */
#pragma once

#include "grader/core/caller.h"
#include "grader/core/core.h"
#include "grader/files/fileset.h"
#include "grader/problem/problem.h"
#include "grader/score/result.h"

/* What a submission does when its name already has a run. */
typedef enum {
    REPEAT_REPLACES,  /* the same bytes and version are that run, unless it ended in JE; anything else is a new run */
    REPEAT_CONFLICTS, /* the same source is that run; another is ERROR_CONFLICT */
    REPEAT_REJUDGES,  /* that run, rejudged on these terms if it is final */
} Repeat;

/* Owns all its members. */
typedef struct {
    char *problem, *language;
    GBytes *source;
    FileSet *files; /* of a project. `source` is then their zip, and `language` may be NULL. */
    char *user, *contest;
    char *submitted_at; /* as the request has it; only a contest heeds it */
    mpq_t max_score;
    bool has_max_score; /* else an exercise's points take its place */
    ScoreMode score_mode;
    bool low_priority;
    Repeat repeat;
    char *fingerprint;   /* of the dropped bytes, if they are not just the source */
    char *guid, *origin; /* see Run */
    Problem *version;    /* in place of the problem's current one; it lies in one of the state's folders */
    json_t *input;       /* an inline problem, which makes the run ephemeral */
    Problem *like;       /* for a try: the problem whose limits and way of building `input` takes */
} Submission;

/* With max_score 1, partial scoring and normal priority. Any thread. */
Submission *submission_new(void);
void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

/* Checks what can be told from a drop's name alone, and gives the most bytes that it may have. */
bool request_check_name(Core *core, const char *name, bool is_folder, gint64 *limit, GError **error);

/* The same, but leaves the problem for the caller to check. A request's name gives none. */
bool request_read_name(Core *core, const char *name, bool is_folder, gint64 *limit, char **problem, GError **error);

/* Whether a drop may hold an archive, as a request may. Even a small one may unpack to a lot. */
bool request_may_unpack(const char *name, GBytes *bytes);

bool request_check_alias(const char *alias, GError **error);

/* PROBLEM[.LABEL].EXT with its source or archive, or ANYTHING.json with a request. Any thread. */
Submission *request_from_drop(Core *core, const Caller *caller, const char *name, GBytes *bytes, GError **error);

/* The folder PROBLEM[.LABEL], as an archive. Any thread. */
Submission *request_from_folder(Core *core, const char *name, GBytes *archive, GError **error);

/* JSON within the cap on a request's values. Any thread. */
json_t *request_parse(GBytes *bytes, const char *what, GError **error);

/* A request's members. `source` is used in place of the member of that name, unless it is NULL.
 * max_score may be a string, so the members may come from a query string. Any thread. */
Submission *request_from_json(Core *core, const Caller *caller, const json_t *request, GBytes *source, GError **error);

/* The refusal for a drop that is larger than `limit`. */
bool request_too_big(const char *name, gint64 limit, GError **error);
