/* The daemon's side of its embedded runners: starting them, and claiming and finishing on their behalf. */
#include "fs/daemon/embedded_runners.h"

#include <glib-unix.h>
#include <sys/socket.h>

#include "grader/base/text.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "runner/worker/channel.h"
#include "runner/worker/child.h"
#include "runner/worker/features.h"

#define RESTART_MILLISECONDS 1000 /* for a process that never got as far as asking for work */
#define RETRY_MILLISECONDS 500
#define PATIENCE (5 * G_TIME_SPAN_SECOND)

typedef struct {
    Core *core;
    char *name;
    Child child;
    Channel channel;
    guint reading, writing, restarting, retrying;
    bool has_asked;
    WorkPoll poll;
    gint64 attempt_id;
    GBytes *result; /* until the core has taken it */
} EmbeddedRunner;

struct EmbeddedRunners {
    Core *core;
    EmbeddedRunner *runners;
    gint64 count;
};

/* A result that is being committed. The process that sent it may be gone by then. */
typedef struct {
    EmbeddedRunner *runner;
    gint64 attempt_id;
} PendingResult;

static bool runner_start(EmbeddedRunner *runner, GError **error);

/* A failure shows as the end of the input. */
static gboolean write_more(int fd, GIOCondition condition, void *data)
{
    EmbeddedRunner *runner = data;
    if (!channel_flush(&runner->channel) || !runner->channel.unsent->len)
        runner->writing = 0;
    return runner->writing != 0;
}

static void say(EmbeddedRunner *runner, const char *verb, GBytes *const *fields)
{
    channel_put(&runner->channel, verb, fields);
    if (!runner->writing && channel_flush(&runner->channel) && runner->channel.unsent->len)
        runner->writing = g_unix_fd_add(runner->channel.fd, G_IO_OUT, write_more, runner);
}

static void send_job(Claim *claim, GBytes *source, const GError *error, void *data)
{
    EmbeddedRunner *runner = data;
    /* It is never removed, and has one poll at a time. */
    if (error)
        g_error("%s cannot wait for work: %s", runner->name, error->message);
    Core *core = runner->core;
    g_autoptr(json_t) job = claim_job(core, claim);
    g_autoptr(Problem) problem = core_problem(core, json_string_value(json_object_get(job, "input_hash")), NULL);
    const json_t *parts = claim_parts(core, claim);
    g_autoptr(GBytes) job_text = json_line(job);
    g_autoptr(GBytes) folder = text_bytes("%s", problem ? problem->folder : "");
    g_autoptr(GBytes) parts_text = parts ? json_line(parts) : NULL;
    runner->attempt_id = claim->attempt_id;
    say(runner, "job", (GBytes *[MESSAGE_FIELDS]){job_text, source, folder, parts_text});
}

static void ask_for_work(EmbeddedRunner *runner)
{
    runner->has_asked = true;
    poll_cancel(&runner->poll);
    runner->poll = (WorkPoll){.end = send_job, .data = runner};
    poll_start(runner->core, core_runner(runner->core, runner->name), &runner->poll);
}

static Claim *claim_of(const EmbeddedRunner *runner)
{
    return core_claim_by_id(runner->core, runner->attempt_id);
}

static void end_job(EmbeddedRunner *runner)
{
    g_clear_pointer(&runner->result, g_bytes_unref);
    runner->attempt_id = 0;
    say(runner, "done", NULL);
}

static gboolean commit_result(void *data);

/* A result that the store could not take is kept until there is room. */
static void committed(gint64 run_id, const GError *error, void *data)
{
    g_autofree PendingResult *commit = data;
    EmbeddedRunner *runner = commit->runner;
    if (runner->attempt_id != commit->attempt_id)
        return;
    if (error && error_code(error) != ERROR_INVALID && claim_of(runner)) {
        runner->retrying = g_timeout_add(RETRY_MILLISECONDS, commit_result, runner);
        return;
    }
    if (error)
        claim_lose(runner->core, runner->attempt_id, error->message);
    end_job(runner);
}

static gboolean commit_result(void *data)
{
    EmbeddedRunner *runner = data;
    Claim *claim = claim_of(runner);
    runner->retrying = 0;
    if (claim) {
        claim_renew(runner->core, claim);
        g_autoptr(GBytes) result = g_bytes_ref(runner->result);
        claim_finish(runner->core, claim, result, committed,
                     g_memdup2(&(PendingResult){runner, runner->attempt_id}, sizeof(PendingResult)));
    } else {
        end_job(runner);
    }
    return G_SOURCE_REMOVE;
}

static void attach(EmbeddedRunner *runner, const char *name, GBytes *data)
{
    Claim *claim = claim_of(runner);
    g_autoptr(GError) error = NULL;
    if (claim && g_bytes_get_size(data) && !claim_attach(runner->core, claim, name, data, &error))
        g_warning("%s: %s", claim->name, error->message);
}

static void note_progress(EmbeddedRunner *runner, const Message *message)
{
    Claim *claim = claim_of(runner);
    g_autofree char *case_name = message_text(message, 0);
    g_autoptr(GError) error = NULL;
    if (!claim)
        say(runner, "lost", NULL);
    else if (g_str_equal(message->verb, "alive"))
        claim_renew(runner->core, claim);
    else if (!claim_checkpoint(runner->core, claim, case_name, message->fields[1], &error))
        g_warning("%s: %s", claim->name, error->message);
}

static void handle(EmbeddedRunner *runner, const Message *message)
{
    if (g_str_equal(message->verb, "claim")) {
        ask_for_work(runner);
    } else if (g_str_equal(message->verb, "result") && !runner->result) {
        attach(runner, "logs.txt", message->fields[1]);
        attach(runner, "files.zip", message->fields[2]);
        runner->result = g_bytes_ref(message->fields[0]);
        commit_result(runner);
    } else if (g_str_equal(message->verb, "decline")) {
        Claim *claim = claim_of(runner);
        if (claim)
            claim_decline(runner->core, claim, false, NULL, NULL);
        end_job(runner);
    } else if (g_str_equal(message->verb, "release")) {
        claim_lose(runner->core, runner->attempt_id, "The runner let go of it.");
        end_job(runner);
    } else {
        note_progress(runner, message);
    }
}

static void runner_stop(EmbeddedRunner *runner, gint64 patience)
{
    poll_cancel(&runner->poll);
    guint *sources[] = {&runner->reading, &runner->writing, &runner->restarting, &runner->retrying};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_clear_handle_id(sources[i], g_source_remove);
    g_clear_pointer(&runner->result, g_bytes_unref);
    channel_clear(&runner->channel);
    runner->attempt_id = 0;
    if (runner->child.pid)
        child_end(&runner->child, patience);
}

static gboolean restart(void *data)
{
    EmbeddedRunner *runner = data;
    g_autoptr(GError) error = NULL;
    runner->restarting = 0;
    if (!runner_start(runner, &error)) {
        g_warning("%s", error->message);
        runner->restarting = g_timeout_add(RESTART_MILLISECONDS, restart, runner);
    }
    return G_SOURCE_REMOVE;
}

static gboolean read_more(int fd, GIOCondition condition, void *data)
{
    EmbeddedRunner *runner = data;
    if (channel_fill(&runner->channel)) {
        g_auto(Message) message = {0};
        while (channel_take(&runner->channel, &message))
            handle(runner, &message);
        return G_SOURCE_CONTINUE;
    }
    g_warning("The runner %s died, and is started again.", runner->name);
    claim_lose(runner->core, runner->attempt_id, "The runner's process died.");
    runner_stop(runner, 0);
    runner->restarting = g_timeout_add(runner->has_asked ? 0 : RESTART_MILLISECONDS, restart, runner);
    return G_SOURCE_REMOVE;
}

static bool runner_start(EmbeddedRunner *runner, GError **error)
{
    if (!child_start(&runner->child, "embedded-runner", runner->name, error))
        return false;
    runner->has_asked = false;
    channel_init(&runner->channel, runner->child.socket);
    runner->reading = g_unix_fd_add(runner->child.socket, G_IO_IN, read_more, runner);
    g_autofree char *text = settings_text(core_settings(runner->core));
    g_autoptr(GBytes) settings = text_bytes("%s", text);
    say(runner, "settings", (GBytes *[MESSAGE_FIELDS]){settings});
    return true;
}

EmbeddedRunners *embedded_runners_start(Core *core, const char *const *languages, GError **error)
{
    g_autofree char *ids = g_strjoinv(" ", (char **)languages), *features = worker_features(core_settings(core));
    gint64 wanted = core_settings(core)->runners;
    EmbeddedRunners *all = g_new(EmbeddedRunners, 1);
    *all = (EmbeddedRunners){core, g_new0(EmbeddedRunner, wanted)};
    while (all->count < wanted) {
        EmbeddedRunner *runner = &all->runners[all->count++];
        *runner = (EmbeddedRunner){core, g_strdup_printf("local-%" G_GINT64_FORMAT, all->count)};
        core_runner_embed(core, runner->name, ids, features);
        if (!runner_start(runner, error)) {
            embedded_runners_stop(all);
            return NULL;
        }
    }
    return all;
}

void embedded_runners_stop(EmbeddedRunners *all)
{
    for (gint64 i = 0; i < all->count; i++)
        poll_cancel(&all->runners[i].poll);
    core_drain(all->core);
    for (gint64 i = 0; i < all->count; i++)
        if (all->runners[i].child.pid && shutdown(all->runners[i].child.socket, SHUT_RDWR) != 0)
            g_debug("Cannot tell %s to stop.", all->runners[i].name);
    for (gint64 i = 0; i < all->count; i++) {
        runner_stop(&all->runners[i], PATIENCE);
        g_free(all->runners[i].name);
    }
    g_free(all->runners);
    g_free(all);
}
