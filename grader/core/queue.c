/* The waiting runs, in lanes. */
#include "grader/core/queue.h"

#include "grader/problem/problem.h"

const char *const LEVEL_NAMES[LEVEL_COUNT] = {"high", "normal", "low", "ephemeral"};

static int by_position(const void *one, const void *other)
{
    gint64 a = ((const Waiting *)one)->entry.position, b = ((const Waiting *)other)->entry.position;
    return (a > b) - (a < b);
}

static void lane_free(void *data)
{
    Lane *lane = data;
    for (Level level = 0; level < LEVEL_COUNT; level++)
        g_tree_unref(lane->levels[level]);
    g_free(lane);
}

void queue_init(Queue *queue)
{
    queue->by_run = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    queue->lanes = g_ptr_array_new_with_free_func(lane_free);
}

void queue_clear(Queue *queue)
{
    g_ptr_array_unref(queue->lanes);
    g_hash_table_unref(queue->by_run);
}

static Lane *lane_for(Queue *queue, const char *language, int audience)
{
    for (guint i = 0; i < queue->lanes->len; i++) {
        Lane *lane = queue->lanes->pdata[i];
        if (lane->language == language && lane->audience == audience)
            return lane;
    }
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){language, audience};
    for (Level level = 0; level < LEVEL_COUNT; level++)
        lane->levels[level] = g_tree_new(by_position);
    g_ptr_array_add(queue->lanes, lane);
    return lane;
}

/* A Waiting is its own key in by_run. */
G_STATIC_ASSERT(offsetof(Waiting, entry.run_id) == 0);

void queue_push(Queue *queue, const Unfinished *row, gint64 attempt)
{
    Waiting *waiting = g_new(Waiting, 1);
    *waiting = (Waiting){
        .entry = {row->run_id, attempt, row->position, row->level},
        .queued_at = row->queued_at,
        .lane = lane_for(queue, row->language, row->audience),
    };
    g_tree_insert(waiting->lane->levels[row->level], waiting, NULL);
    g_hash_table_add(queue->by_run, waiting);
    queue->lengths[row->level]++;
}

void queue_remove(Queue *queue, Waiting *waiting)
{
    queue->lengths[waiting->entry.level]--;
    g_tree_remove(waiting->lane->levels[waiting->entry.level], waiting);
    g_hash_table_remove(queue->by_run, waiting);
}

Waiting *queue_find(const Queue *queue, gint64 run_id)
{
    return g_hash_table_lookup(queue->by_run, &run_id);
}

gint64 queue_length(const Queue *queue)
{
    return g_hash_table_size(queue->by_run);
}

gint64 lane_length(const Lane *lane)
{
    gint64 length = 0;
    for (Level level = 0; level < LEVEL_COUNT; level++)
        length += g_tree_nnodes(lane->levels[level]);
    return length;
}

bool lane_suits(const Lane *lane, const Runner *runner)
{
    if (!runner)
        return true;
    if (lane->audience == (runner->omegaup ? AUDIENCE_GRADEFS : AUDIENCE_OMEGAUP))
        return false;
    return !runner->languages || g_strv_contains((const char *const *)runner->languages, lane->language);
}

static Waiting *earlier(Waiting *best, GTreeNode *node)
{
    Waiting *other = node ? g_tree_node_key(node) : NULL;
    return other && (!best || by_position(other, best) < 0) ? other : best;
}

Waiting *queue_first(const Queue *queue, const Runner *runner, bool (*wanted)(const Waiting *waiting, void *data),
                     void *data)
{
    Waiting *best = NULL;
    for (Level level = 0; level < LEVEL_COUNT && !best; level++) {
        for (guint i = 0; queue->lengths[level] && i < queue->lanes->len; i++) {
            const Lane *lane = queue->lanes->pdata[i];
            GTreeNode *node = lane_suits(lane, runner) ? g_tree_node_first(lane->levels[level]) : NULL;
            while (node && !wanted(g_tree_node_key(node), data))
                node = g_tree_node_next(node);
            best = earlier(best, node);
        }
    }
    return best;
}

Waiting *queue_after(const Queue *queue, Level level, gint64 position)
{
    Waiting bound = {.entry.position = position}, *best = NULL;
    for (guint i = 0; i < queue->lanes->len; i++)
        best = earlier(best, g_tree_upper_bound(((Lane *)queue->lanes->pdata[i])->levels[level], &bound));
    return best;
}
