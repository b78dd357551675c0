/* omegaUp's ephemeral routes: a run that brings its own problem, and whose reply streams its progress and its files. */
#include "grader/base/digest.h"
#include "grader/base/gzip.h"
#include "grader/base/text.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"
#include "grader/routes/handlers.h"

/* The core keeps a run's problem, but not the request that it came in. Those are here, compressed. */
struct KeptRequests {
    GQueue kept; /* the oldest first */
    gint64 size;
};

typedef struct {
    gint64 run_id;
    GBytes *zipped;
} KeptRequest;

typedef struct {
    HttpRoutes *routes;
    HttpRequest *request;
    Submission *submission;
    GBytes *zipped;
    GError *error;
    Digest boundary;
    gint64 run_id;
    Watch *watch;
    bool said_running;
    bool sending; /* the result's files */
    size_t files_sent;
} EphemeralCall;

static void kept_free(void *data)
{
    g_bytes_unref(((KeptRequest *)data)->zipped);
    g_free(data);
}

KeptRequests *requests_new(void)
{
    return g_new0(KeptRequests, 1);
}

void requests_free(KeptRequests *requests)
{
    g_queue_clear_full(&requests->kept, kept_free);
    g_free(requests);
}

static void keep_request(HttpRoutes *routes, gint64 run_id, GBytes *zipped)
{
    KeptRequests *requests = routes->requests;
    KeptRequest newest = {run_id, g_bytes_ref(zipped)};
    g_queue_push_tail(&requests->kept, g_memdup2(&newest, sizeof newest));
    requests->size += (gint64)g_bytes_get_size(zipped);
    while (requests->kept.length > 1) {
        const KeptRequest *oldest = g_queue_peek_head(&requests->kept);
        g_autoptr(Run) run = core_run(routes->core, oldest->run_id);
        if (run && requests->size <= core_settings(routes->core)->ephemeral_cache)
            return;
        requests->size -= (gint64)g_bytes_get_size(oldest->zipped);
        kept_free(g_queue_pop_head(&requests->kept));
    }
}

static GBytes *kept_request(const KeptRequests *requests, gint64 run_id)
{
    for (const GList *link = requests->kept.tail; link; link = link->prev)
        if (((KeptRequest *)link->data)->run_id == run_id)
            return g_bytes_ref(((KeptRequest *)link->data)->zipped);
    return NULL;
}

static void trial_free(void *data)
{
    EphemeralCall *trial = data;
    g_clear_pointer(&trial->watch, watch_cancel);
    g_clear_pointer(&trial->zipped, g_bytes_unref);
    g_clear_error(&trial->error);
    g_free(trial);
}

/* All that is ever written is one result, so there is no need to bound the backlog. */
static void begin_reply(EphemeralCall *trial)
{
    trial->boundary = digest_random(16);
    g_autofree char *type = g_strconcat("multipart/form-data; boundary=", trial->boundary.hex, NULL);
    http_add_header(trial->request, "X-Accel-Buffering", "no");
    http_stream(trial->request, type, G_MAXINT64);
    g_autoptr(GBytes) first = text_bytes("--%s", trial->boundary.hex);
    http_write(trial->request, first);
}

/* The boundary goes out with the part that it closes, so that a reader has the part at once. */
static void write_part(const EphemeralCall *trial, GBytes *head, GBytes *content)
{
    g_autoptr(GBytes) tail = text_bytes("\r\n--%s", trial->boundary.hex);
    if (http_write(trial->request, head) && (!content || http_write(trial->request, content)))
        http_write(trial->request, tail);
}

static void write_status(const EphemeralCall *trial, const char *status)
{
    g_autoptr(GBytes) field = text_bytes("\r\nContent-Disposition: form-data; name=\"status\"\r\n\r\n%s", status);
    write_part(trial, field, NULL);
}

static void write_file(const EphemeralCall *trial, const char *name, GBytes *content)
{
    g_autoptr(GBytes) head = text_bytes("\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
                                        "Content-Type: " OCTET_STREAM "\r\n\r\n",
                                        name, name);
    write_part(trial, head, content);
}

static void end_reply(const EphemeralCall *trial)
{
    g_autoptr(GBytes) last = text_bytes("--\r\n");
    http_write(trial->request, last);
    http_end(trial->request);
}

static const char *const RESULT_FILES[] = {"logs.txt.gz", "files.zip", "details.json", NULL};

static void send_next_file(EphemeralCall *trial);

static void send_file(GBytes *content, const GError *error, void *data)
{
    EphemeralCall *trial = data;
    const char *name = RESULT_FILES[trial->files_sent++];
    if (error && error_code(error) != ERROR_NOT_FOUND) {
        g_warning("An ephemeral run's %s cannot be sent. %s", name, error->message);
        http_abort(trial->request);
        return;
    }
    if (content)
        write_file(trial, name, content);
    send_next_file(trial);
}

static void send_next_file(EphemeralCall *trial)
{
    const char *name = RESULT_FILES[trial->files_sent];
    if (name)
        routes_read_result_file(trial->routes, trial->request, trial->run_id, name, SIGHT_ALL, send_file, trial);
    else
        end_reply(trial);
}

static bool follow_run(void *data)
{
    EphemeralCall *trial = data;
    Core *core = trial->routes->core;
    bool final = core_is_final(core, trial->run_id);
    if (!trial->said_running && (final || core_claim_of_run(core, trial->run_id))) {
        trial->said_running = true;
        write_status(trial, "running");
    }
    if (!final)
        return false;
    trial->watch = NULL;
    trial->sending = true;
    send_next_file(trial);
    return true;
}

/* While a file is being read, the reply ends once that is done. */
static void stop_following(HttpRequest *request, void *data)
{
    const EphemeralCall *trial = http_state(request);
    if (!trial->sending)
        http_end(request);
}

/* omegaUp's editor shows a problem that cannot be used as it shows a compiler's complaint. */
static void reply_as_compile_error(EphemeralCall *trial, const GError *error)
{
    g_autoptr(json_t) details =
        json_pack("{ss si so}", "verdict", "CE", "score", 0, "compile_error", json_text(error->message, -1));
    g_auto(Fraction) nothing;
    mpq_init(nothing);
    result_settle(details, nothing, SCORE_MODE_PARTIAL);
    g_autoptr(GBytes) text = json_line(details);
    begin_reply(trial);
    write_file(trial, "details.json", text);
    end_reply(trial);
}

static void submitted(gint64 run_id, const GError *error, void *data)
{
    EphemeralCall *trial = data;
    Core *core = trial->routes->core;
    g_autoptr(Run) run = error ? NULL : core_run(core, run_id);
    if (error && error_code(error) == ERROR_INVALID) {
        reply_as_compile_error(trial, error);
    } else if (error) {
        http_reply_error(trial->request, error);
    } else if (!run) {
        routes_reply_missing(trial->request, core, "The run was evicted at once. Raise ephemeral_cache.");
    } else {
        keep_request(trial->routes, run_id, trial->zipped);
        http_add_header(trial->request, "X-OmegaUp-EphemeralToken", run->guid);
        begin_reply(trial);
        write_status(trial, "waiting");
        write_status(trial, "queueing");
        trial->run_id = run_id;
        trial->watch = watch_run(core, run_id, follow_run, trial);
        http_on_leave(trial->request, stop_following, NULL);
    }
}

static void read_request(void *data)
{
    EphemeralCall *trial = data;
    GBytes *body = http_body(trial->request);
    g_autoptr(json_t) message = request_parse(body, "The request", &trial->error);
    if (message && !json_member(message, "input"))
        fail(&trial->error, ERROR_INVALID, "The request has no \"input\". Send source, language and input.");
    if (!trial->error && (trial->zipped = gzip_bytes(body, &trial->error)))
        trial->submission =
            request_from_json(trial->routes->core, http_caller(trial->request), message, NULL, &trial->error);
}

static void submit(void *data)
{
    EphemeralCall *trial = data;
    if (trial->submission)
        core_submit(trial->routes->core, "", NULL, g_steal_pointer(&trial->submission), submitted, trial);
    else
        http_reply_error(trial->request, trial->error);
}

void ephemeral_new_run(HttpRequest *request, void *data)
{
    const char *type = http_header(request, "Content-Type");
    if (!type || !g_regex_match_simple("^application/json\\s*(;|$)", type, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        http_reply_refusal(request, ERROR_INVALID, "Send the request with Content-Type: application/json.");
        return;
    }
    EphemeralCall *trial = g_new(EphemeralCall, 1);
    *trial = (EphemeralCall){data, request};
    http_set_state(request, trial, trial_free);
    http_offload(trial->routes->server, read_request, submit, trial);
}

typedef struct {
    const char *name;
    const char *stored; /* omegaUp's name for the result's file; NULL for the request */
    const char *type;
    bool zipped;
} EphemeralFile;

static void reply_with_file(GBytes *content, const GError *error, void *request)
{
    const EphemeralFile *file = http_state(request);
    if (error) {
        http_reply_error(request, error);
        return;
    }
    if (file->zipped)
        http_add_header(request, "Content-Encoding", "gzip");
    http_reply(request, 200, file->type, content);
}

void ephemeral_file(HttpRequest *request, void *data)
{
    static const EphemeralFile FILES[] = {
        {"details.json", "details.json", "application/json"},
        {"files.zip", "files.zip", "application/zip"},
        {"logs.txt", "logs.txt.gz", "text/plain; charset=utf-8", true},
        {"request.json", NULL, "application/json", true},
    };
    HttpRoutes *routes = data;
    g_autofree char *label = g_strconcat("e", http_wildcard(request, 0), NULL);
    gint64 run_id = core_run_by_label(routes->core, label);
    for (size_t i = 0; run_id < 0 && i < G_N_ELEMENTS(FILES); i++) {
        if (!g_str_equal(FILES[i].name, http_wildcard(request, 1)))
            continue;
        http_set_state(request, (void *)&FILES[i], NULL);
        if (FILES[i].stored) {
            routes_read_result_file(routes, request, run_id, FILES[i].stored, SIGHT_ALL, reply_with_file, request);
            return;
        }
        g_autoptr(GBytes) kept = kept_request(routes->requests, run_id);
        if (kept) {
            reply_with_file(kept, NULL, request);
            return;
        }
    }
    routes_reply_missing(request, routes->core, "There is no such file: the run is unknown, unfinished or evicted.");
}
