/* The kinds of validator, as settings.json names them. runner/judge/conventions.c says how each is called. */
#pragma once

#include <stdbool.h>

typedef enum {
    VALIDATOR_TOKEN,
    VALIDATOR_TOKEN_CASELESS,
    VALIDATOR_TOKEN_NUMERIC,
    VALIDATOR_LITERAL,
    VALIDATOR_CUSTOM,           /* omegaUp's calling convention */
    VALIDATOR_ICPC,             /* the ICPC default validator, with each case's flags */
    VALIDATOR_ICPC_CUSTOM,      /* ICPC's calling convention: exit 42 or 43 */
    VALIDATOR_ICPC_INTERACTIVE, /* the same, joined to the submission by pipes */
    VALIDATOR_KIND_COUNT,
} ValidatorKind;

/* By the names in settings.json, in any letter case: "token", "token-caseless", ..., "icpc". */
const char *validator_kind_name(ValidatorKind kind);
bool validator_kind_parse(const char *name, ValidatorKind *kind);

/* Every name, with commas between. */
char *validator_kind_list(void);

/* Whether the validator is a program of the package's; and whether it is one of the ICPC kinds. */
bool validator_is_program(ValidatorKind kind);
bool validator_is_icpc(ValidatorKind kind);
