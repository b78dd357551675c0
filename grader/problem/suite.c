/* The table of the kinds of suite. */
#include "grader/problem/suite.h"

#define ONE_BY_ONE " one-by-one"

static const struct {
    const char *name;
    const char *need;
    const char *test_files; /* a regular expression for the name from the suite's folder, or NULL */
} KINDS[SUITE_KINDS] = {
    [SUITE_PYTEST] = {"pytest", "pytest", "(^|/)([Tt]est[^/]*|[^/]*_test)\\.py$"},
    [SUITE_JUNIT] = {"junit", "junit", "(^|/)(Test[^/]*|[^/]*Tests?)\\.java$"},
    [SUITE_SCRIPT] = {"script", NULL, "^" SUITE_SCRIPT_FILE "$"},
    [SUITE_DRIVER] = {"driver"},
    [SUITE_GRADESCOPE] = {"gradescope"},
};

static const char *const FOLDERS[] = {"visible", "hidden", "autograder"};

char *suite_text(const Suite *suite)
{
    return g_strconcat(KINDS[suite->kind].name, " ", suite->folder, suite->one_by_one ? ONE_BY_ONE : "", NULL);
}

bool suite_parse(Suite *suite, const char *text)
{
    for (SuiteKind kind = 0; text && kind < SUITE_KINDS; kind++) {
        for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
            *suite = (Suite){kind, FOLDERS[i], g_str_has_suffix(text, ONE_BY_ONE)};
            g_autofree char *candidate = suite_text(suite);
            if (g_str_equal(text, candidate))
                return true;
        }
    }
    return false;
}

const char *suite_kind_name(SuiteKind kind)
{
    return KINDS[kind].name;
}

const char *suite_need(SuiteKind kind)
{
    return KINDS[kind].need;
}

bool suite_is_test_file(SuiteKind kind, const char *name)
{
    return KINDS[kind].test_files && g_regex_match_simple(KINDS[kind].test_files, name, 0, 0);
}
