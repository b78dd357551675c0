/* What a Judge is made of, and telling a job's owner how it is going. */
#include "runner/judge/job.h"

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/judge/capture.h"

#define ERRORS_SHOWN KIB
#define HEARTBEAT G_TIME_SPAN_SECOND

Judge *judge_new(const Settings *settings, const Languages *languages, GError **error)
{
    g_autoptr(Judge) judge = g_new(Judge, 1);
    *judge = (Judge){.settings = settings, .languages = languages, .capture = -1};
    judge->more_sandboxes = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free);
    judge->sandbox = sandbox_new(settings, error);
    if (!judge->sandbox)
        return NULL;
    judge->compiler = compiler_new(settings, error);
    if (!judge->compiler)
        return NULL;
    judge->capture = capture_new(error);
    if (judge->capture < 0)
        return NULL;
    judge->checker = checker_new(settings, languages, judge->compiler);
    return g_steal_pointer(&judge);
}

void judge_free(Judge *judge)
{
    g_clear_pointer(&judge->checker, checker_free);
    g_clear_pointer(&judge->compiler, compiler_free);
    g_clear_pointer(&judge->sandbox, sandbox_free);
    g_ptr_array_unref(judge->more_sandboxes);
    fd_clear(&judge->capture);
    g_free(judge);
}

Sandbox *judge_sandbox(Judge *judge, guint number, GError **error)
{
    while (judge->more_sandboxes->len < number) {
        Sandbox *sandbox = sandbox_new(judge->settings, error);
        if (!sandbox)
            return NULL;
        g_ptr_array_add(judge->more_sandboxes, sandbox);
    }
    return number == 0 ? judge->sandbox : judge->more_sandboxes->pdata[number - 1];
}

bool grading_report(JobGrading *grading, const char *case_name, const json_t *part, GError **error)
{
    const Job *job = grading->job;
    grading->reported_at = g_get_monotonic_time();
    if (job->progress && !job->progress(case_name, part, job->data))
        return fail(error, ERROR_CANCELLED, "Grading was stopped before it finished.");
    return true;
}

static bool heartbeat(void *data)
{
    JobGrading *grading = data;
    if (g_get_monotonic_time() - grading->reported_at < HEARTBEAT)
        return true;
    return grading_report(grading, NULL, NULL, NULL);
}

Pulse grading_pulse(JobGrading *grading)
{
    return (Pulse){heartbeat, grading};
}

char *errors_to_show(GBytes *errors)
{
    size_t size = g_bytes_get_size(errors), shown = MIN(size, ERRORS_SHOWN);
    g_autoptr(GBytes) end = g_bytes_new_from_bytes(errors, size - shown, shown);
    return shown > 0 ? bytes_text(end) : NULL;
}
