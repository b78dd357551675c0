/* The state that the bridge's threads share, and their calls into the core. */
#include "grader/omegaup/site.h"

#include <sys/eventfd.h>

#include "grader/base/file.h"

#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (3 * G_TIME_SPAN_SECOND)

const char *const PART_NAMES[PART_COUNT] = {
    [PART_LOADER] = "loader",
    [PART_GITSERVER] = "gitserver",
    [PART_WRITE_BACK] = "write_back",
    [PART_BROADCASTER] = "broadcaster",
};

Site *site_new(Core *core, GError **error)
{
    g_autoptr(SiteConfig) config = site_config_load(core_settings(core)->omegaup_config, error);
    if (!config)
        return NULL;
    g_auto(Fd) stop_fd = eventfd(0, EFD_CLOEXEC);
    if (stop_fd < 0) {
        fail_errno(error, "Cannot make the bridge's stop signal");
        return NULL;
    }
    SqlPool *database = sql_pool_new(&config->database, error);
    if (!database)
        return NULL;
    Site *site = g_new0(Site, 1);
    site->core = core;
    site->config = g_steal_pointer(&config);
    site->database = database;
    site->stop_fd = g_steal_fd(&stop_fd);
    g_mutex_init(&site->lock);
    return site;
}

void site_stop(Site *site)
{
    site->stopping = true;
    if (eventfd_write(site->stop_fd, 1) != 0)
        g_warning("Cannot interrupt downloads from gitserver; waiting for them.");
}

void site_free(Site *site)
{
    for (size_t part = 0; part < PART_COUNT; part++)
        g_free(site->troubles[part]);
    g_mutex_clear(&site->lock);
    fd_clear(&site->stop_fd);
    sql_pool_free(site->database);
    site_config_free(site->config);
    g_free(site);
}

void site_set_trouble(Site *site, BridgePart part, const GError *trouble)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&site->lock);
    if (trouble && !site->troubles[part])
        g_warning("omegaUp %s: %s It will be tried again.", PART_NAMES[part], trouble->message);
    else if (!trouble && site->troubles[part])
        g_message("omegaUp %s: working again.", PART_NAMES[part]);
    g_free(site->troubles[part]);
    site->troubles[part] = trouble ? g_strdup(trouble->message) : NULL;
}

char *site_trouble(Site *site, BridgePart part)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&site->lock);
    return g_strdup(site->troubles[part]);
}

/* One thing that a thread waits for from the core's thread. */
typedef struct {
    GAsyncQueue *arrivals; /* a reference of its own, as the waiter may be gone before the push returns */
    GError **error;
} Answer;

static void answer(gint64 run_id, const GError *error, void *data)
{
    const Answer *slot = data;
    g_autoptr(GAsyncQueue) arrivals = slot->arrivals;
    if (error)
        g_propagate_error(slot->error, g_error_copy(error));
    g_async_queue_push(arrivals, arrivals);
}

typedef struct {
    Core *core;
    void (*ask)(Core *core, void *data);
    void *data;
    Answer answer;
} CoreQuestion;

static void put_question(void *data)
{
    CoreQuestion *question = data;
    g_autoptr(GError) error = NULL;
    question->ask(question->core, question->data);
    core_check(question->core, &error);
    answer(0, error, &question->answer);
}

bool site_ask(Site *site, void (*ask)(Core *core, void *data), void *data, GError **error)
{
    g_autoptr(GAsyncQueue) arrivals = g_async_queue_new();
    GError *failure = NULL;
    CoreQuestion question = {site->core, ask, data, {g_async_queue_ref(arrivals), &failure}};
    core_post(site->core, put_question, &question);
    g_async_queue_pop(arrivals);
    if (!failure)
        return true;
    g_propagate_error(error, failure);
    return false;
}

typedef struct {
    SiteChange change;
    GPtrArray *items;
    Answer *answers;
} Changes;

static void start_changes(Core *core, void *data)
{
    const Changes *changes = data;
    for (guint i = 0; i < changes->items->len; i++)
        changes->change(core, changes->items->pdata[i], answer, &changes->answers[i]);
}

static void free_any_error(void *error)
{
    if (error)
        g_error_free(error);
}

GPtrArray *site_change(Site *site, SiteChange change, GPtrArray *items)
{
    GPtrArray *errors = g_ptr_array_new_with_free_func(free_any_error);
    g_ptr_array_set_size(errors, (int)items->len);
    g_autoptr(GAsyncQueue) arrivals = g_async_queue_new();
    g_autofree Answer *answers = g_new(Answer, items->len);
    for (guint i = 0; i < items->len; i++)
        answers[i] = (Answer){g_async_queue_ref(arrivals), (GError **)&errors->pdata[i]};
    g_autoptr(GError) unread = NULL;
    if (!site_ask(site, start_changes, &(Changes){change, items, answers}, &unread))
        g_warning("%s", unread->message);
    for (guint i = 0; i < items->len; i++)
        g_async_queue_pop(arrivals);
    return errors;
}

void backoff_begin(Backoff *backoff)
{
    if (backoff->until)
        return;
    backoff->pause = CLAMP(2 * backoff->pause, FIRST_PAUSE, LONGEST_PAUSE);
    backoff->until = g_get_monotonic_time() + backoff->pause;
}

bool backoff_take_if_due(Backoff *backoff)
{
    if (!backoff->until || backoff->until > g_get_monotonic_time())
        return false;
    backoff->until = 0;
    return true;
}

void backoff_reset(Backoff *backoff)
{
    *backoff = (Backoff){0};
}

void *queue_pop_until(GAsyncQueue *queue, gint64 until)
{
    return until ? g_async_queue_timeout_pop(queue, MAX(until - g_get_monotonic_time(), 0)) : g_async_queue_pop(queue);
}
