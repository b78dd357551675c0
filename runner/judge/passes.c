/* Running a case's passes, and carrying the validator's feedback folder from each to the next. */
#include "runner/judge/passes.h"

#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/stage.h"
#include "runner/judge/capture.h"
#include "runner/judge/conventions.h"
#include "runner/judge/submission.h"

#define NEXT_INPUT "feedback/nextpass.in"
#define MAX_FEEDBACK (64 * MIB)

/* It goes by way of a folder that no other user can enter. */
static FileSet *take_feedback(Sandbox *sandbox, const Settings *settings, GError **error)
{
    g_autoptr(Stage) stage = stage_new(settings->cache, error);
    if (!stage)
        return NULL;
    g_autofree char *folder = g_build_filename(stage->path, "feedback", NULL);
    if (chmod(stage->path, 0700) != 0 || mkdir(folder, 0700) != 0) {
        fail_errno(error, "Cannot make %s", folder);
        return NULL;
    }
    g_autoptr(FileSet) files = fileset_new();
    if (!sandbox_export(sandbox, "feedback", folder, MAX_FEEDBACK, error))
        return NULL;
    return submission_read_folder(files, stage->path, "feedback", error) ? g_steal_pointer(&files) : NULL;
}

static void keep_most(Meta *meta, const Meta *earlier)
{
    if (earlier->time > meta->time) {
        meta->time = earlier->time;
        meta->sys_time = earlier->sys_time;
    }
    meta->wall_time = MAX(meta->wall_time, earlier->wall_time);
    meta->memory = MAX(meta->memory, earlier->memory);
}

bool passes_run(JobGrading *grading, const Trial *trial, CaseRunner run, CaseOutcome *outcome, GError **error)
{
    g_auto(Fd) input = capture_new(error);
    if (input < 0)
        return false;
    g_autoptr(FileSet) feedback = fileset_new();
    Meta earlier = {0};
    for (int number = 1;; number++) {
        Pass pass = {.input = number > 1 ? input : -1, .feedback = feedback};
        Trial own = *trial;
        own.pass = &pass;
        artifacts_set_pass(trial->artifacts, number);
        bool ran = run(grading, &own, outcome, error);
        artifacts_set_pass(trial->artifacts, 1);
        if (!ran)
            return false;
        keep_most(&outcome->meta, &earlier);
        if (!pass.again || outcome->verdict != VERDICT_AC)
            return true;
        if (number == trial->problem->validator.passes) {
            convention_blame(outcome, "asked for more than the %d passes that validation_passes allows", number);
            return true;
        }

        fileset_unref(feedback);
        feedback = take_feedback(pass.again, grading->judge->settings, error);
        if (!feedback || !capture_set(input, fileset_find(feedback, NEXT_INPUT), error))
            return false;
        fileset_remove(feedback, NEXT_INPUT);
        earlier = outcome->meta;
        case_outcome_clear(outcome);
        case_outcome_init(outcome);
    }
}
