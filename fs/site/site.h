/* The site: logging in, the browser's files, and the few things that a page needs beyond /fs/.
 *
 * Every request is first greeted: a cookie or a password makes it someone's, and otherwise it is a visitor's. From
 * there on the tree decides what they may do. docs/site.md specifies the routes.
 *
 *   greeting.c   who is asking, and from which page       session.c     /site/login, logout, me and password
 *   assets.c     pages/ and KaTeX                         statement.c   /site/statement/, through markdown.c
 *   follow.c     /site/follow/: waiting for a change      packed.c      a file with its tag and its gzip */
#pragma once

#include "fs/tree/tree.h"
#include "grader/base/settings.h"
#include "grader/http/server.h"
#include "grader/logins/logins.h"

typedef struct WebSite WebSite;

/* Adds its routes, the last of which matches any GET: add all others first. Free it after the server. */
WebSite *site_open(HttpServer *server, Tree *tree, Logins *logins, const Settings *settings, GError **error);
void site_close(WebSite *site);

/* For a listener. The certificate and its key are PEM text, or NULL for plain HTTP behind a proxy. */
HttpTerms site_terms(WebSite *site, const char *certificate, const char *key);
