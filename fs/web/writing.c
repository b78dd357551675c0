/* PUT, POST and DELETE: writing whole files, the other changes, and holds. */
#include "fs/web/internal.h"

static void reply_ok(Visit *visit, const char *run)
{
    g_autoptr(json_t) reply = json_pack("{ss ss*}", "status", "ok", "run", run);
    http_reply_json(visit->request, 200, reply);
}

static void reply_changed(Visit *visit, TreeCall *call)
{
    reply_ok(visit, call->run);
}

static void change(Visit *visit, TreeOp op, Step step)
{
    visit_call(visit, op, step)->is_folder = http_query(visit->request, "folder");
    visit_start(visit);
}

/* Holds */

static void announce_hold(Visit *visit, TreeCall *call)
{
    g_autoptr(json_t) reply = call->op == TREE_OPEN ? wire_terms(call) : json_object();
    json_object_set_new(reply, "status", json_string("ok"));
    if (!call->hold) {
        http_reply_json(visit->request, 200, reply);
        return;
    }
    visit->hold = g_steal_pointer(&call->hold);
    visit->limit = call->limit;
    visit->token = g_uuid_string_random();
    g_hash_table_insert(visit->door->holders, visit->token, visit);
    json_object_set_new(reply, "hold", json_string(visit->token));
    visit_stream(visit, 200, JSON_TYPE, -1, NULL);
    visit_write(visit, json_line(reply));
}

/* The same caller's open request for this path, if the query's `key` has its token. */
static Visit *find_holder(const Visit *visit, const char *key)
{
    const char *token = http_query(visit->request, key);
    Visit *holder = token ? g_hash_table_lookup(visit->door->holders, token) : NULL;
    if (!holder)
        return NULL;
    const Caller *asking = http_caller(visit->request), *holding = http_caller(holder->request);
    bool same = asking->role == holding->role && g_str_equal(asking->name, holding->name);
    return same && g_str_equal(visit->path, holder->path) ? holder : NULL;
}

/* A lock has no limit, and is not for a write to use up. */
static Visit *find_opener(const Visit *visit)
{
    Visit *holder = find_holder(visit, "hold");
    return holder && holder->limit ? holder : NULL;
}

/* A hold that is gone already needs no releasing. */
static void release(Visit *visit)
{
    Visit *holder = find_holder(visit, "release");
    const char *fault = http_query(visit->request, "fault");
    if (holder && fault)
        visit_abandon_hold(holder, error_code_parse(fault) == ERROR_TOO_BIG);
    if (holder)
        http_end(holder->request);
    reply_ok(visit, NULL);
}

/* PUT */

static void accept_body(Visit *visit, TreeCall *call)
{
    visit->hold = g_steal_pointer(&call->hold);
    visit->limit = call->limit;
    http_accept(visit->request, visit->limit, NULL);
}

void writing_open(Visit *visit)
{
    const Visit *opener = find_opener(visit);
    if (tree_may_hold_passwords(visit->path))
        http_keep_body_in_memory(visit->request);
    if (http_header(visit->request, "Content-Range"))
        http_reply_refusal(visit->request, ERROR_INVALID, "An upload cannot be resumed. Send the whole file.");
    else if (opener)
        http_accept(visit->request, opener->limit, NULL);
    else
        change(visit, TREE_OPEN, accept_body);
}

/* The end of the opener's reply tells its client that the tree has the file, though the answer may take longer. */
void writing_put(Visit *visit)
{
    Visit *opener = visit->hold ? NULL : find_opener(visit);
    TreeCall *call = visit_call(visit, TREE_WRITE, reply_changed);
    call->data = g_bytes_ref(http_body(visit->request));
    call->is_folder = http_query(visit->request, "folder");
    call->cannot_wait = http_query(visit->request, "hurried");
    call->hold = opener ? g_steal_pointer(&opener->hold) : g_steal_pointer(&visit->hold);
    visit_start(visit);
    if (opener)
        http_end(opener->request);
}

/* POST and DELETE */

/* As with mv, a target that ends in a slash is the folder to move into. */
static void move(Visit *visit)
{
    const char *given = http_query(visit->request, "rename");
    g_autofree char *target = g_strconcat(given, g_str_has_suffix(given, "/") ? tree_leaf(visit->path) : "", NULL);
    if (!*target || !wire_is_path(target)) {
        http_reply_refusal(visit->request, ERROR_INVALID,
                           "\"rename\" takes a path from the top of the tree, such as runners/NAME/, with no slash "
                           "at its start and no \"..\".");
        return;
    }
    visit_call(visit, TREE_RENAME, reply_changed)->target = g_steal_pointer(&target);
    visit_start(visit);
}

static void reply_made(Visit *visit, TreeCall *call)
{
    g_autoptr(json_t) reply = json_pack("{ss so}", "status", "ok", "stat", wire_stat(&call->stat));
    http_reply_json(visit->request, 200, reply);
}

void writing_post(Visit *visit)
{
    HttpRequest *request = visit->request;
    if (http_query(request, "rename"))
        move(visit);
    else if (http_query(request, "mkdir"))
        change(visit, TREE_MKDIR, reply_made);
    else if (http_query(request, "touch"))
        change(visit, TREE_TOUCH, reply_changed);
    else if (http_query(request, "lock"))
        change(visit, TREE_LOCK, announce_hold);
    else if (http_query(request, "open"))
        change(visit, TREE_OPEN, announce_hold);
    else if (http_query(request, "release"))
        release(visit);
    else
        http_reply_refusal(
            request, ERROR_INVALID,
            "A POST here needs ?rename=PATH, ?mkdir, ?touch or ?lock. To write a file, use PUT: curl -T");
}

void writing_delete(Visit *visit)
{
    change(visit, TREE_REMOVE, reply_changed);
}
