/* An embedded runner's process, and its transport to the daemon. */
#include "runner/worker/embedded.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "grader/base/log.h"
#include "grader/base/text.h"
#include "grader/problem/snapshot.h"
#include "runner/worker/channel.h"
#include "runner/worker/worker.h"

#define BEAT (100 * G_TIME_SPAN_MILLISECOND)

/* The process has one slot, so one of these. */
static struct {
    Transport transport;
    Channel channel;
    Problem *problem; /* the last job's */
} link_to_daemon;

static bool send_message(const char *verb, GBytes *const *fields)
{
    channel_put(&link_to_daemon.channel, verb, fields);
    return channel_flush(&link_to_daemon.channel);
}

static bool receive(Message *message, int stop_fd)
{
    Channel *channel = &link_to_daemon.channel;
    while (!channel_take(channel, message)) {
        struct pollfd fds[] = {{channel->fd, POLLIN}, {stop_fd, POLLIN}};
        if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0 || !fds[0].revents || !channel_fill(channel))
            return false;
    }
    return true;
}

static void open_problem(const char *folder, Assignment *assignment)
{
    Problem **last = &link_to_daemon.problem;
    if (!*last || !g_str_equal((*last)->folder, folder)) {
        g_clear_pointer(last, problem_unref);
        *last = *folder ? snapshot_open(folder, &assignment->fault) : NULL;
    }
    if (*last)
        assignment->problem = problem_ref(*last);
    else if (!assignment->fault)
        fail(&assignment->fault, ERROR_NOT_FOUND, "The grader no longer has this problem version.");
}

static ClaimStatus claim(Transport *transport, int stop_fd, gint64 patience, Assignment *assignment, GError **error)
{
    g_auto(Message) message = {0};
    if (!send_message("claim", NULL) || !receive(&message, stop_fd)) {
        fail(error, ERROR_CANCELLED, "The grader has stopped.");
        return CLAIM_FATAL;
    }
    assignment->job = json_parse_bytes(message.fields[0], "The job", NULL);
    assignment->source = g_bytes_ref(message.fields[1]);
    g_autofree char *folder = message_text(&message, 2);
    open_problem(folder, assignment);
    assignment->parts = json_parse_bytes(message.fields[3], "The parts", NULL);
    return CLAIM_GOT;
}

static bool has_spoken(Transport *transport)
{
    return poll(&(struct pollfd){link_to_daemon.channel.fd, POLLIN}, 1, 0) > 0;
}

/* While a job runs the daemon speaks only to say that the claim is lost, so anything to read means that. */
static bool progress(Transport *transport, const char *case_name, const json_t *part)
{
    if (has_spoken(transport))
        return false;
    g_autoptr(GBytes) name = case_name ? text_bytes("%s", case_name) : NULL;
    g_autoptr(GBytes) text = case_name ? json_line(part) : NULL;
    return send_message(case_name ? "part" : "alive", (GBytes *[MESSAGE_FIELDS]){name, text});
}

/* Sends what ends the job, and waits until the daemon has dealt with it. */
static bool end_job(const char *verb, GBytes *const *fields)
{
    if (!send_message(verb, fields))
        return false;
    g_auto(Message) message = {0};
    while (receive(&message, -1))
        if (g_str_equal(message.verb, "done"))
            return true;
    return false;
}

static bool finish(Transport *transport, const Outcome *outcome, bool goes_on, GError **error)
{
    g_autoptr(GBytes) details = outcome ? json_line(outcome->result) : NULL;
    bool ended = outcome ? end_job("result", (GBytes *[MESSAGE_FIELDS]){details, outcome->logs, outcome->files})
                         : end_job("release", NULL);
    if (!ended)
        return fail(error, ERROR_CANCELLED, "The grader has stopped.");
    return true;
}

static bool decline(Transport *transport)
{
    return end_job("decline", NULL);
}

static void disconnect(Transport *transport)
{
    g_clear_pointer(&link_to_daemon.problem, problem_unref);
}

static Transport *connect_to_daemon(const char *where, const char *name, const Settings *settings,
                                    const char *const *languages, GError **error)
{
    link_to_daemon.transport =
        (Transport){claim, progress, finish, disconnect, .is_over = has_spoken, .decline = decline};
    return &link_to_daemon.transport;
}

static bool serve(GError **error)
{
    g_auto(Message) message = {0};
    if (!receive(&message, -1))
        return true;
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *text = message_text(&message, 0);
    if (!settings_parse(settings, text, strlen(text), "/", error))
        return false;
    log_setup(settings->log_level, true);
    g_autoptr(GError) cause = NULL;
    if (worker_run(&(WorkerOptions){.slots = 1, .beat = BEAT, .connect = connect_to_daemon}, settings, &cause) ||
        error_code(cause) == ERROR_CANCELLED)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool embedded_run(GError **error)
{
    if (prctl(PR_SET_NAME, "gradefs-runner") != 0)
        return fail_errno(error, "Cannot name the process");
    channel_init(&link_to_daemon.channel, STDIN_FILENO);
    bool served = serve(error);
    channel_clear(&link_to_daemon.channel);
    return served;
}
