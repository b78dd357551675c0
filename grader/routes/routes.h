/* omegaUp's routes, for its frontend and its runners, and the few additions that gradefs's own runners use.
 * They speak the caller's ids: omegaUp's run 7 is the name "omegaup-7" of the empty owner. */
#pragma once

#include "grader/core/run_files.h"
#include "grader/http/server.h"

/* What the MySQL bridge does in place of the plain routes, or beside them. Every hook is called on the core's thread,
 * with `data`, after the request has been checked; arguments are borrowed. */
typedef struct {
    /* /run/new/ID/. Calls `done` exactly once, on the core's thread: also while the daemon stops, when the server
     * waits for it. */
    void (*submit)(void *data, gint64 id, GBytes *source, CoreDone done, void *done_data);

    /* /run/grade/ */
    void (*wake)(void *data);

    /* /broadcast/, with the JSON object that was sent. */
    void (*broadcast)(void *data, const json_t *envelope);

    /* Where the old grader keeps a source or a run's file: a new path, or NULL. If nothing is there, the core is
     * asked. */
    char *(*old_source)(void *data, const char *guid);
    char *(*old_resource)(void *data, gint64 id, const char *filename);

    void *data;
} HttpBridge;

typedef struct HttpRoutes HttpRoutes;

/* `bridge` is copied, and may be NULL. Free the routes after the server. */
HttpRoutes *http_routes_add(HttpServer *server, Core *core, RunFiles *files, const HttpBridge *bridge);
void http_routes_free(HttpRoutes *routes);

/* The name of omegaUp's run `id`. */
char *http_run_name(gint64 id);

/* What gradefs's own runners add. A poll with the header is one of theirs: it gets the whole job, and its claim is
 * tied to its connection. */
#define HTTP_LANGUAGES_HEADER "Gradefs-Languages"
#define HTTP_FEATURES_HEADER "Gradefs-Features"
#define HTTP_RUNNER_NAME_HEADER "OmegaUp-Runner-Name"
