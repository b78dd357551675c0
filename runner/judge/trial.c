/* A case's files, and what one call of a validator holds. */
#include "runner/judge/trial.h"

#include <fcntl.h>

#include "grader/base/error.h"

const PlanCase *trial_case(const Trial *trial)
{
    return &trial->problem->plan.cases[trial->index];
}

int trial_open(const Trial *trial, const char *suffix, GError **error)
{
    bool is_replaced = trial->pass && trial->pass->input >= 0 && g_str_equal(suffix, ".in");
    g_autofree char *path = is_replaced ? g_strdup_printf("/proc/self/fd/%d", trial->pass->input)
                                        : problem_case_path(trial->problem, trial->index, suffix);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "Cannot read %s", path);
    return fd;
}

static void file_clear(void *data)
{
    SandboxFile *file = data;
    g_clear_pointer(&file->data.bytes, g_bytes_unref);
}

ValidatorCall validator_call_new(const Trial *trial, Sandbox *sandbox, int capture)
{
    ValidatorCall call = {.trial = trial,
                          .sandbox = sandbox,
                          .capture = capture,
                          .arguments = g_strv_builder_new(),
                          .files = g_array_new(FALSE, FALSE, sizeof(SandboxFile)),
                          .input = -1,
                          .answer = -1};
    g_array_set_clear_func(call.files, file_clear);
    return call;
}

void validator_call_clear(ValidatorCall *call)
{
    g_strv_builder_unref(call->arguments);
    g_array_unref(call->files);
    fd_clear(&call->input);
    fd_clear(&call->answer);
    g_strfreev(call->command);
    sandbox_report_clear(&call->report);
}

bool validator_call_open_case(ValidatorCall *call, GError **error)
{
    call->input = trial_open(call->trial, ".in", error);
    if (call->input < 0)
        return false;
    g_autoptr(GError) cause = NULL;
    call->answer = trial_open(call->trial, ".out", &cause);
    if (call->answer >= 0 || error_code(cause) == ERROR_NOT_FOUND)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

void validator_call_add_file(ValidatorCall *call, const char *name, SandboxData data)
{
    if (data.bytes)
        g_bytes_ref(data.bytes);
    SandboxFile file = {name, data};
    g_array_append_val(call->files, file);
}
