/* /site/follow/PATH?after=TAG: a file of the tree, once it differs from the one that the client has.
 *
 * Followers stand in one line, and at each tick the first few read their file again. So a crowd makes each of them
 * wait longer, and costs the grader no more. Those of one tick share a scoreboard: the tree makes it once, and it is
 * packed once.
 *
 * Their answers leave a few at a time until the next tick. A page that hears of a change reads several files, and a
 * submission would otherwise wait behind the reads of a hundred pages. */
#include "fs/site/internal.h"
#include "fs/site/packed.h"
#include "fs/web/errand.h"
#include "fs/web/media.h"
#include "grader/base/units.h"

#define TICK_MS 500
#define FOLLOWERS_PER_TICK 100

/* A little faster than ticks bring them. */
#define ANSWER_PAUSE_MS 8
#define ANSWERS_AT_ONCE 2

/* Less than proxies wait for an answer. */
#define PATIENCE (25 * G_TIME_SPAN_SECOND)

#define MAX_FOLLOWED (64 * MIB)
#define MAX_KEPT 32
#define MAX_KEPT_SIZE (8 * MIB)

struct Followers {
    GQueue line; /* of Follower */
    guint timer;
    GQueue due; /* of Follower, each with its answer */
    guint answer_timer;
    GQueue kept; /* of KeptContent, the last used first */
    gint64 kept_size;
};

typedef struct {
    Errand errand;
    Followers *followers;
    GList link;
    GQueue *stands_in;  /* the line, the waiters of a KeptContent, those who are due, or NULL */
    gint64 gives_up_at; /* monotonic, in microseconds */
    PackedFile *answer;
} Follower;

/* The tree gives the same GBytes for as long as a large file has not changed. */
typedef struct {
    Followers *followers;
    GBytes *content;
    PackedFile *packed; /* the other thread's, until it is ready */
    bool is_ready;
    GQueue waiters;
} KeptContent;

static void stand_in(Follower *follower, GQueue *queue)
{
    follower->link.data = follower;
    follower->stands_in = queue;
    g_queue_push_tail_link(queue, &follower->link);
}

static void step_out(Follower *follower)
{
    if (follower->stands_in)
        g_queue_unlink(g_steal_pointer(&follower->stands_in), &follower->link);
}

static void follower_clear(Errand *errand)
{
    Follower *follower = (Follower *)errand;
    step_out(follower);
    g_clear_pointer(&follower->answer, packed_free);
}

static Follower *take_first(GQueue *queue)
{
    Follower *follower = queue->head->data;
    step_out(follower);
    return follower;
}

static const char *path_of(const Follower *follower)
{
    return http_wildcard(follower->errand.request, 0);
}

static void look(Follower *follower);

static gboolean tick(void *data)
{
    Followers *followers = data;
    /* Answers that are still due count too, so that on a busy grader they neither pile up nor grow old. */
    guint places = FOLLOWERS_PER_TICK - MIN(followers->due.length, FOLLOWERS_PER_TICK);
    for (guint left = MIN(followers->line.length, places); left > 0 && followers->line.length; left--)
        look(take_first(&followers->line));
    if (followers->line.length)
        return G_SOURCE_CONTINUE;
    followers->timer = 0;
    return G_SOURCE_REMOVE;
}

static void join_line(Follower *follower)
{
    Followers *followers = follower->followers;
    stand_in(follower, &followers->line);
    if (!followers->timer)
        followers->timer = g_timeout_add(TICK_MS, tick, followers);
}

static bool has_already(const Follower *follower, const PackedFile *packed)
{
    return g_strcmp0(http_query(follower->errand.request, "after"), packed->tag) == 0;
}

static void answer(Follower *follower, const PackedFile *packed)
{
    HttpRequest *request = follower->errand.request;
    http_add_header(request, "Gradefs-Tag", packed->tag);
    http_add_header(request, "Content-Security-Policy", media_policy(path_of(follower)));
    http_add_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    if (has_already(follower, packed))
        http_reply(request, 204, NULL, NULL);
    else
        packed_send(packed, request, media_type(path_of(follower)));
}

static gboolean answer_some(void *data)
{
    Followers *followers = data;
    for (int left = ANSWERS_AT_ONCE; left > 0 && followers->due.length; left--) {
        Follower *follower = take_first(&followers->due);
        g_autoptr(PackedFile) packed = g_steal_pointer(&follower->answer);
        answer(follower, packed);
    }
    if (followers->due.length)
        return G_SOURCE_CONTINUE;
    followers->answer_timer = 0;
    return G_SOURCE_REMOVE;
}

static void answer_in_turn(Follower *follower, const PackedFile *packed)
{
    Followers *followers = follower->followers;
    follower->answer = packed_copy(packed);
    stand_in(follower, &followers->due);
    if (!followers->answer_timer)
        followers->answer_timer = g_timeout_add(ANSWER_PAUSE_MS, answer_some, followers);
}

static void compare(Follower *follower, const PackedFile *packed)
{
    if (!http_query(follower->errand.request, "after"))
        answer(follower, packed);
    else if (has_already(follower, packed) && g_get_monotonic_time() < follower->gives_up_at)
        join_line(follower);
    else
        answer_in_turn(follower, packed);
}

static void kept_free(void *data)
{
    KeptContent *kept = data;
    kept->followers->kept_size -= (gint64)g_bytes_get_size(kept->content);
    g_bytes_unref(kept->content);
    packed_free(kept->packed);
    g_free(kept);
}

static void forget_oldest(Followers *followers)
{
    GQueue *all = &followers->kept;
    while (all->length > MAX_KEPT || (all->length > 1 && followers->kept_size > MAX_KEPT_SIZE)) {
        if (!((KeptContent *)all->tail->data)->is_ready)
            return;
        kept_free(g_queue_pop_tail(all));
    }
}

static void pack(void *data)
{
    KeptContent *kept = data;
    kept->packed = packed_new(kept->content, true);
}

static void serve_waiters(void *data)
{
    KeptContent *kept = data;
    while (kept->waiters.length)
        compare(take_first(&kept->waiters), kept->packed);
    kept->is_ready = true;
    forget_oldest(kept->followers);
}

static int has_content(const void *kept, const void *content)
{
    return ((const KeptContent *)kept)->content != content;
}

static KeptContent *keep(Follower *follower, GBytes *content)
{
    Followers *followers = follower->followers;
    GList *found = g_queue_find_custom(&followers->kept, content, has_content);
    if (found) {
        g_queue_unlink(&followers->kept, found);
        g_queue_push_head_link(&followers->kept, found);
        return found->data;
    }
    KeptContent *kept = g_new(KeptContent, 1);
    *kept = (KeptContent){followers, g_bytes_ref(content)};
    g_queue_push_head(&followers->kept, kept);
    followers->kept_size += (gint64)g_bytes_get_size(content);
    http_offload(follower->errand.server, pack, serve_waiters, kept);
    return kept;
}

static void looked(Errand *errand, TreeCall *call)
{
    Follower *follower = (Follower *)errand;
    if (errand_has_ended(errand))
        return;
    if (call->stat.kind != TREE_FILE || g_bytes_get_size(call->data) > MAX_FOLLOWED) {
        errand_refuse(errand, ERROR_INVALID, "That file is too large to be followed, or blocks. Read it from /fs/.");
        return;
    }
    if (g_bytes_get_size(call->data) < PACKED_SMALL) {
        g_autoptr(PackedFile) packed = packed_new(call->data, false);
        compare(follower, packed);
        return;
    }
    KeptContent *kept = keep(follower, call->data);
    if (kept->is_ready)
        compare(follower, kept->packed);
    else
        stand_in(follower, &kept->waiters);
}

static void look(Follower *follower)
{
    errand_call(&follower->errand, TREE_READ, path_of(follower), looked);
    errand_start(&follower->errand);
}

void follow_file(HttpRequest *request, void *data)
{
    static const ErrandKind FOLLOWING = {sizeof(Follower), follower_clear};
    const WebSite *site = data;
    Follower *follower = errand_new(&FOLLOWING, site->server, site->tree, request);
    follower->followers = site->followers;
    follower->gives_up_at = g_get_monotonic_time() + PATIENCE;
    if (http_query(request, "after"))
        join_line(follower);
    else
        look(follower);
}

Followers *followers_new(void)
{
    return g_new0(Followers, 1);
}

void followers_free(Followers *followers)
{
    g_clear_handle_id(&followers->timer, g_source_remove);
    g_clear_handle_id(&followers->answer_timer, g_source_remove);
    g_queue_clear_full(&followers->kept, kept_free);
    g_free(followers);
}
