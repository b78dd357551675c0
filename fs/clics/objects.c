/* The endpoints that only read: contests, collections and their objects, the scoreboard, and sources. */
#include "fs/clics/internal.h"
#include "grader/base/zip.h"

#define DOMJUDGE_CLIENT "domjudge-submit-client"

static bool is_domjudges_client(const ApiRequest *asked)
{
    return g_str_has_prefix(http_header(asked->errand.request, "User-Agent") ?: "", DOMJUDGE_CLIENT);
}

static void send_bytes(Errand *errand)
{
    http_reply(errand->request, 200, JSON_TYPE, ((ApiRequest *)errand)->bytes);
}

void objects_send_contest(ApiRequest *asked)
{
    api_read(asked, "clics/contest.json", api_send_file);
}

void objects_send_state(ApiRequest *asked)
{
    api_read(asked, "clics/state.json", api_send_file);
}

/* contests */

static void add_contest(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    /* Someone who takes no part in a contest with closed standings finds its folder, but none of its objects. */
    if (call->error && error_code(call->error) == ERROR_NOT_FOUND) {
        objects_send_contests(asked);
        return;
    }
    if (call->error) {
        errand_fail(errand, call->error);
        return;
    }
    json_t *contest = api_parse(call->data);
    /* That client insists on a member which the specification does not have. */
    if (is_domjudges_client(asked))
        json_object_set(contest, "shortname", json_object_get(contest, "id"));
    json_array_append_new(asked->value, contest);
    objects_send_contests(asked);
}

void objects_send_contests(ApiRequest *asked)
{
    if (!asked->value)
        asked->value = json_array();
    while (asked->next < asked->contests->len) {
        const TreeEntry *entry = &g_array_index(asked->contests, TreeEntry, asked->next++);
        if (!entry->is_folder)
            continue;
        g_free(asked->contest);
        asked->contest = g_strdup(entry->name);
        api_call(asked, TREE_READ, "clics/contest.json", add_contest);
        asked->errand.step_takes_failure = true;
        errand_start(&asked->errand);
        return;
    }
    api_send_value(asked, g_steal_pointer(&asked->value));
}

/* Collections */

/* An empty value asks for those that have none. */
static bool passes(const json_t *object, json_t *filters)
{
    const char *key;
    json_t *wanted;
    json_object_foreach (filters, key, wanted)
        if (!g_str_equal(json_string_value(wanted), json_string_value(json_object_get(object, key)) ?: ""))
            return false;
    return true;
}

/* On another thread. */
static void choose(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(json_t) all = api_parse(asked->bytes);
    g_autoptr(json_t) chosen = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (passes(json_array_get(all, i), asked->value))
            json_array_append(chosen, json_array_get(all, i));
    const json_t *reply = asked->words[WORD_OBJECT] ? json_array_get(chosen, 0) : chosen;
    g_clear_pointer(&asked->bytes, g_bytes_unref);
    if (reply)
        asked->bytes = json_line(reply);
    else
        fail(&errand->error, ERROR_NOT_FOUND, "There is no such object, or it is not shown to you.");
}

static void take_collection(Errand *errand, TreeCall *call)
{
    ((ApiRequest *)errand)->bytes = g_steal_pointer(&call->data);
    errand_offload(errand, choose, send_bytes);
}

static json_t *filters_of(const ApiRequest *asked)
{
    if (asked->words[WORD_OBJECT])
        return json_pack("{so}", "id", json_text(asked->words[WORD_OBJECT], -1));
    g_autoptr(json_t) query = http_query_object(asked->errand.request);
    json_t *filters = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (query, key, value)
        if (g_str_has_suffix(key, "_id"))
            json_object_set(filters, key, value);
    return filters;
}

void objects_send(ApiRequest *asked)
{
    const char *endpoint = asked->words[WORD_ENDPOINT];
    if (!access_has_collection(endpoint)) {
        errand_refuse(&asked->errand, ERROR_NOT_FOUND, "There is no such endpoint. contests/ID/access lists them.");
        return;
    }
    asked->value = filters_of(asked);
    /* That client gives up at a language with no extension. The contest's own list has none such. */
    bool own_list = g_str_equal(endpoint, "languages") && is_domjudges_client(asked);
    g_autofree char *path = g_strconcat(own_list ? "" : "clics/", endpoint, ".json", NULL);
    api_read(asked, path, json_object_size(asked->value) ? take_collection : api_send_file);
}

/* The scoreboard */

/* On another thread. */
static void drop_extensions(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(GBytes) whole = asked->bytes;
    g_autoptr(json_t) board = api_parse(whole);
    const json_t *rows = json_object_get(board, "rows");
    for (size_t row = 0; row < json_array_size(rows); row++) {
        const json_t *cells = json_object_get(json_array_get(rows, row), "problems");
        for (size_t cell = 0; cell < json_array_size(cells); cell++)
            json_object_del(json_array_get(cells, cell), "first_to_solve");
    }
    asked->bytes = json_line(board);
}

/* As with DOMjudge, `strict` leaves out what the specification does not have. ICPC's checker is run with it. */
static void take_scoreboard(Errand *errand, TreeCall *call)
{
    const char *strict = http_query(errand->request, "strict") ?: "";
    ((ApiRequest *)errand)->bytes = g_steal_pointer(&call->data);
    if (g_str_equal(strict, "1") || g_str_equal(strict, "true"))
        errand_offload(errand, drop_extensions, send_bytes);
    else
        send_bytes(errand);
}

static void find_group(Errand *errand, TreeCall *call)
{
    for (guint i = 0; i < call->entries->len; i++) {
        const char *name = g_array_index(call->entries, TreeEntry, i).name;
        if (api_is_id_of(http_query(errand->request, "group_id"), name)) {
            g_autofree char *path = g_strconcat("groups/", name, "/scoreboard.json", NULL);
            api_read((ApiRequest *)errand, path, take_scoreboard);
            return;
        }
    }
    errand_refuse(errand, ERROR_INVALID, "\"group_id\" names no group of this contest.");
}

void objects_send_scoreboard(ApiRequest *asked)
{
    if (!http_query(asked->errand.request, "group_id")) {
        api_read(asked, "scoreboard.json", take_scoreboard);
        return;
    }
    api_call(asked, TREE_LIST, "groups", find_group);
    errand_start(&asked->errand);
}

/* A submission's files. A project's source is a zip already. */

static void send_zip(Errand *errand)
{
    http_reply(errand->request, 200, "application/zip", ((ApiRequest *)errand)->bytes);
}

/* On another thread. */
static void zip_lone_file(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(GBytes) content = asked->bytes;
    g_autoptr(Zip) zip = zip_create();
    zip_add(zip, asked->text, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    asked->bytes = zip_finish(zip);
    if (!asked->bytes)
        fail(&errand->error, ERROR_FAILED, "The zip could not be made.");
}

static void take_source(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    asked->bytes = g_steal_pointer(&call->data);
    if (asked->text)
        errand_offload(errand, zip_lone_file, send_zip);
    else
        send_zip(errand);
}

/* A request's name says nothing of its source. */
static char *lone_name(const json_t *job)
{
    const char *name = json_string_value(json_object_get(job, "name"));
    if (!g_str_has_suffix(name, ".json"))
        return g_strdup(name);
    return g_strconcat("main.", json_string_value(json_object_get(job, "language")), NULL);
}

static void read_source(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(json_t) job = api_parse(call->data);
    if (!json_member(job, "files"))
        asked->text = lone_name(job);
    g_autofree char *path = g_strconcat("runs/", asked->words[WORD_OBJECT], "/source", NULL);
    api_read(asked, path, take_source);
}

void objects_send_source(ApiRequest *asked)
{
    g_autofree char *path = g_strconcat("runs/", asked->words[WORD_OBJECT], "/job.json", NULL);
    api_read(asked, path, read_source);
}
