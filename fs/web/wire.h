/* The tree's answers as JSON, for both ends of /fs/. docs/web.md specifies them. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/base/json.h"

#define WIRE_PREFIX "/fs/"
#define WIRE_STAT_HEADER "Gradefs-Stat"

/* Whether a path has only names that a file system could hold. */
bool wire_is_path(const char *path);

json_t *wire_stat(const TreeStat *stat);
json_t *wire_entry(const TreeEntry *entry);
json_t *wire_page(const TreeCall *listed);
json_t *wire_terms(const TreeCall *opened); /* of a TREE_OPEN */

/* Each puts the answer into the call, and says whether it was well formed. */
bool wire_read_stat(json_t *answer, TreeCall *call);
bool wire_read_page(json_t *answer, TreeCall *call);
bool wire_read_terms(json_t *answer, TreeCall *call);
