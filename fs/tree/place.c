/* What every node uses: ending a call, and the cursor of a listing. */
#include "fs/tree/node.h"

void place_clear(Place *place)
{
    g_strfreev(place->segments);
    name_state_clear(&place->state);
    g_clear_pointer(&place->run, run_free);
    g_clear_pointer(&place->result, result_free);
    g_clear_pointer(&place->staging, staging_free);
    g_free(place->disk);
    g_free(place->view);
    g_free(place->submitted);
}

bool never(Place *place)
{
    return false;
}

bool is_live(Place *place)
{
    place->mtime = g_get_real_time();
    return true;
}

Sight place_sight(const Place *place)
{
    if (place->contest && !place->run)
        return place->reader.kind == READER_STAFF ? SIGHT_ALL : SIGHT_NONE;
    return caller_sight(place->core, &place->call->caller, place->run);
}

void place_refuse(Place *place, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(GRADEFS_ERROR, code, format, arguments);
    va_end(arguments);
    tree_finish_with(place->call, error);
}

void place_opened(Place *place, WriteRule rule, gint64 limit)
{
    place->call->rule = rule;
    place->call->limit = limit;
    tree_finish(place->call);
}

void place_done(gint64 run_id, const GError *error, void *call)
{
    tree_finish_with(call, error);
}

void place_fetched(GBytes *content, const GError *error, void *data)
{
    TreeCall *call = data;
    if (content)
        call->stat.size = (gint64)g_bytes_get_size(content);
    if (content && call->op == TREE_READ)
        call->data = g_bytes_ref(content);
    tree_finish_with(call, error);
}

gint64 cursor_number(const Place *place, gint64 first)
{
    return place->call->cursor ? g_ascii_strtoll(place->call->cursor, NULL, 10) : first;
}

void cursor_set(Place *place, char *cursor)
{
    g_free(place->call->cursor);
    place->call->cursor = cursor;
}

void place_list_ids(Place *place, const GArray *ids)
{
    g_autofree char *last = NULL;
    for (guint i = 0; i < ids->len; i++) {
        g_free(last);
        last = g_strdup_printf("%" G_GINT64_FORMAT, g_array_index(ids, gint64, i));
        tree_add_entry(place->call, last, true);
    }
    cursor_set(place, ids->len == PAGE ? g_steal_pointer(&last) : NULL);
}
