/* An ICPC package's data/ as a tree, with each folder's testdata.yaml; and weighing it for a scoring problem. */
#pragma once

#include "grader/problem/formats/icpc.h"

typedef struct Node Node;

/* A folder that has cases somewhere below it, or a case. */
struct Node {
    const Node *parent;
    char *name;          /* its path below data/, with dots for slashes; empty for data/ itself */
    YamlFile file;       /* a folder's testdata.yaml, or a case's NAME.yaml */
    GPtrArray *children; /* in running order; NULL for a case */
    Case *item;          /* NULL for a folder */
};

/* The value of a key in the nearest file that has it, from the node upward; `from` gets that file. */
json_t *node_setting(const Node *node, const char *key, const YamlFile **from);

/* Puts every case below the node in the group. */
void node_join(const Node *node, Group *group);

/* Gives the cases of a scoring problem their groups and weights. Cases that do not count get no group. */
bool icpc_weigh(const Icpc *icpc, const Node *root, GError **error);
