/* The HTTPS server's parts that omegaUp's routes do not show: streams, upgrades, late limits, stopping. The core runs
 * on a thread of its own, and each test is the client. */
#include <glib-unix.h>
#include <poll.h>

#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/certs/authority.h"
#include "grader/certs/mutual_tls.h"
#include "grader/core/status.h"
#include "tests/unit/support.h"

#define BLOCK (64 * KIB)
#define PACED_BLOCKS 64
#define CROWD 1000
#define PATIENCE (60 * G_TIME_SPAN_SECOND)

typedef struct {
    Scratch *folder;
    Settings *settings;
    Core *core;
    MutualTls *tls;
    HttpServer *server;
    GMainLoop *loop;
    GThread *thread;
    GAsyncQueue *notes; /* what handlers have seen */
    HttpClient *client;
    json_t *addresses; /* with client certificates, without, and plain */
    int blocks;
    guint source;
} Site;

static void note(Site *site, const char *text)
{
    g_async_queue_push(site->notes, (char *)text);
}

static void expect_note(Site *site, const char *text)
{
    g_assert_cmpstr(g_async_queue_timeout_pop(site->notes, PATIENCE), ==, text);
}

static void echo_path(HttpRequest *request, void *data)
{
    g_autoptr(GBytes) text =
        text_bytes("%s|%s|%s", http_wildcard(request, 0), http_wildcard(request, 1), http_query(request, "q"));
    http_reply(request, 200, "text/plain", text);
}

static void echo_body(HttpRequest *request, void *data)
{
    http_reply(request, 200, NULL, http_body(request));
}

static gboolean accept_now(void *request)
{
    http_accept(request, g_ascii_strtoll(http_query(request, "limit"), NULL, 10), "max_test");
    return G_SOURCE_REMOVE;
}

static void accept_later(HttpRequest *request, void *data)
{
    g_idle_add(accept_now, request);
}

static void answer_departure(HttpRequest *request, void *site)
{
    g_assert_true(http_has_left(request));
    http_reply_error(request, http_failure(request));
    note(site, "left");
}

static void park(HttpRequest *request, void *site)
{
    http_on_leave(request, answer_departure, site);
    note(site, "parked");
}

static bool write_block(HttpRequest *request)
{
    g_autoptr(GBytes) block = g_bytes_new_take(g_malloc0(BLOCK), BLOCK);
    return http_write(request, block);
}

static void write_next(HttpRequest *request, void *data)
{
    Site *site = data;
    g_assert_true(write_block(request));
    if (++site->blocks == PACED_BLOCKS)
        http_end(request);
}

static void stream_paced(HttpRequest *request, void *site)
{
    http_stream(request, "text/plain", 0);
    http_on_drain(request, write_next, site);
    write_next(request, site);
}

static void stream_flood(HttpRequest *request, void *site)
{
    http_stream(request, "text/plain", 4 * BLOCK);
    int written = 0;
    while (written < 1024 && write_block(request))
        written++;
    http_end(request);
    note(site, written < 1024 ? "cut" : "kept");
}

static void close_upgraded(HttpRequest *request, void *data)
{
    Site *site = data;
    g_clear_handle_id(&site->source, g_source_remove);
    http_end(request);
    note(site, "closed");
}

static gboolean echo_bytes(int fd, GIOCondition condition, void *request)
{
    char buffer[64];
    ssize_t size = read(fd, buffer, sizeof buffer);
    if (size > 0)
        g_assert_true(fd_write_all(fd, buffer, size));
    else
        close_upgraded(request, http_state(request));
    return G_SOURCE_CONTINUE;
}

static void upgraded(HttpRequest *request, int fd, GBytes *early, void *site)
{
    ((Site *)site)->source = g_unix_fd_add(fd, G_IO_IN, echo_bytes, request);
}

static void upgrade(HttpRequest *request, void *site)
{
    http_set_state(request, site, NULL);
    http_on_leave(request, close_upgraded, site);
    http_upgrade(request, "echo", upgraded, site);
}

static void say_caller(HttpRequest *request, void *data)
{
    g_autoptr(GBytes) name = text_bytes("%s", http_caller(request)->name);
    http_reply(request, 200, NULL, name);
}

static const HttpRoute ROUTES[] = {
    {"GET", "/caller", ROLES_ALL, say_caller},
    {"GET", "/path/*/**", ROLES_ALL, echo_path},
    {"PUT", "/body", ROLES_ALL, echo_body, .open = accept_later},
    {"GET", "/park", ROLES_ALL, park},
    {"GET", "/paced", ROLES_ALL, stream_paced},
    {"GET", "/flood", ROLES_ALL, stream_flood},
    {"GET", "/upgrade", ROLES_ALL, upgrade},
    {NULL},
};

static void *run_core(void *data)
{
    Site *site = data;
    g_main_loop_run(site->loop);
    http_server_free(site->server);
    mutual_tls_free(site->tls);
    core_close(site->core);
    return NULL;
}

static void set_path(Site *site, const char *key, const char *below)
{
    g_autofree char *path = g_build_filename(site->folder, below, NULL);
    g_assert_true(settings_set(site->settings, key, path, NULL));
}

static bool identify_by_header(const HttpRequest *request, void **memo, void *data, Caller *caller, GError **error)
{
    const char *name = http_header(request, "User");
    if (!name)
        return fail(error, ERROR_DENIED, "Say who you are.");
    *caller = (Caller){ROLE_SUBMITTER, g_intern_string(name)};
    return true;
}

static void site_start(Site *site)
{
    *site = (Site){scratch_new(), settings_new(), .loop = g_main_loop_new(NULL, FALSE), .notes = g_async_queue_new()};
    set_path(site, "state", "state");
    set_path(site, "certs", "certs");
    g_assert_true(settings_set(site->settings, "listen", "0", NULL));
    g_assert_true(authority_init(site->settings->certs, (const char *const[]){NULL}, 1, NULL));
    g_assert_true(authority_issue(site->settings->certs, "ana", ROLE_SUBMITTER, 1, NULL));
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    site->core = core_open(site->settings, extensions, &SYSTEM_CLOCK, NULL);
    g_auto(MutualTlsOptions) options;
    mutual_tls_options_init(&options, site->settings);
    site->tls = mutual_tls_open(&options, site->settings, NULL);
    site->server = http_server_new(site->core, HTTP_FOR_PROGRAMS, NULL);
    HttpTerms terms = mutual_tls_terms(site->tls);
    g_assert_true(http_server_listen(site->server, "0", &terms, NULL));
    HttpTerms by_header = {terms.certificate, terms.key, .identify = identify_by_header};
    g_assert_true(http_server_listen(site->server, "0", &by_header, NULL));
    g_assert_true(http_server_listen(site->server, "0", &(HttpTerms){.identify = identify_by_header}, NULL));
    http_server_add_routes(site->server, ROUTES, site);

    g_autoptr(json_t) status = core_status(site->core);
    site->addresses = json_incref(json_object_get(status, "listen"));
    g_autofree char *url = g_strconcat("https://", json_string_value(json_array_get(site->addresses, 0)), NULL);
    set_path(site, "certs", "certs/ana");
    site->client = mutual_tls_client(url, site->settings, NULL);
    g_assert_true(http_server_start(site->server, NULL));
    site->thread = g_thread_new("core", run_core, site);
}

static gboolean quit_loop(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static void site_stop(Site *site)
{
    g_idle_add(quit_loop, site->loop);
    g_thread_join(g_steal_pointer(&site->thread));
}

static void site_clear(Site *site)
{
    if (site->thread)
        site_stop(site);
    http_client_free(site->client);
    json_decref(site->addresses);
    g_main_loop_unref(site->loop);
    g_async_queue_unref(site->notes);
    settings_free(site->settings);
    scratch_free(site->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

/* The body, or the error's code and sentence. */
static void expect_reply(Site *site, const HttpCall *call, const char *wanted)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) body = http_client_call(site->client, call, &error);
    g_autofree char *text = body ? g_strndup(g_bytes_get_data(body, NULL), g_bytes_get_size(body))
                                 : g_strdup_printf("%s: %s", error_code_name(error_code(error)), error->message);
    assert_contains(text, wanted);
}

static void send_text(CURL *easy, const char *text)
{
    size_t sent = 0;
    g_assert_cmpint(curl_easy_send(easy, text, strlen(text), &sent), ==, CURLE_OK);
    g_assert_cmpuint(sent, ==, strlen(text));
}

static CURL *send_raw(Site *site, const char *path)
{
    CURL *easy = http_client_prepare(site->client, &(HttpCall){.path = "/"});
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
    g_assert_cmpint(curl_easy_perform(easy), ==, CURLE_OK);
    g_autofree char *head = g_strdup_printf("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
    send_text(easy, head);
    return easy;
}

static int socket_of(CURL *easy)
{
    curl_socket_t fd = -1;
    g_assert_cmpint(curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &fd), ==, CURLE_OK);
    return fd;
}

static void expect_text(CURL *easy, const char *wanted)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (!strstr(text->str, wanted)) {
        char letter = 0;
        size_t size = 0;
        if (curl_easy_recv(easy, &letter, 1, &size) == CURLE_AGAIN)
            g_assert_cmpint(poll(&(struct pollfd){socket_of(easy), POLLIN}, 1, PATIENCE / 1000), ==, 1);
        else if (size == 0)
            assert_contains(text->str, wanted);
        g_string_append_len(text, &letter, (gssize)size);
    }
}

static void test_paths_and_queries_are_decoded_once(void)
{
    g_auto(Site) site;
    site_start(&site);
    expect_reply(&site, &(HttpCall){.path = "/path/a%20b+c/d/%2541/?q=x+y%26z"}, "a b+c|d/%41|x y&z");
    expect_reply(&site, &(HttpCall){.path = "/path/a?q"}, "a||");
    expect_reply(&site, &(HttpCall){.path = "/path"}, "not_found: There is no route /path/");
    expect_reply(&site, &(HttpCall){.path = "/pathology/a"}, "not_found");
    expect_reply(&site, &(HttpCall){.path = "/path/a/%2e%2e/b"}, "invalid: The path has");
}

static void test_a_limit_may_be_decided_later(void)
{
    g_auto(Site) site;
    site_start(&site);
    const char *const chunked[] = {"Transfer-Encoding: chunked", NULL};
    const size_t sizes[] = {10, 2 * BLOCK, 2 * MIB};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        size_t size = sizes[i / 2];
        g_autoptr(GBytes) body = g_bytes_new_take(g_strnfill(size, 'x'), size);
        g_autofree char *fits = g_strdup_printf("/body?limit=%zu", size);
        g_autofree char *tight = g_strdup_printf("/body?limit=%zu", size - 1);
        expect_reply(&site, &(HttpCall){"PUT", tight, i % 2 ? chunked : NULL, body}, "(max_test)");
        g_autoptr(GBytes) echoed =
            http_client_call(site.client, &(HttpCall){"PUT", fits, i % 2 ? chunked : NULL, body}, NULL);
        g_assert_true(echoed && g_bytes_equal(echoed, body));
    }
}

static void test_a_parked_request_hears_its_client_leave(void)
{
    g_auto(Site) site;
    site_start(&site);
    CURL *easy = send_raw(&site, "/park");
    expect_note(&site, "parked");
    g_assert_cmpint(shutdown(socket_of(easy), SHUT_RDWR), ==, 0);
    expect_note(&site, "left");
}

static void test_stopping_answers_parked_requests(void)
{
    g_auto(Site) site;
    site_start(&site);
    CURL *easy = send_raw(&site, "/park");
    expect_note(&site, "parked");
    site_stop(&site);
    expect_note(&site, "left");
    expect_text(easy, "The grader is stopping");
}

static void test_a_paced_stream_arrives_whole(void)
{
    g_auto(Site) site;
    site_start(&site);
    g_autoptr(GBytes) body = http_client_call(site.client, &(HttpCall){.path = "/paced"}, NULL);
    g_assert_cmpuint(g_bytes_get_size(body), ==, PACED_BLOCKS * BLOCK);
    expect_reply(&site, &(HttpCall){.path = "/path/still/there"}, "still|there");
}

static void test_a_reader_that_falls_behind_is_cut(void)
{
    g_auto(Site) site;
    site_start(&site);
    send_raw(&site, "/flood");
    expect_note(&site, "cut");
}

static CURL *open_echo(Site *site)
{
    CURL *easy = send_raw(site, "/upgrade");
    expect_text(easy, "101 Switching");
    expect_text(easy, "\r\n\r\n");
    send_text(easy, "hello");
    expect_text(easy, "hello");
    return easy;
}

static void test_an_upgraded_connection_ends_with_its_client(void)
{
    g_auto(Site) site;
    site_start(&site);
    g_assert_cmpint(shutdown(socket_of(open_echo(&site)), SHUT_RDWR), ==, 0);
    expect_note(&site, "closed");
}

static void test_an_upgraded_connection_ends_with_the_server(void)
{
    g_auto(Site) site;
    site_start(&site);
    open_echo(&site);
    site_stop(&site);
    expect_note(&site, "closed");
}

static void test_the_client_keeps_to_its_limit_and_its_stop(void)
{
    g_auto(Site) site;
    site_start(&site);
    expect_reply(&site, &(HttpCall){.path = "/path/a/bcdef", .limit = 4}, "too_big");
    int ends[2];
    g_assert_true(g_unix_open_pipe(ends, FD_CLOEXEC, NULL));
    g_auto(Fd) stop = ends[0];
    g_assert_cmpint(close(ends[1]), ==, 0);
    expect_reply(&site, &(HttpCall){.path = "/park", .stop_fd = &stop}, "cancelled");
    site_stop(&site);
    expect_reply(&site, &(HttpCall){.path = "/park"}, "unreachable");
}

static void test_each_listener_has_its_own_terms_and_each_request_its_own_caller(void)
{
    g_auto(Site) site;
    site_start(&site);
    const HttpCall as_ben = {.path = "/caller", .headers = (const char *const[]){"User: ben", NULL}};
    const HttpCall as_cem = {.path = "/caller", .headers = (const char *const[]){"User: cem", NULL}};
    expect_reply(&site, &as_ben, "ana");
    g_autofree char *trust = g_build_filename(site.settings->certs, AUTHORITY_CA, NULL);
    for (size_t i = 1; i <= 2; i++) {
        const char *address = json_string_value(json_array_get(site.addresses, i));
        g_autofree char *url = g_strconcat(i == 1 ? "https://" : "http://", address, NULL);
        http_client_free(site.client);
        site.client = http_client_new(url, trust, NULL, NULL, NULL);
        expect_reply(&site, &as_ben, "ben");
        expect_reply(&site, &as_cem, "cem");
        expect_reply(&site, &(HttpCall){.path = "/caller"}, "denied: Say who you are.");
    }
}

typedef struct {
    Site *site;
    int done, done_before_other;
} Crowd;

static void serve_one(void *data)
{
    Crowd *crowd = data;
    if (++crowd->done == CROWD)
        note(crowd->site, "all served");
}

static void serve_other(void *data)
{
    Crowd *crowd = data;
    crowd->done_before_other = crowd->done;
}

/* It comes when the whole crowd is waiting, and the first of them is being served. */
static void bring_other(void *data)
{
    Crowd *crowd = data;
    core_post(crowd->site->core, serve_other, crowd);
}

static void bring_crowd(void *data)
{
    Crowd *crowd = data;
    core_post_patient(crowd->site->core, bring_other, crowd);
    for (int i = 0; i < CROWD; i++)
        core_post_patient(crowd->site->core, serve_one, crowd);
}

static void test_a_patient_crowd_lets_others_pass_and_is_served_too(void)
{
    g_auto(Site) site;
    site_start(&site);
    Crowd crowd = {&site, .done_before_other = CROWD};
    core_post(site.core, bring_crowd, &crowd);
    expect_note(&site, "all served");
    g_assert_cmpint(crowd.done_before_other, <, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    signal(SIGPIPE, SIG_IGN);
    ADD_TEST(paths_and_queries_are_decoded_once);
    ADD_TEST(each_listener_has_its_own_terms_and_each_request_its_own_caller);
    ADD_TEST(a_limit_may_be_decided_later);
    ADD_TEST(a_parked_request_hears_its_client_leave);
    ADD_TEST(stopping_answers_parked_requests);
    ADD_TEST(a_paced_stream_arrives_whole);
    ADD_TEST(a_reader_that_falls_behind_is_cut);
    ADD_TEST(an_upgraded_connection_ends_with_its_client);
    ADD_TEST(an_upgraded_connection_ends_with_the_server);
    ADD_TEST(the_client_keeps_to_its_limit_and_its_stop);
    ADD_TEST(a_patient_crowd_lets_others_pass_and_is_served_too);
    return g_test_run();
}
