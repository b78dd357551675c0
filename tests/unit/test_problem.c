/* Problem versions: reading, naming and shipping them, inline problems, and normalising text. */
#include <fcntl.h>

#include "grader/base/error.h"
#include "grader/base/normalise.h"
#include "grader/base/units.h"
#include "grader/problem/snapshot.h"
#include "tests/unit/support.h"

#define VERSION "0123456789abcdef0123456789abcdef01234567"
#define SECOND ((gint64)G_USEC_PER_SEC)

/* JSON with ' for ". */
static char *quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static Problem *open_settings(const char *text, GError **error)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *json = quoted(text);
    scratch_write(folder, "settings.json", json);
    return problem_open_as(folder, VERSION, error);
}

static Problem *from_inline(const char *text, const char *store, mpq_t weight, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *json = quoted(text);
    g_autoptr(json_t) input = json_parse_object(json, strlen(json), "input", NULL);
    g_auto(Fraction) unused;
    mpq_init(unused);
    gint64 size;
    return snapshot_from_inline(input, settings, store, weight ?: unused, &size, error);
}

static void assert_file(const Problem *problem, const char *name, const char *expected)
{
    g_autofree char *path = g_build_filename(problem->folder, name, NULL), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_cmpstr(text, ==, expected);
}

static void test_gitservers_settings_are_read_in_file_order(void)
{
    g_autoptr(Problem) problem = open_settings(
        "{'Cases':[{'Name':'z','Cases':[{'Name':'z.1','Weight':0.14285714285714285}]},"
        "{'Name':'a','Cases':[{'Name':'a.1','Weight':20},{'Name':'a.2','Weight':0}]}],"
        "'Limits':{'ExtraWallTime':'0s','MemoryLimit':67108864,'OutputLimit':10240,'OverallWallTimeLimit':'1m0s',"
        "'TimeLimit':1.5},'Slow':true,'Validator':{'Name':'custom','Lang':'py','GroupScorePolicy':'whatever'}}",
        NULL);
    g_assert_cmpuint(problem->plan.group_count, ==, 2);
    g_assert_cmpstr(problem->plan.cases[0].name, ==, "z.1");
    g_assert_cmpint(mpq_cmp_ui(problem->plan.cases[0].weight, 1, 7), ==, 0);
    g_assert_cmpint(problem->plan.groups[1].policy, ==, POLICY_SUM_IF_NOT_ZERO);
    g_assert_cmpint(problem->limits.time, ==, 1500000);
    g_assert_cmpint(problem->limits.overall_wall_time, ==, 60 * SECOND);
    g_assert_cmpstr(problem->validator.files[0], ==, "validator.py");
    g_assert_cmpint(problem->validator.limits.time, ==, 1500000);
    g_assert_true(problem->slow);
}

static void test_unlimited_memory_is_what_omegaups_runners_allow(void)
{
    g_autoptr(Problem) problem = open_settings("{'Limits':{'MemoryLimit':-1}}", NULL);
    g_assert_cmpint(problem->limits.memory, ==, 640 * MIB);
}

static void test_needs_follow_from_the_features_used(void)
{
    static const struct {
        const char *settings;
        const char *needs;
    } ROWS[] = {
        {"{'Validator':{'Name':'token','GroupScorePolicy':'min'}}", ""},
        {"{'Interactive':null}", ""},
        {"{'Validator':{'GroupScorePolicy':'sum'}}", "gradefs"},
        {"{'Validator':{'Name':'icpc'}}", "gradefs"},
        {"{'VerdictRule':'worst'}", "gradefs"},
        {"{'StopRule':'run'}", "gradefs"},
        {"{'Cases':[{'Name':'a','Policy':'min','Cases':[{'Name':'a'}]}]}", "gradefs"},
        {"{'Interactive':{'Main':'Main'},'Validator':{'Name':'literal'}}", "libinteractive"},
        {"{'IncludeWith':'a'}", "include"},
        {"{'Cases':[{'Name':'a','Cases':[{'Name':'a','Arguments':['b']}]}]}", "case-arguments"},
        {"{'Cases':[{'Name':'a','Grading':{},'Cases':[{'Name':'a'}]}]}", "graders"},
        {"{'Validator':{'Name':'icpc-custom','Lang':'c','Files':['validator/a.c'],'Passes':2}}", "gradefs multi-pass"},
        {"{'Validator':{'Name':'icpc-custom','Lang':'sh','Files':['validator/run']}}", "gradefs validator-scripts"},
        {"{'Languages':['cpp']}", "gradefs submission-limits"},
        {"{'Validator':{'Name':'custom','Lang':'py3','Data':['a.txt']}}", "gradefs validator-data"},
        {"{'Validator':{'Name':'icpc'},'Cases':[{'Name':'a','Cases':[{'Name':'a','FullScore':50,'MaxScore':100}]}]}",
         "gradefs shared-points"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        g_autoptr(Problem) problem = open_settings(ROWS[i].settings, NULL);
        g_autofree char *needs = g_strjoinv(" ", problem->needs);
        g_assert_cmpstr(needs, ==, ROWS[i].needs);
    }
}

static void test_settings_cannot_point_outside_the_version(void)
{
    static const char *const BAD[] = {
        "{'Cases':[{'Name':'a','Cases':[{'Name':'../../a'}]}]}",
        "{'Validator':{'Name':'custom','Lang':'x/../../y'}}",
        "{'Validator':{'Name':'icpc-custom','Lang':'py3','Files':['../v.py']}}",
        "{'Validator':{'Name':'icpc-custom','Lang':'py3','Files':['/v.py']}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(open_settings(BAD[i], &error));
        g_assert_error(error, GRADEFS_ERROR, ERROR_INVALID);
    }
}

static void test_inline_problem_gets_defaults_and_caps(void)
{
    g_autoptr(Scratch) store = scratch_new();
    g_auto(Fraction) weight;
    mpq_init(weight);
    g_autoptr(Problem) problem =
        from_inline("{'cases':{'b':{'in':'1 ','out':'2','weight':2.5},'a.1':{'in':'','validator_stderr':'no'}},"
                    "'limits':{'TimeLimit':'1m','MemoryLimit':'64MiB','ExtraWallTime':'5s'}}",
                    store, weight, NULL);
    g_assert_cmpint(mpq_cmp_ui(weight, 7, 2), ==, 0);
    g_assert_cmpstr(problem->plan.groups[0].name, ==, "a");
    g_assert_cmpint(problem->validator.kind, ==, VALIDATOR_TOKEN_CASELESS);
    g_assert_cmpint(problem->limits.time, ==, 10 * SECOND);
    g_assert_cmpint(problem->limits.extra_wall_time, ==, 0);
    g_assert_cmpint(problem->limits.memory, ==, 64 * MIB);
    assert_file(problem, "cases/b.in", "1 ");
    assert_file(problem, "cases/a.1.out", "");
    assert_file(problem, "cases/a.1.expected-failure", "no");
}

static void test_inline_problem_keeps_its_validator(void)
{
    g_autoptr(Scratch) store = scratch_new();
    g_autoptr(Problem) problem =
        from_inline("{'cases':{'a':{}},'validator':{'name':'custom','group_score_policy':'min',"
                    "'custom_validator':{'source':'print(1)','language':'py3'}}}",
                    store, NULL, NULL);
    g_assert_cmpint(problem->plan.groups[0].policy, ==, POLICY_MIN);
    assert_file(problem, problem->validator.files[0], "print(1)");
}

static void test_bad_inline_problem_is_refused_and_leaves_no_version(void)
{
    static const char *const ROWS[][2] = {
        {"{}", "no cases"},
        {"{'cases':{'a':{'weight':0}}}", "add up to 0"},
        {"{'cases':{'a':{'weight':-1}}}", "weight of case"},
        {"{'cases':{'../a':{}}}", "cannot name a case"},
        {"{'cases':{'a':{'in':1}}}", "must be like"},
        {"{'cases':{'a':{}},'validator':{'name':'diff'}}", "unknown validator"},
        {"{'cases':{'a':{}},'validator':{'name':'custom'}}", "custom_validator"},
        {"{'cases':{'a':{}},'interactive':{}}", "libinteractive"},
    };
    g_autoptr(Scratch) store = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(from_inline(ROWS[i][0], store, NULL, &error));
        assert_contains(error->message, ROWS[i][1]);
    }
    g_auto(GStrv) left = file_list(store, NULL);
    g_assert_null(left[0]);
}

static void test_version_names_the_content(void)
{
    g_autoptr(Scratch) store = scratch_new();
    g_autoptr(Problem) one = from_inline("{'cases':{'a':{'in':'12','out':'3'},'b':{}}}", store, NULL, NULL);
    g_autoptr(Problem) same = from_inline("{'cases':{'b':{},'a':{'out':'3','in':'12'}}}", store, NULL, NULL);
    g_autoptr(Problem) other = from_inline("{'cases':{'a':{'in':'1','out':'23'},'b':{}}}", store, NULL, NULL);
    g_assert_true(problem_is_version(one->version));
    g_assert_cmpstr(one->version, ==, same->version);
    g_assert_cmpstr(one->version, !=, other->version);
    scratch_write(one->folder, "cases/a.out", "4");
    g_autofree char *altered = snapshot_hash(one->folder, NULL);
    g_assert_cmpstr(altered, !=, one->version);
}

static void test_packed_version_unpacks_byte_for_byte(void)
{
    g_autoptr(Scratch) here = scratch_new(), there = scratch_new();
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(Problem) sent = from_inline("{'cases':{'año 1':{'in':'1 \\r\\n\\u0000','out':'3'}}}", here, NULL, NULL);
    g_autofree char *archive = g_build_filename(here, "sent.tar.gz", NULL);
    g_auto(Fd) fd = open(archive, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    gint64 size;
    g_assert_true(snapshot_pack(sent, fd, &size, NULL));
    g_autoptr(Problem) received = snapshot_unpack(archive, VERSION, settings, there, NULL);
    g_assert_cmpstr(received->version, ==, VERSION);
    g_autofree char *hash = snapshot_hash(received->folder, NULL);
    g_assert_cmpstr(hash, ==, sent->version);

    settings->max_package = size - 1;
    g_autoptr(GError) error = NULL;
    g_assert_null(snapshot_unpack(archive, sent->version, settings, there, &error));
    g_assert_error(error, GRADEFS_ERROR, ERROR_TOO_BIG);
}

static void test_stage_left_by_a_crash_is_swept_and_a_live_one_is_not(void)
{
    g_autoptr(Scratch) store = scratch_new();
    g_autoptr(Stage) live = stage_new(store, NULL);
    scratch_write(store, ".staging/dead/cases/1.in", "1");
    stage_free(stage_new(store, NULL));
    g_autofree char *dead = g_build_filename(store, ".staging", "dead", NULL);
    g_assert_false(g_file_test(dead, G_FILE_TEST_EXISTS));
    g_assert_true(g_file_test(live->path, G_FILE_TEST_IS_DIR));
}

#define BYTES(text) text, sizeof(text) - 1

static void test_text_is_normalised_and_binary_is_not(void)
{
    static const struct {
        Normalisation how;
        const char *raw;
        size_t raw_size;
        const char *clean;
        size_t clean_size;
    } ROWS[] = {
        {NORMALISE_OMEGAUP, BYTES("\xef\xbb\xbfx \t\r\n y\xc2\xa0\rz"), BYTES("x\n y\nz\n")},
        {NORMALISE_OMEGAUP, BYTES("\xff\xfex\0\r\0\n\0"), BYTES("x\n")},
        {NORMALISE_OMEGAUP, BYTES("\0\0\xfe\xff\0\0\0x"), BYTES("x\n")},
        {NORMALISE_OMEGAUP, BYTES("voil\xc3\xa0\n\n"), BYTES("voil\xc3\xa0\n\n")},
        {NORMALISE_OMEGAUP, BYTES(""), BYTES("")},
        {NORMALISE_OMEGAUP, BYTES("x \r\n\0"), BYTES("x \r\n\0")},
        {NORMALISE_OMEGAUP, BYTES("\x89PNG \r\n"), BYTES("\x89PNG \r\n")},
        {NORMALISE_LINE_ENDS, BYTES("\xef\xbb\xbfx \r\ny "), BYTES("x \ny ")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        g_autoptr(GBytes) clean = normalise(g_bytes_new(ROWS[i].raw, ROWS[i].raw_size), ROWS[i].how);
        g_assert_cmpmem(g_bytes_get_data(clean, NULL), g_bytes_get_size(clean), ROWS[i].clean, ROWS[i].clean_size);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(gitservers_settings_are_read_in_file_order);
    ADD_TEST(unlimited_memory_is_what_omegaups_runners_allow);
    ADD_TEST(needs_follow_from_the_features_used);
    ADD_TEST(settings_cannot_point_outside_the_version);
    ADD_TEST(inline_problem_gets_defaults_and_caps);
    ADD_TEST(inline_problem_keeps_its_validator);
    ADD_TEST(bad_inline_problem_is_refused_and_leaves_no_version);
    ADD_TEST(version_names_the_content);
    ADD_TEST(packed_version_unpacks_byte_for_byte);
    ADD_TEST(stage_left_by_a_crash_is_swept_and_a_live_one_is_not);
    ADD_TEST(text_is_normalised_and_binary_is_not);
    return g_test_run();
}
