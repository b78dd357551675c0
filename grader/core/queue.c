/* The waiting runs, in lanes. */
#include "grader/core/queue.h"

#include "grader/core/requirements.h"

const char *const LEVEL_NAMES[LEVEL_COUNT] = {"high", "normal", "low", "ephemeral"};

typedef struct {
    const char *name;
    gint64 turn;      /* the lowest is served next */
    GPtrArray *lanes; /* its PartyRuns */
} Party;

struct PartyRuns {
    Party *party;
    Lane *lane;
    GTree *runs; /* of WaitingRun, by position; never empty */
};

static int by_turn(const void *one, const void *other)
{
    gint64 a = ((const PartyRuns *)one)->party->turn, b = ((const PartyRuns *)other)->party->turn;
    return (a > b) - (a < b);
}

static void party_runs_free(void *data)
{
    g_tree_unref(((PartyRuns *)data)->runs);
    g_free(data);
}

static void party_free(void *data)
{
    g_ptr_array_unref(((Party *)data)->lanes);
    g_free(data);
}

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
    for (Level level = 0; level < LEVEL_COUNT; level++) {
        g_tree_unref(lane->levels[level]);
        g_tree_unref(lane->turns[level]);
    }
    g_strfreev(lane->requirements);
    g_strfreev(lane->decliners);
    g_free(lane);
}

void queue_init(Queue *queue)
{
    queue->by_run = g_tree_new_full(by_run_id, NULL, g_free, NULL);
    queue->lanes = g_ptr_array_new_with_free_func(lane_free);
    for (Level level = 0; level < LEVEL_COUNT; level++)
        queue->parties[level] = g_hash_table_new_full(NULL, NULL, NULL, party_free);
}

void queue_clear(Queue *queue)
{
    g_ptr_array_unref(queue->lanes);
    g_tree_unref(queue->by_run);
    for (Level level = 0; level < LEVEL_COUNT; level++)
        g_hash_table_unref(queue->parties[level]);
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
    for (Level level = 0; level < LEVEL_COUNT; level++) {
        lane->levels[level] = g_tree_new(by_position);
        lane->turns[level] = g_tree_new(by_turn);
    }
    g_ptr_array_add(queue->lanes, lane);
    return lane;
}

static Party *party_for(Queue *queue, Level level, const char *name)
{
    Party *party = g_hash_table_lookup(queue->parties[level], name);
    if (!party) {
        party = g_new(Party, 1);
        *party = (Party){name, ++queue->last_turn, g_ptr_array_new_with_free_func(party_runs_free)};
        g_hash_table_insert(queue->parties[level], (void *)name, party);
    }
    return party;
}

static PartyRuns *party_runs_for(Party *party, Lane *lane, Level level)
{
    PartyRuns *own = g_tree_lookup(lane->turns[level], &(PartyRuns){party});
    if (!own) {
        own = g_new(PartyRuns, 1);
        *own = (PartyRuns){party, lane, g_tree_new(by_position)};
        g_tree_insert(lane->turns[level], own, own);
        g_ptr_array_add(party->lanes, own);
    }
    return own;
}

static void join_lane(Queue *queue, WaitingRun *waiting, Party *party, const char *requirements, char *const *decliners)
{
    waiting->lane = lane_for(queue, requirements, decliners);
    g_tree_insert(waiting->lane->levels[waiting->entry.level], waiting, NULL);
    waiting->party_runs = party_runs_for(party, waiting->lane, waiting->entry.level);
    g_tree_insert(waiting->party_runs->runs, waiting, NULL);
}

/* There are few sets of requirements, so their lanes stay. There is no end to the sets of decliners. */
static void leave_lane(Queue *queue, WaitingRun *waiting)
{
    Lane *lane = waiting->lane;
    g_tree_remove(lane->levels[waiting->entry.level], waiting);
    PartyRuns *own = waiting->party_runs;
    g_tree_remove(own->runs, waiting);
    if (g_tree_nnodes(own->runs) == 0) {
        g_tree_remove(lane->turns[waiting->entry.level], own);
        g_ptr_array_remove(own->party->lanes, own);
    }
    if (*lane->decliners && lane_length(lane) == 0)
        g_ptr_array_remove(queue->lanes, lane);
}

void queue_push(Queue *queue, const Unfinished *row, gint64 attempt, char *const *decliners)
{
    WaitingRun *waiting = g_new(WaitingRun, 1);
    *waiting = (WaitingRun){.entry = {row->run_id, attempt, row->position, row->level}, .queued_at = row->queued_at};
    join_lane(queue, waiting, party_for(queue, row->level, row->party), row->requirements, decliners);
    g_tree_insert(queue->by_run, waiting, waiting);
    queue->lengths[row->level]++;
}

void queue_set_decliners(Queue *queue, WaitingRun *waiting, char *const *decliners)
{
    const char *requirements = waiting->lane->text;
    Party *party = waiting->party_runs->party;
    leave_lane(queue, waiting);
    join_lane(queue, waiting, party, requirements, decliners);
}

void queue_remove(Queue *queue, WaitingRun *waiting)
{
    queue->lengths[waiting->entry.level]--;
    const Party *party = waiting->party_runs->party;
    leave_lane(queue, waiting);
    if (party->lanes->len == 0)
        g_hash_table_remove(queue->parties[waiting->entry.level], party->name);
    g_tree_remove(queue->by_run, waiting);
}

void queue_end_turn(Queue *queue, const WaitingRun *waiting)
{
    Party *party = waiting->party_runs->party;
    Level level = waiting->entry.level;
    for (guint i = 0; i < party->lanes->len; i++) {
        PartyRuns *own = party->lanes->pdata[i];
        g_tree_remove(own->lane->turns[level], own);
    }
    party->turn = ++queue->last_turn;
    for (guint i = 0; i < party->lanes->len; i++) {
        PartyRuns *own = party->lanes->pdata[i];
        g_tree_insert(own->lane->turns[level], own, own);
    }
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

static bool goes_before(const WaitingRun *one, const WaitingRun *other)
{
    int order = by_turn(one->party_runs, other->party_runs);
    return order ? order < 0 : by_position(one, other) < 0;
}

static WaitingRun *first_in_lane(const Lane *lane, Level level, gint64 now)
{
    for (GTreeNode *turn = g_tree_node_first(lane->turns[level]); turn; turn = g_tree_node_next(turn)) {
        const PartyRuns *own = g_tree_node_key(turn);
        for (GTreeNode *node = g_tree_node_first(own->runs); node; node = g_tree_node_next(node)) {
            WaitingRun *waiting = g_tree_node_key(node);
            if (waiting->offered_until <= now)
                return waiting;
        }
    }
    return NULL;
}

WaitingRun *queue_first(const Queue *queue, const Runner *runner, gint64 now)
{
    WaitingRun *best = NULL;
    for (Level level = 0; level < LEVEL_COUNT && !best; level++) {
        for (guint i = 0; queue->lengths[level] && i < queue->lanes->len; i++) {
            const Lane *lane = queue->lanes->pdata[i];
            if (g_tree_nnodes(lane->turns[level]) == 0 || !lane_suits(lane, runner))
                continue;
            WaitingRun *first = first_in_lane(lane, level, now);
            if (first && (!best || goes_before(first, best)))
                best = first;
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
