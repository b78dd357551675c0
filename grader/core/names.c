/* Names: the run and the refusal that each has, and the drops that are open under it. */
#include "grader/core/names.h"

#include "grader/base/text.h"
#include "grader/core/ephemeral.h"
#include "grader/core/notify.h"
#include "grader/files/gather.h"

#define MAX_UNSTORED_REFUSALS 10000

struct NameTable {
    GHashTable *open_names, *unstored_refusals; /* by "OWNER/NAME" */
};

NameTable *names_new(void)
{
    NameTable *table = g_new(NameTable, 1);
    table->open_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    table->unstored_refusals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return table;
}

void names_free(NameTable *table)
{
    g_hash_table_unref(table->open_names);
    g_hash_table_unref(table->unstored_refusals);
    g_free(table);
}

static char *name_key(const char *owner, const char *name)
{
    return g_strconcat(owner, "/", name, NULL);
}

OpenName *name_open(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    OpenName *open = g_hash_table_lookup(core->names->open_names, key);
    if (!open) {
        open = g_new0(OpenName, 1);
        g_hash_table_insert(core->names->open_names, g_steal_pointer(&key), open);
    }
    open->drops++;
    return open;
}

void name_close(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    OpenName *open = g_hash_table_lookup(core->names->open_names, key);
    open->drops--;
    if (open->drops == 0)
        g_hash_table_remove(core->names->open_names, key);
    notify_name(core, owner, name);
}

void name_note_unstored(Core *core, const char *owner, const char *name)
{
    GHashTable *refusals = core->names->unstored_refusals;
    if (g_hash_table_size(refusals) >= MAX_UNSTORED_REFUSALS)
        g_hash_table_remove_all(refusals);
    g_hash_table_insert(refusals, name_key(owner, name),
                        g_strdup("The grader could not store it; its disk may be full. Submit it again later."));
}

void name_forget_unstored(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    g_hash_table_remove(core->names->unstored_refusals, key);
}

void name_clear_refusal(Core *core, const char *owner, const char *name)
{
    gint64 run_id = 0;
    g_autofree char *refusal = NULL;
    if (store_name(core->db, owner, name, &run_id, &refusal) && refusal)
        store_set_refusal(core->db, owner, name, NULL);
}

/* A name in the ephemeral store hides the same name in the durable one. */
void name_point(Core *core, const Run *run, const NameState *before)
{
    if (run->id > 0 && before->run_id < 0)
        store_delete_name(core->ephemeral_db, run->owner, run->name);
    if (run->id != before->run_id)
        store_point_name(db_of(core, run->id), run->owner, run->name, run->id);
    if (before->is_package)
        store_set_package_name(core->db, run->name, false);
    if (before->refusal)
        name_clear_refusal(core, run->owner, run->name);
}

void name_note_package(Core *core, const char *name)
{
    g_auto(NameState) state = core_name(core, "", name);
    if (state.run_id)
        store_set_package_name(core->db, name, true);
}

void name_state_clear(NameState *state)
{
    g_free(state->refusal);
}

bool core_is_dropping(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    return g_hash_table_contains(core->names->open_names, key);
}

NameState core_name(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    NameState state = {.dropping = core_is_dropping(core, owner, name)};
    store_name(core->db, owner, name, &state.run_id, &state.refusal);
    if (state.run_id && !*owner && gather_is_archive(name, NULL))
        state.is_package = store_is_package_name(core->db, name);
    if (ephemerals_exist(core))
        store_name(core->ephemeral_db, owner, name, &state.run_id, NULL);
    const char *unstored = g_hash_table_lookup(core->names->unstored_refusals, key);
    if (unstored) {
        g_free(state.refusal);
        state.refusal = g_strdup(unstored);
    }
    return state;
}

/* The first `limit` distinct ones, in order. */
static GPtrArray *merged(GPtrArray *texts, int limit)
{
    g_ptr_array_sort(texts, text_compare_pointers);
    for (guint i = texts->len; i-- > 1;)
        if (g_str_equal(texts->pdata[i], texts->pdata[i - 1]))
            g_ptr_array_remove_index(texts, i);
    g_ptr_array_set_size(texts, MIN((int)texts->len, limit));
    return texts;
}

static void list_unstored_refusals(Core *core, const char *owner, const char *after, GPtrArray *names)
{
    g_autofree char *prefix = name_key(owner, "");
    GHashTableIter each;
    void *key = NULL;
    for (g_hash_table_iter_init(&each, core->names->unstored_refusals); g_hash_table_iter_next(&each, &key, NULL);)
        if (g_str_has_prefix(key, prefix) && g_strcmp0((char *)key + strlen(prefix), after) > 0)
            g_ptr_array_add(names, g_strdup((char *)key + strlen(prefix)));
}

GPtrArray *core_list_names(Core *core, const char *owner, NameFilter filter, const char *after, int limit)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    store_list_names(core->db, owner, filter, after, limit, names);
    store_list_names(core->ephemeral_db, owner, filter, after, limit, names);
    if (filter != NAMES_WITH_RESULT)
        list_unstored_refusals(core, owner, after, names);
    return merged(names, limit);
}

GPtrArray *core_list_owners(Core *core, const char *prefix, const char *after, int limit)
{
    GPtrArray *owners = g_ptr_array_new_with_free_func(g_free);
    store_list_owners(core->db, prefix, after, limit, owners);
    store_list_owners(core->ephemeral_db, prefix, after, limit, owners);
    return merged(owners, limit);
}
