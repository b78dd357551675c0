/* The HTTP server: listeners, routing, and requests that wait without a thread. It is transport only: routes, TLS
 * files and the way to tell who is asking all come from its user.
 *
 * Each listener has one thread of libmicrohttpd's. It shakes hands, identifies the caller, finds the route, checks the
 * role and spools the body; then it suspends the connection and posts the request to the core's thread, where the
 * route's handler runs. Everything declared here is for the core's thread.
 *
 * A handler owns its request until it ends it, exactly once, at once or on a later turn: with a function named
 * http_reply..., or with http_end after http_stream or http_upgrade. That holds also when the client has left. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/caller.h"
#include "grader/core/core.h"

typedef struct HttpServer HttpServer;
typedef struct HttpRequest HttpRequest;
typedef void (*HttpHandler)(HttpRequest *request, void *data);

/* Says who sent a request, or why it is refused. It may use the request's reading functions. It is asked on the
 * listener's thread when a request arrives, and again, on either thread, while one lasts. `memo` belongs to the
 * connection and is NULL at first: the hook may set it once, to spare itself work. */
typedef bool (*HttpIdentify)(const HttpRequest *request, void **memo, void *data, Caller *caller, GError **error);

/* In place of HttpIdentify, where telling who is asking may take time. All three run on the core's thread.
 * `greet` gets each request before its route does, as from ROLE_PUBLIC. It replies or calls http_let_in, now or later.
 * `holds` is asked, while a request lasts, whether the pass that it was let in with is still good. */
typedef struct {
    HttpHandler greet;
    bool (*holds)(const void *pass, void *data, GError **error);
    GDestroyNotify free_pass;
} HttpGreeter;

/* How one listener talks to its clients. What it points to must outlive the server. */
typedef struct {
    const char *certificate, *key; /* PEM text; NULL for plain HTTP */
    const char *trust;             /* PEM text: demand a client certificate from one of these. NULL demands none. */
    HttpIdentify identify;
    GDestroyNotify free_memo; /* or NULL */
    void *data;
    const HttpGreeter *greeter;

    /* The peer is a proxy: it has no cap on connections, and its X-Forwarded-For and -Proto are believed. */
    bool proxied;
} HttpTerms;

/* A grader has up to one server of each kind. They share no route. */
typedef enum {
    HTTP_FOR_PROGRAMS,
    HTTP_FOR_PEOPLE,
} HttpPurpose;

/* Time-outs and caps come from the core's settings. */
HttpServer *http_server_new(Core *core, HttpPurpose purpose, GError **error);

/* Before http_server_start: binds HOST:PORT, [IPV6]:PORT, or PORT for 127.0.0.1. Port 0 is any free one. Status shows
 * the bound addresses under "listen", or for people under "site". */
bool http_server_listen(HttpServer *server, const char *address, const HttpTerms *terms, GError **error);
bool http_server_start(HttpServer *server, GError **error);

/* Tells every open request that its client has left, and runs the main context until all have ended. Call it before
 * freeing what the routes use. */
void http_server_free(HttpServer *server);
bool http_server_is_stopping(const HttpServer *server);

typedef struct {
    const char *method; /* NULL for any */

    /* Segments: a star matches any one, and two stars at the end match the rest, even if that is nothing. A slash at
     * the end does not count. No path reaches a handler with an empty segment, ".", "..", %2F or %00 in it. */
    const char *pattern;
    unsigned roles;
    HttpHandler handle; /* once the body is in */

    /* The most that a body may have: HTTP_LIMIT(max_source). Without one, and without `open`, it is a few KiB. */
    size_t limit;
    const char *limit_name;

    /* Optional, in place of `limit`: runs before the body counts, and replies or calls http_accept, now or later. */
    HttpHandler open;

    /* Optional: the body is multipart/form-data, and the parts with these file names are kept. Ends with NULL. */
    const char *const *parts;

    /* In place of `parts`: a body that is multipart/form-data is kept field by field, and any other as it is. */
    bool takes_forms;

    /* It comes in crowds and stores nothing, so on a busy grader others go first. So it is with every GET of people. */
    bool is_patient;
} HttpRoute;

typedef struct {
    char *name;
    char *filename; /* NULL unless it is a file */
    GBytes *content;
} HttpField;

#define HTTP_LIMIT(setting) .limit = offsetof(Settings, setting), .limit_name = #setting

/* Before http_server_start. The table ends with an empty row and outlives the server; the first match wins. */
void http_server_add_routes(HttpServer *server, const HttpRoute *routes, void *data);

/* What was asked. All is decoded and borrowed, and NULL if it is absent. Text may be any bytes but NUL. */
const Caller *http_caller(const HttpRequest *request);
GBytes *http_peer_certificate(const HttpRequest *request); /* the verified client certificate, as DER */
const char *http_method(const HttpRequest *request);
const char *http_path(const HttpRequest *request); /* with no slash at its end */
const char *http_wildcard(const HttpRequest *request, unsigned index);
const char *http_header(const HttpRequest *request, const char *name);
const char *http_query(const HttpRequest *request, const char *key); /* "" for a key without a value */
json_t *http_query_object(const HttpRequest *request);               /* a new object of strings */
GBytes *http_body(const HttpRequest *request);                       /* in `handle`; never NULL */
const GPtrArray *http_form(const HttpRequest *request);              /* of HttpField, in order */
GBytes *http_part(const HttpRequest *request, const char *filename);

const char *http_cookie(const HttpRequest *request, const char *name);

/* The client's address, and whether it speaks TLS; behind a proxy, as that tells. */
const char *http_client_address(const HttpRequest *request);
bool http_is_secure(const HttpRequest *request);

/* Whether a browser sent it on behalf of another site's page. */
bool http_is_foreign(const HttpRequest *request);

/* For a greeter: hands the request on to its route, and forgets any on-leave handler. Takes `pass`, which may be NULL.
 */
void http_let_in(HttpRequest *request, const Caller *caller, void *pass);
const void *http_pass(const HttpRequest *request);

/* For `open`: takes a body of up to `limit` bytes, which may pause for upload_deadline. Then `handle` runs, perhaps
 * before this returns; or else, if the body is too large, malformed or cut short, the on-leave handler does, and must
 * end the request. http_failure is then the refusal to reply with. `limit_name` is a setting's name, or NULL. */
void http_accept(HttpRequest *request, gint64 limit, const char *limit_name);

/* Before http_accept, for a body that may hold passwords: it never touches a disk. */
void http_keep_body_in_memory(HttpRequest *request);
const GError *http_failure(const HttpRequest *request);

/* After http_accept: called now and then while bytes of the body arrive. Returning false cuts the connection. */
void http_on_progress(HttpRequest *request, bool (*progress)(void *data), void *data);

/* The handler's own state, which is destroyed when the request ends. `destroy` may be NULL. */
void http_set_state(HttpRequest *request, void *state, GDestroyNotify destroy);
void *http_state(const HttpRequest *request);

/* For a request that waits. `left` is called at most once, from the main loop, if the client leaves or the server stops
 * before the request has ended. It must make the request end soon. */
void http_on_leave(HttpRequest *request, HttpHandler left, void *data);

/* Looks now whether the client has left, or would no longer be let in. Ask before handing out work. */
bool http_has_left(HttpRequest *request);

/* Ties something to the request's connection, which may then stay silent as long as a claim may. `dropped` is called
 * when the connection closes or is given another tie. A `dropped` of NULL only unties, and calls nothing. */
void http_tie(HttpRequest *request, void (*dropped)(gint64 token, void *data), gint64 token, void *data);

/* Runs `work` on another thread, and `then` back on the core's. The request's reading functions suit `work` too. */
void http_offload(HttpServer *server, void (*work)(void *data), void (*then)(void *data), void *data);

/* Adds a header to the reply that is to come. */
void http_add_header(HttpRequest *request, const char *name, const char *value);

/* Each ends the request, and takes nothing but http_reply_file's `fd`. `type` and `body` may be NULL.
 * An error is {"status":"error","code":"not_found","error":"The sentence."}, with error_http_status. */
void http_reply(HttpRequest *request, unsigned status, const char *type, GBytes *body);
void http_reply_json(HttpRequest *request, unsigned status, const json_t *value);
void http_reply_file(HttpRequest *request, const char *type, int fd, gint64 size);
void http_reply_error(HttpRequest *request, const GError *error);
void http_reply_refusal(HttpRequest *request, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Starts a 200 reply of unknown length. http_write queues more of it. If more than `backlog` bytes are still unsent, or
 * the client has left, it cuts the connection and returns false. http_on_drain's handler is called each time all that
 * was written has been sent, for a writer that would rather wait than be cut. */
void http_stream(HttpRequest *request, const char *type, gint64 backlog);
bool http_write(HttpRequest *request, GBytes *data);
void http_on_drain(HttpRequest *request, HttpHandler drained, void *data);

/* The same with any status, and with a Content-Length unless `size` is negative. */
void http_stream_sized(HttpRequest *request, unsigned status, const char *type, gint64 size, gint64 backlog);

/* Replies 101 with the added headers. Then `opened` gets a non-blocking socket that carries the decrypted stream and
 * is the server's to close, and what was already read from it. The on-leave handler is told when the client has
 * gone, which the socket may not show, and also if it never opens. */
typedef void (*HttpUpgraded)(HttpRequest *request, int fd, GBytes *early, void *data);
void http_upgrade(HttpRequest *request, const char *protocol, HttpUpgraded opened, void *data);

/* In place of writing to that socket, which libmicrohttpd 0.9.75 forwards four bytes at a time. Like send(2); after
 * EAGAIN, wait until http_wire_fd is writable and offer the same bytes again. */
ssize_t http_send_upgraded(HttpRequest *request, const void *data, size_t size);
int http_wire_fd(const HttpRequest *request);

/* Ends a stream, after what is queued, or an upgraded connection. */
void http_end(HttpRequest *request);

/* Ends a stream by cutting its connection, so that the client cannot take it for whole. */
void http_abort(HttpRequest *request);
