/* The table of omegaUp's routes, and who may use each. */
#include "grader/routes/handlers.h"

static const HttpRoute ROUTES[] = {
    {"POST", "/run/new/*/", ROLES_FRONTING, frontend_new_run, .open = frontend_open_run},
    {"POST", "/run/grade/", ROLES_FRONTING, frontend_grade, HTTP_LIMIT(max_request)},
    {"POST", "/run/resource/", ROLES_FRONTING, frontend_resource},
    {"GET", "/submission/source/*/", ROLES_FRONTING, frontend_source},
    {"POST", "/broadcast/", ROLES_FRONTING, frontend_broadcast, HTTP_LIMIT(max_request)},
    {"GET", "/grader/status/", ROLES_STAFF, frontend_status},
    {"GET", "/metrics", ROLES_STAFF, frontend_metrics},
    {NULL, "/reload-config/", ROLES_FRONTING, frontend_agree},

    {"POST", "/ephemeral/run/new/", ROLES_FRONTING, ephemeral_new_run, HTTP_LIMIT(max_request)},
    {"GET", "/ephemeral/run/*/*", ROLES_FRONTING, ephemeral_file},

    {"GET", "/run/request/", ROLES_GRADING, dispatch_poll},
    {"POST", "/run/*/results/", ROLES_GRADING, results_finish, .open = results_open, .parts = RESULT_PARTS},
    {"POST", "/run/*/progress/", ROLES_GRADING, results_progress, HTTP_LIMIT(max_request), .is_patient = true},
    {"POST", "/run/*/decline/", ROLES_GRADING, results_decline},
    {"GET", "/input/*/", ROLES_GRADING, archives_send},
    {"GET", "/input/*/*/", ROLES_GRADING, archives_send},
    {NULL},
};

HttpRoutes *http_routes_add(HttpServer *server, Core *core, RunFiles *files, const HttpBridge *bridge)
{
    HttpRoutes *routes = g_new(HttpRoutes, 1);
    *routes = (HttpRoutes){server, core, files, bridge ? *bridge : (HttpBridge){0}, archives_new(), requests_new()};
    http_server_add_routes(server, ROUTES, routes);
    return routes;
}

void http_routes_free(HttpRoutes *routes)
{
    archives_free(routes->archives);
    requests_free(routes->requests);
    g_free(routes);
}
