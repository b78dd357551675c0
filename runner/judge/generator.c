/* Running a package's generators, and its checker on its own answers. */
#include "runner/judge/generator.h"

#include "grader/base/error.h"
#include "runner/judge/job.h"

Program *generator_load(Judge *judge, Project *project, const Limits *limits, GError **error)
{
    g_autoptr(Program) program = compiler_build(judge->compiler, judge->sandbox, &(Order){.project = project}, error);
    if (!program)
        return NULL;
    if (!program_compiled(program)) {
        fail(error, ERROR_INVALID, "It does not compile:\n%s", program->messages);
        return NULL;
    }
    if (!program_load(program, judge->sandbox, limits, error))
        return NULL;
    return g_steal_pointer(&program);
}

static bool check_report(const Program *program, const SandboxReport *report, GError **error)
{
    Meta meta = program_meta(program, report);
    if (meta.verdict == VERDICT_OK)
        return true;
    g_autofree char *failure = command_failure_text(&meta);
    g_autofree char *errors = errors_to_show(report->errors);
    return fail(error, ERROR_INVALID, "It %s.%s%s", failure, errors ? "\n" : "", errors ?: "");
}

bool generator_run(Judge *judge, const Program *program, const Recipe *recipe, GBytes **input, GBytes **answer,
                   GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)program->command);
    g_strv_builder_addv(words, (const char **)recipe->arguments);
    g_auto(GStrv) command = g_strv_builder_end(words);
    SandboxRun run = program_run(program, (Pulse){0});
    run.argv = (const char *const *)command;
    gint64 most = run.limits.output;
    run.limits.file_size = run.limits.scratch = most;
    if (recipe->prints_answer)
        run.limits.errors = most + 1;

    g_auto(SandboxReport) report = {0};
    if (!sandbox_run(judge->sandbox, &run, &report, error) || !check_report(program, &report, error))
        return false;
    if ((gint64)g_bytes_get_size(report.errors) > most)
        return fail(error, ERROR_INVALID, "It exceeded its output limit.");
    *input = recipe->file ? sandbox_read(judge->sandbox, recipe->file, most) : g_bytes_ref(report.output);
    if (!*input)
        return fail(error, ERROR_INVALID, "It did not write the file %s.", recipe->file);
    if (recipe->prints_answer)
        *answer = g_bytes_ref(report.errors);
    return true;
}

bool judge_own_answer(Judge *judge, const Problem *problem, size_t index, CaseOutcome *outcome, GError **error)
{
    if (!checker_load(judge->checker, problem, NULL, (Pulse){0}, error))
        return false;
    Trial trial = {.problem = problem, .index = index, .language = LANGUAGE_OUTPUT_ONLY};
    g_auto(Fd) answer = trial_open(&trial, ".out", error);
    if (answer < 0)
        return false;
    return checker_score(judge->checker, &trial, answer, outcome, error);
}
