/* Deciding what a submission is: the run that its name already has, a rejudge of it, or a new run. */
#include "grader/core/accept.h"

#include "grader/core/attempt.h"
#include "grader/core/change.h"
#include "grader/core/contest_entry.h"
#include "grader/core/contests.h"
#include "grader/core/names.h"
#include "grader/core/problems.h"
#include "grader/core/projects.h"
#include "grader/core/requirements.h"
#include "grader/core/runs.h"
#include "grader/core/scheduler.h"
#include "grader/store/rulings.h"

#define TOKEN_BYTES 10

static Run *describe(const ReadySubmission *ready)
{
    const Submission *submission = ready->submission;
    Run *run = g_new0(Run, 1);
    run->owner = g_strdup(ready->owner);
    run->name = g_strdup(ready->name);
    run->problem = g_strdup(submission->problem ? submission->problem : "");
    run->language = g_strdup(submission->language);
    run->max_score = fraction_text(submission->max_score);
    run->score_mode = g_strdup(score_mode_name(submission->score_mode));
    run->fingerprint = g_strdup(submission->fingerprint ? submission->fingerprint : ready->source.hash.hex);
    run->user = g_strdup(submission->user);
    run->contest = g_strdup(submission->contest);
    run->guid = submission->input ? g_strdup(digest_random(TOKEN_BYTES).hex) : g_strdup(submission->guid);
    run->origin = g_strdup(submission->origin);
    run->submitted_at = ready->arrived_at;
    run->file_count = submission->files ? (gint64)fileset_count(submission->files) : 0;
    return run;
}

/* Fills in submission->version, the run's problem and version, and an exercise's points. */
static bool pin_version(Core *core, Submission *submission, Run *run, GError **error)
{
    if (!submission->version) {
        char *alias = problem_alias(core->db, run->problem, error);
        if (!alias)
            return false;
        g_free(run->problem);
        run->problem = alias;
        g_autofree char *version = store_problem_version(core->db, alias);
        submission->version = core_problem(core, version, error);
        if (!submission->version)
            return false;
    }
    run->version = g_strdup(submission->version->version);
    if (submission->version->exercise && !submission->has_max_score) {
        g_free(run->max_score);
        run->max_score = fraction_text(submission->version->exercise->points);
    }
    return true;
}

static bool same_terms(const Run *one, const Run *other)
{
    return g_str_equal(one->problem, other->problem) && g_str_equal(one->version, other->version) &&
           g_str_equal(one->language, other->language) && g_str_equal(one->max_score, other->max_score) &&
           g_str_equal(one->score_mode, other->score_mode) && g_strcmp0(one->user, other->user) == 0 &&
           g_strcmp0(one->contest, other->contest) == 0 && g_strcmp0(one->guid, other->guid) == 0;
}

/* It is ignored, or ended in a judge error. */
static bool came_to_nothing(Core *core, gint64 id)
{
    g_autoptr(Ruling) ignored = store_ruling(core->db, id, RULING_IGNORED);
    if (ignored)
        return true;
    g_autoptr(Result) result = core_is_final(core, id) ? core_result(core, id, 0) : NULL;
    return result && g_str_equal(result->verdict, verdict_name(VERDICT_JE));
}

/* Whether the submission is the name's `present` run. A refusal sets *error. */
static bool repeats(Core *core, const Submission *submission, Run *run, const Run *present, GError **error)
{
    bool ephemeral = submission->input != NULL;
    if (ephemeral != (present->id < 0))
        return false;
    bool same_bytes = run->file_count == present->file_count && g_str_equal(run->fingerprint, present->fingerprint);
    switch (submission->repeat) {
    case REPEAT_CONFLICTS:
        if (!same_bytes)
            return fail(error, ERROR_CONFLICT, "%s already has another source.", run->name);
        return true;
    case REPEAT_REJUDGES:
        run->id = present->id;
        if (core_is_final(core, present->id) || !same_terms(run, present))
            run_start_over(core, run, submission->version, NULL);
        return true;
    default:
        if (!same_bytes || came_to_nothing(core, present->id))
            return false;
        if (run_contest(present) && !contest_entry_may_repeat(core, present))
            return false;
        return ephemeral || same_terms(run, present);
    }
}

static Level first_level(const ReadySubmission *ready)
{
    const Submission *submission = ready->submission;
    if (submission->input)
        return LEVEL_EPHEMERAL;
    /* In a contest, a slow problem's runs could wait to its end. */
    bool is_slow = submission->version->slow && !ready->contest;
    return submission->low_priority || is_slow ? LEVEL_LOW : LEVEL_NORMAL;
}

static bool add_run(Core *core, ReadySubmission *ready, Run *run, ProjectRow project, GError **error)
{
    const Submission *submission = ready->submission;
    if (queue_length(scheduler_queue(core)) + changes_runs_queued(core) >= core->settings->max_waiting)
        return fail(error, ERROR_BUSY, "The queue is full: %" G_GINT64_FORMAT " runs wait (max_waiting). Try later.",
                    core->settings->max_waiting);
    if (submission->input) {
        run->id = ephemeral_admit(core, &ready->unpacked, (gint64)g_bytes_get_size(submission->source), error);
        if (!run->id)
            return false;
    }
    if (!run->name)
        run->name = run_label(run);
    run->id = store_add_run(db_of(core, run->id), run, &ready->source);
    if (submission->files)
        store_add_project(db_of(core, run->id), run->id, submission->files, project);
    Unfinished row = {.run_id = run->id,
                      .attempt_base = -core->epoch,
                      .attempts_left = (int)core->settings->max_attempts,
                      .requirements = requirements_of(core, run, submission->version)};
    if (ready->contest)
        contest_add_run(core, run);
    Level level = first_level(ready);
    run_enqueue(core, &row, level);
    run_record(core, run, "submitted",
               json_pack("{ss ss ss ss ss ss* ss* so* so*}", "problem", run->problem, "version", run->version,
                         "language", run->language, "priority", LEVEL_NAMES[level], "sha256", ready->source.hash.hex,
                         "user", run->user, "contest", run->contest, "files",
                         run->file_count ? json_integer(run->file_count) : NULL, "by",
                         ready->person ? json_text(ready->person, -1) : NULL));
    return true;
}

gint64 submission_accept(Core *core, ReadySubmission *ready, bool takes_name, GError **error)
{
    g_autoptr(Run) run = describe(ready);
    if (!pin_version(core, ready->submission, run, error))
        return 0;
    const Submission *submission = ready->submission;
    ProjectRow project = {.language_is_given = submission->language != NULL};
    if (submission->files && !project_survey(core, run, submission->files, submission->version, &project, error))
        return 0;
    g_auto(NameState) before = ready->name ? core_name(core, ready->owner, ready->name) : (NameState){0};
    g_autoptr(Run) present = before.run_id ? core_run(core, before.run_id) : NULL;
    GError *refusal = NULL;
    bool is_repeat = present && repeats(core, ready->submission, run, present, &refusal);
    if (ready->contest && !refusal)
        contest_entry_admit(core, ready, run, !is_repeat, &refusal);
    if (is_repeat)
        run->id = present->id;
    else if (!refusal)
        add_run(core, ready, run, project, &refusal);
    if (refusal) {
        g_propagate_error(error, refusal);
        return 0;
    }
    if (takes_name)
        name_point(core, run, &before);
    return run->id;
}
