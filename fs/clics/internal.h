/* What the API's files share: api.c -> access.c, objects.c, feed.c, submit.c -> reply.c */
#pragma once

#include "fs/clics/api.h"
#include "fs/web/errand.h"
#include "fs/web/media.h"

typedef struct {
    Errand errand;
    const Settings *settings;
    const char *top; /* "/api" or "/api/v4" */
    GStrv words;     /* of the path after that: "contests", its id, the endpoint, an object's id ... */

    GArray *contests; /* of TreeEntry */
    guint next;       /* among them */
    char *contest;    /* its name in the tree */
    json_t *about;    /* its contest.json */

    GBytes *bytes; /* between a step and the next */
    json_t *value;
    char *text;

    /* A feed */
    bool is_streaming;
    guint pause, heartbeat;
} ApiRequest;

/* The words of a path below a contest. */
enum {
    WORD_CONTEST = 1,
    WORD_ENDPOINT,
    WORD_OBJECT
};

/* reply.c. Paths start at the contest's folder. api_send_file is a step. */
TreeCall *api_call(ApiRequest *asked, TreeOp op, const char *path, ErrandStep step);
void api_read(ApiRequest *asked, const char *path, ErrandStep step);
void api_send_file(Errand *errand, TreeCall *call);
void api_send_value(ApiRequest *asked, json_t *value); /* takes it */
json_t *api_parse(GBytes *file);

/* Whether `id` is what the API calls the tree's `name`. */
bool api_is_id_of(const char *id, const char *name);

/* The caller's role in the contest ("public", "team" or "staff"), and their team or NULL. */
bool api_has_role(const ApiRequest *asked, const char *role);
const char *api_team(const ApiRequest *asked);

/* The endpoints. Each gets a request whose contest has been found. */
void access_send(ApiRequest *asked);
void access_send_account(ApiRequest *asked);
bool access_has_collection(const char *endpoint);

void objects_send(ApiRequest *asked);
void objects_send_contest(ApiRequest *asked);
void objects_send_state(ApiRequest *asked);
void objects_send_scoreboard(ApiRequest *asked);
void objects_send_source(ApiRequest *asked);
void objects_send_contests(ApiRequest *asked); /* once `contests` is listed */

void feed_follow(ApiRequest *asked);
void submit_take(ApiRequest *asked);
