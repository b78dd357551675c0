/* Calling an input validator by its format's convention, and reading its answer. */
#include "runner/judge/input_check.h"

#include "grader/base/error.h"
#include "runner/judge/job.h"

#define INPUT_NAME "data.in"

static GStrv command_for(const Program *program, InputConvention convention, const InputQuestion *question)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)program->command);
    if (convention == INPUT_CMS)
        g_strv_builder_add(words, INPUT_NAME);
    if (convention == INPUT_OMEGAUP)
        g_strv_builder_add_many(words, question->name, LANGUAGE_OUTPUT_ONLY, NULL);
    g_strv_builder_addv(words, (const char **)question->arguments);
    return g_strv_builder_end(words);
}

/* What it did, if that is not to accept the input; else NULL. */
static char *find_objection(InputConvention convention, const SandboxReport *report)
{
    Meta meta = command_meta(report);
    bool has_exited = report->hit == SANDBOX_HIT_NOTHING && meta.signal == 0;
    if (!has_exited)
        return command_failure_text(&meta);
    if (meta.exit_status != (convention == INPUT_ICPC ? ICPC_ACCEPTED : 0))
        return g_strdup_printf("exited with status %d", meta.exit_status);
    if (convention != INPUT_OMEGAUP)
        return NULL;
    g_autofree char *printed = bytes_text(report->output);
    return g_ascii_strtod(printed, NULL) >= 1 ? NULL : g_strdup("did not print 1");
}

static bool check_python(const char *errors, GError **error)
{
    if (g_regex_match_simple("^NameError: name '(xrange|raw_input|long|unicode)'", errors,
                             G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return fail(error, ERROR_NOT_FOUND, "It is in Python 2. Begin it with \"#!/usr/bin/env python2\".");
    g_autoptr(GRegex) regex = g_regex_new("^(?:ModuleNotFound|Import)Error: (No module named .{1,80})$",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, errors, 0, &match))
        return true;
    g_autofree char *lack = g_match_info_fetch(match, 1);
    return fail(error, ERROR_NOT_FOUND, "%s. Install it under /usr, or in one of box_folders.", lack);
}

bool input_check(Judge *judge, const Program *program, InputConvention convention, const InputQuestion *question,
                 char **complaint, GError **error)
{
    SandboxRun run = program_run(program, (Pulse){0});
    g_auto(GStrv) command = command_for(program, convention, question);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(SandboxFile));
    g_array_append_vals(files, run.files, run.file_count);
    if (convention == INPUT_CMS || convention == INPUT_OMEGAUP)
        g_array_append_val(files, ((SandboxFile){INPUT_NAME, question->input}));
    if (convention == INPUT_OMEGAUP)
        g_array_append_val(files, ((SandboxFile){"data.out", question->answer}));
    run.argv = (const char *const *)command;
    run.input = question->input;
    run.files = (const SandboxFile *)files->data;
    run.file_count = files->len;

    g_auto(SandboxReport) report = {0};
    if (!sandbox_run(judge->sandbox, &run, &report, error))
        return false;
    g_autofree char *objection = find_objection(convention, &report);
    *complaint = NULL;
    if (!objection)
        return true;
    g_autofree char *errors = bytes_text(report.errors);
    if (!check_python(errors, error))
        return false;
    *complaint = g_strdup_printf("It %s.\n%s", objection, errors);
    return true;
}
