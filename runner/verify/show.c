/* A verification as a table, as JSON lines, and as a section of the HTML page. */
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/score/result.h"
#include "runner/report/table.h"
#include "runner/verify/verify.h"

/* More groups than this share one column, with a character each. */
#define MAX_GROUP_COLUMNS 12
#define FIXED_COLUMNS 7

static const char *const STATUS_NAMES[] = {
    [CHECK_SKIPPED] = "skipped", [CHECK_PASSED] = "passed", [CHECK_FAILED] = "failed", [CHECK_UNDECIDED] = "ran"};
static const char *const NOTE_LABELS[] = {
    [CHECK_SKIPPED] = "skipped", [CHECK_PASSED] = "warning", [CHECK_FAILED] = "FAILED", [CHECK_UNDECIDED] = "warning"};

static bool was_run(const json_t *group)
{
    const json_t *first = json_array_get(json_object_get(group, "cases"), 0);
    return first && !json_is_true(json_object_get(first, "skipped"));
}

static char group_letter(const json_t *group)
{
    if (!was_run(group))
        return '-';
    Verdict verdict = result_verdict(group);
    if (verdict == VERDICT_AC)
        return '.';
    return *verdict_name(verdict);
}

static void add_group_cells(Table *table, const json_t *groups)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        Verdict verdict = result_verdict(group);
        if (json_array_size(groups) > MAX_GROUP_COLUMNS)
            g_string_append_c(letters, group_letter(group));
        else if (was_run(group))
            table_add_coloured(table, verdict, verdict_name(verdict));
        else
            table_add(table, "-");
    }
    if (letters->len > 0)
        table_add(table, "%s", letters->str);
}

static double limit_for(const SolutionCheck *check, const Problem *problem)
{
    return (double)problem->limits.time / G_USEC_PER_SEC * MAX(check->time_factor, 1);
}

static void add_result_cells(Table *table, const SolutionCheck *check, const Problem *problem)
{
    const json_t *result = check->result;
    g_auto(Fraction) score;
    mpq_init(score);
    result_score(result, score);
    g_autofree char *decimal = fraction_places(score, 3);
    table_add_coloured(table, result_verdict(result), verdict_name(result_verdict(result)));
    table_add(table, "%s", decimal);
    const json_t *groups = json_object_get(result, "groups");
    if (json_array_size(groups) == 0)
        return;
    double slowest = result_slowest(result);
    table_add(table, "%.3fs", slowest);
    table_add(table, "%.0f%%", 100 * slowest / limit_for(check, problem));
    add_group_cells(table, groups);
}

static void add_header(Table *table, const Plan *plan)
{
    static const char *const TITLES[] = {"solution", "status",  "expected", "verdict",
                                         "score",    "slowest", "of limit", NULL};
    for (const char *const *title = TITLES; *title; title++)
        table_add(table, "%s", *title);
    for (size_t i = 0; plan->group_count <= MAX_GROUP_COLUMNS && i < plan->group_count; i++)
        table_add(table, "%s", plan->groups[i].name);
    if (plan->group_count > MAX_GROUP_COLUMNS)
        table_add(table, "groups (. is AC)");
    table_end_row(table);
}

static void add_row(Table *table, const SolutionCheck *check, const Problem *problem)
{
    table_add(table, "%s", check->solution->name);
    if (check->status == CHECK_FAILED)
        table_add_coloured(table, VERDICT_JE, "FAILED");
    else
        table_add(table, "%s", STATUS_NAMES[check->status]);
    table_add(table, "%s", check->solution->expected);
    if (check->result)
        add_result_cells(table, check, problem);
    table_end_row(table);
}

static void append_heading(GString *out, const Verification *verification)
{
    const Problem *problem = verification->problem;
    g_autofree char *name = text_visible(verification->name, -1);
    g_autofree char *time = duration_text(problem->limits.time), *memory = size_text(problem->limits.memory);
    g_autofree char *check = problem_check_text(problem);
    g_string_append_printf(out, "%s: %zu case%s, %s%s, %s, %s\n", name, problem->plan.case_count,
                           problem->plan.case_count == 1 ? "" : "s", time,
                           verification->package->derives_time ? " (derived)" : "", memory, check);
}

/* Rows are printed as they come, so each is laid out below rows that are as wide as any can be. */
static Table *sized_table(const Verification *verification, bool colour)
{
    const Plan *plan = &verification->problem->plan;
    Table *table = table_new("llllrrr", colour);
    add_header(table, plan);
    for (size_t i = 0; i < verification->count; i++) {
        table_add(table, "%s", verification->checks[i].solution->name);
        table_add(table, "%s", STATUS_NAMES[CHECK_SKIPPED]);
        table_add(table, "%s", verification->checks[i].solution->expected);
        table_end_row(table);
    }
    for (size_t i = 0; i < FIXED_COLUMNS + MIN(plan->group_count, MAX_GROUP_COLUMNS); i++)
        table_add(table, "%s", verdict_name(VERDICT_TLE));
    table_end_row(table);
    return table;
}

char *verification_heading(const Verification *verification)
{
    GString *out = g_string_new(NULL);
    append_heading(out, verification);
    g_autoptr(Table) table = sized_table(verification, false);
    g_autofree char *grid = table_text(table);
    g_string_append_len(out, grid, strchr(grid, '\n') + 1 - grid);
    return g_string_free(out, FALSE);
}

char *verification_row(const Verification *verification, const SolutionCheck *check, bool colour)
{
    g_autoptr(Table) table = sized_table(verification, colour);
    add_row(table, check, verification->problem);
    g_autofree char *grid = table_text(table);
    return g_strdup(g_strrstr_len(grid, (gssize)strlen(grid) - 1, "\n") + 1);
}

static void append_note(GString *out, const char *label, const char *subject, const char *text)
{
    g_autofree char *line = subject ? g_strconcat(subject, ": ", text, NULL) : g_strdup(text);
    g_autofree char *visible = text_visible(line, -1);
    g_string_append_printf(out, "%s: %s\n", label, visible);
}

char *verification_notes(const Verification *verification)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < verification->count; i++) {
        const SolutionCheck *check = &verification->checks[i];
        if (check->note)
            append_note(out, NOTE_LABELS[check->status], check->solution->name, check->note);
    }
    g_auto(GStrv) remarks = timing_remarks(verification);
    for (GStrv remark = remarks; *remark; remark++)
        append_note(out, "time limit", NULL, *remark);
    for (guint i = 0; i < verification->inputs->len; i++) {
        const InputCheck *check = &g_array_index(verification->inputs, InputCheck, i);
        append_note(out, check->status == CHECK_PASSED ? "inputs" : NOTE_LABELS[check->status], check->name,
                    check->note);
    }
    return g_string_free(out, FALSE);
}

static json_t *check_json(const Verification *verification, const SolutionCheck *check)
{
    const json_t *result = check->result;
    json_t *object = json_pack("{so so ss sO? sO? ss}", "problem", json_text(verification->name, -1), "solution",
                               json_text(check->solution->name, -1), "status", STATUS_NAMES[check->status], "verdict",
                               json_object_get(result, "verdict"), "score", json_object_get(result, "score"),
                               "expected", check->solution->expected);
    json_object_set_new(object, "slowest", result ? json_plain_number(result_slowest(result)) : json_null());
    json_object_set_new(object, "time_limit", json_plain_number(limit_for(check, verification->problem)));
    if (check->note)
        json_object_set_new(object, check->status == CHECK_PASSED ? "warning" : "reason", json_text(check->note, -1));
    return object;
}

char *verification_json(const Verification *verification, const SolutionCheck *check)
{
    g_autoptr(json_t) object = check_json(verification, check);
    g_autofree char *line = json_print(object);
    return g_strconcat(line, "\n", NULL);
}

void verification_add_to_page(const Verification *verification, Page *page)
{
    page_add_problem(page, verification->name, verification->problem);
    for (size_t i = 0; i < verification->count; i++) {
        const SolutionCheck *check = &verification->checks[i];
        g_autofree char *expected = g_strdup_printf("Expected %s.", check->solution->expected);
        page_add_row(page, &(PageRow){.name = check->solution->name,
                                      .language = check->solution->language,
                                      .result = check->result,
                                      .note = check->note ?: expected,
                                      .failed = check->status == CHECK_FAILED});
    }
}
