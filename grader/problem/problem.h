/* The one problem model, whatever package it came from.
 *
 * A problem version is an immutable folder, STORE/VERSION/, named by a 40-digit hash of its content. It holds what a
 * runner gets: settings.json, cases/NAME.in, cases/NAME.out and any validator. A Problem is that folder, read.
 * It is reference-counted and may be shared between threads. */
#pragma once

#include "grader/score/plan.h"

typedef struct {
    gint64 time, extra_wall_time, overall_wall_time; /* microseconds; an overall limit of 0 is none */
    gint64 memory, output;                           /* bytes */
} Limits;

typedef enum {
    VALIDATOR_TOKEN,
    VALIDATOR_TOKEN_CASELESS,
    VALIDATOR_TOKEN_NUMERIC,
    VALIDATOR_LITERAL,
    VALIDATOR_CUSTOM,           /* omegaUp's calling convention */
    VALIDATOR_ICPC,             /* the ICPC default validator, with `flags` */
    VALIDATOR_ICPC_CUSTOM,      /* ICPC's calling convention: exit 42 or 43 */
    VALIDATOR_ICPC_INTERACTIVE, /* the same, joined to the submission by pipes */
} ValidatorKind;

typedef struct {
    ValidatorKind kind;
    double tolerance;    /* token-numeric */
    GStrv *flags;        /* the ICPC kinds: each case's arguments, by index in the plan; else NULL */
    double *full_scores; /* an ICPC program that gives scores: by index, the score.txt that is full marks; else NULL */
    char *language;      /* a program's language id */
    GStrv files;         /* a program's sources and headers, relative to the folder; the main one first */
    Limits limits;       /* a program's */
    bool timed;          /* a program's wall time counts against the problem's overall limit */
} Validator;

/* Which runners would judge it correctly. */
typedef enum {
    AUDIENCE_ANY,
    AUDIENCE_GRADEFS, /* it uses gradefs's own additions */
    AUDIENCE_OMEGAUP, /* libinteractive; only the bridge brings these */
} Audience;

typedef struct {
    char *folder;
    char version[41];
    Plan plan;
    Limits limits;
    Validator validator;
    bool slow;
    Audience audience;
} Problem;

/* Reads a version's folder; its last component is the version. */
Problem *problem_open(const char *folder, GError **error);
/* The same for a folder that does not bear its version's name yet. */
Problem *problem_open_as(const char *folder, const char *version, GError **error);
Problem *problem_ref(Problem *problem);
void problem_unref(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_unref)

/* The path of a case's file; `suffix` is ".in" or ".out". */
char *problem_case_path(const Problem *problem, size_t index, const char *suffix);

/* By the names in settings.json: "token", "token-caseless", ..., "icpc". */
const char *validator_kind_name(ValidatorKind kind);
bool validator_kind_parse(const char *name, ValidatorKind *kind);

/* Whether the validator is a program of the package's; and whether it is one of the ICPC kinds. */
bool validator_is_program(ValidatorKind kind);
bool validator_is_icpc(ValidatorKind kind);

/* Whether the text is 40 lower-case hex digits. */
bool problem_is_version(const char *text);
