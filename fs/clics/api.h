/* ICPC's Contest API, version 2026-01, under /api/ and /api/v4/. docs/api.md specifies it.
 *
 * The tree already has every object, in contests/ID/clics/, as its reader may see it. A request here finds its contest
 * and then reads or writes a few of those files under its caller's name, so it can learn nothing that `cat` cannot. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/base/settings.h"
#include "grader/http/server.h"

typedef struct {
    HttpServer *server;
    Tree *tree;
    const Settings *settings;
} ContestApi;

/* `api` must outlive the server. */
void api_add_routes(ContestApi *api);

/* Ends a request with an error in ICPC's form: a numeric `code`, and a `message`. */
void api_reply_error(HttpRequest *request, const GError *error);
