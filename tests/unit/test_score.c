/* Scoring: fractions, adding up a run, checking a result, and the report. */
#include <signal.h>
#include <string.h>

#include "grader/score/tally.h"
#include "tests/unit/support.h"

enum {
    MOST_CASES = 8
};

typedef struct {
    GroupPolicy policy;
    VerdictRule verdict_rule;
    StopRule stop;
    ScoreMode mode;
} Terms;

/* A run of 100 points, written as "a.1=1 a.2*3=1/2 b=TLE": each case's name, its weight if not 1, and its outcome. */
typedef struct {
    Plan plan;
    PlanCase cases[MOST_CASES];
    PlanGroup groups[MOST_CASES];
    char *outcomes[MOST_CASES];
    Tally *tally;
} Run;

static void plan_case(Run *run, const char *word, GroupPolicy policy)
{
    g_auto(GStrv) fields = g_strsplit_set(word, "*=", -1);
    g_autofree char *group = g_strndup(fields[0], strcspn(fields[0], "."));
    Plan *plan = &run->plan;
    if (plan->group_count == 0 || !g_str_equal(group, run->groups[plan->group_count - 1].name))
        run->groups[plan->group_count++] = (PlanGroup){g_strdup(group), policy, .first = plan->case_count};
    run->groups[plan->group_count - 1].count++;
    run->outcomes[plan->case_count] = g_strdup(fields[2] ?: fields[1]);
    PlanCase *one = &run->cases[plan->case_count++];
    *one = (PlanCase){g_strdup(fields[0]), .group = plan->group_count - 1};
    mpq_init(one->weight);
    g_assert_true(fraction_parse(one->weight, fields[2] ? fields[1] : "1"));
}

static Run *run_new(Terms terms, const char *cases)
{
    Run *run = g_new0(Run, 1);
    run->plan = (Plan){run->cases, 0, run->groups, 0, terms.verdict_rule, terms.stop};
    g_auto(GStrv) words = g_strsplit(cases, " ", -1);
    for (char **word = words; *word; word++)
        plan_case(run, *word, terms.policy);
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 100, 1);
    run->tally = tally_new(&run->plan, points, terms.mode);
    return run;
}

static void run_free(Run *run)
{
    tally_free(run->tally);
    for (size_t i = 0; i < run->plan.case_count; i++) {
        g_free(run->cases[i].name);
        mpq_clear(run->cases[i].weight);
        g_free(run->outcomes[i]);
    }
    for (size_t i = 0; i < run->plan.group_count; i++)
        g_free(run->groups[i].name);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

static void add_outcome(Run *run, size_t index)
{
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    outcome.meta = (Meta){VERDICT_OK, .time = 2000, .memory = (gint64)(index + 1) << 20};
    g_auto(Fraction) score;
    mpq_init(score);
    if (fraction_parse(score, run->outcomes[index]))
        case_outcome_score(&outcome, score);
    else
        g_assert_true(verdict_parse(run->outcomes[index], &outcome.verdict));
    tally_add(run->tally, index, &outcome);
}

static json_t *finish(Run *run)
{
    for (size_t i = 0; i < run->plan.case_count; i++)
        if (tally_needs(run->tally, i))
            add_outcome(run, i);
    return tally_result(run->tally, NULL);
}

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* `want` is such as "PA 1/2". */
static void assert_scores(Terms terms, const char *cases, const char *want)
{
    g_autoptr(Run) run = run_new(terms, cases);
    g_autoptr(json_t) result = finish(run);
    g_autofree char *got = g_strconcat(text_member(result, "verdict"), " ", text_member(result, "score_exact"), NULL);
    if (!g_str_equal(got, want))
        g_error("%s gives %s, not %s", cases, got, want);
}

/* JSON with ' for ". */
static GBytes *quoted(const char *text)
{
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
}

static json_t *settled(const char *text, unsigned long max_score, ScoreMode mode)
{
    g_autoptr(GBytes) bytes = quoted(text);
    g_autoptr(GError) error = NULL;
    json_t *result = result_parse(bytes, &error);
    g_assert_no_error(error);
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, max_score, 1);
    result_settle(result, points, mode);
    return result;
}

static void assert_json(const json_t *value, const char *want)
{
    g_autofree char *got = g_strdelimit(json_print(value), "\"", '\'');
    g_assert_cmpstr(got, ==, want);
}

static void test_numbers_snap_to_round_denominators_or_stay_decimal(void)
{
    static const struct {
        double value;
        const char *want;
    } CASES[] = {{0.35, "7/20"},         {2.0 / 7, "2/7"}, {0.66666666667, "2/3"}, {4.0000001, "4/1"},
                 {0.4321, "4321/10000"}, {2e-4, "1/5000"}, {-1.5, "-3/2"},         {1e20, "100000000000000000000/1"}};
    g_auto(Fraction) value;
    mpq_init(value);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        fraction_snap(value, CASES[i].value);
        g_autofree char *text = fraction_text(value);
        g_assert_cmpstr(text, ==, CASES[i].want);
    }
}

static void test_fractions_parse_exactly_and_never_print_as_whole_unless_they_are(void)
{
    static const char *const GOOD[][3] = {
        {"6/4", "3/2", "1.5"},
        {"-.25", "-1/4", "-0.25"},
        {"+12E2", "1200/1", "1200"},
        {"2/3", "2/3", "0.666667"},
        {"0.9999999", "9999999/10000000", "0.999999"},
        {"1e-7", "1/10000000", "0.000001"},
    };
    static const char *const BAD[] = {"", ".", "1/0", "1/-2", "1/2/3", "1,5", " 1", "1e", "1e999999", "0x10", "nan"};
    g_auto(Fraction) value;
    mpq_init(value);
    for (size_t i = 0; i < G_N_ELEMENTS(GOOD); i++) {
        g_assert_true(fraction_parse(value, GOOD[i][0]));
        g_autofree char *text = fraction_text(value), *decimal = fraction_decimal(value);
        g_assert_cmpstr(text, ==, GOOD[i][1]);
        g_assert_cmpstr(decimal, ==, GOOD[i][2]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        g_assert_false(fraction_parse(value, BAD[i]));
}

static void test_policies_differ_in_what_zeroes_a_group(void)
{
    static const char *const CASES[][5] = {
        /* the run, then by sum-if-not-zero, min, sum and each */
        {"g.1=1 g.2=1 h*2=1", "AC 1/1", "AC 1/1", "AC 1/1", "AC 1/1"},
        {"g.1=1 g.2=1/2 h*2=1", "PA 7/8", "PA 3/4", "PA 7/8", "PA 7/8"},
        {"g.1=1 g.2=0 h*2=1", "PA 1/2", "PA 1/2", "PA 3/4", "PA 3/4"},
        {"g.1=1 g.2=TLE h*2=1", "TLE 1/2", "TLE 1/2", "TLE 1/2", "TLE 3/4"},
        {"g.1=1 g.2=VE", "VE 0/1", "VE 0/1", "VE 0/1", "VE 1/2"},
        {"g.1=1 g.2*0=0", "WA 0/1", "WA 0/1", "PA 1/1", "PA 1/1"},
        {"g.1=1 g.2*0=1/3", "PA 1/1", "PA 1/3", "PA 1/1", "PA 1/1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        for (GroupPolicy policy = POLICY_SUM_IF_NOT_ZERO; policy <= POLICY_EACH; policy++)
            assert_scores((Terms){policy}, CASES[i][0], CASES[i][policy + 1]);
}

static void test_weights_are_exact_and_may_all_be_zero(void)
{
    assert_scores((Terms){0}, "a*10=1 b=0", "PA 10/11");
    assert_scores((Terms){0}, "a*0.1=1 b*0.2=1/7 c*0.4=0", "PA 9/49");
    assert_scores((Terms){0}, "a*0=1 b*0=1", "AC 1/1");
    assert_scores((Terms){0}, "a*0=1 b*0=0", "WA 0/1");
    assert_scores((Terms){0}, "", "AC 1/1");
}

static void test_verdict_rule_decides_what_a_wrong_case_makes_of_the_run(void)
{
    const Terms worst = {.verdict_rule = VERDICT_RULE_WORST};
    assert_scores((Terms){0}, "a=1 b=0", "PA 1/2");
    assert_scores(worst, "a=1 b=0", "WA 1/2");
    assert_scores((Terms){0}, "a*0=1/2 b=0", "WA 0/1");
    assert_scores(worst, "a=1 b=1/2", "PA 3/4");
}

static void test_the_worse_of_two_verdicts_wins(void)
{
    static const char *const ORDER[] = {"JE", "RFE", "VE", "MLE", "RTE", "TLE", "OLE", "0"};
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(ORDER); i++) {
        g_autofree char *cases = g_strdup_printf("a=%s b=%s c=1", ORDER[i + 1], ORDER[i]);
        g_autofree char *want = g_strdup_printf("%s 1/3", ORDER[i]);
        assert_scores((Terms){0}, cases, want);
    }
}

static void test_all_or_nothing_leaves_groups_their_points(void)
{
    const Terms terms = {.mode = SCORE_MODE_ALL_OR_NOTHING};
    assert_scores(terms, "a=1 b=1", "AC 1/1");
    assert_scores(terms, "a=1 b=TLE", "TLE 0/1");
    assert_scores(terms, "a=1 b=0.999", "WA 0/1");
    g_autoptr(Run) run = run_new(terms, "a=1 b=0");
    g_autoptr(json_t) result = finish(run);
    assert_json(json_object_get(result, "contest_score"), "0");
    assert_json(json_object_get(json_array_get(json_object_get(result, "groups"), 0), "contest_score"), "50");
}

static void test_stop_rules_skip_later_cases_whatever_order_they_arrive_in(void)
{
    static const char *const RAN[] = {"['a.1','a.2','a.3','b']", "['a.1','a.2','b']", "['a.1','a.2']"};
    for (StopRule stop = STOP_NEVER; stop <= STOP_RUN; stop++) {
        g_autoptr(Run) forward = run_new((Terms){.stop = stop}, "a.1=1 a.2=TLE a.3=RTE b=1");
        g_autoptr(Run) backward = run_new((Terms){.stop = stop}, "a.1=1 a.2=TLE a.3=RTE b=1");
        for (size_t i = backward->plan.case_count; i-- > 0;)
            add_outcome(backward, i);
        g_autoptr(json_t) result = finish(forward), other = finish(backward), names = result_case_names(result);
        assert_json(names, RAN[stop]);
        g_assert_cmpint(result_verdict(result), ==, stop == STOP_NEVER ? VERDICT_RTE : VERDICT_TLE);
        g_assert_true(json_equal(result, other));
    }
}

static void test_checkpoints_give_the_same_result_and_bad_ones_are_run_again(void)
{
    g_autoptr(Run) first = run_new((Terms){0}, "a=1/11 b=TLE c=JE"), second = run_new((Terms){0}, "a=1 b=1 c=JE");
    g_autoptr(json_t) result = finish(first);
    for (size_t i = 0; i < first->plan.case_count; i++) {
        g_autoptr(json_t) part = tally_part(first->tally, i);
        g_autoptr(GBytes) text = json_line(part);
        g_autoptr(json_t) read = result_parse_part(text, first->cases[i].name, NULL);
        g_assert_false(tally_restore(second->tally, (i + 1) % 3, read));
        g_assert_cmpint(tally_restore(second->tally, i, read), ==, i < 2);
    }
    g_autoptr(json_t) resumed = finish(second);
    g_assert_true(json_equal(result, resumed));

    g_autoptr(GBytes) boast = quoted("{'name':'a','verdict':'WA','score':1}");
    g_autoptr(GError) error = NULL;
    g_assert_null(result_parse_part(boast, "a", &error));
    assert_contains(error->message, "WA cannot have that");
}

static void test_details_have_omegaups_members(void)
{
    g_autoptr(Run) run = run_new((Terms){0}, "g.1=1/3");
    g_autoptr(json_t) result = finish(run);
#define THIRD "'score':0.333333333333333,'score_exact':'1/3','contest_score':33.3333333333333,'max_score':100"
    assert_json(result, "{'verdict':'PA'," THIRD ",'compile_meta':{},'time':0.002,'wall_time':0,'memory':1048576,"
                        "'groups':[{'group':'g','verdict':'PA'," THIRD ",'cases':[{'verdict':'PA','name':'g.1'," THIRD
                        ",'meta':{'verdict':'OK','time':0.002,'sys_time':0,'wall_time':0,'memory':1048576,"
                        "'output_size':0}}]}]}");
}

static void test_least_result_is_filled_in_and_its_points_are_not_believed(void)
{
    g_autoptr(json_t) result =
        settled("\ufeff{'Verdict':'PA','SCORE':0.25,'contest_score':99,'mine':[1]}", 10, SCORE_MODE_PARTIAL);
    assert_json(result, "{'verdict':'PA','score':0.25,'contest_score':2.5,'mine':[1],'score_exact':'1/4',"
                        "'max_score':10,'time':0,'wall_time':0,'memory':0,'compile_meta':null,'groups':null}");
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 10, 1);
    g_autofree char *line = result_line(result, points);
    g_assert_cmpstr(line, ==, "PA 0.25 points=2.5/10 time=0.000 memory=0");

    g_autoptr(json_t) exact = settled("{'verdict':'PA','score':0.0909091,'score_exact':'1/11'}", 11, 0);
    assert_json(json_object_get(exact, "contest_score"), "1");
}

static void test_bad_result_is_refused_by_name(void)
{
    static const char *const CASES[][2] = {
        {"{'verdict':'AC'", "not valid JSON"},
        {"[]", "JSON object"},
        {"{'score':1}", "\"verdict\" is missing"},
        {"{'verdict':'GREAT','score':1}", "\"verdict\" must be one of"},
        {"{'verdict':'AC\\u0000','score':1}", "\"verdict\" must be one of"},
        {"{'verdict':'OK','score':1}", "not a final verdict"},
        {"{'verdict':'AC'}", "\"score\" is missing"},
        {"{'verdict':'AC','score':100}", "from 0 to 1"},
        {"{'verdict':'AC','score':'1'}", "from 0 to 1"},
        {"{'verdict':'PA','score':0.5,'score_exact':'9/10'}", "agrees with"},
        {"{'verdict':'AC','score':1,'time':-1}", "\"time\" must be"},
        {"{'verdict':'AC','score':1,'groups':[7]}", "must be an object"},
        {"{'verdict':'AC','score':1,'groups':[{'group':'g','cases':[{'verdict':'AC'}]}]}",
         "in groups[0], in cases[0], \"name\" is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GBytes) text = quoted(CASES[i][0]);
        g_autoptr(GError) error = NULL;
        g_assert_null(result_parse(text, &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

static void test_submitters_copy_holds_no_test_data(void)
{
    g_autoptr(json_t) result =
        settled("{'verdict':'WA','score':0,'extra':'SECRET','judge_error':'SECRET','compile_error':'validator: SECRET',"
                "'groups':[{'group':'g','cases':[{'name':'kept','verdict':'WA','message':'SECRET','stderr':'SECRET',"
                "'mismatch':{'line':1,'expected':'SECRET'},'meta':{'extra':'SECRET'}}]}]}",
                1, 0);
    g_autoptr(json_t) copy = result_redact(result);
    g_autofree char *text = json_print(copy), *report = result_report(copy);
    g_assert_null(strstr(text, "SECRET"));
    assert_contains(report, "kept  WA");
}

static void test_report_explains_each_failure(void)
{
    g_autoptr(Run) run = run_new((Terms){.stop = STOP_GROUP}, "a.1=1 a.2=0 a.3=1 crash=0 half=1/2");
    g_auto(CaseOutcome) wrong, crash;
    case_outcome_init(&wrong);
    wrong.verdict = VERDICT_WA;
    wrong.mismatch = (Mismatch){2, 5, g_strdup("7"), g_strdup("8")};
    tally_add(run->tally, 1, &wrong);
    case_outcome_init(&crash);
    crash.verdict = VERDICT_RTE;
    crash.meta.signal = SIGFPE;
    crash.errors = g_strdup("one\ntwo \x1b[2J\xff\n");
    tally_add(run->tally, 3, &crash);
    g_autoptr(json_t) result = finish(run);
    g_autofree char *report = result_report(result);
    g_assert_cmpstr(report, ==,
                    "RTE (runtime error): 10 of 100 points, 0.004 s, 5 MiB\n"
                    "Your program crashed, or ended with an exit code other than 0.\n"
                    "\n"
                    "Group a: 0 of 60 points (one failed case loses the whole group)\n"
                    "  a.1    AC   accepted               0.002 s, 1 MiB\n"
                    "  a.2    WA   wrong answer           0.000 s, 0 B\n"
                    "      First difference at line 2, column 5: expected \"7\", but the output has \"8\".\n"
                    "  a.3    not run (counts as WA)\n"
                    "\n"
                    "Cases:\n"
                    "  crash  RTE  runtime error          0.000 s, 0 B\n"
                    "      The program was stopped by SIGFPE: it divided a whole number by zero.\n"
                    "      The program's error output:\n"
                    "        one\n"
                    "        two \\x1b[2J\ufffd\n"
                    "  half   PA   partially accepted     0.002 s, 5 MiB, score 0.5\n");
}

static void test_report_says_whose_fault_it_is(void)
{
    g_autoptr(Run) run = run_new((Terms){0}, "a=1");
    g_autoptr(json_t) uncompiled = tally_compile_error(run->tally, &(Meta){VERDICT_RTE}, "Main.c:1: expected ';'");
    g_autoptr(json_t) unjudged = settled("{'verdict':'JE','judge_error':'The disk is full.'}", 1, 0);
    g_autoptr(json_t) almost = settled("{'verdict':'PA','score':0.9}", 1, SCORE_MODE_ALL_OR_NOTHING);
    g_autofree char *compiler = result_report(uncompiled), *grader = result_report(unjudged);
    g_autofree char *terms = result_report(almost);
    assert_contains(compiler, "did not compile");
    assert_contains(compiler, "  Main.c:1: expected ';'\n");
    assert_contains(grader, "not your program's fault");
    assert_contains(grader, "  The disk is full.\n");
    assert_contains(terms, "WA (wrong answer): 0 of 1 point\n");
    assert_contains(terms, "all or nothing");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(numbers_snap_to_round_denominators_or_stay_decimal);
    ADD_TEST(fractions_parse_exactly_and_never_print_as_whole_unless_they_are);
    ADD_TEST(policies_differ_in_what_zeroes_a_group);
    ADD_TEST(weights_are_exact_and_may_all_be_zero);
    ADD_TEST(verdict_rule_decides_what_a_wrong_case_makes_of_the_run);
    ADD_TEST(the_worse_of_two_verdicts_wins);
    ADD_TEST(all_or_nothing_leaves_groups_their_points);
    ADD_TEST(stop_rules_skip_later_cases_whatever_order_they_arrive_in);
    ADD_TEST(checkpoints_give_the_same_result_and_bad_ones_are_run_again);
    ADD_TEST(details_have_omegaups_members);
    ADD_TEST(least_result_is_filled_in_and_its_points_are_not_believed);
    ADD_TEST(bad_result_is_refused_by_name);
    ADD_TEST(submitters_copy_holds_no_test_data);
    ADD_TEST(report_explains_each_failure);
    ADD_TEST(report_says_whose_fault_it_is);
    return g_test_run();
}
