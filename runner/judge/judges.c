/* Threads that each have a Judge, and do the same work. */
#include "runner/judge/judges.h"

#include "runner/judge/job.h"

typedef struct {
    const Settings *settings;
    const Languages *languages;
    JudgeWork work;
    void *data;
    int stop;      /* atomic */
    GError *error; /* set by the one that set `stop` */
} JudgesWork;

static void *work_on_thread(void *data)
{
    JudgesWork *shared = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Judge) judge = judge_new(shared->settings, shared->languages, &error);
    if (judge && shared->work(judge, &shared->stop, shared->data, &error))
        return NULL;
    if (g_atomic_int_compare_and_exchange(&shared->stop, false, true))
        shared->error = g_steal_pointer(&error);
    return NULL;
}

bool judges_run(const Settings *settings, const Languages *languages, size_t most, JudgeWork work, void *data,
                GError **error)
{
    JudgesWork shared = {settings, languages, work, data};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len < MIN(most, (size_t)MAX(settings->runners, 1)))
        g_ptr_array_add(threads, g_thread_new("judge", work_on_thread, &shared));
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    if (!shared.error)
        return true;
    g_propagate_error(error, shared.error);
    return false;
}

bool judge_enter(Judge *judge, const Program *program, GError **error)
{
    return program_enter(program, judge->sandbox, error);
}
