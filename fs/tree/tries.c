/* contests/ID/try/: running a program on one's own input. It is an ephemeral run, so it counts for nothing and waits
 * behind every real one. Each person has one at a time. */
#include "fs/tree/explain.h"
#include "fs/tree/node.h"
#include "grader/base/archive.h"
#include "grader/base/units.h"
#include "grader/score/result.h"

#define TRY_CASE "visible.try"

/* Of each stream. */
#define SHOWN (64 * KIB)

/* A person's last try. */
typedef struct {
    const char *contest; /* interned */
    gint64 run_id;       /* 0 until it is accepted */
    bool is_arriving;
    gint64 began; /* monotonic, in microseconds */
} LastTry;

/* By the caller's interned name. */
GHashTable *tries_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static LastTry *last_try(const Place *place)
{
    void *name = (void *)place->call->caller.name;
    if (!g_hash_table_contains(place->tries, name))
        g_hash_table_insert(place->tries, name, g_new0(LastTry, 1));
    return g_hash_table_lookup(place->tries, name);
}

static bool exists(Core *core, gint64 run_id)
{
    g_autoptr(Run) run = run_id ? core_run(core, run_id) : NULL;
    return run != NULL;
}

/* try/request */

typedef struct {
    Core *core;
    TreeCall *call;
    const HostedContest *contest;
    LastTry *last;
    Submission *submission;
} ArrivingTry;

static gint64 request_limit(Place *place)
{
    return 4 * core_settings(place->core)->max_source;
}

/* Ends the call if it says no. */
static bool may_try_now(Place *place)
{
    const LastTry *last = last_try(place);
    gint64 pause = last->began + core_settings(place->core)->try_interval - core_now(place->core);
    if (last->is_arriving || (exists(place->core, last->run_id) && !core_is_final(place->core, last->run_id)))
        place_refuse(place, ERROR_BUSY, "Your last try has not ended. Wait for its result.");
    else if (last->began && pause > 0)
        place_refuse(place, ERROR_BUSY, "It is too soon after your last try. Try again in %" G_GINT64_FORMAT "s.",
                     (pause + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
    else
        return true;
    return false;
}

static void open_request(Place *place)
{
    place_opened(place, WRITE_ON_FLUSH, request_limit(place));
}

/* Any thread. */
static void read_request(void *data)
{
    ArrivingTry *arriving = data;
    TreeCall *call = arriving->call;
    g_autoptr(json_t) request = request_parse(call->data, "The request", &call->error);
    if (!request)
        return;
    json_t *text = json_member(request, "stdin");
    if (json_member(request, "input") || (text && !json_is_string(text))) {
        fail(&call->error, ERROR_INVALID, "Give the program's input as a text, in \"stdin\".");
        return;
    }
    arriving->submission = request_from_json(arriving->core, &call->caller, request, NULL, &call->error);
    if (arriving->submission)
        arriving->submission->input = json_pack("{s{s{sO* ss}}}", "cases", TRY_CASE, "in", text, "out", "");
}

static void accepted(gint64 run_id, const GError *error, void *data)
{
    g_autofree ArrivingTry *arriving = data;
    arriving->last->is_arriving = false;
    if (!error)
        *arriving->last = (LastTry){arriving->contest->id, run_id, .began = core_now(arriving->core)};
    g_clear_pointer(&arriving->submission, submission_free);
    tree_finish_with(arriving->call, error);
}

static bool find_rules(ArrivingTry *arriving, GError **error)
{
    Submission *submission = arriving->submission;
    g_autofree char *typed = g_steal_pointer(&submission->problem);
    const ContestProblem *problem = contest_problem(arriving->contest->clock->contest, typed);
    if (!problem)
        return fail(error, ERROR_INVALID, "%s has no such problem. Give an id or a label.", arriving->contest->id);
    g_autofree char *alias = contest_problem_alias(arriving->contest->id, problem->id);
    g_autofree char *version = core_problem_version(arriving->core, alias);
    submission->like = core_problem(arriving->core, version, error);
    return submission->like != NULL;
}

static void request_is_read(void *data)
{
    ArrivingTry *arriving = data;
    g_autoptr(GError) error = g_steal_pointer(&arriving->call->error);
    if (error || !find_rules(arriving, &error)) {
        accepted(0, error, arriving);
        return;
    }
    /* A staff's name, by its id: only its result leads the person to it. */
    core_submit(arriving->core, "", NULL, g_steal_pointer(&arriving->submission), accepted, arriving);
}

static void write_request(Place *place)
{
    place_explain(place);
    if (!may_try_now(place))
        return;
    ArrivingTry *arriving = g_new(ArrivingTry, 1);
    *arriving = (ArrivingTry){place->core, place->call, place->contest, last_try(place)};
    arriving->last->is_arriving = true;
    core_offload(place->core, read_request, request_is_read, arriving);
}

/* try/result */

typedef struct {
    Core *core;
    RunFiles *files;
    TreeCall *call;
    gint64 run_id;
    Watch *watch;
    GBytes *details, *outputs, *answer;
} AwaitedTry;

static bool has_tried(Place *place)
{
    const LastTry *last = last_try(place);
    return last->contest == place->contest->id && exists(place->core, last->run_id);
}

static void answer(AwaitedTry *awaited, const GError *error)
{
    place_fetched(awaited->answer, error, awaited->call);
    g_bytes_unref(awaited->details);
    g_bytes_unref(awaited->outputs);
    g_bytes_unref(awaited->answer);
    g_free(awaited);
}

static void add_stream(json_t *answer, const char *key, ArchiveReader *reader)
{
    g_autofree char *start = g_malloc(SHOWN + 1);
    gssize size = 0, more = 0;
    while (size <= SHOWN && (more = archive_reader_read_some(reader, start + size, SHOWN + 1 - size, NULL)) > 0)
        size += more;
    json_object_set_new(answer, key, json_text(start, MIN(size, SHOWN)));
    if (size > SHOWN || more < 0)
        json_object_set_new(answer, "truncated", json_true());
}

static void add_streams(json_t *answer, GBytes *outputs)
{
    g_autoptr(ArchiveReader) reader = outputs ? archive_reader_open_bytes(outputs, NULL, NULL) : NULL;
    for (const ArchiveMember *member; reader && (member = archive_reader_next(reader, NULL));) {
        if (g_strcmp0(member->name, TRY_CASE ".out") == 0)
            add_stream(answer, "stdout", reader);
        else if (g_strcmp0(member->name, TRY_CASE ".err") == 0)
            add_stream(answer, "stderr", reader);
    }
}

/* Any thread. There is no expected output, so a program that ended well is neither right nor wrong. */
static void describe(void *data)
{
    AwaitedTry *awaited = data;
    g_autoptr(json_t) result = json_parse_bytes(awaited->details, "details.json", NULL);
    Verdict verdict = result ? result_verdict(result) : VERDICT_JE;
    if (verdict == VERDICT_AC || verdict == VERDICT_PA || verdict == VERDICT_WA)
        verdict = VERDICT_OK;
    g_autoptr(json_t) answer =
        json_pack("{ss ss ss sb sO* sO* sO*}", "verdict", verdict_name(verdict), "stdout", "", "stderr", "",
                  "truncated", false, "time", json_member(result, "time"), "memory", json_member(result, "memory"),
                  "compile_error", json_member(result, "compile_error"));
    add_streams(answer, awaited->outputs);
    awaited->answer = json_line(answer);
}

static void described(void *awaited)
{
    answer(awaited, NULL);
}

static void take_outputs(GBytes *content, const GError *error, void *data)
{
    AwaitedTry *awaited = data;
    if (error && error_code(error) != ERROR_NOT_FOUND) {
        answer(awaited, error);
        return;
    }
    awaited->outputs = content ? g_bytes_ref(content) : NULL;
    core_offload(awaited->core, describe, described, awaited);
}

static bool read_if_final(void *data)
{
    AwaitedTry *awaited = data;
    if (exists(awaited->core, awaited->run_id) && !core_is_final(awaited->core, awaited->run_id))
        return false;
    awaited->call->cancel = NULL;
    g_autoptr(Result) result = core_result(awaited->core, awaited->run_id, 0);
    awaited->details = result ? core_details(awaited->core, result) : NULL;
    if (awaited->details) {
        run_files_read(awaited->files, result, RUN_FILE_OUTPUTS, SIGHT_ALL, take_outputs, awaited);
        return true;
    }
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_NOT_FOUND, "The result of that try is gone. Try again.");
    answer(awaited, error);
    return true;
}

static void stop_waiting(TreeCall *call)
{
    AwaitedTry *awaited = call->parked;
    watch_cancel(awaited->watch);
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_CANCELLED, "The wait was interrupted.");
    answer(awaited, error);
}

static void await_result(Place *place)
{
    AwaitedTry *awaited = g_new(AwaitedTry, 1);
    *awaited = (AwaitedTry){place->core, place->files, place->call, last_try(place)->run_id};
    if (read_if_final(awaited))
        return;
    awaited->watch = watch_run(place->core, awaited->run_id, read_if_final, awaited);
    place->call->parked = awaited;
    place->call->cancel = stop_waiting;
}

static bool may_try(Place *place)
{
    return place->reader.kind != READER_PUBLIC && place_sees_problems(place);
}

static const Node TRY_NODES[] = {
    {"request", TREE_FILE, .open = open_request, .write = write_request},
    {"result", TREE_WAIT, .find = has_tried, .fetch = await_result, .size = size_unknown},
    {.rows = EXPLANATION_NODES},
    {NULL},
};

const Node TRY_FOLDER[] = {{"try", TREE_FOLDER, ROLES_SUBMITTING, .find = may_try, .children = TRY_NODES}, {NULL}};
