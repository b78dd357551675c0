/* The table of the kinds of validator. */
#include "grader/problem/validator.h"

#include <glib.h>

static const struct {
    const char *name;
    bool is_program, is_addition, is_interactive;
    const char *need;
} KINDS[VALIDATOR_KIND_COUNT] = {
    [VALIDATOR_TOKEN] = {"token"},
    [VALIDATOR_TOKEN_CASELESS] = {"token-caseless"},
    [VALIDATOR_TOKEN_NUMERIC] = {"token-numeric"},
    [VALIDATOR_LITERAL] = {"literal"},
    [VALIDATOR_CUSTOM] = {"custom", .is_program = true},
    [VALIDATOR_ICPC] = {"icpc", .is_addition = true},
    [VALIDATOR_ICPC_CUSTOM] = {"icpc-custom", .is_program = true, .is_addition = true},
    [VALIDATOR_ICPC_INTERACTIVE] = {"icpc-interactive", .is_program = true, .is_addition = true,
                                    .is_interactive = true},
    [VALIDATOR_LINES] = {"lines", .is_addition = true, .need = "lines"},
    [VALIDATOR_TESTLIB] = {"testlib", .is_program = true, .is_addition = true, .need = "testlib"},
    [VALIDATOR_TESTLIB_INTERACTIVE] = {"testlib-interactive", .is_program = true, .is_addition = true,
                                       .is_interactive = true, .need = "testlib"},
    [VALIDATOR_CMS] = {"cms", .is_program = true, .is_addition = true, .need = "cms"},
    [VALIDATOR_CMS_MANAGER] = {"cms-manager", .is_program = true, .is_addition = true, .is_interactive = true,
                               .need = "cms"},
    [VALIDATOR_TERRY] = {"terry", .is_program = true, .is_addition = true, .need = "terry"},
    [VALIDATOR_DMOJ] = {"dmoj", .is_program = true, .is_addition = true, .need = "dmoj"},
};

const char *validator_kind_name(ValidatorKind kind)
{
    return KINDS[kind].name;
}

bool validator_kind_parse(const char *name, ValidatorKind *kind)
{
    for (int i = 0; i < VALIDATOR_KIND_COUNT; i++) {
        if (g_ascii_strcasecmp(name, KINDS[i].name) == 0) {
            *kind = i;
            return true;
        }
    }
    return false;
}

char *validator_kind_list(void)
{
    GString *list = g_string_new(KINDS[0].name);
    for (int i = 1; i < VALIDATOR_KIND_COUNT; i++)
        g_string_append_printf(list, ", %s", KINDS[i].name);
    return g_string_free(list, FALSE);
}

bool validator_is_program(ValidatorKind kind)
{
    return KINDS[kind].is_program;
}

bool validator_is_addition(ValidatorKind kind)
{
    return KINDS[kind].is_addition;
}

bool validator_is_interactive(ValidatorKind kind)
{
    return KINDS[kind].is_interactive;
}

const char *validator_need(ValidatorKind kind)
{
    return KINDS[kind].need;
}
