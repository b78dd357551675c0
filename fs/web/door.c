/* The routes under /fs/, and which file serves each method. */
#include "fs/web/internal.h"

static void visit_free(void *data)
{
    Visit *visit = data;
    if (visit->token)
        g_hash_table_remove(visit->door->holders, visit->token);
    tree_release(&visit->hold, NULL);
    if (visit->subscriber)
        events_unsubscribe(visit);
    g_free(visit->token);
    g_free(visit->cursor);
    g_free(visit);
}

static void left(HttpRequest *request, void *visit)
{
    visit_leave(visit);
}

static void arrive(HttpRequest *request, void *door)
{
    static const struct {
        const char *method;
        void (*serve)(Visit *visit);
    } METHODS[] = {{"GET", reading_get},
                   {"HEAD", reading_head},
                   {"PUT", writing_open},
                   {"POST", writing_post},
                   {"DELETE", writing_delete}};
    Visit *visit = g_memdup2(&(Visit){door, request, http_wildcard(request, 0)}, sizeof(Visit));
    http_set_state(request, visit, visit_free);
    http_on_leave(request, left, visit);
    http_add_header(request, "Cache-Control", "no-store");
    http_add_header(request, "Content-Security-Policy", media_policy(visit->path));
    http_add_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    size_t row = 0;
    while (row + 1 < G_N_ELEMENTS(METHODS) && !g_str_equal(METHODS[row].method, http_method(request)))
        row++;
    /* A browser shows its certificate on behalf of any page, so another site's page must get nothing done. */
    if (http_is_foreign(request))
        http_reply_refusal(request, ERROR_DENIED,
                           "The request's Origin is another site. Only pages of this address may ask.");
    else if (!wire_is_path(visit->path))
        http_reply_refusal(request, ERROR_INVALID, "A name in the path is longer than 255 bytes. Shorten it.");
    else
        METHODS[row].serve(visit);
}

static void body_arrived(HttpRequest *request, void *door)
{
    writing_put(http_state(request));
}

static const HttpRoute ROUTES[] = {
    {"GET", WIRE_PREFIX "**", ROLES_ALL | ROLE_PUBLIC, arrive},
    {"HEAD", WIRE_PREFIX "**", ROLES_ALL | ROLE_PUBLIC, arrive},
    {"PUT", WIRE_PREFIX "**", ROLES_ALL | ROLE_PUBLIC, body_arrived, .open = arrive},
    {"POST", WIRE_PREFIX "**", ROLES_ALL | ROLE_PUBLIC, arrive},
    {"DELETE", WIRE_PREFIX "**", ROLES_ALL | ROLE_PUBLIC, arrive},
    {NULL},
};

static void report_subscribers(json_t *status, void *data)
{
    json_int_t of_other_doors = json_integer_value(json_object_get(status, "broadcaster_sockets"));
    json_object_set_new(status, "broadcaster_sockets", json_integer(of_other_doors + ((WebDoor *)data)->subscribers));
}

WebDoor *web_door_open(HttpServer *server, Core *core, Tree *tree)
{
    WebDoor *door = g_new(WebDoor, 1);
    *door = (WebDoor){server, core, tree, g_hash_table_new(g_str_hash, g_str_equal),
                      .reporter = {.status = report_subscribers, .data = door}};
    core_add_reporter(core, &door->reporter);
    http_server_add_routes(server, ROUTES, door);
    return door;
}

void web_door_close(WebDoor *door)
{
    core_remove_reporter(door->core, &door->reporter);
    g_hash_table_unref(door->holders);
    g_free(door);
}
