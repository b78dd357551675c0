/* The waiting runs, in lanes. */
#include "grader/core/queue.h"

#include "grader/core/requirements.h"

const char *const LEVEL_NAMES[LEVEL_COUNT] = {"high", "normal", "low", "ephemeral"};

static int by_position(const void *one, const void *other)
{
    gint64 a = ((const WaitingRun *)one)->entry.position, b = ((const WaitingRun *)other)->entry.position;
    return (a > b) - (a < b);
}

static int by_run_id(const void *one, const void *other, void *unused)
{
    gint64 a = ((const WaitingRun *)one)->entry.run_id, b = ((const WaitingRun *)other)->entry.run_id;
    return (a > b) - (a < b);
}

static void lane_free(void *data)
{
    Lane *lane = data;
    for (Level level = 0; level < LEVEL_COUNT; level++)
        g_tree_unref(lane->levels[level]);
    g_strfreev(lane->requirements);
    g_strfreev(lane->decliners);
    g_free(lane);
}

void queue_init(Queue *queue)
{
    queue->by_run = g_tree_new_full(by_run_id, NULL, g_free, NULL);
    queue->lanes = g_ptr_array_new_with_free_func(lane_free);
}

void queue_clear(Queue *queue)
{
    g_ptr_array_unref(queue->lanes);
    g_tree_unref(queue->by_run);
}

static Lane *lane_for(Queue *queue, const char *requirements, char *const *decliners)
{
    static char *const NOBODY[] = {NULL};
    if (!decliners)
        decliners = NOBODY;
    for (guint i = 0; i < queue->lanes->len; i++) {
        Lane *lane = queue->lanes->pdata[i];
        if (lane->text == requirements &&
            g_strv_equal((const char *const *)lane->decliners, (const char *const *)decliners))
            return lane;
    }
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){requirements, g_strsplit(requirements, " ", -1), g_strdupv((char **)decliners)};
    for (Level level = 0; level < LEVEL_COUNT; level++)
        lane->levels[level] = g_tree_new(by_position);
    g_ptr_array_add(queue->lanes, lane);
    return lane;
}

static void join_lane(Queue *queue, WaitingRun *waiting, const char *requirements, char *const *decliners)
{
    waiting->lane = lane_for(queue, requirements, decliners);
    g_tree_insert(waiting->lane->levels[waiting->entry.level], waiting, NULL);
}

/* There are few sets of requirements, so their lanes stay. There is no end to the sets of decliners. */
static void leave_lane(Queue *queue, WaitingRun *waiting)
{
    Lane *lane = waiting->lane;
    g_tree_remove(lane->levels[waiting->entry.level], waiting);
    if (*lane->decliners && lane_length(lane) == 0)
        g_ptr_array_remove(queue->lanes, lane);
}

void queue_push(Queue *queue, const Unfinished *row, gint64 attempt, char *const *decliners)
{
    WaitingRun *waiting = g_new(WaitingRun, 1);
    *waiting = (WaitingRun){.entry = {row->run_id, attempt, row->position, row->level}, .queued_at = row->queued_at};
    join_lane(queue, waiting, row->requirements, decliners);
    g_tree_insert(queue->by_run, waiting, waiting);
    queue->lengths[row->level]++;
}

void queue_set_decliners(Queue *queue, WaitingRun *waiting, char *const *decliners)
{
    const char *requirements = waiting->lane->text;
    leave_lane(queue, waiting);
    join_lane(queue, waiting, requirements, decliners);
}

void queue_remove(Queue *queue, WaitingRun *waiting)
{
    queue->lengths[waiting->entry.level]--;
    leave_lane(queue, waiting);
    g_tree_remove(queue->by_run, waiting);
}

WaitingRun *queue_find(const Queue *queue, gint64 run_id)
{
    return g_tree_lookup(queue->by_run, &(WaitingRun){.entry.run_id = run_id});
}

gint64 queue_length(const Queue *queue)
{
    return g_tree_nnodes(queue->by_run);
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
    if (runner && g_strv_contains((const char *const *)lane->decliners, runner->name))
        return false;
    return runner_meets_all(runner, lane->requirements);
}

static WaitingRun *earlier(WaitingRun *best, GTreeNode *node)
{
    WaitingRun *other = node ? g_tree_node_key(node) : NULL;
    return other && (!best || by_position(other, best) < 0) ? other : best;
}

WaitingRun *queue_first(const Queue *queue, const Runner *runner, gint64 now)
{
    WaitingRun *best = NULL;
    for (Level level = 0; level < LEVEL_COUNT && !best; level++) {
        for (guint i = 0; queue->lengths[level] && i < queue->lanes->len; i++) {
            const Lane *lane = queue->lanes->pdata[i];
            GTreeNode *node = g_tree_node_first(lane->levels[level]);
            if (!node || !lane_suits(lane, runner))
                continue;
            while (node && ((const WaitingRun *)g_tree_node_key(node))->offered_until > now)
                node = g_tree_node_next(node);
            best = earlier(best, node);
        }
    }
    return best;
}

WaitingRun *queue_after(const Queue *queue, Level level, gint64 position)
{
    WaitingRun bound = {.entry.position = position}, *best = NULL;
    for (guint i = 0; i < queue->lanes->len; i++)
        best = earlier(best, g_tree_upper_bound(((Lane *)queue->lanes->pdata[i])->levels[level], &bound));
    return best;
}
