/* The API's routes: finding the contest, and the table of what lies below it. */
#include "fs/clics/internal.h"

#define VERSION "2026-01"

/* Patterns of what follows contests/ID/. The first match wins. */
static const struct {
    const char *method, *pattern;
    guint words;
    void (*serve)(ApiRequest *asked);
} ENDPOINTS[] = {
    {"GET", "", 0, objects_send_contest},
    {"GET", "access", 1, access_send},
    {"GET", "account", 1, access_send_account},
    {"GET", "state", 1, objects_send_state},
    {"GET", "scoreboard", 1, objects_send_scoreboard},
    {"GET", "event-feed", 1, feed_follow},
    {"GET", "submissions/*/files", 3, objects_send_source},
    {"GET", "*", 1, objects_send},
    {"GET", "*/*", 2, objects_send},
    {"POST", "submissions", 1, submit_take},
};

static void refuse_unknown(ApiRequest *asked)
{
    if (g_str_equal(http_method(asked->errand.request), "GET"))
        errand_refuse(&asked->errand, ERROR_NOT_FOUND, "There is no such endpoint. contests/ID/access lists them.");
    else
        errand_refuse(&asked->errand, ERROR_INVALID, "The only change that this API takes is a POST to submissions.");
}

static void serve_endpoint(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    asked->about = api_parse(call->data);
    GStrv rest = asked->words + WORD_ENDPOINT;
    g_autofree char *path = g_strjoinv("/", rest);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDPOINTS); i++) {
        if (!g_str_equal(ENDPOINTS[i].method, http_method(errand->request)) ||
            ENDPOINTS[i].words != g_strv_length(rest))
            continue;
        if (g_pattern_match_simple(ENDPOINTS[i].pattern, path)) {
            ENDPOINTS[i].serve(asked);
            return;
        }
    }
    refuse_unknown(asked);
}

static void find_contest(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    asked->contests = g_array_ref(call->entries);
    if (!asked->words[WORD_CONTEST]) {
        objects_send_contests(asked);
        return;
    }
    for (guint i = 0; i < asked->contests->len && !asked->contest; i++) {
        const TreeEntry *entry = &g_array_index(asked->contests, TreeEntry, i);
        if (entry->is_folder && api_is_id_of(asked->words[WORD_CONTEST], entry->name))
            asked->contest = g_strdup(entry->name);
    }
    if (asked->contest)
        api_read(asked, "contest.json", serve_endpoint);
    else
        errand_refuse(errand, ERROR_NOT_FOUND, "There is no such contest, or it is not shown to you.");
}

static void send_information(ApiRequest *asked)
{
    api_send_value(asked, json_pack("{ss ss s{ss ss}}", "version", VERSION, "version_url",
                                    "https://ccs-specs.icpc.io/" VERSION "/contest_api", "provider", "name", "gradefs",
                                    "version", GRADEFS_VERSION));
}

static void serve(ApiRequest *asked)
{
    const char *first = asked->words[0];
    bool reads = g_str_equal(http_method(asked->errand.request), "GET");
    if (!first && reads) {
        send_information(asked);
    } else if (g_strcmp0(first, "contests") == 0 && (reads || asked->words[WORD_CONTEST])) {
        errand_call(&asked->errand, TREE_LIST, "contests", find_contest);
        errand_start(&asked->errand);
    } else {
        refuse_unknown(asked);
    }
}

static void clear(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_strfreev(asked->words);
    g_clear_pointer(&asked->contests, g_array_unref);
    g_free(asked->contest);
    json_decref(asked->about);
    g_bytes_unref(asked->bytes);
    json_decref(asked->value);
    g_free(asked->text);
    g_clear_handle_id(&asked->pause, g_source_remove);
    g_clear_handle_id(&asked->heartbeat, g_source_remove);
}

/* A feed may end anywhere: its client resumes. */
static void refuse(Errand *errand, const GError *error)
{
    if (((ApiRequest *)errand)->is_streaming)
        http_end(errand->request);
    else
        api_reply_error(errand->request, error);
}

static ApiRequest *api_request_new(HttpRequest *request, const ContestApi *api)
{
    static const ErrandKind KIND = {sizeof(ApiRequest), clear, refuse};
    ApiRequest *asked = errand_new(&KIND, api->server, api->tree, request);
    asked->settings = api->settings;
    g_auto(GStrv) words = g_strsplit(http_wildcard(request, 0), "/", -1);
    bool has_version = g_strcmp0(words[0], "v4") == 0;
    asked->top = has_version ? "/api/v4" : "/api";
    asked->words = g_strdupv(words + has_version);
    http_add_header(request, "Cache-Control", "no-store");
    return asked;
}

static void arrive(HttpRequest *request, void *api)
{
    serve(api_request_new(request, api));
}

static void accept_body(HttpRequest *request, void *api)
{
    http_accept(request, api_request_new(request, api)->settings->max_request, "max_request");
}

static void body_arrived(HttpRequest *request, void *api)
{
    serve(http_state(request));
}

static void allow_other_sites(HttpRequest *request, void *api)
{
    http_add_header(request, "Access-Control-Allow-Headers", "Authorization");
    http_reply(request, 204, NULL, NULL);
}

static const HttpRoute ROUTES[] = {
    {"GET", "/api/**", ROLES_SUBMITTING | ROLE_PUBLIC, arrive},
    {"OPTIONS", "/api/**", ROLES_SUBMITTING | ROLE_PUBLIC, allow_other_sites},
    {NULL, "/api/**", ROLES_SUBMITTING, body_arrived, .open = accept_body, .takes_forms = true},
    {NULL},
};

void api_add_routes(ContestApi *api)
{
    http_server_add_routes(api->server, ROUTES, api);
}
