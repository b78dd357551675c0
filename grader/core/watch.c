/* Watches, grouped by the topic that stirs them; and subscribers to results. */
#include "grader/core/watch.h"

#include "grader/core/internal.h"

#define LEDGER_TOPIC "ledger"
#define WORK_TOPIC "work"

/* Lives while it has watches or is stirred. Only a name's key holds a slash, and only a run's is a number. */
typedef struct {
    char *key;
    GQueue watches;
    bool stirred, firing;
    Watch *checking; /* while firing; NULL once it is cancelled */
    GList *upcoming;
} Topic;

struct Watch {
    GList link;
    Core *core;
    Topic *topic;
    WatchCheck check;
    void *data;
};

typedef struct {
    FinalHandler final;
    void *data;
} Subscriber;

static void topic_free(void *data)
{
    Topic *topic = data;
    while (topic->watches.head)
        g_free(g_queue_pop_head_link(&topic->watches)->data);
    g_free(topic->key);
    g_free(topic);
}

void watches_init(Core *core)
{
    core->topics = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, topic_free);
    core->subscribers = g_array_new(FALSE, FALSE, sizeof(Subscriber));
}

void watches_clear(Core *core)
{
    g_queue_clear(&core->stirred);
    g_hash_table_unref(core->topics);
    g_array_unref(core->subscribers);
}

static Watch *watch_topic(Core *core, const char *key, WatchCheck check, void *data)
{
    Topic *topic = g_hash_table_lookup(core->topics, key);
    if (!topic) {
        topic = g_new0(Topic, 1);
        topic->key = g_strdup(key);
        g_hash_table_insert(core->topics, topic->key, topic);
    }
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){{.data = watch}, core, topic, check, data};
    g_queue_push_tail_link(&topic->watches, &watch->link);
    return watch;
}

static void forget_if_idle(Core *core, Topic *topic)
{
    if (!topic->watches.length && !topic->stirred && !topic->firing)
        g_hash_table_remove(core->topics, topic->key);
}

void watch_cancel(Watch *watch)
{
    Topic *topic = watch->topic;
    if (topic->upcoming == &watch->link)
        topic->upcoming = watch->link.next;
    if (topic->checking == watch)
        topic->checking = NULL;
    g_queue_unlink(&topic->watches, &watch->link);
    forget_if_idle(watch->core, topic);
    g_free(watch);
}

static void stir(Core *core, const char *key)
{
    Topic *topic = g_hash_table_lookup(core->topics, key);
    if (topic && !topic->stirred) {
        topic->stirred = true;
        g_queue_push_tail(&core->stirred, topic);
    }
}

static void fire(Core *core, Topic *topic)
{
    bool for_work = g_str_equal(topic->key, WORK_TOPIC);
    topic->stirred = false;
    topic->firing = true;
    topic->upcoming = topic->watches.head;
    for (guint left = topic->watches.length; left && topic->upcoming; left--) {
        if (for_work && !queue_length(&core->queue))
            break;
        Watch *watch = topic->checking = topic->upcoming->data;
        topic->upcoming = topic->upcoming->next;
        if (watch->check(watch->data) && topic->checking)
            watch_cancel(watch);
    }
    topic->checking = NULL;
    topic->upcoming = NULL;
    topic->firing = false;
    forget_if_idle(core, topic);
}

void watches_fire(Core *core)
{
    for (guint left = core->stirred.length; left; left--)
        fire(core, g_queue_pop_head(&core->stirred));
}

typedef struct {
    char text[24];
} RunKey;

static RunKey run_key(gint64 run_id)
{
    RunKey key;
    g_snprintf(key.text, sizeof key.text, "%" G_GINT64_FORMAT, run_id);
    return key;
}

Watch *watch_name(Core *core, const char *owner, const char *name, WatchCheck check, void *data)
{
    g_autofree char *key = name_key(owner, name);
    return watch_topic(core, key, check, data);
}

void stir_name(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    stir(core, key);
}

Watch *watch_run(Core *core, gint64 run_id, WatchCheck check, void *data)
{
    return watch_topic(core, run_key(run_id).text, check, data);
}

void stir_run(Core *core, gint64 run_id)
{
    stir(core, run_key(run_id).text);
}

Watch *watch_ledger(Core *core, WatchCheck check, void *data)
{
    return watch_topic(core, LEDGER_TOPIC, check, data);
}

void stir_ledger(Core *core)
{
    stir(core, LEDGER_TOPIC);
}

Watch *watch_work(Core *core, WatchCheck check, void *data)
{
    return watch_topic(core, WORK_TOPIC, check, data);
}

void stir_work(Core *core)
{
    stir(core, WORK_TOPIC);
}

void core_subscribe(Core *core, FinalHandler final, void *data)
{
    Subscriber subscriber = {final, data};
    g_array_append_val(core->subscribers, subscriber);
}

void core_unsubscribe(Core *core, FinalHandler final, void *data)
{
    for (guint i = core->subscribers->len; i--;) {
        const Subscriber *subscriber = &g_array_index(core->subscribers, Subscriber, i);
        if (subscriber->final == final && subscriber->data == data)
            g_array_remove_index(core->subscribers, i);
    }
}

void subscribers_tell(Core *core, gint64 run_id)
{
    for (guint i = 0; i < core->subscribers->len; i++) {
        Subscriber subscriber = g_array_index(core->subscribers, Subscriber, i);
        subscriber.final(run_id, subscriber.data);
    }
}
