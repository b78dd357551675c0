/* The daemon's side of its embedded runners: starting them, and claiming and finishing on their behalf. */
#include <glib-unix.h>
#include <sys/socket.h>

#include "grader/base/text.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "grader/core/watch.h"
#include "runner/worker/channel.h"
#include "runner/worker/child.h"
#include "runner/worker/embedded.h"

#define RESTART_MILLISECONDS 1000 /* for a process that never got as far as asking for work */
#define RETRY_MILLISECONDS 500
#define PATIENCE (5 * G_TIME_SPAN_SECOND)

typedef struct {
    Crew *crew;
    char *name;
    Child child;
    Channel channel;
    guint reading, writing, restarting, retrying;
    bool has_asked;
    Watch *watch;
    gint64 attempt_id;
    GBytes *result; /* until the core has taken it */
} Member;

struct Crew {
    Core *core;
    char *languages;
    Member *members;
    gint64 count;
};

/* A result that is being committed. The process that sent it may be gone by then. */
typedef struct {
    Member *member;
    gint64 attempt_id;
} Commit;

static bool member_start(Member *member, GError **error);

static Runner *runner_of(Member *member)
{
    Core *core = member->crew->core;
    Runner *runner = core_runner(core, member->name);
    if (!runner) {
        runner = core_runner_add(core, &(Caller){ROLE_ADMIN, ""}, member->name, NULL);
        runner->embedded = true;
        core_runner_set_languages(core, runner, member->crew->languages);
    }
    return runner;
}

/* A failure shows as the end of the input. */
static gboolean write_more(int fd, GIOCondition condition, void *data)
{
    Member *member = data;
    if (!channel_flush(&member->channel) || !member->channel.unsent->len)
        member->writing = 0;
    return member->writing != 0;
}

static void say(Member *member, const char *verb, GBytes *const *fields)
{
    channel_put(&member->channel, verb, fields);
    if (!member->writing && channel_flush(&member->channel) && member->channel.unsent->len)
        member->writing = g_unix_fd_add(member->channel.fd, G_IO_OUT, write_more, member);
}

static void send_job(Member *member, const Claim *claim)
{
    Core *core = member->crew->core;
    g_autoptr(json_t) job = claim_job(core, claim);
    g_autoptr(Problem) problem = core_problem(core, json_string_value(json_object_get(job, "input_hash")), NULL);
    const json_t *parts = claim_parts(core, claim);
    g_autoptr(GBytes) job_text = json_line(job), source = core_source(core, claim->run_id);
    g_autoptr(GBytes) folder = text_bytes("%s", problem ? problem->folder : "");
    g_autoptr(GBytes) parts_text = parts ? json_line(parts) : NULL;
    member->attempt_id = claim->attempt_id;
    say(member, "job", (GBytes *[MESSAGE_FIELDS]){job_text, source, folder, parts_text});
}

static void stop_waiting(Member *member)
{
    if (member->watch)
        runner_of(member)->waiting--;
    g_clear_pointer(&member->watch, watch_cancel);
}

static bool try_claim(void *data)
{
    Member *member = data;
    const Claim *claim = core_claim_next(member->crew->core, runner_of(member));
    if (claim) {
        stop_waiting(member);
        send_job(member, claim);
    }
    return claim;
}

static Claim *claim_of(const Member *member)
{
    return core_claim_by_id(member->crew->core, member->attempt_id);
}

static void end_job(Member *member)
{
    g_clear_pointer(&member->result, g_bytes_unref);
    member->attempt_id = 0;
    say(member, "done", NULL);
}

static gboolean commit_result(void *data);

/* A result that the store could not take is kept until there is room. */
static void committed(gint64 run_id, const GError *error, void *data)
{
    g_autofree Commit *commit = data;
    Member *member = commit->member;
    if (member->attempt_id != commit->attempt_id)
        return;
    if (error && error_code(error) != ERROR_INVALID && claim_of(member)) {
        member->retrying = g_timeout_add(RETRY_MILLISECONDS, commit_result, member);
        return;
    }
    if (error)
        claim_lose(member->crew->core, member->attempt_id, error->message);
    end_job(member);
}

static gboolean commit_result(void *data)
{
    Member *member = data;
    Claim *claim = claim_of(member);
    member->retrying = 0;
    if (claim) {
        claim_renew(member->crew->core, claim);
        g_autoptr(GBytes) result = g_bytes_ref(member->result);
        claim_finish(member->crew->core, claim, result, committed,
                     g_memdup2(&(Commit){member, member->attempt_id}, sizeof(Commit)));
    } else {
        end_job(member);
    }
    return G_SOURCE_REMOVE;
}

static void attach(Member *member, const char *name, GBytes *data)
{
    Claim *claim = claim_of(member);
    g_autoptr(GError) error = NULL;
    if (claim && g_bytes_get_size(data) && !claim_attach(member->crew->core, claim, name, data, &error))
        g_warning("%s: %s", claim->name, error->message);
}

static void note_progress(Member *member, const Message *message)
{
    Claim *claim = claim_of(member);
    g_autofree char *case_name = message_text(message, 0);
    g_autoptr(GError) error = NULL;
    if (!claim)
        say(member, "lost", NULL);
    else if (g_str_equal(message->verb, "alive"))
        claim_renew(member->crew->core, claim);
    else if (!claim_checkpoint(member->crew->core, claim, case_name, message->fields[1], &error))
        g_warning("%s: %s", claim->name, error->message);
}

static void handle(Member *member, const Message *message)
{
    if (g_str_equal(message->verb, "claim")) {
        member->has_asked = true;
        if (!member->watch && !try_claim(member)) {
            member->watch = watch_work(member->crew->core, try_claim, member);
            runner_of(member)->waiting++;
        }
    } else if (g_str_equal(message->verb, "result") && !member->result) {
        attach(member, "logs.txt", message->fields[1]);
        attach(member, "files.zip", message->fields[2]);
        member->result = g_bytes_ref(message->fields[0]);
        commit_result(member);
    } else if (g_str_equal(message->verb, "release")) {
        claim_lose(member->crew->core, member->attempt_id, "The runner let go of it.");
        end_job(member);
    } else {
        note_progress(member, message);
    }
}

static void member_stop(Member *member, gint64 patience)
{
    stop_waiting(member);
    guint *sources[] = {&member->reading, &member->writing, &member->restarting, &member->retrying};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_clear_handle_id(sources[i], g_source_remove);
    g_clear_pointer(&member->result, g_bytes_unref);
    channel_clear(&member->channel);
    member->attempt_id = 0;
    if (member->child.pid)
        child_end(&member->child, patience);
}

static gboolean restart(void *data)
{
    Member *member = data;
    g_autoptr(GError) error = NULL;
    member->restarting = 0;
    if (!member_start(member, &error)) {
        g_warning("%s", error->message);
        member->restarting = g_timeout_add(RESTART_MILLISECONDS, restart, member);
    }
    return G_SOURCE_REMOVE;
}

static gboolean read_more(int fd, GIOCondition condition, void *data)
{
    Member *member = data;
    if (channel_fill(&member->channel)) {
        g_auto(Message) message = {0};
        while (channel_take(&member->channel, &message))
            handle(member, &message);
        return G_SOURCE_CONTINUE;
    }
    g_warning("The runner %s died, and is started again.", member->name);
    claim_lose(member->crew->core, member->attempt_id, "The runner's process died.");
    member_stop(member, 0);
    member->restarting = g_timeout_add(member->has_asked ? 0 : RESTART_MILLISECONDS, restart, member);
    return G_SOURCE_REMOVE;
}

static bool member_start(Member *member, GError **error)
{
    if (!child_start(&member->child, "embedded-runner", member->name, error))
        return false;
    member->has_asked = false;
    channel_init(&member->channel, member->child.socket);
    member->reading = g_unix_fd_add(member->child.socket, G_IO_IN, read_more, member);
    g_autofree char *text = settings_text(core_settings(member->crew->core));
    g_autoptr(GBytes) settings = text_bytes("%s", text);
    say(member, "settings", (GBytes *[MESSAGE_FIELDS]){settings});
    return runner_of(member);
}

Crew *crew_start(Core *core, const char *const *languages, GError **error)
{
    Crew *crew = g_new(Crew, 1);
    gint64 wanted = core_settings(core)->runners;
    *crew = (Crew){core, g_strjoinv(" ", (char **)languages), g_new0(Member, wanted)};
    while (crew->count < wanted) {
        Member *member = &crew->members[crew->count++];
        *member = (Member){crew, g_strdup_printf("local-%" G_GINT64_FORMAT, crew->count)};
        if (!member_start(member, error)) {
            crew_stop(crew);
            return NULL;
        }
    }
    return crew;
}

void crew_stop(Crew *crew)
{
    core_drain(crew->core);
    for (gint64 i = 0; i < crew->count; i++)
        if (crew->members[i].child.pid && shutdown(crew->members[i].child.socket, SHUT_RDWR) != 0)
            g_debug("Cannot tell %s to stop.", crew->members[i].name);
    for (gint64 i = 0; i < crew->count; i++) {
        member_stop(&crew->members[i], PATIENCE);
        g_free(crew->members[i].name);
    }
    g_free(crew->members);
    g_free(crew->languages);
    g_free(crew);
}
