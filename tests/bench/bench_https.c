/* Durable submit, claim and result over mutual TLS, against beanstalkd: `bench_https` prints one JSON object a row.
 * The grader is `gradefs serve` from the same build, and both stores lie in $TMPDIR, which should be on a disk.
 * Clients share the cores with the server, so on both sides they are bare sockets. */
#include <gnutls/gnutls.h>

#include "grader/certs/authority.h"
#include "tests/bench/beanstalk.h"

#define BOUNDARY "gradefs-bench"
#define RESULT                                                                                                         \
    "--" BOUNDARY "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"details.json\"\r\n\r\n"               \
    "{\"verdict\":\"AC\",\"score\":1}\r\n--" BOUNDARY "--\r\n"

typedef struct {
    GPid pid;
    int port;
    gnutls_certificate_credentials_t credentials;
    gint submitted;
} Grader;

typedef struct {
    Grader *grader;
    gnutls_session_t session;
    gint64 held; /* the attempt that it has yet to report, or 0 */
    char reply[4 * BENCH_JOB_SIZE];
} Client;

static Grader grader_start(void)
{
    bench_require(authority_init("certs", (const char *const[]){NULL}, 1, NULL) &&
                      authority_issue("certs", "bench", ROLE_ADMIN, 1, NULL),
                  "make certificates");
    Grader grader = {.port = bench_free_port()};
    g_autofree char *program = bench_program(), *port = g_strdup_printf("%d", grader.port);
    const char *const argv[] = {program,    "serve",     "-f",        "--state",     "state",   "--problems",
                                "problems", "--runners", "0",         "--listen",    port,      "--certs",
                                "certs",    "--config",  "/dev/null", "--log-level", "warning", NULL};
    grader.pid = bench_spawn(argv);
    bench_require(gnutls_certificate_allocate_credentials(&grader.credentials) == 0 &&
                      gnutls_certificate_set_x509_trust_file(grader.credentials, "certs/ca.pem", GNUTLS_X509_FMT_PEM) >
                          0 &&
                      gnutls_certificate_set_x509_key_file(grader.credentials, "certs/bench/cert.pem",
                                                           "certs/bench/key.pem", GNUTLS_X509_FMT_PEM) == 0,
                  "load certificates");
    return grader;
}

/* Returns the body of the reply, which must be a 200. */
static const char *ask(Client *client, const char *line, const char *type, const char *body)
{
    char request[2 * BENCH_JOB_SIZE];
    int size = snprintf(request, sizeof request,
                        "%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n%s", line,
                        type, strlen(body), body);
    bench_require(gnutls_record_send(client->session, request, size) == size, "send a request");
    char *reply = client->reply;
    for (size_t filled = 0;;) {
        ssize_t got = gnutls_record_recv(client->session, reply + filled, sizeof client->reply - 1 - filled);
        bench_require(got > 0, "read a reply");
        reply[filled += got] = '\0';
        const char *end = strstr(reply, "\r\n\r\n"), *length = strstr(reply, "Content-Length:");
        if (end && length && reply + filled >= end + 4 + g_ascii_strtoll(strchr(length, ' '), NULL, 10)) {
            bench_require(g_str_has_prefix(reply, "HTTP/1.1 200"), reply);
            return end + 4;
        }
    }
}

static void *client_connect(void *server, int number)
{
    Client *client = g_new0(Client, 1);
    client->grader = server;
    bench_require(gnutls_init(&client->session, GNUTLS_CLIENT) == 0 &&
                      gnutls_set_default_priority(client->session) == 0 &&
                      gnutls_credentials_set(client->session, GNUTLS_CRD_CERTIFICATE, client->grader->credentials) == 0,
                  "set up TLS");
    gnutls_session_set_verify_cert(client->session, "localhost", 0);
    int fd = bench_connect(client->grader->port);
    gnutls_transport_set_int(client->session, fd);
    bench_require(gnutls_handshake(client->session) == 0, "shake hands");
    ask(client, "GET /grader/status/", "text/plain", "");
    return client;
}

static void submit(Client *client)
{
    char line[128], source[BENCH_JOB_SIZE + 1];
    int id = g_atomic_int_add(&client->grader->submitted, 1) + 1;
    snprintf(line, sizeof line, "POST /run/new/%d/?problem=noop&language=py3", id);
    snprintf(source, sizeof source, "#%*d", BENCH_JOB_SIZE - 1, id);
    ask(client, line, "text/plain", source);
}

static gint64 attempt_of(const char *job)
{
    const char *attempt = strstr(job, "\"attempt_id\":");
    bench_require(attempt, "find the attempt");
    return g_ascii_strtoll(strchr(attempt, ':') + 1, NULL, 10);
}

static gint64 claim(Client *client)
{
    return attempt_of(ask(client, "GET /run/request/", "text/plain", ""));
}

static const char *report(Client *client, gint64 attempt, const char *query)
{
    char line[128];
    snprintf(line, sizeof line, "POST /run/%" G_GINT64_FORMAT "/results/%s", attempt, query);
    return ask(client, line, "multipart/form-data; boundary=" BOUNDARY, RESULT);
}

/* As omegaUp's runner goes about it, and gradefs's when the queue is empty. */
static void polling_cycle(void *client)
{
    submit(client);
    report(client, claim(client), "");
}

/* As gradefs's runner does while runs wait: the reply to a result is the next job. */
static void chained_cycle(void *data)
{
    Client *client = data;
    submit(client);
    client->held = client->held ? attempt_of(report(client, client->held, "?next")) : claim(client);
}

static void client_close(void *data)
{
    Client *client = data;
    if (client->held)
        report(client, client->held, "");
    close(gnutls_transport_get_int(client->session));
    gnutls_deinit(client->session);
    g_free(client);
}

static void check_every_run_is_final(Grader *grader)
{
    Client *client = client_connect(grader, 0);
    const char *accepted = strstr(ask(client, "GET /grader/status/", "text/plain", ""), "\"AC\":");
    bench_require(accepted && g_ascii_strtoll(strchr(accepted, ':') + 1, NULL, 10) == grader->submitted,
                  "find a verdict for every run");
    client_close(client);
}

int main(void)
{
    g_autofree char *folder = bench_enter_folder();
    Grader grader = grader_start();
    Beanstalk beanstalk = beanstalk_start();

    Contender baseline = beanstalk_contender(&beanstalk);
    Contender chained = {client_connect, chained_cycle, client_close, &grader};
    Contender polling = {client_connect, polling_cycle, client_close, &grader};
    bench_row("https cycles, 16 clients", &chained, &baseline, BENCH_CLIENTS);
    bench_row("https cycles with a poll for each claim, 16 clients", &polling, &baseline, BENCH_CLIENTS);
    bench_row("https cycle, idle grader", &polling, &baseline, 1);
    check_every_run_is_final(&grader);

    bench_stop(beanstalk.pid);
    bench_stop(grader.pid);
    gnutls_certificate_free_credentials(grader.credentials);
    bench_require(file_remove_tree(folder, NULL), "remove the folder");
    return 0;
}
