/* How each kind of validator program is called, and how its answer is read. A new kind is a new row. */
#pragma once

#include "runner/judge/trial.h"

typedef struct {
    /* Adds the arguments, and the files of the working folder. `submission` is how the submission ended. */
    void (*prepare)(ValidatorCall *call, const Meta *submission);

    /* Once it has run, sets the verdict and the score. An answer that makes no sense is VE; false is a fault of ours.
     */
    bool (*read)(const ValidatorCall *call, CaseOutcome *outcome, GError **error);
} Convention;

/* NULL for a built-in validator. */
const Convention *convention_for(ValidatorKind kind);

/* Makes the start of what a validator said the case's message. */
void convention_set_message(CaseOutcome *outcome, GBytes *said);
