/* Following a path through the tables of nodes, and looking at what is there. */
#pragma once

#include "fs/tree/node.h"

/* Both fill in the place, which must then be cleared, and set call->error if they fail. For walk_towards the last name
 * need not exist. */
bool walk_to(const TreeContext *context, TreeCall *call, const char *path, Place *place);
bool walk_towards(const TreeContext *context, TreeCall *call, const char *path, Place *place);

/* Sets the call's stat. Without `content`, that is made only if there is no other way to the size. A size of -1 means
 * that only the node's `fetch` can tell. */
void walk_describe(Place *place, GBytes *content);

/* Gives the call a page of the folder's entries. */
void walk_list(Place *place);

/* Gives the call the file's content or an error. False if it has to wait for one. */
bool walk_read(Place *place);
