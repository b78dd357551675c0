/* What a runner sends back for its claim: signs of life, checkpoints, and the result or a refusal. */
#include "grader/core/claim.h"
#include "grader/routes/handlers.h"
#include "grader/score/result.h"

#define DETAILS "details.json"

const char *const RESULT_PARTS[] = {DETAILS, "logs.txt", "files.zip", NULL};

typedef struct {
    HttpRoutes *routes;
    HttpRequest *request;
    gint64 attempt_id;
} ResultUpload;

/* Replies, and gives NULL, unless the attempt is in flight and the caller's own. */
static Claim *find_claim(HttpRequest *request, Core *core)
{
    guint64 id = 0;
    bool numeric = g_ascii_string_to_unsigned(http_wildcard(request, 0), 10, 1, G_MAXINT64, &id, NULL);
    Claim *claim = numeric ? core_claim_by_id(core, (gint64)id) : NULL;
    if (!claim || claim->lost)
        http_reply_refusal(request, ERROR_NOT_FOUND, "That attempt is unknown or has ended. Ask for new work.");
    else if (!runner_belongs_to(claim->runner, http_caller(request)))
        http_reply_refusal(request, ERROR_DENIED, "That attempt is another runner's.");
    else
        return claim;
    return NULL;
}

static void progress_noted(gint64 no_run, const GError *error, void *request)
{
    if (error)
        http_reply_error(request, error);
    else
        http_reply(request, 200, NULL, NULL);
}

void results_progress(HttpRequest *request, void *data)
{
    Core *core = ((HttpRoutes *)data)->core;
    Claim *claim = find_claim(request, core);
    if (claim)
        claim_checkpoints(core, claim, NULL, http_body(request), progress_noted, request);
}

static void declined(gint64 run_id, const GError *error, void *request)
{
    if (error) {
        http_reply_error(request, error);
        return;
    }
    http_tie(request, NULL, 0, NULL);
    http_reply(request, 200, NULL, NULL);
}

void results_decline(HttpRequest *request, void *data)
{
    Core *core = ((HttpRoutes *)data)->core;
    Claim *claim = find_claim(request, core);
    if (claim)
        claim_decline(core, claim, false, declined, request);
}

/* A streamed upload stays open for the whole grading and is never sent again, so the attempt ends with it. Whoever
 * sends a body of known length hears the refusal, and may mend it. */
static void refuse_upload(const ResultUpload *upload, const GError *error)
{
    bool dropped = error_code(error) == ERROR_CANCELLED;
    if ((dropped || http_header(upload->request, "Transfer-Encoding")) &&
        !http_server_is_stopping(upload->routes->server)) {
        g_autofree char *reason = g_strconcat("The runner's upload failed. ", error->message, NULL);
        claim_lose(upload->routes->core, upload->attempt_id, reason);
    }
    http_reply_error(upload->request, error);
}

static void upload_broken(HttpRequest *request, void *upload)
{
    refuse_upload(upload, http_failure(request));
}

static bool upload_alive(void *data)
{
    const ResultUpload *upload = data;
    Claim *claim = core_claim_by_id(upload->routes->core, upload->attempt_id);
    if (claim)
        claim_renew(upload->routes->core, claim);
    return claim;
}

void results_open(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    Claim *claim = find_claim(request, routes->core);
    if (!claim)
        return;
    claim_renew(routes->core, claim);
    ResultUpload *upload = g_new(ResultUpload, 1);
    *upload = (ResultUpload){routes, request, claim->attempt_id};
    http_set_state(request, upload, g_free);
    http_on_leave(request, upload_broken, upload);
    http_on_progress(request, upload_alive, upload);
    http_accept(request, core_settings(routes->core)->max_results, "max_results");
}

static void upload_stored(gint64 run_id, const GError *error, void *data)
{
    const ResultUpload *upload = data;
    if (error) {
        refuse_upload(upload, error);
        return;
    }
    HttpRequest *request = upload->request;
    http_tie(request, NULL, 0, NULL);
    if (!http_query(request, "next")) {
        http_reply(request, 200, NULL, NULL);
        return;
    }
    HttpRoutes *routes = upload->routes;
    g_free(data); /* the poll takes its place as the request's state */
    dispatch_next(request, routes);
}

static GBytes *details_of(const HttpRequest *request)
{
    GBytes *sent = http_part(request, DETAILS);
    if (sent)
        return g_bytes_ref(sent);
    g_autoptr(json_t) failure = result_failure("The runner's upload had no " DETAILS ".");
    return json_line(failure);
}

void results_finish(HttpRequest *request, void *data)
{
    Core *core = ((HttpRoutes *)data)->core;
    http_on_leave(request, NULL, NULL);
    Claim *claim = find_claim(request, core);
    if (!claim)
        return;
    g_autoptr(GError) error = NULL;
    for (const char *const *name = RESULT_PARTS + 1; *name; name++) {
        GBytes *part = http_part(request, *name);
        if (part && g_bytes_get_size(part) > 0 && !claim_attach(core, claim, *name, part, &error)) {
            refuse_upload(http_state(request), error);
            return;
        }
    }
    g_autoptr(GBytes) details = details_of(request);
    claim_finish(core, claim, details, upload_stored, http_state(request));
}
