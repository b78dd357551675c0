/* The graders of ICPC's legacy format, for a group whose score flat weights cannot give.
 *
 * Such a group's `grading` is a tree, whose leaves are its cases in order:
 *
 *     a case     {"Points": what a score of 1 is worth}
 *     a folder   {"Parts": [...], "Flags": [...], "Custom": bool, "Break": bool}
 *
 * A folder gives the verdicts and points of its parts, up to the first that fails if it has Break, to the problem's
 * own grader or else to the format's default one. The root also has "Points": those that earn all of the group. */
#pragma once

#include "runner/judge/job.h"

/* Comes after the cases, and uses the judge's sandbox. A grader that fails is the problem's fault, and gives false. */
bool graders_run(JobGrading *grading, GError **error);
