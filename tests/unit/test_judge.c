/* A Judge as a runner uses it: checkpoints, resuming, cancelling, artifacts, and what is compiled only once. */
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/base/zip.h"
#include "runner/build/command.h"
#include "runner/judge/judge.h"
#include "runner/prepare/prepare.h"
#include "tests/unit/support.h"

#define ECHO "print(input())\n"

#define CONFIGURATION                                                                                                  \
    "[language listing]\nsuffix = cpp\ncompile = g++ -std=c++98 {header} -fsyntax-only {main}\nrun = true\n"

typedef struct {
    Scratch *folder;
    Settings *settings;
    Languages *languages;
    Judge *judge;
    mpq_t one;
    Job job;
    json_t *parts;     /* the checkpoints so far */
    size_t most_parts; /* the job is stopped at this many */
    gint64 stop_at;    /* or at this time */
} Bench;

static bool checkpoint(const char *case_name, const json_t *part, void *data)
{
    Bench *bench = data;
    if (part)
        json_object_set_new(bench->parts, case_name, json_deep_copy(part));
    return json_object_size(bench->parts) < bench->most_parts && g_get_monotonic_time() < bench->stop_at;
}

/* The problem is to repeat a word, in the cases a, b and c. */
static Bench *bench_new(const char *validator)
{
    Bench *bench = g_new(Bench, 1);
    *bench = (Bench){scratch_new(), settings_new(), .parts = json_object(), .most_parts = G_MAXSIZE, G_MAXINT64};
    static const char *const FILES[] = {"a.in", "a.out", "b.in", "b.out", "c.in", "c.out"};
    g_autofree char *package = g_build_filename(bench->folder, "package", NULL);
    g_autofree char *cases = g_build_filename(package, "cases", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *word = g_strdup_printf("hidden-%c\n", *FILES[i]);
        scratch_write(cases, FILES[i], word);
    }
    g_autofree char *text = g_strdup_printf("{\"Limits\":{\"TimeLimit\":\"1h\"},\"Validator\":{\"Name\":\"%s\"}}",
                                            validator ? "custom" : "token");
    scratch_write(package, "settings.json", text);
    if (validator)
        scratch_write(package, "validator.py", validator);

    g_autoptr(GError) error = NULL;
    g_assert_true(settings_parse(bench->settings, CONFIGURATION, strlen(CONFIGURATION), "test.conf", &error));
    g_assert_true(settings_set(bench->settings, "cache", bench->folder, &error));
    bench->languages = languages_load(bench->settings, &error);
    g_autofree char *store = prepare_cache_store(bench->settings);
    mpq_init(bench->one);
    mpq_set_ui(bench->one, 1, 1);
    bench->job = (Job){prepare_problem(package, "echo", bench->settings, bench->languages, store, &error),
                       "py3",
                       .max_score = bench->one,
                       .artifacts = true,
                       .progress = checkpoint,
                       .data = bench};
    g_assert_no_error(error);
    bench->judge = judge_new(bench->settings, bench->languages, &error);
    g_assert_no_error(error);
    return bench;
}

static void bench_free(Bench *bench)
{
    judge_free(bench->judge);
    problem_unref(bench->job.problem);
    languages_free(bench->languages);
    settings_free(bench->settings);
    scratch_free(bench->folder);
    json_decref(bench->parts);
    mpq_clear(bench->one);
    g_free(bench);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

static Outcome grade(Bench *bench, const char *text)
{
    g_autoptr(GBytes) source = text_bytes("%s", text);
    bench->job.source = source;
    return judge_run(bench->judge, &bench->job);
}

/* A member of files.zip as text, or NULL. */
static char *artifact(const Outcome *outcome, const char *name)
{
    g_autoptr(Zip) zip = zip_open(outcome->files, NULL);
    for (const char *member; (member = zip_next(zip, NULL));) {
        if (g_str_equal(member, name)) {
            g_autoptr(GBytes) content = zip_read(zip, GIB, NULL);
            return bytes_text(content);
        }
    }
    return NULL;
}

static void assert_artifact(const Outcome *outcome, const char *name, const char *part)
{
    g_autofree char *text = artifact(outcome, name);
    g_assert_nonnull(text);
    assert_contains(text, part);
}

static void test_next_attempt_runs_only_the_cases_without_a_valid_part(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    const char *source = "word = input()\nprint(word if word != 'hidden-a' else 0)\n";
    bench->most_parts = 2;
    g_auto(Outcome) stopped = grade(bench, source);
    g_assert_cmpint(result_verdict(stopped.result), ==, VERDICT_JE);

    g_autoptr(json_t) earlier = g_steal_pointer(&bench->parts);
    json_object_set_new(json_object_get(earlier, "b"), "score", json_integer(7));
    bench->job.parts = earlier;
    bench->parts = json_object();
    bench->most_parts = G_MAXSIZE;
    g_auto(Outcome) resumed = grade(bench, source);
    g_assert_cmpuint(json_object_size(bench->parts), ==, 2);
    g_assert_null(json_object_get(bench->parts, "a"));
    g_assert_null(artifact(&resumed, "a.out"));
    g_assert_cmpstr(json_string_value(json_object_get(resumed.result, "score_exact")), ==, "2/3");
    g_assert_true(bytes_contain(resumed.logs, "case a: kept from an earlier attempt"));
}

/* The limit is an hour, so this ends only if the running program is stopped. */
static void test_cancelling_stops_a_running_case_and_the_judge_goes_on(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    bench->stop_at = g_get_monotonic_time() + G_USEC_PER_SEC / 2;
    g_auto(Outcome) stopped = grade(bench, "import time\ntime.sleep(3000)\n");
    g_assert_cmpint(result_verdict(stopped.result), ==, VERDICT_JE);
    bench->stop_at = G_MAXINT64;
    g_auto(Outcome) next = grade(bench, ECHO);
    g_assert_cmpint(result_verdict(next.result), ==, VERDICT_AC);
}

static void test_files_zip_has_omegaups_names(void)
{
    g_autoptr(Bench) bench = bench_new("print(1)\n");
    g_auto(Outcome) outcome = grade(bench, ECHO "import sys\nsys.stderr.write('debug')\n");
    assert_artifact(&outcome, "Main/compile.meta", "status:0\n");
    assert_artifact(&outcome, "b.out", "hidden-b\n");
    assert_artifact(&outcome, "b.err", "debug");
    assert_artifact(&outcome, "b.meta", "time-wall:");
    assert_artifact(&outcome, "validator/compile.meta", "status:0\n");
    assert_artifact(&outcome, "validator/c.out", "1\n");
    g_assert_true(bytes_contain(outcome.logs, "verdict AC\n"));
}

static void test_validator_is_compiled_once_even_across_judges(void)
{
    g_autoptr(Bench) bench = bench_new("print(1)\n");
    g_auto(Outcome) first = grade(bench, ECHO);
    g_assert_true(bytes_contain(first.logs, "validator (py3): compiled, OK"));
    g_auto(Outcome) second = grade(bench, ECHO);
    g_assert_true(bytes_contain(second.logs, "validator (py3): compiled earlier"));
    judge_free(bench->judge);
    bench->judge = judge_new(bench->settings, bench->languages, NULL);
    g_auto(Outcome) third = grade(bench, ECHO);
    g_assert_true(bytes_contain(third.logs, "validator (py3): taken from the cache"));
}

static void assert_redacted(const char *validator, const char *source)
{
    g_autoptr(Bench) bench = bench_new(validator);
    g_auto(Outcome) outcome = grade(bench, source);
    g_autoptr(json_t) redacted = result_redact(outcome.result);
    g_autofree char *whole = json_print(outcome.result);
    g_autofree char *shown = json_print(redacted);
    assert_contains(whole, "hidden-");
    g_assert_null(strstr(shown, "hidden-"));
}

static void test_nothing_of_a_hidden_case_is_left_in_a_redacted_result(void)
{
    assert_redacted(NULL, "print(input() + '?')\n");
    assert_redacted(NULL, "raise ValueError(input())\n");
    assert_redacted("raise ValueError(input())\n", ECHO);
    assert_redacted("hidden-source (\n", ECHO);
}

static void test_unknown_language_is_je_with_the_reason(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    bench->job.language = "cobol";
    g_auto(Outcome) outcome = grade(bench, ECHO);
    assert_contains(json_string_value(json_object_get(outcome.result, "judge_error")), "no language \"cobol\"");
}

static void test_precompiled_header_is_used_only_where_it_changes_nothing(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    bench->job.language = "listing";
    bench->job.in_bulk = true;
    g_auto(Outcome) usual = grade(bench, "// Ana\n#include<bits/stdc++.h>\n#include <bits/stdc++.h>\nstd::set<int> s;");
    g_assert_true(bytes_contain(usual.logs, "compiled with a precompiled header, OK"));
    g_assert_cmpint(result_verdict(usual.result), ==, VERDICT_WA);

    g_auto(Outcome) unusual = grade(bench, "#define NDEBUG\n#include <bits/stdc++.h>\n");
    g_assert_true(bytes_contain(unusual.logs, "(listing): compiled, OK"));
    g_auto(Outcome) broken = grade(bench, "#include <bits/stdc++.h>\nnonsense");
    g_assert_true(bytes_contain(broken.logs, "(listing): compiled, failed"));
}

static bool uses_header(Bench *bench, const char *source)
{
    g_auto(Outcome) outcome = grade(bench, source);
    g_assert_cmpint(result_verdict(outcome.result), ==, VERDICT_WA);
    return bytes_contain(outcome.logs, "compiled with a precompiled header, OK");
}

static void test_precompiled_set_serves_only_sources_that_ask_for_all_of_it(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    bench->job.language = "listing";
    bench->job.in_bulk = true;
    g_assert_true(uses_header(bench, "#include <vector>\n#include <iostream>\nstd::vector<int> v;"));
    for (int student = 0; student < 3; student++) {
        g_autofree char *source = g_strdup_printf("#include <algorithm>\r\n/**/#include <iostream> // %d", student);
        g_assert_true(uses_header(bench, source));
    }
    g_assert_true(uses_header(bench, "#include <stdio.h>\n#include <iostream>\nnamespace std { int vector, sort; }"));

    bench->job.in_bulk = false;
    g_assert_false(uses_header(bench, "#include <vector>\nnamespace std { int cout; }"));
    g_assert_false(uses_header(bench, "#include <unistd.h>\n#include <iostream>\n"));
    g_assert_false(uses_header(bench, "int first;\n#include <iostream>\n"));
    g_assert_false(uses_header(bench, "// C:\\\n#include <iostream>\n"));
    g_assert_false(uses_header(bench, "/*\n#include <iostream>\n*/"));
}

static void test_c_is_linked_with_the_prelinked_library_unless_that_fails(void)
{
    g_autoptr(Bench) bench = bench_new(NULL);
    bench->job.language = "c11-gcc";
    g_auto(Outcome) usual = grade(bench, "int main(void) { return 0; }");
    bool has_gold = g_file_test("/usr/bin/ld.gold", G_FILE_TEST_IS_EXECUTABLE);
    g_assert_true(bytes_contain(usual.logs, has_gold ? "compiled with a precompiled library, OK" : "compiled, OK"));
    g_auto(Outcome) clashing = grade(bench, "int qsort, qsort_r;\nint main(void) { return 0; }");
    g_assert_true(bytes_contain(clashing.logs, "(c11-gcc): compiled, OK"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(next_attempt_runs_only_the_cases_without_a_valid_part);
    ADD_TEST(cancelling_stops_a_running_case_and_the_judge_goes_on);
    ADD_TEST(files_zip_has_omegaups_names);
    ADD_TEST(validator_is_compiled_once_even_across_judges);
    ADD_TEST(nothing_of_a_hidden_case_is_left_in_a_redacted_result);
    ADD_TEST(unknown_language_is_je_with_the_reason);
    ADD_TEST(precompiled_set_serves_only_sources_that_ask_for_all_of_it);
    ADD_TEST(c_is_linked_with_the_prelinked_library_unless_that_fails);
    ADD_TEST(precompiled_header_is_used_only_where_it_changes_nothing);
    return g_test_run();
}
