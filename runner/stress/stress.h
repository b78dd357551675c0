/* Looking for an input on which a solution and a problem's reference solution differ.
 *
 * stress_open prepares the package and compiles the generator. stress_search then has each core take seeds, a batch at
 * a time. A core puts the inputs on its *bench*, a scratch copy of the problem that has them for cases. The reference
 * makes their answers there, and the solution is graded as a submission is. After the first difference the search goes
 * on for a moment, with smaller inputs only. stress_save makes a case of the smallest. */
#pragma once

#include "grader/problem/package.h"
#include "runner/judge/judge.h"

typedef struct {
    const char *problem, *solution, *generator; /* paths */
    const char *reference;                      /* a path, or NULL for the package's own */
    GStrv arguments;                            /* the generator's, which come before the seed */
    gint64 first_seed;
    gint64 seeds; /* the most to try */
    gint64 time;  /* the longest to search, in microseconds */
} StressRequest;

typedef struct {
    gint64 seed;
    GBytes *input, *answer; /* NULL while none is found */
    json_t *outcome;        /* the solution's case object */
} Difference;

void difference_clear(Difference *difference);

typedef struct {
    const StressRequest *request;
    const Languages *languages;
    Package *package;
    Problem *problem;
    const Case *model; /* the package's last case, whose flags and arguments the new ones get */
    mpq_t one;
    Job solution, reference; /* with no problem yet */
    char *reference_name;
    Judge *judge; /* the calling thread's */
    Program *generator;

    gint64 tried; /* seeds on which both programs ran */
    Difference smallest;
} Stress;

/* The arguments must outlive it. */
Stress *stress_open(const StressRequest *request, const Settings *settings, const Languages *languages, GError **error);
void stress_free(Stress *stress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stress, stress_free)

/* Sets `tried`, and `smallest` if the two differ. A generator or a reference that fails is ERROR_INVALID. */
bool stress_search(Stress *stress, GError **error);

/* Fails if one of the package's input validators rejects the smallest input. */
bool stress_check_input(Stress *stress, GError **error);

/* Writes the smallest input and its answer to `folder`. With none, it goes beside the package's last case if that makes
 * it a case, which sets `is_case`; or else to the working folder. Returns the input's path. */
char *stress_save(const Stress *stress, const char *folder, bool *is_case, GError **error);
