/* Scripted runs, from weights and printed scores to points: a package, `literal` and the tally together.
 * `test_scripted FILE` takes the scripts from a file, one a line; tests/e2e/test_vectors.py describes the format. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/score/tally.h"
#include "runner/prepare/prepare.h"
#include "runner/validate/validate.h"
#include "tests/unit/support.h"

static const char OWN_SCRIPT[] =
    "{'name':'min-beside-a-time-out','policy':'min','max_score':30,'cases':["
    "{'name':'z','weight':1,'verdict':'TLE'},{'name':'p.b','weight':1.5,'verdict':'OK','output':'0.4 or so'},"
    "{'name':'p.a','weight':0.5,'verdict':'OK','output':'3'}],"
    "'expected':{'verdict':'TLE','score':'4/15','contest_score':'8/1','groups':["
    "{'name':'p','verdict':'PA','score':'4/15','contest_score':'8/1','max_score':'20/1','cases':["
    "{'name':'p.a','verdict':'AC','score':'1/1','contest_score':'5/1','max_score':'5/1'},"
    "{'name':'p.b','verdict':'PA','score':'2/5','contest_score':'6/1','max_score':'15/1'}]},"
    "{'name':'z','verdict':'TLE','score':'0/1','contest_score':'0/1','max_score':'10/1','cases':["
    "{'name':'z','verdict':'TLE','score':'0/1','contest_score':'0/1','max_score':'10/1'}]}]}}";

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Writes the script as a package, and returns its cases by name. */
static json_t *write_package(const json_t *script, const char *package)
{
    json_t *cases = json_object(), *one;
    g_autoptr(GString) testplan = g_string_new(NULL);
    size_t index;
    json_array_foreach (json_object_get(script, "cases"), index, one) {
        const char *name = text_member(one, "name");
        g_autofree char *input = g_strdup_printf("cases/%s.in", name);
        g_autofree char *weight = json_print(json_object_get(one, "weight"));
        scratch_write(package, input, "");
        g_string_append_printf(testplan, "%s %s\n", name, weight);
        json_object_set(cases, name, one);
    }
    g_autofree char *settings = g_strdup_printf("{\"Validator\":{\"Name\":\"literal\",\"GroupScorePolicy\":\"%s\"}}",
                                                text_member(script, "policy"));
    scratch_write(package, "settings.json", settings);
    scratch_write(package, "testplan", testplan->str);
    return cases;
}

static Problem *problem_of(const char *package, const char *store)
{
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(Languages) languages = languages_load(settings, NULL);
    g_autoptr(GError) error = NULL;
    Problem *problem = prepare_problem(package, "script", settings, languages, store, &error);
    g_assert_no_error(error);
    return problem;
}

static void play_case(const json_t *one, CaseOutcome *outcome)
{
    g_assert_true(verdict_parse(text_member(one, "verdict"), &outcome->verdict));
    if (outcome->verdict != VERDICT_OK)
        return;
    const char *output = text_member(one, "output");
    g_auto(Fd) fd = memfd_create("output", MFD_CLOEXEC);
    g_assert_true(fd_write_all(fd, output, strlen(output)) && lseek(fd, 0, SEEK_SET) == 0);
    g_auto(Fraction) score;
    mpq_init(score);
    g_assert_true(validate_output(&(Comparison){VALIDATOR_LITERAL}, -1, fd, score, &outcome->mismatch, NULL));
    case_outcome_score(outcome, score);
}

/* details.json has scores as fractions, and points as doubles. */
static void assert_agrees(const json_t *got, const json_t *want)
{
    g_assert_cmpstr(text_member(got, "name") ?: text_member(got, "group"), ==, text_member(want, "name"));
    g_assert_cmpstr(text_member(got, "verdict"), ==, text_member(want, "verdict"));
    g_assert_cmpstr(text_member(got, "score_exact"), ==, text_member(want, "score"));
    g_auto(Fraction) points;
    mpq_init(points);
    for (const char *const *key = (const char *const[]){"contest_score", "max_score", NULL}; *key; key++) {
        g_autoptr(json_t) nearest = fraction_parse(points, text_member(want, *key)) ? fraction_json(points) : NULL;
        g_assert_true(!json_object_get(want, *key) || json_equal(json_object_get(got, *key), nearest));
    }
    const char *list = json_object_get(want, "groups") ? "groups" : "cases";
    const json_t *got_items = json_object_get(got, list), *want_items = json_object_get(want, list);
    g_assert_cmpuint(json_array_size(got_items), ==, json_array_size(want_items));
    for (size_t i = 0; i < json_array_size(want_items); i++)
        assert_agrees(json_array_get(got_items, i), json_array_get(want_items, i));
}

static void play(const void *script)
{
    g_autoptr(Scratch) package = scratch_new(), store = scratch_new();
    g_autoptr(json_t) cases = write_package(script, package);
    g_autoptr(Problem) problem = problem_of(package, store);
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    g_assert_true(fraction_from_json(max_score, json_object_get(script, "max_score")));
    g_autoptr(Tally) tally = tally_new(&problem->plan, max_score, SCORE_MODE_PARTIAL);
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        g_auto(CaseOutcome) outcome;
        case_outcome_init(&outcome);
        play_case(json_object_get(cases, problem->plan.cases[i].name), &outcome);
        tally_add(tally, i, &outcome);
    }
    g_autoptr(json_t) result = tally_result(tally, NULL);
    assert_agrees(result, json_object_get(script, "want") ?: json_object_get(script, "expected"));
}

static void script_free(void *script)
{
    json_decref(script);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *text = argc > 1 ? NULL : g_strdelimit(g_strdup(OWN_SCRIPT), "'", '"');
    g_assert_true(text || g_file_get_contents(argv[1], &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    for (char **line = lines; *line; line++) {
        json_t *script = json_parse_object(*line, strlen(*line), "A script", NULL);
        g_assert_nonnull(script);
        g_autofree char *path = g_strconcat("/", text_member(script, "name"), NULL);
        g_test_add_data_func_full(path, script, play, script_free);
    }
    return g_test_run();
}
