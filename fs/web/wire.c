/* The tree's answers as JSON, and back. */
#include "fs/web/wire.h"

#include <limits.h>

static const char *const KINDS[] = {[TREE_FOLDER] = "folder", [TREE_FILE] = "file",     [TREE_RANGED] = "ranged",
                                    [TREE_WAIT] = "wait",     [TREE_STREAM] = "stream", NULL};
static const char *const RULES[] = {
    [WRITE_STAGED] = "staged",   [WRITE_ON_CLOSE] = "on_close",     [WRITE_ON_FLUSH] = "on_flush",
    [WRITE_BY_LINE] = "by_line", [WRITE_BY_MESSAGE] = "by_message", NULL};

static int index_of(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (g_str_equal(words[i], word))
            return i;
    return -1;
}

static bool is_name(const char *name)
{
    return *name && strlen(name) <= NAME_MAX && !strchr(name, '/') && !g_str_equal(name, ".") &&
           !g_str_equal(name, "..");
}

bool wire_is_path(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++)
        if (!is_name(*name))
            return false;
    return true;
}

json_t *wire_stat(const TreeStat *stat)
{
    return json_pack("{ss sI sI sI sb sb sb}", "kind", KINDS[stat->kind], "size", (json_int_t)stat->size, "start",
                     (json_int_t)stat->start, "mtime", (json_int_t)stat->mtime, "writable", stat->writable, "fixed",
                     stat->fixed, "steady", stat->steady);
}

bool wire_read_stat(json_t *answer, TreeCall *call)
{
    const char *kind = NULL;
    json_int_t size = 0, start = 0, mtime = 0;
    int writable = 0, fixed = 0, steady = 0;
    if (json_unpack(answer, "{ss sI sI sI sb sb sb}", "kind", &kind, "size", &size, "start", &start, "mtime", &mtime,
                    "writable", &writable, "fixed", &fixed, "steady", &steady) != 0 ||
        index_of(KINDS, kind) < 0)
        return false;
    call->stat = (TreeStat){(TreeKind)index_of(KINDS, kind), size, start, mtime, writable, fixed, steady};
    return true;
}

/* A refused name need not be UTF-8, so only its escaped form is sure to be exact. */
json_t *wire_entry(const TreeEntry *entry)
{
    g_autofree char *href = g_uri_escape_string(entry->name, NULL, FALSE);
    return json_pack("{so ss ss}", "name", json_text(entry->name, -1), "type", entry->is_folder ? "folder" : "file",
                     "href", href);
}

json_t *wire_page(const TreeCall *listed)
{
    json_t *entries = json_array();
    for (guint i = 0; i < listed->entries->len; i++)
        json_array_append_new(entries, wire_entry(&g_array_index(listed->entries, TreeEntry, i)));
    g_autofree char *next = listed->cursor ? g_uri_escape_string(listed->cursor, NULL, FALSE) : NULL;
    return json_pack("{so ss?}", "entries", entries, "next", next);
}

bool wire_read_page(json_t *answer, TreeCall *call)
{
    const json_t *entries = json_object_get(answer, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *type = NULL, *href = NULL;
        if (json_unpack(json_array_get(entries, i), "{ss ss}", "type", &type, "href", &href) != 0)
            return false;
        g_autofree char *name = g_uri_unescape_string(href, NULL);
        if (!name || !is_name(name))
            return false;
        tree_add_entry(call, name, g_str_equal(type, "folder"));
    }
    g_free(call->cursor);
    call->cursor = g_uri_unescape_string(json_string_value(json_object_get(answer, "next")), NULL);
    return json_is_array(entries);
}

json_t *wire_terms(const TreeCall *opened)
{
    GBytes *data = opened->data;
    g_autofree char *present = data ? g_base64_encode(g_bytes_get_data(data, NULL), g_bytes_get_size(data)) : NULL;
    return json_pack("{ss sI ss*}", "rule", RULES[opened->rule], "limit", (json_int_t)opened->limit, "base64", present);
}

bool wire_read_terms(json_t *answer, TreeCall *call)
{
    const char *rule = NULL, *present = NULL;
    json_int_t limit = 0;
    if (json_unpack(answer, "{ss sI s?s}", "rule", &rule, "limit", &limit, "base64", &present) != 0 ||
        index_of(RULES, rule) < 0)
        return false;
    call->rule = (WriteRule)index_of(RULES, rule);
    call->limit = limit;
    size_t size = 0;
    guchar *data = present ? g_base64_decode(present, &size) : NULL;
    call->data = present ? g_bytes_new_take(data, size) : NULL;
    return true;
}
