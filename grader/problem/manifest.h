/* A problem's settings.json, in memory: what every package reader fills in, and what a Problem is made from.
 * manifest.c builds and writes it; manifest_read.c reads it. A Manifest belongs to one thread. */
#pragma once

#include "grader/base/settings.h"
#include "grader/problem/problem.h"

/* A choice that the package leaves to the defaults. */
#define UNSTATED (-1)

typedef struct {
    char *name;
    int policy; /* GroupPolicy, or UNSTATED for the manifest's */
    bool keep_going;
    GStrv after;        /* the names of earlier groups that must pass for it to be judged; or NULL */
    bool after_in_full; /* see PlanGroup */
    json_t *grading;    /* see PlanGroup */
} Group;

/* A program of the package, by the names of its files: in the package for a generator, else in the version. */
typedef struct {
    char *language;
    GStrv files, data; /* as in a Validator */
} ProgramFiles;

void program_files_clear(ProgramFiles *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramFiles, program_files_clear)

/* How the input of a case is made, where the package has none. */
typedef struct {
    const ProgramFiles *generator; /* one of the manifest's; or NULL */
    GStrv arguments;
    char *file;         /* that it writes the input to, or NULL for its standard output */
    bool prints_answer; /* on its standard error */
    char *text;         /* with no generator: the input itself, or NULL */
} Recipe;

typedef struct {
    char *name;
    Group *group;
    mpq_t weight;
    GStrv flags;                  /* or NULL for the manifest's */
    double full_score, max_score; /* see PlanCase; or UNSTATED */
    char *input, *output;         /* its files in the package. Either is NULL if the package has none. */
    Recipe recipe;
    json_t *input_arguments; /* for the input validators: words, or a mapping from their names to words; or NULL */
    CaseSetup setup;         /* outside an exercise, only its arguments and files */
} Case;

/* One file of a version, and where the package has it. */
typedef struct {
    char *name;      /* in the version's folder */
    char *source;    /* in the package; NULL makes an empty file */
    GBytes *content; /* if the reader has changed it, what to write in place of the source's; else NULL */
    bool is_case;    /* it is normalised as the package's cases are; any other file has only its line ends mended */
} VersionFile;

typedef struct {
    GPtrArray *groups, *cases;            /* in running order; a group's cases are consecutive */
    Limits limits;                        /* here and in validator_limits, 0 is "not stated" */
    int policy, verdict_rule, stop, slow; /* GroupPolicy, VerdictRule, StopRule and a boolean; or UNSTATED */
    json_t *interactive;                  /* see Problem. An author's lacks "Interfaces" until it is prepared. */
    Exercise *exercise;                   /* NULL unless it is one */
    GStrv languages;                      /* see Problem */
    LanguageRules language_rules;
    char *saved_as;                 /* see Problem */
    gint64 code_limit;              /* bytes */
    char *input_file, *output_file; /* see Problem */
    GStrv defines;                  /* see Problem */
    GPtrArray *generators;          /* of ProgramFiles, for the cases' recipes */
    GPtrArray *other_files;         /* of VersionFile: all but the cases' and settings.json */
    GPtrArray *warnings;            /* sentences about keys of an author's settings.json that have no effect */

    ValidatorKind validator;
    bool names_validator; /* settings.json does */
    double tolerance;
    GStrv flags;
    char *language;
    GStrv files, data; /* see Validator */
    Limits validator_limits;
    bool validator_timed;
    ProgramFiles checker; /* see Problem */
    ProgramFiles grader;  /* see Problem */
    int passes;           /* see Validator */
    int processes;        /* see Validator */
    bool uses_fifos;
} Manifest;

Manifest *manifest_new(void);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

Group *manifest_add_group(Manifest *manifest, const char *name);

/* Adds a case of weight 1. The name must be one that every door can carry. */
Case *manifest_add_case(Manifest *manifest, Group *group, const char *name);
bool manifest_check_name(const char *name, GError **error);

/* Adds a file that belongs to no case. The manifest owns it. */
VersionFile *manifest_add_file(Manifest *manifest, const char *name, const char *source);

/* Adds a generator, with no files yet. The manifest owns it. */
ProgramFiles *manifest_add_generator(Manifest *manifest);

/* A new list of every VersionFile but settings.json. Weighing, hashing and staging a package all go by this list. */
GPtrArray *manifest_files(const Manifest *manifest);

/* Refuses weights whose exact sum would take time out of proportion to their text. */
bool manifest_check_weights(const Manifest *manifest, GError **error);

/* Gives up the cases, leaving none. */
GPtrArray *manifest_take_cases(Manifest *manifest);

/* Sorts the cases and puts each in the group that its name gives, up to the first dot, as omegaUp does. */
void manifest_group_by_name(Manifest *manifest);

/* A new table of the cases, by name. */
GHashTable *manifest_index(const Manifest *manifest);

/* Gives whatever is not stated its default, `slow` and the validator's time limit aside. */
void manifest_complete(Manifest *manifest, Scoring scoring);

/* Of a completed manifest: a validator program's limits, omegaUp's `Slow`, and the text of settings.json. */
Limits manifest_validator_limits(const Manifest *manifest);
bool manifest_is_slow(const Manifest *manifest);
GBytes *manifest_text(const Manifest *manifest);

typedef enum {
    ORIGIN_PACKAGE, /* an author's file, in either dialect: likely slips are refused */
    ORIGIN_VERSION, /* a version's, ours or gitserver's: read as omegaUp's runner would */
} Origin;

Manifest *manifest_parse(GBytes *text, Origin origin, GError **error);

/* The limits and validator of omegaUp's inline problem. */
Manifest *manifest_from_inline(const json_t *input, GError **error);

/* The words for each enum in settings.json, NULL-terminated. */
extern const char *const POLICY_NAMES[], *const VERDICT_RULE_NAMES[], *const STOP_NAMES[];
