/* What the files of omegaUp's routes share. Each handler's data is the HttpRoutes. */
#pragma once

#include "grader/routes/routes.h"

#define OCTET_STREAM "application/octet-stream"
#define RUN_NAME_PREFIX "omegaup-"

typedef struct Archives Archives;
typedef struct KeptRequests KeptRequests;

struct HttpRoutes {
    HttpServer *server;
    Core *core;
    RunFiles *files;
    HttpBridge bridge; /* all NULL without one */
    Archives *archives;
    KeptRequests *requests;
};

/* frontend.c */
void frontend_open_run(HttpRequest *request, void *data);
void frontend_new_run(HttpRequest *request, void *data);
void frontend_grade(HttpRequest *request, void *data);
void frontend_status(HttpRequest *request, void *data);
void frontend_metrics(HttpRequest *request, void *data);
void frontend_broadcast(HttpRequest *request, void *data);
void frontend_agree(HttpRequest *request, void *data);

/* resources.c */
void frontend_source(HttpRequest *request, void *data);
void frontend_resource(HttpRequest *request, void *data);

/* dispatch.c */
void dispatch_poll(HttpRequest *request, void *data);
/* Answers a stored result with a waiting run, or at once with 204. It replaces the request's state. */
void dispatch_next(HttpRequest *request, HttpRoutes *routes);

/* results.c */
extern const char *const RESULT_PARTS[];
void results_open(HttpRequest *request, void *data);
void results_finish(HttpRequest *request, void *data);
void results_progress(HttpRequest *request, void *data);
void results_decline(HttpRequest *request, void *data);

/* archives.c */
Archives *archives_new(void);
void archives_free(Archives *archives);
void archives_send(HttpRequest *request, void *data);

/* ephemeral.c */
KeptRequests *requests_new(void);
void requests_free(KeptRequests *requests);
void ephemeral_new_run(HttpRequest *request, void *data);
void ephemeral_file(HttpRequest *request, void *data);

/* common.c: a file of a run's newest result, by omegaUp's name for it, as the request's caller may see it but with
 * no more than the sight `most`. A `run_id` of 0 is no run. */
void routes_read_result_file(HttpRoutes *routes, HttpRequest *request, gint64 run_id, const char *filename, Sight most,
                             RunFileDone done, void *data);

/* Replies with what the database could not do, or else with 404 and this sentence. */
void routes_reply_missing(HttpRequest *request, Core *core, const char *sentence);

bool routes_check_guid(const char *guid, GError **error);
