/* Scoring a case's output, with a built-in validator or with the problem's own program.
 *
 * A Checker belongs to one Judge. It starts a second sandbox when a problem first needs one, and holds on to the
 * latest problem's compiled validator. A false return is a fault of ours or of the problem, and ends the run as JE. */
#pragma once

#include "runner/judge/pipes.h"
#include "runner/judge/trial.h"

typedef struct Checker Checker;

Checker *checker_new(const Settings *settings, const Languages *languages, Compiler *compiler);
void checker_free(Checker *checker);

/* The sources of one of the problem's own programs, ready for the compiler. */
Project *checker_project(const Problem *problem, const Validator *validator, const Languages *languages,
                         GError **error);

/* Comes before a submission's cases. */
bool checker_load(Checker *checker, const Problem *problem, Artifacts *artifacts, Pulse pulse, GError **error);

/* Comes after them, and fails if the compiled validator was damaged meanwhile. */
bool checker_check(Checker *checker, const Problem *problem, GError **error);

/* Scores the file `output`, of a program whose `outcome->meta` is OK. */
bool checker_score(Checker *checker, const Trial *trial, int output, CaseOutcome *outcome, GError **error);

/* Runs a submission, loaded in `sandbox`, against the interactor. Fills `report` and all of `outcome` but `errors`.
 * If the interactor leaves an output to be scored, that is put in the capture `output`, and the verdict is OK. */
bool checker_interact(Checker *checker, const Trial *trial, Sandbox *sandbox, const Program *submission, int output,
                      SandboxReport *report, CaseOutcome *outcome, GError **error);

/* Programs that run together: a manager in place 0, and after it a submission's processes, each with its pipes. */
typedef struct {
    size_t count;
    const Pipes *pipes[SANDBOX_MAX_GROUP];
    Sandbox *sandboxes[SANDBOX_MAX_GROUP];
    SandboxRun runs[SANDBOX_MAX_GROUP];
    SandboxReport reports[SANDBOX_MAX_GROUP];
} ManagedGroup;
G_STATIC_ASSERT(MAX_MANAGED_PROCESSES < SANDBOX_MAX_GROUP);

/* Puts the manager in its place, runs the group, and scores `outcome` as the manager says. The caller clears the
 * processes' reports. */
bool checker_manage(Checker *checker, const Trial *trial, ManagedGroup *group, CaseOutcome *outcome, GError **error);
