/* What the site's files share. Each handler's data is the WebSite. */
#pragma once

#include "fs/site/site.h"

#define SESSION_COOKIE "gradefs_session"
#define HTML_TYPE "text/html; charset=utf-8"

typedef struct Followers Followers;

struct WebSite {
    HttpServer *server;
    Tree *tree;
    Logins *logins;
    const Settings *settings;
    GHashTable *assets; /* of PackedFile, by the path of the URL */
    Followers *followers;
};

/* greeting.c. A token of NULL clears the cookie. */
extern const HttpGreeter SITE_GREETER;
void greeting_set_cookie(const WebSite *site, HttpRequest *request, const char *token);

/* session.c */
void session_me(HttpRequest *request, void *site);
void session_login(HttpRequest *request, void *site);
void session_logout(HttpRequest *request, void *site);
void session_password(HttpRequest *request, void *site);

/* assets.c */
GHashTable *assets_load(const Settings *settings, GError **error);
bool assets_have_katex(GHashTable *assets);
void assets_send(HttpRequest *request, void *site);
void assets_send_index(HttpRequest *request, void *site);

/* follow.c */
Followers *followers_new(void);
void followers_free(Followers *followers);
void follow_file(HttpRequest *request, void *data);

/* statement.c */
void statement_send(HttpRequest *request, void *data);
