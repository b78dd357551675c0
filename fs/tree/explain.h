/* `rejected`: why the caller's last decision failed. A mount can tell its user only an errno, so the sentence is left
 * in the folder where they tried. It is theirs alone, lives in memory, and goes with their next decision. */
#pragma once

#include "fs/tree/node.h"

/* For a folder's table. */
extern const Node EXPLANATION_NODES[];

/* Call one of these before a node starts its change. The first is for the folder that holds the place; the second for
 * the one that is `levels` above the place. */
void place_explain(Place *place);
void place_explain_above(Place *place, guint levels);

/* For TreeContext. */
GHashTable *explanations_new(void);
