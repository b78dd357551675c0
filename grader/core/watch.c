/* Watches, grouped by the topic that they wait for; and subscribers to results. */
#include "grader/core/claim.h"
#include "grader/core/notify.h"

typedef enum {
    TOPIC_NAME,
    TOPIC_RUN,
    TOPIC_LEDGER,
    TOPIC_WORK,
    TOPIC_TICKET,
    TOPIC_CONTEST,
    TOPIC_CONTEST_CLOCK,
} TopicKind;

typedef struct {
    TopicKind kind;
    gint64 number;            /* a run's id, a ticket, or the quark of a contest's id */
    const char *owner, *name; /* a name's */
} TopicKey;

/* Lives while it has watches or is due. */
typedef struct {
    TopicKey key; /* owns its texts */
    GQueue watches;
    bool due, in_check;
    Watch *current; /* while in_check; NULL once it is cancelled */
    GList *upcoming;
} Topic;

struct Watch {
    GList link;
    WatchTable *table;
    Topic *topic;
    WatchCheck check;
    void *data;
    char *runner; /* the name of one that waits for work */
};

typedef struct {
    FinalHandler final;
    void *data;
} Subscriber;

struct WatchTable {
    GHashTable *topics;
    GQueue due;
    GHashTable *waits_by_runner; /* from a name to its count of watches */
    bool has_work, runner_left;
    GArray *subscribers;
};

static const TopicKey WORK = {TOPIC_WORK};

static guint key_hash(const void *data)
{
    const TopicKey *key = data;
    if (key->kind == TOPIC_NAME)
        return g_str_hash(key->owner) * 31 + g_str_hash(key->name);
    return g_int64_hash(&key->number) + key->kind;
}

static gboolean key_equal(const void *one, const void *other)
{
    const TopicKey *a = one, *b = other;
    if (a->kind != b->kind || a->number != b->number)
        return FALSE;
    return g_strcmp0(a->owner, b->owner) == 0 && g_strcmp0(a->name, b->name) == 0;
}

static void watch_free(Watch *watch)
{
    g_free(watch->runner);
    g_free(watch);
}

static void topic_free(void *data)
{
    Topic *topic = data;
    while (topic->watches.head)
        watch_free(g_queue_pop_head_link(&topic->watches)->data);
    g_free((char *)topic->key.owner);
    g_free((char *)topic->key.name);
    g_free(topic);
}

WatchTable *watches_new(void)
{
    WatchTable *table = g_new0(WatchTable, 1);
    table->topics = g_hash_table_new_full(key_hash, key_equal, NULL, topic_free);
    table->waits_by_runner = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    table->subscribers = g_array_new(FALSE, FALSE, sizeof(Subscriber));
    return table;
}

void watches_free(WatchTable *table)
{
    g_queue_clear(&table->due);
    g_hash_table_unref(table->topics);
    g_hash_table_unref(table->waits_by_runner);
    g_array_unref(table->subscribers);
    g_free(table);
}

static Watch *watch_topic(Core *core, TopicKey key, WatchCheck check, void *data)
{
    Topic *topic = g_hash_table_lookup(core->watches->topics, &key);
    if (!topic) {
        topic = g_new0(Topic, 1);
        topic->key = (TopicKey){key.kind, key.number, g_strdup(key.owner), g_strdup(key.name)};
        g_hash_table_insert(core->watches->topics, &topic->key, topic);
    }
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){{.data = watch}, core->watches, topic, check, data};
    g_queue_push_tail_link(&topic->watches, &watch->link);
    return watch;
}

static void forget_if_idle(WatchTable *table, Topic *topic)
{
    if (!topic->watches.length && !topic->due && !topic->in_check)
        g_hash_table_remove(table->topics, &topic->key);
}

static void count_wait(WatchTable *table, const char *runner, int change)
{
    int *count = g_hash_table_lookup(table->waits_by_runner, runner);
    if (!count) {
        count = g_new0(int, 1);
        g_hash_table_insert(table->waits_by_runner, g_strdup(runner), count);
    }
    *count += change;
    if (*count == 0)
        g_hash_table_remove(table->waits_by_runner, runner);
}

void watch_cancel(Watch *watch)
{
    Topic *topic = watch->topic;
    if (topic->upcoming == &watch->link)
        topic->upcoming = watch->link.next;
    if (topic->current == watch)
        topic->current = NULL;
    if (watch->runner)
        count_wait(watch->table, watch->runner, -1);
    g_queue_unlink(&topic->watches, &watch->link);
    forget_if_idle(watch->table, topic);
    watch_free(watch);
}

static void notify(Core *core, TopicKey key)
{
    Topic *topic = g_hash_table_lookup(core->watches->topics, &key);
    if (topic && !topic->due) {
        topic->due = true;
        g_queue_push_tail(&core->watches->due, topic);
    }
}

/* A check may add watches and cancel any, itself included. */
static void check_topic(WatchTable *table, Topic *topic)
{
    bool needs_work = false;
    if (topic->key.kind == TOPIC_WORK) {
        needs_work = !table->runner_left;
        table->runner_left = false;
    }
    topic->due = false;
    topic->in_check = true;
    topic->upcoming = topic->watches.head;
    for (guint left = topic->watches.length; left && topic->upcoming; left--) {
        if (needs_work && !table->has_work)
            break;
        Watch *watch = topic->upcoming->data;
        topic->current = watch;
        topic->upcoming = topic->upcoming->next;
        if (watch->check(watch->data) && topic->current)
            watch_cancel(watch);
    }
    topic->current = NULL;
    topic->upcoming = NULL;
    topic->in_check = false;
    forget_if_idle(table, topic);
}

bool watches_are_due(Core *core)
{
    return core->watches->due.length > 0;
}

void watches_check(Core *core)
{
    WatchTable *table = core->watches;
    for (guint left = table->due.length; left; left--)
        check_topic(table, g_queue_pop_head(&table->due));
}

Watch *watch_name(Core *core, const char *owner, const char *name, WatchCheck check, void *data)
{
    return watch_topic(core, (TopicKey){TOPIC_NAME, 0, owner, name}, check, data);
}

void notify_name(Core *core, const char *owner, const char *name)
{
    notify(core, (TopicKey){TOPIC_NAME, 0, owner, name});
}

Watch *watch_run(Core *core, gint64 run_id, WatchCheck check, void *data)
{
    return watch_topic(core, (TopicKey){TOPIC_RUN, run_id}, check, data);
}

void notify_run(Core *core, gint64 run_id)
{
    notify(core, (TopicKey){TOPIC_RUN, run_id});
}

Watch *watch_ledger(Core *core, WatchCheck check, void *data)
{
    return watch_topic(core, (TopicKey){TOPIC_LEDGER}, check, data);
}

void notify_ledger(Core *core)
{
    notify(core, (TopicKey){TOPIC_LEDGER});
}

Watch *watch_work(Core *core, const Runner *runner, WatchCheck check, void *data)
{
    Watch *watch = watch_topic(core, WORK, check, data);
    if (runner) {
        watch->runner = g_strdup(runner->name);
        count_wait(core->watches, runner->name, 1);
    }
    return watch;
}

int core_runner_waits(Core *core, const Runner *runner)
{
    const int *count = g_hash_table_lookup(core->watches->waits_by_runner, runner->name);
    return count ? *count : 0;
}

void watches_set_has_work(Core *core, bool has_work)
{
    core->watches->has_work = has_work;
}

void notify_work(Core *core)
{
    notify(core, WORK);
}

void notify_runner_left(Core *core)
{
    core->watches->runner_left = true;
    notify(core, WORK);
}

Watch *watch_ticket(Core *core, gint64 ticket, WatchCheck check, void *data)
{
    return watch_topic(core, (TopicKey){TOPIC_TICKET, ticket}, check, data);
}

void notify_ticket(Core *core, gint64 ticket)
{
    Topic *topic = g_hash_table_lookup(core->watches->topics, &(TopicKey){TOPIC_TICKET, ticket});
    if (topic)
        check_topic(core->watches, topic);
}

Watch *watch_contest_topic(Core *core, const char *id, bool only_clock, WatchCheck check, void *data)
{
    TopicKey key = {only_clock ? TOPIC_CONTEST_CLOCK : TOPIC_CONTEST, g_quark_from_string(id)};
    return watch_topic(core, key, check, data);
}

void notify_contest(Core *core, const char *id, bool clock_changed)
{
    notify(core, (TopicKey){TOPIC_CONTEST, g_quark_from_string(id)});
    if (clock_changed)
        notify(core, (TopicKey){TOPIC_CONTEST_CLOCK, g_quark_from_string(id)});
}

void core_subscribe(Core *core, FinalHandler final, void *data)
{
    Subscriber subscriber = {final, data};
    g_array_append_val(core->watches->subscribers, subscriber);
}

void core_unsubscribe(Core *core, FinalHandler final, void *data)
{
    GArray *subscribers = core->watches->subscribers;
    for (guint i = subscribers->len; i--;) {
        const Subscriber *subscriber = &g_array_index(subscribers, Subscriber, i);
        if (subscriber->final == final && subscriber->data == data)
            g_array_remove_index(subscribers, i);
    }
}

void notify_subscribers(Core *core, gint64 run_id)
{
    GArray *subscribers = core->watches->subscribers;
    for (guint i = 0; i < subscribers->len; i++) {
        Subscriber subscriber = g_array_index(subscribers, Subscriber, i);
        subscriber.final(run_id, subscriber.data);
    }
}
