/* A runner's loop: claim, judge, report. */
#include "runner/worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (5 * G_TIME_SPAN_SECOND)

typedef struct {
    const WorkerOptions *options;
    const Languages *languages;
    Judge *judge;
    Transport *transport;
    GThread *thread;
    gint64 last_sign;
    bool lost;
    bool suspect; /* the machine failed the last job, and has not passed a check since */
    GError *error;
} Slot;

/* Readable once the runner should drain. */
static int stop_fd = -1;

static void drain(int signal_number)
{
    int saved = errno;
    if (eventfd_write(stop_fd, 1) != 0)
        _exit(EXIT_FAILURE);
    errno = saved;
}

static bool stops_within(gint64 time)
{
    return poll(&(struct pollfd){stop_fd, POLLIN}, 1, (int)(time / G_TIME_SPAN_MILLISECOND)) > 0;
}

static void assignment_clear(Assignment *assignment)
{
    json_decref(assignment->job);
    json_decref(assignment->parts);
    g_clear_pointer(&assignment->source, g_bytes_unref);
    g_clear_pointer(&assignment->problem, problem_unref);
    g_clear_error(&assignment->fault);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assignment, assignment_clear)

static bool report_progress(const char *case_name, const json_t *part, void *data)
{
    Slot *slot = data;
    gint64 now = g_get_monotonic_time();
    if (!slot->lost && (case_name || now >= slot->last_sign + slot->options->beat)) {
        slot->last_sign = now;
        slot->lost = !slot->transport->progress(slot->transport, case_name, part);
    }
    return !slot->lost;
}

/* A drop named hw1.calc.py was calc.py to its author. */
static const char *own_name(const json_t *job)
{
    const char *name = json_string_value(json_object_get(job, "name"));
    const char *dot = name ? strchr(name, '.') : NULL;
    return dot && strchr(dot + 1, '.') ? dot + 1 : name;
}

static Outcome grade(Slot *slot, const Assignment *assignment)
{
    const char *language = json_string_value(json_object_get(assignment->job, "language"));
    if (assignment->fault)
        return outcome_failure(assignment->fault);
    if (!language)
        return (Outcome){result_failure("The job names no language.")};
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    if (!fraction_from_json(max_score, json_object_get(assignment->job, "max_score_exact")) &&
        !fraction_from_json(max_score, json_object_get(assignment->job, "max_score")))
        mpq_set_ui(max_score, 1, 1);
    Job job = {assignment->problem,        language,          assignment->source,          max_score,
               .parts = assignment->parts, .artifacts = true, .progress = report_progress, .data = slot};
    score_mode_parse(json_string_value(json_object_get(assignment->job, "score_mode")), &job.score_mode);
    if (!json_object_get(assignment->job, "files")) {
        job.name = own_name(assignment->job);
        return judge_run(slot->judge, &job);
    }

    /* A project comes as a zip, and has no language if its files make up no single program. */
    g_autoptr(GError) error = NULL;
    g_autoptr(FileSet) files = fileset_decode(assignment->source, &error);
    if (!files)
        return outcome_failure(error);
    job.files = files;
    job.source = NULL;
    job.language = *language ? language : NULL;
    return judge_run(slot->judge, &job);
}

/* The grader matches the validator's language by its usual id, so a runner may still lack the very one that is named.
 */
static bool decline_if_unequipped(Slot *slot, const Problem *problem)
{
    if (!problem || !validator_is_program(problem->validator.kind))
        return false;
    g_autoptr(GError) lack = NULL;
    if (languages_find(slot->languages, problem->validator.language, &lack))
        return false;
    /* A language that does not exist is the problem's fault, and is reported as JE. */
    if (error_code(lack) != ERROR_NOT_FOUND)
        return false;
    if (!slot->transport->decline(slot->transport))
        return false;
    g_warning("A run is left to other runners, as its problem's validator cannot be compiled here. %s", lack->message);
    return true;
}

static void work(Slot *slot, const Assignment *assignment)
{
    if (decline_if_unequipped(slot, assignment->problem))
        return;
    slot->lost = false;
    slot->last_sign = g_get_monotonic_time();
    g_auto(Outcome) outcome = grade(slot, assignment);
    slot->suspect = outcome.machine_fault;
    /* The signal that stops this runner may have reached the sandbox too. Letting go keeps the checkpoints. */
    slot->lost |= result_verdict(outcome.result) == VERDICT_JE && stops_within(0);
    g_autoptr(GError) error = NULL;
    bool goes_on = !slot->suspect && !stops_within(0);
    if (!slot->transport->finish(slot->transport, slot->lost ? NULL : &outcome, goes_on, &error) && !slot->lost)
        g_warning("The result was not taken: %s", error->message);
    else if (slot->lost)
        g_message("A claim was lost before its result.");
}

/* A machine that cannot grade would turn the whole queue into JE. */
static bool may_claim(Slot *slot, GError **error)
{
    Transport *transport = slot->transport;
    if (!slot->suspect || (transport->is_over && transport->is_over(transport)))
        return true;
    slot->suspect = !judge_check(slot->judge, error);
    g_prefix_error(error, "This runner takes no work until it can grade again. ");
    return !slot->suspect;
}

/* A claim that came with the reply to a result is held already, so even a runner that is stopping grades it. */
static bool has_next(Slot *slot)
{
    return slot->transport->has_next && slot->transport->has_next(slot->transport);
}

static void *slot_run(void *data)
{
    Slot *slot = data;
    gint64 idle_limit = slot->options->idle_limit, idle_since = g_get_monotonic_time(), pause = 0;
    ClaimStatus status = CLAIM_NONE;
    while (has_next(slot) || !stops_within(pause ? g_random_int_range((gint32)pause / 2, (gint32)pause) : 0)) {
        gint64 patience = idle_limit > 0 ? idle_since + idle_limit - g_get_monotonic_time() : 0;
        if (idle_limit > 0 && patience <= 0 && !has_next(slot))
            break;
        g_auto(Assignment) assignment = {0};
        g_autoptr(GError) error = NULL;
        bool retrying = status == CLAIM_RETRY;
        status = may_claim(slot, &error)
                     ? slot->transport->claim(slot->transport, stop_fd, patience, &assignment, &error)
                     : CLAIM_RETRY;
        if (status == CLAIM_GOT) {
            work(slot, &assignment);
            idle_since = g_get_monotonic_time();
        } else if (status == CLAIM_FATAL) {
            slot->error = g_steal_pointer(&error);
            drain(0);
        } else if (status == CLAIM_RETRY && !retrying) {
            g_warning("%s Trying again.", error->message);
        }
        pause = status == CLAIM_RETRY || slot->suspect ? CLAMP(pause * 2, FIRST_PAUSE, LONGEST_PAUSE) : 0;
    }
    return NULL;
}

static bool slot_prepare(Slot *slot, const Settings *settings, const Languages *languages, GError **error)
{
    const WorkerOptions *options = slot->options;
    g_auto(GStrv) ids = languages_available(languages);
    slot->languages = languages;
    slot->judge = judge_new(settings, languages, error);
    if (slot->judge)
        slot->transport = options->connect(options->where, options->name, settings, (const char *const *)ids, error);
    return slot->transport;
}

/* A second signal ends the process at once. */
static bool drain_on_signals(GError **error)
{
    stop_fd = eventfd(0, EFD_CLOEXEC);
    struct sigaction action = {.sa_handler = drain, .sa_flags = SA_RESTART | SA_RESETHAND};
    return (stop_fd >= 0 && sigaction(SIGTERM, &action, NULL) == 0 && sigaction(SIGINT, &action, NULL) == 0) ||
           fail_errno(error, "Cannot listen for signals");
}

static void slot_end(Slot *slot, GError **first_error)
{
    if (slot->thread)
        g_thread_join(slot->thread);
    if (slot->transport)
        slot->transport->free(slot->transport);
    g_clear_pointer(&slot->judge, judge_free);
    if (slot->error && !*first_error)
        *first_error = g_steal_pointer(&slot->error);
    g_clear_error(&slot->error);
}

bool worker_run(const WorkerOptions *options, const Settings *settings, GError **error)
{
    g_autoptr(Languages) languages = languages_load(settings, error);
    if (!languages || !drain_on_signals(error))
        return false;
    g_autofree Slot *slots = g_new0(Slot, options->slots);
    GError *failure = NULL;
    for (int i = 0; i < options->slots && !failure; i++) {
        slots[i].options = options;
        slot_prepare(&slots[i], settings, languages, &failure);
    }
    for (int i = 0; i < options->slots && !failure; i++)
        slots[i].thread = g_thread_new("slot", slot_run, &slots[i]);
    if (options->announce && !failure)
        options->announce(true);
    for (int i = 0; i < options->slots; i++)
        slot_end(&slots[i], &failure);
    if (options->announce)
        options->announce(false);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
