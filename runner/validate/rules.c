/* The validators as a table, and the ICPC default validator's flags. */
#include "runner/validate/rules.h"

#include <float.h>
#include <math.h>

#include "grader/base/error.h"
#include "runner/validate/number.h"

static const bool OMEGAUP_SPACES[256] = {['\t' ... '\r'] = true, [0x1c ... ' '] = true};
static const bool C_SPACES[256] = {['\t' ... '\r'] = true, [' '] = true};
static const bool NOT_NUMERALS[256] = {[0 ... ','] = true, ['/'] = true, [':' ... 255] = true};

static const Rules RULES[] = {
    [VALIDATOR_TOKEN] = {OMEGAUP_SPACES, .unicode = true},
    [VALIDATOR_TOKEN_CASELESS] = {OMEGAUP_SPACES, .unicode = true, .caseless = true},
    [VALIDATOR_TOKEN_NUMERIC] = {NOT_NUMERALS, .only_numerals = true, .numbers = NUMBERS_OMEGAUP},
    [VALIDATOR_LITERAL] = {OMEGAUP_SPACES, .unicode = true},
    [VALIDATOR_ICPC] = {C_SPACES, .caseless = true, .absolute = -1, .relative = -1},
    [VALIDATOR_LINES] = {C_SPACES, .by_line = true, .absolute = -1, .relative = -1},
};

static const struct {
    const char *name;
    bool absolute, relative;
} TOLERANCE_FLAGS[] = {
    {"float_tolerance", true, true},
    {"float_absolute_tolerance", true, false},
    {"float_relative_tolerance", false, true},
};

static bool apply_tolerance(Rules *rules, const char *flag, const char *argument, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TOLERANCE_FLAGS); i++) {
        if (!g_str_equal(flag, TOLERANCE_FLAGS[i].name))
            continue;
        double tolerance;
        if (!argument || !number_parse(argument, &tolerance) || tolerance < 0)
            return fail(error, ERROR_INVALID, "The validator flag %s needs a number, 0 or more, as in: %s 1e-6", flag,
                        flag);
        rules->numbers = NUMBERS_ICPC;
        rules->absolute = TOLERANCE_FLAGS[i].absolute ? tolerance : rules->absolute;
        rules->relative = TOLERANCE_FLAGS[i].relative ? tolerance : rules->relative;
        return true;
    }
    return fail(error, ERROR_INVALID,
                "The default validator has no flag \"%s\". It takes case_sensitive, space_change_sensitive, "
                "float_tolerance, float_absolute_tolerance and float_relative_tolerance.",
                flag);
}

static bool apply_flags(Rules *rules, GStrv flags, GError **error)
{
    for (; flags && *flags; flags++) {
        if (g_str_equal(*flags, "case_sensitive"))
            rules->caseless = false;
        else if (g_str_equal(*flags, "space_change_sensitive"))
            rules->exact_space = true;
        else if (rules->by_line && g_str_equal(*flags, "skip_blank_lines"))
            rules->skips_blank_lines = true;
        else if (apply_tolerance(rules, flags[0], flags[1], error))
            flags++;
        else
            return false;
    }
    return true;
}

bool rules_for(const Comparison *how, Rules *rules, GError **error)
{
    g_assert(how->kind < G_N_ELEMENTS(RULES) && RULES[how->kind].separates);
    *rules = RULES[how->kind];
    if (rules->numbers == NUMBERS_OMEGAUP) {
        rules->absolute = 1.5 * how->tolerance;
        rules->relative = how->tolerance;
    }
    return !validator_is_addition(how->kind) || apply_flags(rules, how->flags, error);
}

static bool omegaup_accepts(const Rules *rules, double a, double b)
{
    double distance = fabs(a - b);
    if (a == b || distance <= rules->absolute)
        return true;
    if (a == 0 || b == 0 || distance < DBL_MIN)
        return distance <= rules->relative * DBL_MIN;
    return distance / fmax(fabs(a), fabs(b)) <= rules->relative;
}

bool rules_accept_numbers(const Rules *rules, const double *expected, const double *output)
{
    if (!expected || !output)
        return !expected && !output && rules->numbers == NUMBERS_OMEGAUP;
    if (rules->numbers == NUMBERS_OMEGAUP)
        return omegaup_accepts(rules, *expected, *output);
    double distance = fabs(*expected - *output);
    return distance <= rules->absolute || distance <= rules->relative * fabs(*expected);
}
