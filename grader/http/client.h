/* An HTTP client with mutual TLS, on libcurl. It keeps one connection alive, takes no proxy from the environment and
 * follows no redirect. One thread at a time may use it. */
#pragma once

#include <curl/curl.h>

#include "grader/base/error.h"

typedef struct HttpClient HttpClient;

/* For any http or https server. The three PEM files may be NULL: the system's trust, and no certificate. */
HttpClient *http_client_new(const char *url, const char *trust, const char *certificate, const char *key,
                            GError **error);

/* How long, in microseconds, the server's machine may fail to acknowledge before it is given up. */
void http_client_set_silence(HttpClient *client, gint64 silence);

/* Connects to this Unix socket in place of the URL's host. */
void http_client_set_socket(HttpClient *client, const char *path);

void http_client_free(HttpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)

/* Borrowed until the call has ended. */
typedef struct {
    const char *method;         /* NULL: POST with a body, else GET */
    const char *path;           /* appended to the URL as it is, so escape what goes into it */
    const char *const *headers; /* "Name: value", ending with NULL; or NULL */
    GBytes *body;
    gint64 timeout;     /* microseconds for the whole call; 0 waits as long as the peer is alive */
    gint64 limit;       /* on the reply's body; 0 is none */
    const int *stop_fd; /* optional: once it is readable, the call ends with ERROR_CANCELLED */

    /* Optional: gets the body of a 2xx reply piece by piece, in place of its being returned. */
    bool (*sink)(const void *piece, size_t size, void *data, GError **error);
    void *data;
} HttpCall;

/* Blocks, and returns the body of a 2xx reply. Any other reply is an error: gradefs's own code and sentence if it has
 * them, else by its status. No reply at all is ERROR_UNREACHABLE, or ERROR_DENIED if a certificate was not trusted. */
GBytes *http_client_call(HttpClient *client, const HttpCall *call, GError **error);

/* Its two halves, for setting more options, or for a multi handle of one's own: http_client_prepare resets the easy
 * handle and sets it up; http_client_finish takes the transfer's result. http_client_perform is what lies between. */
CURL *http_client_prepare(HttpClient *client, const HttpCall *call);
CURLcode http_client_perform(HttpClient *client);
GBytes *http_client_finish(HttpClient *client, CURLcode result, GError **error);

/* Without any password. */
const char *http_client_url(const HttpClient *client);

/* Of the last reply: its status (0 for none), and a header or trailer (borrowed; NULL if it is absent). */
unsigned http_client_status(const HttpClient *client);
const char *http_client_header(const HttpClient *client, const char *name);

/* The member "error" of the last reply, if that was a failure in JSON; or NULL. */
char *http_client_complaint(const HttpClient *client);

/* Closes the connection that http_client_perform keeps. */
void http_client_disconnect(HttpClient *client);
