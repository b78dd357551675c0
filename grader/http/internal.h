/* What the server's files share. Each member is marked with the thread that may touch it, or with the server's lock.
 *
 *     server.c -> peers.c, exchange.c -> watcher.c, routing.c -> reply.c <-> request.c -> asked.c, connection.c,
 *                 waking.c, body.c */
#pragma once

#include <gnutls/gnutls.h>
#include <microhttpd.h>

#include "grader/base/file.h"
#include "grader/core/status.h"
#include "grader/http/body.h"
#include "grader/http/server.h"

typedef struct {
    const HttpRoute *routes;
    void *data;
} RouteTable;

struct HttpServer {
    Core *core;
    const Settings *settings;
    HttpPurpose purpose;
    GArray *tables;       /* of RouteTable */
    GPtrArray *listeners; /* of Listener */
    Reporter reporter;
    GThreadPool *pool;

    /* watcher.c: libmicrohttpd does not look at a suspended connection, so every socket is in this epoll set as well.
     */
    int watched;
    GSource *watcher;
    GQueue paused; /* locked: connections whose handshake waits for the client, the longest waiting first */

    GMutex lock;
    GHashTable *peers; /* locked: address to its number of connections */
    bool stopping;     /* locked; written by the core's thread */
    unsigned owed;     /* locked: requests that went to the core's thread and have not ended */
    gint unsent;       /* atomic: those of them that their listener has not finished with */
    gint alive;        /* atomic: connections and offloaded jobs that are not freed yet */
    GQueue open;       /* core: requests that a handler owns */

    /* waking.c; core */
    GPtrArray *to_resume; /* of struct MHD_Connection */
    guint resume_timer;
};

typedef struct {
    HttpServer *server;
    HttpTerms terms;
    Fd fd;
    char *address;
    struct MHD_Daemon *daemon;
} Listener;

typedef struct {
    void (*dropped)(gint64 token, void *data);
    gint64 token;
    void *data;
} Tie;

/* Reference-counted. The last reference always goes on the core's thread. */
typedef struct {
    HttpServer *server;
    const HttpTerms *terms;
    struct MHD_Connection *handle;
    char *address;
    bool excess; /* over its peer's cap */

    /* Set before the core's thread sees a request */
    GBytes *certificate;
    void *memo; /* the identify hook's */

    gint64 timeout;     /* listener; in microseconds */
    bool shaking_hands; /* listener */

    GList pause;          /* locked; in the server's `paused` while it has data */
    gint64 paused_at;     /* locked; monotonic, in microseconds */
    int fd;               /* locked; -1 once closed */
    bool hung_up;         /* locked */
    HttpRequest *request; /* locked */
    Tie tie;              /* locked */
} Connection;

/* What a listener has to tell the core's thread. */
typedef enum {
    EVENT_HEAD = 1,
    EVENT_PROGRESS = 2,
    EVENT_BODY = 4,
    EVENT_DRAINED = 8,
    EVENT_UPGRADED = 16,
    EVENT_GONE = 32,
} RequestEvent;

typedef enum {
    PHASE_OPENING, /* the route's `open` has the request, and the body waits */
    PHASE_BODY,
    PHASE_REPLY,
} RequestPhase;

typedef struct {
    HttpHandler call;
    void *data;
} HttpCallback;

/* Reference-counted: by its listener, by its handler, and by each post between them. */
struct HttpRequest {
    /* Fixed before the core's thread sees it */
    HttpServer *server;
    Connection *connection;
    Caller caller;
    const HttpRoute *route;
    void *route_data;
    bool is_patient;
    GStringChunk *strings;
    const char *method, *path;
    GPtrArray *wildcards;
    GPtrArray *headers, *query, *cookies; /* a key, its value, the next key, ... */
    gint64 declared;                      /* the body's length; -1 if it is chunked */

    /* Listener; the body passes to the core's thread with EVENT_BODY */
    RequestPhase phase;
    Body *body;
    gint64 received, discarded;
    gint64 began, last_progress; /* monotonic, in microseconds */
    bool dispatched;

    /* Locked */
    unsigned events;
    bool suspended;
    bool accepted, ended, cut;
    gint64 limit;
    const char *limit_name;
    GError *failure; /* set once */
    struct MHD_Response *response;
    unsigned status;
    bool answered;
    GQueue unsent; /* of GBytes */
    gint64 unsent_size;
    struct MHD_UpgradeResponseHandle *upgrade;
    int upgraded_fd;
    gnutls_session_t session; /* once it is upgraded */
    GBytes *early;

    /* Core */
    GList link;
    void *pass; /* the greeter's */
    bool body_in, handled, gone, told;
    GPtrArray *reply_headers;
    gint64 backlog;
    HttpCallback left, drained;
    bool (*progress)(void *data);
    void *progress_data;
    HttpUpgraded opened;
    void *opened_data;
    void *state;
    GDestroyNotify destroy_state;
};

#define LOCK_SERVER(server) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(server)->lock)

/* peers.c: libmicrohttpd's call for a connection that opens or closes. */
void peers_notify(void *listener, struct MHD_Connection *handle, void **context,
                  enum MHD_ConnectionNotificationCode code);

/* watcher.c. watcher_add and watcher_remove need the lock; `session` is NULL without TLS. watcher_stop is for a server
 * that is stopping, before its listeners do. */
bool watcher_start(HttpServer *server, GError **error);
void watcher_add(Connection *connection, gnutls_session_t session);
void watcher_remove(Connection *connection);
void watcher_stop(HttpServer *server);

/* connection.c. The session is NULL without TLS. */
gnutls_session_t connection_session(const Connection *connection);
void connection_set_timeout(Connection *connection, gint64 timeout);
void connection_unref(Connection *connection);

/* waking.c: on the core's thread, without the lock. */
void request_wake(HttpRequest *request);
void waking_catch_up(HttpServer *server);

/* routing.c: fills in what was asked, and the route. */
bool request_route(HttpRequest *request, const char *path, const char *method, GError **error);

/* exchange.c: the listener's side. */
enum MHD_Result exchange_advance(void *server, struct MHD_Connection *handle, const char *path, const char *method,
                                 const char *version, const char *piece, size_t *size, void **context);
void exchange_complete(void *data, struct MHD_Connection *handle, void **context, enum MHD_RequestTerminationCode code);

/* request.c: the core's side. request_signal, request_suspend and request_fail need the lock.
 * request_identify suits either thread. */
HttpRequest *request_new(Connection *connection);
void request_unref(HttpRequest *request);
void request_signal(HttpRequest *request, unsigned events);
void request_fail(HttpRequest *request, GError *failure);
bool request_check_size(const HttpRequest *request, gint64 size, GError **error);
bool request_identify(const HttpRequest *request, Caller *caller, GError **error);
bool request_is_still_allowed(const HttpRequest *request, GError **error);
void request_suspend(HttpRequest *request);
void request_cut(HttpRequest *request);
void request_leave(HttpRequest *request);
void request_end(HttpRequest *request);

/* reply.c: an error's reply, for any thread. */
struct MHD_Response *response_from_error(const GError *error);
