/* The HTTP client, on libcurl. */
#include "grader/http/client.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "grader/base/json.h"
#include "grader/base/units.h"
#include "grader/http/listener.h"

#define CONNECT_TIMEOUT_MS 5000L
#define DEFAULT_SILENCE (60 * (gint64)G_USEC_PER_SEC)
#define MAX_ERROR_BODY (64 * KIB)

struct HttpClient {
    char *url;   /* without a slash at the end */
    char *shown; /* without any password */
    char *trust, *certificate, *key;
    char *socket;   /* a Unix socket's path, or NULL */
    gint64 silence; /* how long a peer may fail to acknowledge */
    CURL *easy;
    CURLM *multi;

    HttpCall call;
    struct curl_slist *headers;
    GByteArray *body;
    gint64 received;
    GError *fault; /* why the call was given up on this side */
    char reason[CURL_ERROR_SIZE];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static char *displayed_url(const char *url, GError **error)
{
    g_autoptr(CURLU) parsed = curl_url();
    char *text = NULL;
    bool web = g_ascii_strncasecmp(url, "http://", 7) == 0 || g_ascii_strncasecmp(url, "https://", 8) == 0;
    if (!web || curl_url_set(parsed, CURLUPART_URL, url, 0) || curl_url_set(parsed, CURLUPART_USER, NULL, 0) ||
        curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0) || curl_url_get(parsed, CURLUPART_URL, &text, 0)) {
        fail(error, ERROR_USAGE, "The URL is malformed. Write it like https://grader.example.org:21680");
        return NULL;
    }
    char *shown = g_strndup(text, strlen(text) - g_str_has_suffix(text, "/"));
    curl_free(text);
    return shown;
}

HttpClient *http_client_new(const char *url, const char *trust, const char *certificate, const char *key,
                            GError **error)
{
    g_autoptr(HttpClient) client = g_new(HttpClient, 1);
    *client = (HttpClient){
        .url = g_strndup(url, strlen(url) - g_str_has_suffix(url, "/")),
        .shown = displayed_url(url, error),
        .trust = g_strdup(trust),
        .certificate = g_strdup(certificate),
        .key = g_strdup(key),
        .silence = DEFAULT_SILENCE,
        .easy = curl_easy_init(),
    };
    if (client->shown && !client->easy)
        fail(error, ERROR_FAILED, "libcurl could not be set up.");
    return client->shown && client->easy ? g_steal_pointer(&client) : NULL;
}

void http_client_set_silence(HttpClient *client, gint64 silence)
{
    client->silence = silence;
}

void http_client_set_socket(HttpClient *client, const char *path)
{
    g_free(client->socket);
    client->socket = g_strdup(path);
}

static void forget_call(HttpClient *client)
{
    g_clear_pointer(&client->headers, curl_slist_free_all);
    g_clear_pointer(&client->body, g_byte_array_unref);
    g_clear_error(&client->fault);
    client->received = 0;
    client->reason[0] = '\0';
}

void http_client_disconnect(HttpClient *client)
{
    g_clear_pointer(&client->multi, curl_multi_cleanup);
}

void http_client_free(HttpClient *client)
{
    curl_easy_cleanup(client->easy);
    http_client_disconnect(client);
    forget_call(client);
    g_free(client->url);
    g_free(client->shown);
    g_free(client->trust);
    g_free(client->certificate);
    g_free(client->key);
    g_free(client->socket);
    g_free(client);
}

const char *http_client_url(const HttpClient *client)
{
    return client->shown;
}

unsigned http_client_status(const HttpClient *client)
{
    long status = 0;
    return curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? status : 0;
}

const char *http_client_header(const HttpClient *client, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(client->easy, name, 0, CURLH_HEADER | CURLH_TRAILER, -1, &header) ? NULL : header->value;
}

static bool succeeded(const HttpClient *client)
{
    return http_client_status(client) / 100 == 2;
}

static size_t receive(char *piece, size_t one, size_t size, void *data)
{
    HttpClient *client = data;
    const HttpCall *call = &client->call;
    client->received += (gint64)size;
    if (!succeeded(client)) {
        g_byte_array_append(client->body, (guint8 *)piece, size);
        return client->received <= MAX_ERROR_BODY ? size : 0;
    }
    gint64 limit = call->limit ? call->limit : call->sink ? G_MAXINT64 : G_MAXINT;
    if (client->received > limit) {
        g_autofree char *text = size_text(limit);
        fail(&client->fault, ERROR_TOO_BIG, "The reply of %s%s is larger than %s.", client->shown, call->path, text);
        return 0;
    }
    if (call->sink)
        return call->sink(piece, size, call->data, &client->fault) ? size : 0;
    g_byte_array_append(client->body, (guint8 *)piece, size);
    return size;
}

static int set_up_socket(void *data, curl_socket_t fd, curlsocktype purpose)
{
    HttpClient *client = data;
    bool good = fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && (client->socket || socket_keep_alive(fd, client->silence));
    return good ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static void set_connection_options(HttpClient *client)
{
    CURL *easy = client->easy;
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, client->socket);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)G_MAXINT);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, set_up_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, client);
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, client->certificate);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, client->key);
    if (client->trust) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, client->trust);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

CURL *http_client_prepare(HttpClient *client, const HttpCall *call)
{
    CURL *easy = client->easy;
    curl_easy_reset(easy);
    forget_call(client);
    client->call = *call;
    client->body = g_byte_array_new();
    for (const char *const *header = call->headers; header && *header; header++)
        client->headers = curl_slist_append(client->headers, *header);
    g_autofree char *url = g_strconcat(client->url, call->path, NULL);
    set_connection_options(client);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)((call->timeout + 999) / 1000));
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, client->reason);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, client);
    if (call->body) {
        size_t size = 0;
        const char *data = g_bytes_get_data(call->body, &size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, size ? data : "");
    }
    if (g_strcmp0(call->method, "HEAD") == 0)
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    else
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
    return easy;
}

static CURLcode transfer(HttpClient *client)
{
    const int *stop_fd = client->call.stop_fd;
    struct curl_waitfd stop = {.fd = stop_fd ? *stop_fd : -1, .events = CURL_WAIT_POLLIN};
    for (int running = 0; curl_multi_perform(client->multi, &running) == CURLM_OK;) {
        int queued = 0;
        const CURLMsg *message = curl_multi_info_read(client->multi, &queued);
        if (message)
            return message->data.result;
        /* libcurl does not report a pipe whose other end was closed. */
        if (stop_fd && poll(&(struct pollfd){.fd = *stop_fd, .events = POLLIN}, 1, 0) > 0)
            return CURLE_ABORTED_BY_CALLBACK;
        if (curl_multi_poll(client->multi, &stop, stop_fd ? 1 : 0, G_MAXINT, NULL) != CURLM_OK)
            break;
    }
    return CURLE_OUT_OF_MEMORY;
}

CURLcode http_client_perform(HttpClient *client)
{
    if (!client->multi)
        client->multi = curl_multi_init();
    if (curl_multi_add_handle(client->multi, client->easy) != CURLM_OK)
        return CURLE_FAILED_INIT;
    CURLcode result = transfer(client);
    curl_multi_remove_handle(client->multi, client->easy);
    return result;
}

static ErrorCode code_of_status(unsigned status)
{
    static const struct {
        unsigned status;
        ErrorCode code;
    } CODES[] = {
        {400, ERROR_INVALID},  {401, ERROR_DENIED},      {403, ERROR_DENIED},   {404, ERROR_NOT_FOUND},
        {409, ERROR_CONFLICT}, {413, ERROR_TOO_BIG},     {429, ERROR_BUSY},     {502, ERROR_UNREACHABLE},
        {503, ERROR_BUSY},     {504, ERROR_UNREACHABLE}, {507, ERROR_NO_SPACE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CODES); i++)
        if (CODES[i].status == status)
            return CODES[i].code;
    return ERROR_FAILED;
}

static json_t *parse_reply(const HttpClient *client)
{
    const GByteArray *body = client->body;
    return body && body->len ? json_parse_object(body->data, body->len, "The reply", NULL) : NULL;
}

char *http_client_complaint(const HttpClient *client)
{
    g_autoptr(json_t) reply = parse_reply(client);
    return g_strdup(json_string_value(json_object_get(reply, "error")));
}

static void fail_by_reply(const HttpClient *client, GError **error)
{
    g_autoptr(json_t) reply = parse_reply(client);
    const char *code = json_string_value(json_object_get(reply, "code"));
    const char *sentence = json_string_value(json_object_get(reply, "error"));
    unsigned status = http_client_status(client);
    if (code && sentence)
        fail(error, error_code_parse(code), "%s", sentence);
    else
        fail(error, code_of_status(status), "%s%s answered with status %u.", client->shown, client->call.path, status);
}

static void fail_by_result(const HttpClient *client, CURLcode result, GError **error)
{
    const char *reason = *client->reason ? client->reason : curl_easy_strerror(result);
    switch (result) {
    case CURLE_ABORTED_BY_CALLBACK:
        fail(error, ERROR_CANCELLED, "The request to %s was cancelled.", client->shown);
        break;
    case CURLE_PEER_FAILED_VERIFICATION:
        fail(error, ERROR_DENIED,
             "%s is not trusted: %s. Its certificate must come from your authority and name that host.", client->shown,
             reason);
        break;
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        fail(error, ERROR_DENIED, "The certificates for %s cannot be used: %s.", client->shown, reason);
        break;
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
        fail(error, ERROR_UNREACHABLE, "The connection to %s was lost: %s.%s", client->shown, reason,
             client->certificate ? " If this persists, check that it accepts your certificate." : "");
        break;
    default:
        fail(error, ERROR_UNREACHABLE, "Cannot reach %s: %s.", client->shown, reason);
    }
}

GBytes *http_client_finish(HttpClient *client, CURLcode result, GError **error)
{
    if (client->fault)
        g_propagate_error(error, g_steal_pointer(&client->fault));
    else if (http_client_status(client) >= 300)
        fail_by_reply(client, error);
    else if (result != CURLE_OK)
        fail_by_result(client, result, error);
    else
        return g_byte_array_free_to_bytes(g_steal_pointer(&client->body));
    return NULL;
}

GBytes *http_client_call(HttpClient *client, const HttpCall *call, GError **error)
{
    http_client_prepare(client, call);
    return http_client_finish(client, http_client_perform(client), error);
}
