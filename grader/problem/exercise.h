/* What an exercise, the format for teachers, adds to the problem model. formats/exercise.c reads its package.
 *
 * Its version's folder holds, besides settings.json:
 *
 *     cases/NAME.in, cases/NAME.out   for every case; empty where the package has none
 *     cases/NAME.files/               put in the working folder
 *     cases/NAME.expect/              what the program must have written there
 *     provided/                       laid over a submission before it is built
 *     suites/                         the files of unit tests
 *     handout/                        all that a student may read: the statement, visible/ and starter/
 *
 * A case's name begins "visible." or "hidden.", and that is its group. */
#pragma once

#include "grader/score/plan.h"

#define EXERCISE_PROVIDED "provided"
#define EXERCISE_HANDOUT "handout"

typedef enum {
    COMPARE_TOKEN,
    COMPARE_EXACT,
    COMPARE_CASELESS,
    COMPARE_NUMBERS,
    COMPARE_ENDS_WITH,
    COMPARE_REGEX,
} CompareMode;

/* As exercise.yaml and settings.json spell them, NULL-terminated. */
extern const char *const COMPARE_NAMES[];

typedef struct {
    char *title;              /* NULL stands for the problem's name */
    mpq_t points;             /* a run's max_score, unless a request, flag or contest gives one */
    char *main, *build, *run; /* as the teacher wrote them, or NULL */
    CompareMode compare;
    double tolerance; /* of COMPARE_NUMBERS */
    bool keeps_prompts, any_exit_status;
    json_t *weights; /* a list of [pattern, weight], both texts, in the teacher's order */

    /* Of COMPARE_ENDS_WITH. Where one case's answer is the end of another's, the two words that meet there are a key.
     */
    json_t *joints;
} Exercise;

Exercise *exercise_new(void);
void exercise_free(Exercise *exercise);

/* The member "Exercise" of settings.json. */
json_t *exercise_json(const Exercise *exercise);
Exercise *exercise_from_json(const json_t *object, GError **error);

/* What one case of an exercise has besides its input and output. Any member may be NULL. */
typedef struct {
    GStrv arguments;
    GStrv files, expect; /* the names below NAME.files/ and NAME.expect/; an empty folder of `files` ends in "/" */
    bool ignores_output; /* it has no expected output, and is judged by `expect` alone */

    /* A case that is a unit test has only these. */
    char *suite;   /* what runs it; see suite.h */
    char *test;    /* its id in that suite's report */
    double out_of; /* the points that an autograder gives for passing it, or 0 */
} CaseSetup;

void case_setup_clear(CaseSetup *setup);

/* Adds its members to a case of settings.json, and reads them from one. */
void case_setup_write(const CaseSetup *setup, json_t *object);
bool case_setup_read(CaseSetup *setup, const json_t *object, GError **error);

/* Of a case of an exercise, by its name. */
Visibility exercise_visibility(const char *case_name);
