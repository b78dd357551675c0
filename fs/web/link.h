/* Many requests to one grader at once, on the main loop, over a pool of connections.
 *
 * A request may wait for ever, so none has a time-out. Instead, while requests wait and nothing is heard, a small one
 * probes the grader. If that gets no answer they all fail, and so does each new one until the grader answers again. */
#pragma once

#include "grader/base/settings.h"
#include "grader/http/client.h"

typedef struct Link Link;
typedef struct Exchange Exchange;

/* Called at most once, from the main loop, with a body or an error. All is borrowed. */
typedef void (*Heard)(Exchange *exchange, GBytes *body, const GError *error, void *user);

typedef struct {
    const char *method; /* a constant */
    const char *path;
    GBytes *body;
    bool stays_open; /* the reply's first line counts as its body */
} Question;

/* Blocks until the grader has answered once. */
Link *link_open(const char *url, const Settings *settings, GError **error);
void link_free(Link *link);

Exchange *link_ask(Link *link, const Question *question, Heard heard, void *user, GError **error);

/* Inside `heard`: a header of the reply; and, for one that stays open, whom to tell of its end. */
const char *exchange_header(const Exchange *exchange, const char *name);
void exchange_follow(Exchange *exchange, Heard ended, void *user);

/* Closes its connection, and tells nobody. */
void exchange_cut(Exchange *exchange);
