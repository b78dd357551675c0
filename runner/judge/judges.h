/* One piece of work on all cores, where it is not a list of jobs for a Pool. */
#pragma once

#include "runner/judge/judge.h"

/* It takes its share from `data` until none is left, or until another has failed, which sets the atomic `stop`. */
typedef bool (*JudgeWork)(Judge *judge, const int *stop, void *data, GError **error);

/* Calls `work` on settings->runners threads, but no more than `most`, each with a Judge of its own. Waits for them,
 * and gives the first failure. */
bool judges_run(const Settings *settings, const Languages *languages, size_t most, JudgeWork work, void *data,
                GError **error);

/* Gives the judge's sandbox a program that another judge has loaded. */
bool judge_enter(Judge *judge, const Program *program, GError **error);
