/* How each kind of validator program is called, and how its answer is read. A new kind is a new row. */
#pragma once

#include "runner/judge/trial.h"

/* Where a managed process finds its FIFOs, `in` and `out`. The manager finds them here too, after the process's number.
 */
#define MANAGER_FIFOS "/fifo"

typedef struct {
    /* Adds the arguments, and the files of the working folder. `submission` is how the submission ended. */
    void (*prepare)(ValidatorCall *call, const Meta *submission);

    /* Once it has run, sets the verdict and the score. An answer that makes no sense is VE; false is a fault of ours.
     */
    bool (*read)(const ValidatorCall *call, CaseOutcome *outcome, GError **error);

    bool takes_output_file;  /* `prepare` lays the submission's output down, so it is not the standard input */
    const char *leaves_file; /* in which an interactor that accepts leaves an output still to be checked; or NULL */
} Convention;

/* NULL for a built-in validator. */
const Convention *convention_for(ValidatorKind kind);

/* Makes the start of what a validator said the case's message. */
void convention_set_message(CaseOutcome *outcome, GBytes *said);

/* Makes the case VE: "The validator DID.", then whatever it said. */
void convention_blame(CaseOutcome *outcome, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lays down data.in and data.out. A missing answer is an empty file. */
void convention_add_case_files(ValidatorCall *call);
