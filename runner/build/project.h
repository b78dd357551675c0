/* What a compiler is given: files under the names that their language needs, and the one that starts the program.
 *
 * project_arrange makes one from a submission, in steps that share a Sketch (sketch.h): mend the names, lay an
 * exercise's files over them, find the entry point, and add what the language needs. No process is started, so any
 * thread will do. A Project is reference-counted, and does not change once made. */
#pragma once

#include "grader/files/survey.h"
#include "runner/build/language.h"

typedef struct {
    const Language *language;
    FileSet *files;    /* all that is laid out for the compiler, and later lies beside the program */
    FileSet *data;     /* what the program finds in its working folder */
    GStrv sources;     /* what {sources} stands for; empty if the language's compiler has nothing to do */
    char *main;        /* the entry point's name among `files`; NULL if there is none */
    char *main_class;  /* Java's, or NULL */
    char *module;      /* Python's, if the entry point must be started as a module; else NULL */
    GStrv environment; /* NAME=VALUE, besides the language's */
    GStrv options;     /* for the compiler, after the language's; or NULL */

    char *build;            /* a shell command that builds it, or NULL */
    bool build_is_needed;   /* if that fails, the language's compiler is not tried */
    char *run;              /* a shell command that starts it, or NULL */
    bool is_library;        /* only unit tests run it, so it need not have a main */
    bool links_dynamically; /* whatever the language's command says */
    bool has_void_main;     /* its exit status means nothing */

    const char *note; /* for its author, or NULL */
    ProgramFault fault;
    char *refusal; /* the fault, for its author */
} Project;

typedef struct {
    const Language *language;
    const FileSet *files;
    const char *entry; /* the file that a person chose as the entry point, or NULL */

    /* An exercise's; each may be NULL. */
    const FileSet *provided;
    const char *main, *build, *run;
    bool is_library;
} ProjectRequest;

/* Files that make up no single program still give a Project, which has a fault. */
Project *project_arrange(const ProjectRequest *request);

/* One source, as a contest takes it: saved as Main.EXT, or after its public class. */
Project *project_of_source(const Language *language, GBytes *source);

/* A package's own program, whose entry point is known. `data`, or NULL, is left as it is. */
Project *project_of_program(const Language *language, const FileSet *code, const char *main, FileSet *data);

/* Has these macros (NULL for none) defined, if the language has macros. The last step in making a project. */
void project_define(Project *project, GStrv macros);

/* A package's own program that has the scripts `build` or `run`, in whatever language. */
Project *project_of_scripts(const FileSet *files);

Project *project_ref(Project *project);
void project_unref(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_unref)
