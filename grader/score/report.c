/* report.txt: a result in plain words, for someone who is learning to program. */
#include <string.h>

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/score/excerpt.h"
#include "grader/score/outcome.h"
#include "grader/score/result.h"
#include "grader/score/schema.h"

enum {
    MAX_NAME_COLUMN = 32
};

#define CASE_INDENT "      "

static const char *const ADVICE[VERDICT_COUNT] = {
    [VERDICT_JE] =
        "The grader could not judge this submission. That is not your program's fault: tell whoever runs it.",
    [VERDICT_CE] = "Your program did not compile, so it was not run.",
    [VERDICT_RFE] = "Your program tried something that is not allowed, such as using the network.",
    [VERDICT_VE] = "The problem's own checker failed on your output. Tell the problem's author.",
    [VERDICT_MLE] = "Your program used more memory than the problem allows.",
    [VERDICT_RTE] = "Your program crashed, or ended with an exit code other than 0.",
    [VERDICT_TLE] = "Your program ran for too long. Look for a loop that never ends, or for a faster method.",
    [VERDICT_OLE] = "Your program printed far too much. Look for a loop that never ends, or for debugging output.",
    [VERDICT_WA] = "Your program ran, but its output is not what was expected. Print only the answer, with no prompts.",
    [VERDICT_PA] = "Your program ran, but only some of its answers are right.",
};

static const struct {
    const char *name, *meaning;
} SIGNALS[] = {
    {"SIGSEGV", "it used memory that is not its own: an index out of range, a bad pointer or endless recursion"},
    {"SIGBUS", "it used memory that is not its own"},
    {"SIGFPE", "it divided a whole number by zero"},
    {"SIGABRT", "it gave up: a failed assertion, an exception that nothing caught, or damaged memory"},
    {"SIGILL", "it reached an invalid instruction, as when a function ends without returning its value"},
    {"SIGTRAP", "it reached an invalid instruction, as when a function ends without returning its value"},
    {"SIGPIPE", "it wrote after the other side had stopped reading"},
    {"SIGKILL", "it was killed"},
};

/* A text member on one line, or NULL. */
static char *visible_member(const json_t *object, const char *key)
{
    const json_t *text = json_object_get(object, key);
    return json_is_string(text) ? text_visible(json_string_value(text), (gssize)json_string_length(text)) : NULL;
}

static double number_member(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Appends a heading and, indented below it, a text member of many lines, if there is one. */
static void add_quote(GString *out, const char *indent, const char *heading, const json_t *text)
{
    if (json_string_length(text) == 0)
        return;
    g_autofree char *visible = text_visible_lines(json_string_value(text), (gssize)json_string_length(text));
    g_string_append_printf(out, "%s%s\n", indent, heading);
    for (const char *line = g_strchomp(visible); *line;) {
        const char *end = strchrnul(line, '\n');
        g_string_append_printf(out, "%s  %.*s\n", indent, (int)(end - line), line);
        line = end + (*end == '\n');
    }
}

static void add_points(GString *out, const json_t *object)
{
    g_auto(Fraction) earned, available;
    mpq_inits(earned, available, NULL);
    fraction_snap(earned, number_member(object, "contest_score"));
    fraction_snap(available, number_member(object, "max_score"));
    g_autofree char *some = fraction_places(earned, 3);
    g_autofree char *all = fraction_places(available, 3);
    g_string_append_printf(out, "%s of %s point%s", some, all, strcmp(all, "1") == 0 ? "" : "s");
}

static void add_usage(GString *out, const json_t *object)
{
    char time[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *memory = size_text((gint64)number_member(object, "memory"));
    g_string_append_printf(out, "%s s, %s", g_ascii_formatd(time, sizeof time, "%.3f", number_member(object, "time")),
                           memory);
}

static void add_crash(GString *out, const json_t *meta)
{
    g_autofree char *signal = visible_member(meta, "signal");
    double status = number_member(meta, "exit_status");
    if (signal) {
        g_string_append_printf(out, CASE_INDENT "The program was stopped by %s", signal);
        for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
            if (strcmp(signal, SIGNALS[i].name) == 0)
                g_string_append_printf(out, ": %s", SIGNALS[i].meaning);
        g_string_append(out, ".\n");
    } else if (status != 0) {
        g_string_append_printf(out, CASE_INDENT "The program ended with exit code %.0f; only 0 means success.\n",
                               status);
    }
}

static void add_causes(GString *out, const json_t *one)
{
    excerpts_describe(out, CASE_INDENT, json_object_get(one, "shown"));
    const json_t *meta = json_object_get(one, "meta");
    g_autofree char *call = visible_member(meta, "syscall");
    if (call)
        g_string_append_printf(out, CASE_INDENT "The program made the system call \"%s\", which is not allowed.\n",
                               call);
    if (schema_verdict(one) == VERDICT_RTE)
        add_crash(out, meta);
    g_auto(Mismatch) mismatch = mismatch_from_json(json_object_get(one, "mismatch"));
    if (mismatch.line) {
        g_autofree char *text = mismatch_text(&mismatch);
        g_string_append_printf(out, CASE_INDENT "First difference at %s.\n", text);
    }
    add_quote(out, CASE_INDENT, "Message:", json_object_get(one, "message"));
    add_quote(out, CASE_INDENT, "The program's error output:", json_object_get(one, "stderr"));
}

static void add_case(GString *out, const json_t *one, glong name_width)
{
    g_autofree char *name = visible_member(one, "name");
    Verdict verdict = schema_verdict(one);
    g_string_append_printf(out, "  %s%*s  ", name, (int)MAX(name_width - g_utf8_strlen(name, -1), 0), "");
    if (json_is_true(json_object_get(one, "skipped"))) {
        g_string_append_printf(out, "not run (counts as %s)\n", verdict_name(verdict));
        return;
    }
    if (json_is_true(json_object_get(one, "hidden")) && !json_object_get(one, "meta")) {
        g_string_append_printf(out, "%-3s  %s\n", verdict_name(verdict), verdict_meaning(verdict));
        return;
    }
    g_string_append_printf(out, "%-3s  %-21s  ", verdict_name(verdict), verdict_meaning(verdict));
    add_usage(out, json_object_get(one, "meta"));
    if (verdict == VERDICT_PA) {
        g_auto(Fraction) score;
        mpq_init(score);
        schema_score(one, score);
        g_autofree char *text = fraction_decimal(score);
        g_string_append_printf(out, ", score %s", text);
    }
    g_string_append_c(out, '\n');
    add_causes(out, one);
}

/* A case that is a group by itself needs no heading. */
static bool is_lone_case(const json_t *group)
{
    const json_t *cases = json_object_get(group, "cases");
    return json_array_size(cases) == 1 &&
           json_equal(json_object_get(group, "group"), json_object_get(json_array_get(cases, 0), "name"));
}

static void add_group_heading(GString *out, const json_t *group)
{
    g_autofree char *name = visible_member(group, "group");
    g_string_append_printf(out, "\nGroup %s: ", name);
    add_points(out, group);
    const json_t *cases = json_object_get(group, "cases");
    double earned = 0;
    for (size_t i = 0; i < json_array_size(cases); i++)
        earned += number_member(json_array_get(cases, i), "contest_score");
    bool zeroed = earned > 0 && number_member(group, "contest_score") == 0;
    g_string_append(out, zeroed ? " (one failed case loses the whole group)\n" : "\n");
}

static glong name_column(const json_t *groups)
{
    glong width = 0;
    for (size_t g = 0; g < json_array_size(groups); g++) {
        const json_t *cases = json_object_get(json_array_get(groups, g), "cases");
        for (size_t c = 0; c < json_array_size(cases); c++) {
            g_autofree char *name = visible_member(json_array_get(cases, c), "name");
            width = MAX(width, g_utf8_strlen(name, -1));
        }
    }
    return MIN(width, MAX_NAME_COLUMN);
}

static void add_groups(GString *out, const json_t *groups)
{
    glong name_width = name_column(groups);
    for (size_t g = 0; g < json_array_size(groups); g++) {
        const json_t *group = json_array_get(groups, g);
        if (!is_lone_case(group))
            add_group_heading(out, group);
        else if (g == 0 || !is_lone_case(json_array_get(groups, g - 1)))
            g_string_append(out, "\nCases:\n");
        const json_t *cases = json_object_get(group, "cases");
        for (size_t c = 0; c < json_array_size(cases); c++)
            add_case(out, json_array_get(cases, c), name_width);
    }
}

static void add_summary(GString *out, const json_t *result)
{
    Verdict verdict = schema_verdict(result);
    g_string_append_printf(out, "%s (%s): ", verdict_name(verdict), verdict_meaning(verdict));
    add_points(out, result);
    if (json_array_size(json_object_get(result, "groups")) > 0 && json_object_get(result, "time")) {
        g_string_append(out, ", ");
        add_usage(out, result);
    }
    g_string_append_c(out, '\n');
    add_quote(out, "", "The jury ignores this run, so it counts for nothing:", json_object_get(result, "ignored"));
    const json_t *override = json_object_get(result, "override");
    if (override) {
        add_quote(out, "", "The jury has given this verdict:", json_object_get(override, "reason"));
        g_autofree char *judged = visible_member(override, "judged");
        if (judged)
            g_string_append_printf(out, "The grader had given %s.\n", judged);
        return;
    }
    if (ADVICE[verdict])
        g_string_append_printf(out, "%s\n", ADVICE[verdict]);
    ScoreMode mode;
    if (verdict > VERDICT_CE && verdict < VERDICT_AC &&
        score_mode_parse(json_string_value(json_object_get(result, "score_mode")), &mode) &&
        mode == SCORE_MODE_ALL_OR_NOTHING)
        g_string_append(out, "This run is scored all or nothing: only a full score earns points.\n");
}

char *result_report(const json_t *result)
{
    GString *out = g_string_new(NULL);
    add_summary(out, result);
    add_quote(out, "", "\nThe reason:", json_object_get(result, "judge_error"));
    add_quote(out, "", "\nThe compiler said:", json_object_get(result, "compile_error"));
    add_quote(out, "", "\nAbout the source:", json_object_get(result, "source_note"));
    add_groups(out, json_object_get(result, "groups"));
    return g_string_free(out, FALSE);
}

char *result_feedback(const json_t *result)
{
    g_autoptr(json_t) copy = result_redact(result);
    return result_report(copy);
}
