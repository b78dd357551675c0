/* Deciding what a submission is: the run that its name already has, a rejudge of it, or a new run. */
#include "grader/base/digest.h"
#include "grader/core/internal.h"

#define TOKEN_BYTES 10

static Run *describe(const char *owner, const char *name, const Submission *submission)
{
    Run *run = g_new0(Run, 1);
    run->owner = g_strdup(owner);
    run->name = g_strdup(name);
    run->problem = g_strdup(submission->problem ? submission->problem : "");
    run->language = g_strdup(submission->language);
    run->max_score = fraction_text(submission->max_score);
    run->score_mode = g_strdup(score_mode_name(submission->score_mode));
    run->fingerprint =
        submission->fingerprint ? g_strdup(submission->fingerprint) : g_strdup(digest_bytes(submission->source).hex);
    run->user = g_strdup(submission->user);
    run->contest = g_strdup(submission->contest);
    run->guid = submission->input ? g_strdup(digest_random(TOKEN_BYTES).hex) : g_strdup(submission->guid);
    run->origin = g_strdup(submission->origin);
    run->submitted_at = g_get_real_time();
    return run;
}

/* Fills in submission->version, and the run's problem and version. */
static bool pin_version(Core *core, Submission *submission, Run *run, GError **error)
{
    if (!submission->version) {
        char *alias = problem_alias(core, run->problem, error);
        if (!alias)
            return false;
        g_free(run->problem);
        run->problem = alias;
        g_autofree char *version = store_problem_version(core->db, alias);
        submission->version = core_problem(core, version, error);
    }
    run->version = submission->version ? g_strdup(submission->version->version) : NULL;
    return run->version;
}

static bool same_terms(const Run *one, const Run *other)
{
    return g_str_equal(one->problem, other->problem) && g_str_equal(one->version, other->version) &&
           g_str_equal(one->language, other->language) && g_str_equal(one->max_score, other->max_score) &&
           g_str_equal(one->score_mode, other->score_mode) && g_strcmp0(one->user, other->user) == 0 &&
           g_strcmp0(one->contest, other->contest) == 0 && g_strcmp0(one->guid, other->guid) == 0;
}

static bool ended_in_judge_error(Core *core, gint64 id)
{
    g_autoptr(Result) result = core_is_final(core, id) ? core_result(core, id, 0) : NULL;
    return result && g_str_equal(result->verdict, verdict_name(VERDICT_JE));
}

/* Whether the submission is the name's `present` run. A refusal sets *error. */
static bool repeats(Core *core, const Submission *submission, Run *run, const Run *present, GError **error)
{
    bool same_bytes = g_str_equal(run->fingerprint, present->fingerprint);
    switch (submission->repeat) {
    case REPEAT_CONFLICTS:
        return same_bytes || fail(error, ERROR_CONFLICT, "%s already has another source.", run->name);
    case REPEAT_REJUDGES:
        run->id = present->id;
        if (core_is_final(core, present->id) || !same_terms(run, present))
            run_start_over(core, run, submission->version, LEVEL_LOW);
        return true;
    default:
        return same_bytes && (submission->input || same_terms(run, present)) &&
               !ended_in_judge_error(core, present->id);
    }
}

static bool add_run(Core *core, Submission *submission, Run *run, GError **error)
{
    if (queue_length(&core->queue) + core->touched->len - core->finals->len >= core->settings->max_waiting)
        return fail(error, ERROR_BUSY, "The queue is full: %" G_GINT64_FORMAT " runs wait (max_waiting). Try later.",
                    core->settings->max_waiting);
    if (submission->input && !ephemeral_admit(core, submission, !run->name, run, error))
        return false;
    if (!run->name)
        run->name = run_label(run);
    const Problem *version = submission->version;
    Level level = submission->input                           ? LEVEL_EPHEMERAL
                  : submission->low_priority || version->slow ? LEVEL_LOW
                                                              : LEVEL_NORMAL;
    run->id = store_add_run(db_of(core, run->id), run, submission->source);
    Unfinished row = {.run_id = run->id,
                      .attempt_base = -core->epoch,
                      .attempts_left = (int)core->settings->max_attempts,
                      .audience = version->audience,
                      .language = run->language};
    run_enqueue(core, &row, level);
    Digest hash = digest_bytes(submission->source);
    run_record(core, run, "submitted",
               json_pack("{ss ss ss ss ss ss* ss*}", "problem", run->problem, "version", run->version, "language",
                         run->language, "priority", LEVEL_NAMES[level], "sha256", hash.hex, "user", run->user,
                         "contest", run->contest));
    return true;
}

void name_clear_refusal(Core *core, const char *owner, const char *name)
{
    gint64 run_id = 0;
    g_autofree char *refusal = NULL;
    if (store_name(core->db, owner, name, &run_id, &refusal) && refusal)
        store_set_refusal(core->db, owner, name, NULL);
}

/* A name in the ephemeral store hides the same name in the durable one. */
static void point_name(Core *core, const Run *run, const NameState *before)
{
    if (run->id > 0 && before->run_id < 0)
        store_delete_name(core->ephemeral_db, run->owner, run->name);
    if (run->id != before->run_id)
        store_point_name(db_of(core, run->id), run->owner, run->name, run->id);
    if (before->refusal)
        name_clear_refusal(core, run->owner, run->name);
}

gint64 submission_accept(Core *core, const char *owner, const char *name, Submission *submission, bool takes_name,
                         GError **error)
{
    g_autoptr(Run) run = describe(owner, name, submission);
    if (!submission->input && !pin_version(core, submission, run, error))
        return 0;
    g_auto(NameState) before = name ? core_name(core, owner, name) : (NameState){0};
    g_autoptr(Run) present = before.run_id ? core_run(core, before.run_id) : NULL;
    g_autoptr(GError) refusal = NULL;
    if (present && (present->id < 0) == !!submission->input && repeats(core, submission, run, present, &refusal)) {
        run->id = present->id;
    } else if (refusal || !add_run(core, submission, run, &refusal)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return 0;
    }
    if (takes_name)
        point_name(core, run, &before);
    return run->id;
}
