/* Starting a box's warm parent, and telling when a fork's result can stand for a fresh process's. */
#include "runner/sandbox/warm.h"

#include <fcntl.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/sandbox/run.h"
#include "runner/sandbox/scratch.h"

/* More than a fork's resident size can differ from a fresh process's. */
#define MEMORY_MARGIN (8 * MIB)

static GStrv parent_command(const SandboxRun *run)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < run->warm.words; i++)
        g_strv_builder_add(words, run->argv[i]);
    return g_strv_builder_end(words);
}

char *warm_key(const SandboxRun *run)
{
    g_auto(GStrv) command = parent_command(run);
    g_autofree char *words = g_strjoinv("\n", command);
    g_autofree char *variables = g_strjoinv("\n", (char **)run->env);
    g_autofree char *limits = g_base64_encode((const guchar *)&run->limits, sizeof run->limits);
    return g_strjoin("\n\n", words, variables, limits, run->warm.hint, NULL);
}

/* Its streams are of the same kinds as a program's, since an interpreter looks at them only once. */
bool warm_start(Box *box, const SandboxRun *run, GError **error)
{
    g_auto(GStrv) command = parent_command(run);
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv((char **)run->env), "WARM_START", run->warm.hint, TRUE);
    SandboxRun parent = {
        .argv = (const char *const *)command, .env = (const char *const *)environment, .limits = run->limits};
    g_auto(Fd) input = scratch_seal_input(&parent.input, error);
    if (input < 0)
        return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "Cannot make a pipe for the warm parent");
    g_auto(Fd) reader = ends[0], writer = ends[1];
    if (!run_send_request(box, REQUEST_WARM, &parent, -1, (int[]){input, writer, writer}, error))
        return false;
    Reply reply;
    if (!box_receive(box, &reply, NULL, error))
        return false;
    box->warm.start_time = reply.wall;

    /* A fresh process would have printed that in every case. */
    if (fcntl(reader, F_SETFL, O_NONBLOCK) != 0 || read(reader, &(char){0}, 1) > 0)
        return fail(error, ERROR_FAILED, "The interpreter prints something as it starts.");
    if (!box->group)
        return true;
    if (!cgroup_read(box->group, &box->counted, error))
        return false;
    box->warm.start_time = box->counted.cpu;
    return true;
}

bool warm_is_decisive(const Box *box, const SandboxRun *run, const SandboxReport *report)
{
    const SandboxLimits *limits = &run->limits;
    if (report->memory + MEMORY_MARGIN > limits->memory)
        return false;
    gint64 saved = box->warm.start_time;
    return report->hit || (report->user + report->sys + saved <= limits->cpu && report->wall + saved <= limits->wall);
}
