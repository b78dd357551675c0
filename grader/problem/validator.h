/* The kinds of validator, as settings.json names them. runner/judge/conventions.c says how each is called. */
#pragma once

#include <stdbool.h>

typedef enum {
    VALIDATOR_TOKEN,
    VALIDATOR_TOKEN_CASELESS,
    VALIDATOR_TOKEN_NUMERIC,
    VALIDATOR_LITERAL,
    VALIDATOR_CUSTOM,              /* omegaUp's calling convention */
    VALIDATOR_ICPC,                /* the ICPC default validator, with each case's flags */
    VALIDATOR_ICPC_CUSTOM,         /* ICPC's calling convention: exit 42 or 43 */
    VALIDATOR_ICPC_INTERACTIVE,    /* the same, joined to the submission by pipes */
    VALIDATOR_LINES,               /* line by line and then by token, with each case's flags */
    VALIDATOR_TESTLIB,             /* checker INPUT OUTPUT ANSWER */
    VALIDATOR_TESTLIB_INTERACTIVE, /* interactor INPUT OUTPUT ANSWER, joined by pipes; then any checker of its OUTPUT */
    VALIDATOR_CMS,                 /* checker INPUT ANSWER OUTPUT, which prints the score */
    VALIDATOR_CMS_MANAGER,         /* it talks to each of the submission's processes over two FIFOs */
    VALIDATOR_TERRY,               /* checker INPUT OUTPUT, which prints JSON with the score */
    VALIDATOR_DMOJ,                /* a Python module, which support/dmoj_checker.py calls */
    VALIDATOR_KIND_COUNT,
} ValidatorKind;

/* Flags of a case that change how a validator's number is read: see runner/judge/testlib.c and conventions.c. */
#define TESTLIB_HYDRO_POINTS "hydro_points"
#define CMS_THRESHOLD "threshold"

/* By the names in settings.json, in any letter case: "token", "token-caseless", ..., "icpc". */
const char *validator_kind_name(ValidatorKind kind);
bool validator_kind_parse(const char *name, ValidatorKind *kind);

/* Every name, with commas between. */
char *validator_kind_list(void);

/* Whether the validator is a program of the package's; and whether it is an addition to omegaUp's kinds, which has
 * Flags and lists its Files. */
bool validator_is_program(ValidatorKind kind);
bool validator_is_addition(ValidatorKind kind);

/* Whether it runs together with the submission. */
bool validator_is_interactive(ValidatorKind kind);

/* The word of PROBLEM_FEATURES that it needs, or NULL if runners of the first release have it. */
const char *validator_need(ValidatorKind kind);
