/* From an ICPC scoring problem's tree to flat groups and weights.
 *
 * A folder takes the minimum of its parts or adds them up. One that takes the minimum becomes a single `min` group,
 * whose cases share its points equally. In one that adds, each run of cases becomes an `each` group. The legacy keys
 * give a case's points and so work from the leaves up; the later keys give a folder's, and work from the root down.
 * A legacy folder with a custom grader or `max` becomes one group that keeps its tree, for the runner to work through.
 * Whatever else cannot be said in these terms is refused. Cases that do not count get no group. */
#pragma once

#include "grader/problem/formats/icpc_tree.h"

/* The first sets *wants_grader if a group needs the package's own. */
bool icpc_weigh_legacy(const Icpc *icpc, const DataNode *root, bool *wants_grader, GError **error);
bool icpc_weigh_modern(const Icpc *icpc, DataNode *root, GError **error);

/* Once the groups are made, puts each after those that its require_pass names. Samples that are named get a group. */
bool icpc_link_required(const Icpc *icpc, const DataNode *root, GError **error);

/* Makes the folder one `min` group that is worth `points`. */
void icpc_group_minimum(Manifest *manifest, const DataNode *node, const mpq_t points);

/* Puts a folder's child, a case, in the group of the case before it or in a new one. */
void icpc_group_sum(Manifest *manifest, const DataNode *node, guint index, bool keep_going);

void icpc_divide(mpq_t value, guint count);
