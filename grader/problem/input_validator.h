/* The programs by which an author checks a package's inputs. They change no mark, so a reader only notes their names,
 * and whatever is wrong with one shows when `gradefs verify` runs it. */
#pragma once

#include "grader/problem/package.h"

/* How one is called, and how it says that an input is valid. Each gets the input on its standard input. */
typedef enum {
    INPUT_ICPC,    /* exit status 42 */
    INPUT_TESTLIB, /* exit status 0 */
    INPUT_CMS,     /* the input's path comes before its arguments; exit status 0 */
    INPUT_OMEGAUP, /* as a custom validator, which prints 1 */
} InputConvention;

typedef struct {
    InputConvention convention;
    char *name;     /* of its source or folder in the package */
    char *language; /* if the package states it; else NULL */
    char *obstacle; /* why gradefs cannot run it, as a sentence; or NULL */
} InputValidator;

/* Adds one to the package, which owns it. */
InputValidator *input_validator_add(Package *package, InputConvention convention, const char *name,
                                    const char *language);
void input_validator_free(void *data);

/* What it gets for a case whose `input_arguments` are these; NULL if it does not check that case. */
GStrv input_validator_arguments(const InputValidator *validator, const json_t *stated);
