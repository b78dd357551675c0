/* One case of one submission, and one call of the problem's validator about it. */
#pragma once

#include "grader/base/file.h"
#include "runner/build/compiler.h"
#include "runner/judge/artifacts.h"

/* One run of the submission in a multi-pass problem. */
typedef struct {
    int input;         /* in place of the case's own; -1 in the first pass */
    FileSet *feedback; /* what the validator left in the pass before, by names that begin "feedback/" */
    Sandbox *again;    /* the validator's, once it has asked for another pass */
} Pass;

typedef struct {
    const Problem *problem;
    size_t index;
    const char *language; /* the submission's */
    Artifacts *artifacts;
    Pulse pulse;
    Pass *pass;     /* NULL unless the problem is multi-pass */
    GBytes *source; /* the submission's; NULL for a project */
} Trial;

const PlanCase *trial_case(const Trial *trial);

/* Opens a case's ".in" or ".out" file; -1 on failure. */
int trial_open(const Trial *trial, const char *suffix, GError **error);

typedef struct {
    const Trial *trial;
    Sandbox *sandbox; /* the validator's, which afterwards holds the files that it wrote */
    int capture;      /* gets what it prints */
    int output;       /* holds what the submission printed; 0 while it has yet to run */

    /* A convention adds to these two. */
    GStrvBuilder *arguments;
    GArray *files; /* of SandboxFile, for its working folder */

    Fd input, answer; /* the case's; -1 for an answer that is missing */
    GStrv command;
    SandboxReport report;
} ValidatorCall;

ValidatorCall validator_call_new(const Trial *trial, Sandbox *sandbox, int capture);
void validator_call_clear(ValidatorCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ValidatorCall, validator_call_clear)

bool validator_call_open_case(ValidatorCall *call, GError **error);

/* The name is borrowed; the call takes its own reference to any bytes. Of two files with one name, the later wins. */
void validator_call_add_file(ValidatorCall *call, const char *name, SandboxData data);
