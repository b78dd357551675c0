/* Reading runs, names and results, from the durable store and the ephemeral one. */
#include "grader/core/lookup.h"

#include "grader/base/units.h"
#include "grader/core/internal.h"

Run *core_run(Core *core, gint64 id)
{
    return store_run(db_of(core, id), id);
}

gint64 core_run_by_label(Core *core, const char *label)
{
    if (*label == 'e')
        return store_run_by_guid(core->ephemeral_db, label + 1);
    gint64 id = 0;
    if (*label < '1' || *label > '9' || !g_ascii_string_to_signed(label, 10, 1, G_MAXINT64, &id, NULL))
        return 0;
    /* Ids that were lost have no run. */
    g_autoptr(Run) run = store_run(core->db, id);
    return run ? id : 0;
}

gint64 core_run_by_guid(Core *core, const char *guid)
{
    return store_run_by_guid(core->db, guid);
}

char *run_label(const Run *run)
{
    return run->id < 0 ? g_strconcat("e", run->guid, NULL) : g_strdup_printf("%" G_GINT64_FORMAT, run->id);
}

json_t *run_job(const Run *run)
{
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    fraction_parse(max_score, run->max_score);
    g_autofree char *label = run_label(run), *submitted = timestamp_text(run->submitted_at);
    return json_pack("{so so so so so ss so ss ss so* so* ss}", "run_id",
                     run->id < 0 ? json_string(label) : json_integer(run->id), "owner", json_text(run->owner, -1),
                     "name", json_text(run->name, -1), "problem", json_text(run->problem, -1), "language",
                     json_text(run->language, -1), "input_hash", run->version, "max_score", fraction_json(max_score),
                     "max_score_exact", run->max_score, "score_mode", run->score_mode, "user",
                     run->user ? json_text(run->user, -1) : NULL, "contest",
                     run->contest ? json_text(run->contest, -1) : NULL, "submitted_at", submitted);
}

GBytes *core_source(Core *core, gint64 id)
{
    return store_source(db_of(core, id), id);
}

GArray *core_list_runs(Core *core, const char *owner, gint64 after, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_list_runs(core->ephemeral_db, owner, after, limit, ids);
    store_list_runs(core->db, owner, after, limit - (int)ids->len, ids);
    return ids;
}

bool core_is_final(Core *core, gint64 id)
{
    Unfinished row;
    return !store_unfinished(db_of(core, id), id, &row);
}

char *core_run_state(Core *core, gint64 id)
{
    const Waiting *waiting = queue_find(&core->queue, id);
    if (!waiting)
        return g_strdup(core_claim_of_run(core, id) ? "running" : "final");
    if (lane_is_served(core, waiting->lane, leftovers_of(core, id, false)))
        return g_strdup("waiting");
    if (lane_is_served(core, waiting->lane, NULL))
        return g_strdup("waiting: every runner that could take it gave it back");
    return g_strdup_printf("waiting: no runner %s %s",
                           waiting->lane->audience == AUDIENCE_OMEGAUP ? "of omegaUp's own has" : "has the language",
                           waiting->lane->language);
}

Result *core_result(Core *core, gint64 id, gint64 serial)
{
    return store_result(db_of(core, id), id, serial);
}

GBytes *core_details(Core *core, const Result *result)
{
    return store_details(db_of(core, result->run_id), result);
}

GBytes *core_artifact(Core *core, const Result *result, const char *name)
{
    return store_artifact(db_of(core, result->run_id), result, name);
}

gint64 core_artifact_size(Core *core, const Result *result, const char *name)
{
    return store_artifact_size(db_of(core, result->run_id), result, name);
}

void name_state_clear(NameState *state)
{
    g_free(state->refusal);
}

bool core_is_dropping(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    return g_hash_table_contains(core->open_names, key);
}

NameState core_name(Core *core, const char *owner, const char *name)
{
    g_autofree char *key = name_key(owner, name);
    NameState state = {.dropping = core_is_dropping(core, owner, name)};
    store_name(core->db, owner, name, &state.run_id, &state.refusal);
    if (core->ephemerals.length)
        store_name(core->ephemeral_db, owner, name, &state.run_id, NULL);
    const char *unstored = g_hash_table_lookup(core->unstored_refusals, key);
    if (unstored) {
        g_free(state.refusal);
        state.refusal = g_strdup(unstored);
    }
    return state;
}

static int by_text(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

/* The first `limit` distinct ones, in order. */
static GPtrArray *merged(GPtrArray *texts, int limit)
{
    g_ptr_array_sort(texts, by_text);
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
    for (g_hash_table_iter_init(&each, core->unstored_refusals); g_hash_table_iter_next(&each, &key, NULL);)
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

GPtrArray *core_list_owners(Core *core, const char *after, int limit)
{
    GPtrArray *owners = g_ptr_array_new_with_free_func(g_free);
    store_list_owners(core->db, after, limit, owners);
    store_list_owners(core->ephemeral_db, after, limit, owners);
    return merged(owners, limit);
}

gint64 core_ledger_size(Core *core)
{
    return ledger_size(core->ledger);
}

GBytes *core_ledger_read(Core *core, gint64 offset, size_t size, GError **error)
{
    return ledger_read(core->ledger, offset, size, error);
}
