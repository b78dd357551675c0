/* Starting each process of a submission in a box of its own, with the FIFOs that lead to the manager. */
#include "runner/judge/manager.h"

#include "runner/judge/conventions.h"
#include "runner/judge/pipes.h"

/* CMS opens them in this order, and managers count on it. */
#define REDIRECT "exec \"$@\" <" MANAGER_FIFOS "/in >" MANAGER_FIFOS "/out"

static GStrv process_command(const Program *program, const Validator *validator, int index)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!validator->uses_fifos)
        g_strv_builder_add_many(words, "/bin/sh", "-c", REDIRECT, "run", NULL);
    g_strv_builder_addv(words, (const char **)program->command);
    if (validator->uses_fifos)
        g_strv_builder_add_many(words, MANAGER_FIFOS "/in", MANAGER_FIFOS "/out", NULL);
    g_autofree char *number = g_strdup_printf("%d", index);
    if (validator->processes > 1)
        g_strv_builder_add(words, number);
    return g_strv_builder_end(words);
}

/* Their times add up, and the first that failed gives the verdict. Returns its place in the group, or else 1. */
static size_t add_up(const Program *program, const ManagedGroup *group, Meta *total)
{
    size_t blamed = 1;
    *total = program_meta(program, &group->reports[1]);
    for (size_t i = 2; i < group->count; i++) {
        Meta one = program_meta(program, &group->reports[i]), before = *total;
        if (before.verdict == VERDICT_OK && one.verdict != VERDICT_OK) {
            *total = one;
            blamed = i;
        }
        total->time = before.time + one.time;
        total->sys_time = before.sys_time + one.sys_time;
        total->wall_time = MAX(before.wall_time, one.wall_time);
        total->memory = MAX(before.memory, one.memory);
    }
    if (total->verdict == VERDICT_OK && total->time > program->limits.cpu)
        total->verdict = VERDICT_TLE;
    return blamed;
}

/* `pipes` and `commands` own what the group borrows. */
static bool add_process(JobGrading *grading, const Trial *trial, ManagedGroup *group, GPtrArray *pipes,
                        GPtrArray *commands, GError **error)
{
    guint index = pipes->len;
    Sandbox *sandbox = judge_sandbox(grading->judge, index, error);
    if (!sandbox)
        return false;
    Pipes *own = pipes_new(grading->judge->settings, error);
    if (!own)
        return false;
    g_ptr_array_add(pipes, own);
    if (!program_enter_with(grading->program, sandbox, &(SandboxBind){own->folder, MANAGER_FIFOS}, 1, error))
        return false;
    GStrv command = process_command(grading->program, &trial->problem->validator, (int)index);
    g_ptr_array_add(commands, command);
    SandboxRun run = program_run(grading->program, trial->pulse);
    run.argv = (const char *const *)command;
    run.fifos = (const char *const *)own->fifos;
    group->pipes[group->count] = own;
    group->sandboxes[group->count] = sandbox;
    group->runs[group->count++] = run;
    return true;
}

bool manager_run(JobGrading *grading, const Trial *trial, SandboxReport *report, CaseOutcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) pipes = g_ptr_array_new_with_free_func((GDestroyNotify)pipes_free);
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    ManagedGroup group = {.count = 1};
    for (int i = 0; i < trial->problem->validator.processes; i++)
        if (!add_process(grading, trial, &group, pipes, commands, error))
            return false;
    bool ran = checker_manage(grading->judge->checker, trial, &group, outcome, error);
    if (ran) {
        size_t blamed = add_up(grading->program, &group, &outcome->meta);
        *report = group.reports[blamed];
        group.reports[blamed] = (SandboxReport){0};
    }
    for (size_t i = 1; i < group.count; i++)
        sandbox_report_clear(&group.reports[i]);
    if (ran && outcome->meta.verdict != VERDICT_OK) { /* whatever the manager made of it */
        outcome->verdict = outcome->meta.verdict;
        mpq_set_ui(outcome->score, 0, 1);
        g_clear_pointer(&outcome->message, g_free);
    }
    return ran;
}
