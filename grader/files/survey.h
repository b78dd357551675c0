/* What a set of files is, by their names: its language, and what it needs of a runner. Plain functions; any thread. */
#pragma once

#include "grader/files/fileset.h"
#include "grader/problem/problem.h"

/* What a runner announces if it takes a set of files, and if it has make. */
#define FEATURE_PROJECT "project"
#define FEATURE_MAKE "make"

/* Why files make up no single program. Such work needs a person's look. */
typedef enum {
    PROGRAM_FAULT_NONE,
    PROGRAM_FAULT_NO_PROGRAM,
    PROGRAM_FAULT_TWO_PROGRAMS,
} ProgramFault;

/* The member of a CE result that holds "no-program" or "two-programs". */
#define PROGRAM_FAULT_MEMBER "program_fault"
const char *program_fault_name(ProgramFault fault);

typedef struct {
    char *language;  /* its id, which is "cat" for outputs; NULL if there is a fault */
    bool needs_make; /* besides a runner that takes several files, as every set does */
    ProgramFault fault;
    char *message; /* the fault, for the author; it names the files */
} Survey;

/* `extensions` maps each lower-case extension to a language id. `problem`, or NULL, settles which of two languages is
 * meant. So does `entry`, or NULL: the name of a file that a person chose as the entry point. */
Survey survey_files(const FileSet *files, GHashTable *extensions, const Problem *problem, const char *entry);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* The language id of a source, such as sum.py, SUM.PY.txt or sum.ipynb; NULL for any other file. Borrowed. */
const char *survey_language_of(const char *name, GHashTable *extensions);

/* Whether an exercise's own `build` runs make, whatever is submitted. */
bool survey_problem_runs_make(const Problem *problem);

/* The Makefile nearest to the top, or NULL. Borrowed. */
const char *survey_makefile(const FileSet *files);
