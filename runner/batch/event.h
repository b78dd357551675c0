/* One line of a shard: a mark given elsewhere, or a submission. */
#pragma once

#include "runner/batch/exact.h"

/* The texts and `id` belong to the line's object. */
typedef struct {
    bool is_mark;
    mpq_t points; /* a mark's amount, or a submission's max_score */
    bool has_max_score;
    json_t *id; /* a mark may have none */
    const char *problem;
    const char *language; /* NULL to go by the path's extension */
    const json_t *source; /* a submission has this or `path` */
    const char *path;
} ShardEvent;

void event_init(ShardEvent *event);
void event_clear(ShardEvent *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShardEvent, event_clear)

/* Checks the line's form, and nothing that it refers to. */
bool event_parse(ShardEvent *event, const json_t *object, GError **error);
