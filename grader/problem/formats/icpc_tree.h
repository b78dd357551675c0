/* An ICPC package's data/ as a tree, with the settings of each folder and case. */
#pragma once

#include "grader/problem/formats/icpc.h"

typedef struct DataNode DataNode;

/* A folder that has cases somewhere below it, or a case. */
struct DataNode {
    const DataNode *parent;
    char *name;    /* its path below data/, with dots for slashes; empty for data/ itself */
    YamlFile file; /* a folder's testdata.yaml or test_group.yaml, or a case's NAME.yaml; nameless if it has none */
    GPtrArray *children; /* in running order; NULL for a case */
    Case *item;          /* NULL for a folder */
};

DataNode *data_node_new(const DataNode *parent, const char *base, bool is_folder);
void data_node_free(DataNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataNode, data_node_free)

/* Reads and checks the node's settings. A NULL name is a node without any. */
bool data_node_load(DataNode *node, const Icpc *icpc, const char *name, GError **error);

/* The value of a key in the nearest file that has it, from the node upward; `from` gets that file. */
json_t *data_node_setting(const DataNode *node, const char *key, const YamlFile **from);

/* The node's own require_pass, in any of its spellings; NULL if it requires nothing. */
json_t *data_node_required(const DataNode *node);

/* The validator's arguments: problem.yaml's, then the nearest of the data's. NULL if the data has none. */
GStrv data_node_flags(const DataNode *node, const Icpc *icpc);

/* A new list of the nodes of all cases at or below this one, in running order. */
GPtrArray *data_node_cases(const DataNode *node);

/* Puts every case below the node in the group. */
void data_node_join(const DataNode *node, Group *group);

/* Warns of each of `keys` that a file at or below the node has. `why` says why it has no effect, and what to do. */
void data_node_warn_of_keys(const DataNode *node, const Package *package, const char *const *keys, const char *why);

/* The keys by which the legacy format gives points, and those of the later ones. NULL-terminated. */
extern const char *const ICPC_LEGACY_SCORE_KEYS[], *const ICPC_MODERN_SCORE_KEYS[];
