/* Reading a contest's files, and answering. */
#include "fs/clics/internal.h"
#include "grader/contest/clics_values.h"

void api_reply_error(HttpRequest *request, const GError *error)
{
    /* Clients take 503 for a server that is down, and a limit on submitting is the team's own doing. */
    unsigned status = error_code(error) == ERROR_BUSY ? 429 : error_http_status(error);
    g_autoptr(json_t) reply = json_pack("{si so}", "code", (int)status, "message", json_text(error->message, -1));
    http_reply_json(request, status, reply);
}

TreeCall *api_call(ApiRequest *asked, TreeOp op, const char *path, ErrandStep step)
{
    g_autofree char *whole = g_strconcat("contests/", asked->contest, "/", path, NULL);
    return errand_call(&asked->errand, op, whole, step);
}

void api_read(ApiRequest *asked, const char *path, ErrandStep step)
{
    api_call(asked, TREE_READ, path, step);
    errand_start(&asked->errand);
}

void api_send_file(Errand *errand, TreeCall *call)
{
    http_reply(errand->request, 200, JSON_TYPE, call->data);
}

void api_send_value(ApiRequest *asked, json_t *value)
{
    http_reply_json(asked->errand.request, 200, value);
    json_decref(value);
}

json_t *api_parse(GBytes *file)
{
    return json_loadb(g_bytes_get_data(file, NULL), g_bytes_get_size(file), JSON_ALLOW_NUL, NULL);
}

bool api_is_id_of(const char *id, const char *name)
{
    g_autoptr(json_t) its_id = name ? clics_id(name) : NULL;
    return its_id && g_str_equal(id, json_string_value(its_id));
}

static const char *about_caller(const ApiRequest *asked, const char *key)
{
    return json_string_value(json_object_get(json_object_get(asked->about, "you"), key));
}

bool api_has_role(const ApiRequest *asked, const char *role)
{
    return g_strcmp0(about_caller(asked, "role"), role) == 0;
}

const char *api_team(const ApiRequest *asked)
{
    return about_caller(asked, "team");
}
