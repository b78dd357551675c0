/* A scratch copy of a problem, on which both programs are run on a batch of new inputs. It belongs to one thread. */
#pragma once

#include "runner/stress/stress.h"

#define BENCH_CASES 32

typedef struct StressBench StressBench;

StressBench *bench_new(const Stress *stress, GError **error);
void bench_free(StressBench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StressBench, bench_free)

/* Each of the `count` trials comes with its seed and input. The reference gives each its answer, and the outcome of
 * making it. */
bool bench_answer(StressBench *bench, Judge *judge, Difference *trials, size_t count, GError **error);

/* Then grades a program on them. A trial gets an outcome if the program ran on it, which it stops doing after a
 * failure. */
bool bench_grade(StressBench *bench, Judge *judge, const Job *program, Difference *trials, size_t count,
                 GError **error);
