/* The one problem model, whatever package it came from.
 *
 * A problem version is an immutable folder, STORE/VERSION/, named by a 40-digit hash of its content. It holds what a
 * runner gets: settings.json, cases/NAME.in, cases/NAME.out and any validator. A Problem is that folder, read.
 * It is reference-counted and may be shared between threads. */
#pragma once

#include "grader/problem/exercise.h"
#include "grader/problem/language_rules.h"
#include "grader/problem/validator.h"
#include "grader/score/plan.h"

/* A version's folder of files that are laid over submissions. Each subfolder is for one language, by its id or else its
 * suffix; `default` is for the rest. */
#define PROBLEM_INCLUDE "include"

/* Its folder for libinteractive: the interface, and the source of the setter's program. */
#define PROBLEM_INTERACTIVE "interactive"

typedef struct {
    gint64 time, extra_wall_time, overall_wall_time; /* microseconds; an overall limit of 0 is none */
    gint64 memory, output;                           /* bytes */
} Limits;

typedef struct {
    ValidatorKind kind;
    double tolerance; /* token-numeric */
    char *language;   /* a program's language id */
    GStrv files;      /* a program's sources and headers, relative to the folder; the main one first */
    GStrv data;       /* its other files, which it finds beside itself and in its working folder; or NULL */
    Limits limits;    /* a program's */
    bool timed;       /* a program's wall time counts against the problem's overall limit */
    int passes;       /* the most times that it may have a submission run on one case; 0 unless it is multi-pass */
    int processes;    /* of the submission, that a manager talks to */
    bool uses_fifos;  /* they get the FIFOs' paths as arguments, not as their standard streams */
} Validator;

#define MAX_PASSES 1000

/* Whether the first of a program's files is a script `build` or `run`, which then stand in for a compiler. */
bool program_has_scripts(GStrv files);

#define MAX_MANAGED_PROCESSES 16

typedef struct {
    char *folder;
    char version[41];
    Plan plan;
    Limits limits;
    Validator validator;
    Validator checker;              /* of what a testlib interactor wrote; its `files` are NULL if there is none */
    Validator grader;               /* ICPC's, for groups with a `grading`; its `files` are NULL if there is none */
    char *input_file, *output_file; /* in a program's working folder; NULL for its standard stream */
    GStrv defines;                  /* macros that a C, C++ or Pascal submission is compiled with; or NULL */
    Exercise *exercise;             /* NULL unless it is one */
    CaseSetup *setups;              /* one for each case, in an exercise or if any has arguments or files; else NULL */
    char *saved_as;                 /* with include/: the name of a lone source, without its extension; else NULL */
    json_t *interactive;            /* libinteractive's glue, as settings.json has it; else NULL */
    GStrv languages;                /* the ids and extensions of those that it accepts; NULL for all */
    LanguageRules language_rules;
    gint64 code_limit; /* bytes of source; 0 for none */
    bool slow;
    GStrv own_languages; /* of its own programs, besides the validator */
    GStrv needs;         /* of a runner: "gradefs" (more than omegaUp's runners do), and any PROBLEM_FEATURES */
} Problem;

/* Reads a version's folder; its last component is the version. */
Problem *problem_open(const char *folder, GError **error);
/* The same for a folder that does not bear its version's name yet. */
Problem *problem_open_as(const char *folder, const char *version, GError **error);
Problem *problem_ref(Problem *problem);
void problem_unref(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_unref)

/* For a problem that is not yet shared: keeps only the cases for which `kept` is true, of which there must be one.
 * What tied the groups together goes too: dependencies, graders and the stop rule. The worst verdict is the run's. */
void problem_narrow(Problem *problem, const bool *kept);

/* The path of a case's file; `suffix` is ".in" or ".out". */
char *problem_case_path(const Problem *problem, size_t index, const char *suffix);

/* How outputs are checked, for people: "validator token", or an exercise's "compare exact". */
char *problem_check_text(const Problem *problem);

/* Whether it takes only outputs, and no program. */
bool problem_takes_only_outputs(const Problem *problem);

/* What a run is worth unless a request, flag or contest says otherwise: an exercise's points, or 1. */
void problem_points(const Problem *problem, mpq_t points);

/* Why the problem does not accept a source of this size, in the language with this id and extension; or NULL. */
char *problem_objection(const Problem *problem, const char *language, const char *extension, gint64 size);

/* Words for what a version may use that runners of the first release would misjudge. NULL-terminated. */
extern const char *const PROBLEM_FEATURES[];

/* Whether the text is 40 lower-case hex digits. */
bool problem_is_version(const char *text);
