/* Claiming, checkpointing and reporting over mutual TLS. */
#include "runner/worker/url.h"

#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/certs/mutual_tls.h"
#include "grader/routes/routes.h"
#include "runner/worker/features.h"
#include "runner/worker/inputs.h"

/* More than the boundaries and headers of an upload's parts. */
#define MULTIPART_OVERHEAD (2 * KIB)

/* Checkpoints of quick cases go together, so that a slot grades for this many times as long as it waits for the grader.
 */
#define WORK_PER_WAIT 10
#define MAX_UNSENT 256

typedef struct {
    Transport transport;
    const Settings *settings;
    GPtrArray *clients; /* one for each URL */
    guint current;      /* of those */
    HttpClient *client; /* that one */
    guint last_served;  /* the one that gave the last job */
    Inputs *inputs;
    GStrv headers;
    gint64 round_trip; /* of the last checkpoints */
    GBytes *next_job;  /* the reply to the last result, if that was a job */

    /* Of the claim */
    gint64 attempt_id, max_results;
    json_t *unsent; /* checkpoints, by case name */
    gint64 sent_at;
} UrlTransport;

typedef struct {
    UrlTransport *self;
    const char *version;
    int fd;
    GChecksum *sha1;
} Download;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)

static bool save_piece(const void *piece, size_t size, void *data, GError **error)
{
    Download *download = data;
    g_checksum_update(download->sha1, piece, (gssize)size);
    if (!fd_write_all(download->fd, piece, size))
        return fail_errno(error, "Cannot store the problem's data");
    return true;
}

static bool download_input(int fd, void *data, GError **error)
{
    Download *download = data;
    HttpClient *client = download->self->client;
    g_autoptr(GChecksum) sha1 = download->sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    download->fd = fd;
    g_autofree char *path = g_strdup_printf("/input/%s/", download->version);
    /* Data that does not compress grows a little in its archive. */
    gint64 most = download->self->settings->max_package;
    HttpCall call = {.path = path, .limit = most + most / 8 + MIB, .sink = save_piece, .data = download};
    g_autoptr(GBytes) reply = http_client_call(client, &call, error);
    if (!reply)
        return false;
    if (g_strcmp0(http_client_header(client, "Content-SHA1"), g_checksum_get_string(sha1)) != 0)
        return fail(error, ERROR_INVALID, "The data of problem version %s does not match its Content-SHA1.",
                    download->version);
    return true;
}

static bool read_job(UrlTransport *self, GBytes *reply, Assignment *assignment, GError **error)
{
    g_autoptr(json_t) job = json_parse_bytes(reply, "The grader's job", error);
    if (!job)
        return false;
    const char *encoded = json_string_value(json_object_get(job, "source_base64"));
    self->attempt_id = json_integer_value(json_object_get(job, "attempt_id"));
    self->max_results = json_integer_value(json_object_get(job, "max_results"));
    json_object_clear(self->unsent);
    self->sent_at = g_get_monotonic_time();
    if (!encoded || !self->attempt_id)
        return fail(error, ERROR_INVALID, "The reply is not a gradefs grader's job. Check the URL.");
    size_t size = 0;
    guchar *source = g_base64_decode(encoded, &size);
    *assignment = (Assignment){
        .job = json_incref(job),
        .source = g_bytes_new_take(source, size),
        .parts = json_incref(json_object_get(job, "parts")),
    };
    json_object_del(job, "source_base64");
    json_object_del(job, "parts");
    return true;
}

static bool may_pass(const GError *error)
{
    ErrorCode code = error_code(error);
    return code == ERROR_UNREACHABLE || code == ERROR_BUSY || code == ERROR_CANCELLED;
}

/* False if the grader went away meanwhile. Any other failure is the assignment's fault. */
static bool add_problem(UrlTransport *self, Assignment *assignment, GError **error)
{
    Download download = {self, json_string_value(json_object_get(assignment->job, "input_hash"))};
    g_autoptr(GError) cause = NULL;
    assignment->problem = inputs_get(self->inputs, download.version, download_input, &download, &cause);
    if (cause && may_pass(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        json_decref(assignment->job);
        json_decref(assignment->parts);
        g_bytes_unref(assignment->source);
        *assignment = (Assignment){0};
        return false;
    }
    assignment->fault = g_steal_pointer(&cause);
    return true;
}

static GBytes *ask_for_job(UrlTransport *self, int stop_fd, gint64 patience, GError **error)
{
    if (self->next_job)
        return g_steal_pointer(&self->next_job);
    g_autofree char *path = patience > 0 ? g_strdup_printf("/run/request/?wait=%" G_GINT64_FORMAT "us", patience)
                                         : g_strdup("/run/request/");
    HttpCall call = {.path = path, .headers = (const char *const *)self->headers, .stop_fd = &stop_fd};
    return http_client_call(self->client, &call, error);
}

static ClaimStatus claim_from_current(UrlTransport *self, int stop_fd, gint64 patience, Assignment *assignment,
                                      GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) reply = ask_for_job(self, stop_fd, patience, &cause);
    unsigned status = http_client_status(self->client);
    if (reply ? status == 204 : error_code(cause) == ERROR_CANCELLED && status < 300)
        return CLAIM_NONE;
    if (reply && read_job(self, reply, assignment, &cause) && add_problem(self, assignment, &cause))
        return CLAIM_GOT;
    http_client_disconnect(self->client);
    bool passing = may_pass(cause) || error_code(cause) == ERROR_FAILED || error_code(cause) == ERROR_NO_SPACE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return passing ? CLAIM_RETRY : CLAIM_FATAL;
}

static void turn_to_next(UrlTransport *self)
{
    self->current = (self->current + 1) % self->clients->len;
    self->client = self->clients->pdata[self->current];
}

/* Stays with a grader for as long as it answers. A refusal is fatal only if it comes from them all. */
static ClaimStatus claim(Transport *transport, int stop_fd, gint64 patience, Assignment *assignment, GError **error)
{
    UrlTransport *self = (UrlTransport *)transport;
    g_autoptr(GString) causes = g_string_new(NULL);
    ErrorCode code = ERROR_FAILED;
    bool may_recover = false;
    for (guint tried = 0; tried < self->clients->len; tried++) {
        g_autoptr(GError) cause = NULL;
        ClaimStatus status = claim_from_current(self, stop_fd, patience, assignment, &cause);
        if (status == CLAIM_GOT && self->current != self->last_served) {
            g_message("Taking runs from %s.", http_client_url(self->client));
            self->last_served = self->current;
        }
        if (status == CLAIM_GOT || status == CLAIM_NONE)
            return status;
        may_recover |= status == CLAIM_RETRY;
        code = error_code(cause);
        g_string_append_printf(causes, "%s%s", tried ? " " : "", cause->message);
        turn_to_next(self);
    }
    fail(error, code, "%s", causes->str);
    return may_recover ? CLAIM_RETRY : CLAIM_FATAL;
}

static bool send_parts(UrlTransport *self)
{
    g_autofree char *path = g_strdup_printf("/run/%" G_GINT64_FORMAT "/progress/", self->attempt_id);
    g_autoptr(GBytes) body = json_line(self->unsent);
    json_object_clear(self->unsent);
    HttpCall call = {.path = path, .body = body, .timeout = self->settings->upload_deadline};
    g_autoptr(GError) error = NULL;
    gint64 start = g_get_monotonic_time();
    g_autoptr(GBytes) reply = http_client_call(self->client, &call, &error);
    self->sent_at = g_get_monotonic_time();
    self->round_trip = self->sent_at - start;
    if (error)
        g_warning("%s", error->message);
    /* A checkpoint that is refused only means that its case would be run again. */
    return reply || error_code(error) == ERROR_INVALID;
}

static bool progress(Transport *transport, const char *case_name, const json_t *part)
{
    UrlTransport *self = (UrlTransport *)transport;
    if (case_name)
        json_object_set_new(self->unsent, case_name, json_deep_copy(part));
    bool due = !case_name || json_object_size(self->unsent) >= MAX_UNSENT ||
               g_get_monotonic_time() - self->sent_at >= MIN(WORK_PER_WAIT * self->round_trip, G_TIME_SPAN_SECOND);
    return !due || send_parts(self);
}

static bool add_part(curl_mime *form, const char *filename, GBytes *content, gint64 *room)
{
    size_t size = 0;
    const char *data = content ? g_bytes_get_data(content, &size) : NULL;
    if (size == 0)
        return true;
    if ((gint64)size > *room) {
        g_warning("%s is left out, as the grader's max_results has no room for it.", filename);
        return true;
    }
    *room -= (gint64)size;
    curl_mimepart *part = curl_mime_addpart(form);
    return part && !curl_mime_name(part, "file") && !curl_mime_filename(part, filename) &&
           !curl_mime_data(part, data, size);
}

static bool upload(UrlTransport *self, const Outcome *outcome, bool goes_on, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("/run/%" G_GINT64_FORMAT "/results/%s", self->attempt_id, goes_on ? "?next" : "");
    HttpCall call = {.path = path, .headers = (const char *const *)self->headers};
    CURL *easy = http_client_prepare(self->client, &call);
    g_autoptr(curl_mime) form = curl_mime_init(easy);
    g_autoptr(GBytes) details = json_line(outcome->result);
    gint64 room = self->max_results - MULTIPART_OVERHEAD;
    if (!add_part(form, "details.json", details, &room) || !add_part(form, "logs.txt", outcome->logs, &room) ||
        !add_part(form, "files.zip", outcome->files, &room) || curl_easy_setopt(easy, CURLOPT_MIMEPOST, form))
        return fail(error, ERROR_FAILED, "There is no memory for the result's upload.");
    g_autoptr(GBytes) reply = http_client_finish(self->client, http_client_perform(self->client), error);
    if (reply && g_bytes_get_size(reply) > 0)
        self->next_job = g_bytes_ref(reply);
    return reply;
}

/* Closing the connection is how a claim is let go of. */
static bool finish(Transport *transport, const Outcome *outcome, bool goes_on, GError **error)
{
    UrlTransport *self = (UrlTransport *)transport;
    if (outcome && upload(self, outcome, goes_on, error))
        return true;
    http_client_disconnect(self->client);
    return !outcome;
}

static bool decline(Transport *transport)
{
    UrlTransport *self = (UrlTransport *)transport;
    g_autofree char *path = g_strdup_printf("/run/%" G_GINT64_FORMAT "/decline/", self->attempt_id);
    g_autoptr(GBytes) body = text_bytes("{}");
    HttpCall call = {.path = path, .body = body, .timeout = self->settings->upload_deadline};
    g_autoptr(GBytes) reply = http_client_call(self->client, &call, NULL);
    return reply;
}

static bool has_next(Transport *transport)
{
    return ((UrlTransport *)transport)->next_job != NULL;
}

static void transport_free(Transport *transport)
{
    UrlTransport *self = (UrlTransport *)transport;
    g_ptr_array_unref(self->clients);
    g_clear_pointer(&self->inputs, inputs_free);
    g_strfreev(self->headers);
    json_decref(self->unsent);
    g_free(self);
}

static GStrv poll_headers(const char *name, const Settings *settings, const char *const *languages)
{
    g_autofree char *list = g_strjoinv(",", (char **)languages), *features = worker_features(settings);
    g_autofree char *visible = name ? text_visible(name, -1) : NULL;
    GStrv headers = g_new0(char *, 4);
    headers[0] = g_strconcat(HTTP_LANGUAGES_HEADER ": ", list, NULL);
    headers[1] = g_strconcat(HTTP_FEATURES_HEADER ": ", features, NULL);
    headers[2] = name ? g_strconcat(HTTP_RUNNER_NAME_HEADER ": ", visible, NULL) : NULL;
    return headers;
}

static bool add_clients(UrlTransport *self, const char *urls, GError **error)
{
    g_auto(GStrv) each = g_strsplit(*urls ? urls : " ", ",", -1);
    for (char **url = each; *url; url++) {
        HttpClient *client = mutual_tls_client(g_strstrip(*url), self->settings, error);
        if (!client)
            return false;
        g_ptr_array_add(self->clients, client);
    }
    self->client = self->clients->pdata[0];
    return true;
}

Transport *url_transport_connect(const char *urls, const char *name, const Settings *settings,
                                 const char *const *languages, GError **error)
{
    UrlTransport *self = g_new(UrlTransport, 1);
    *self = (UrlTransport){
        .transport = {claim, progress, finish, transport_free, .decline = decline, .has_next = has_next},
        .settings = settings,
        .clients = g_ptr_array_new_with_free_func((GDestroyNotify)http_client_free),
        .headers = poll_headers(name, settings, languages),
        .unsent = json_object(),
    };
    if (add_clients(self, urls, error))
        self->inputs = inputs_open(settings, error);
    if (self->inputs)
        return &self->transport;
    transport_free(&self->transport);
    return NULL;
}
