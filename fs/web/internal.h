/* What the files of the HTTPS door share. */
#pragma once

#include "fs/web/door.h"
#include "fs/web/media.h"
#include "fs/web/wire.h"
#include "grader/core/status.h"

struct WebDoor {
    HttpServer *server;
    Core *core;
    Tree *tree;
    GHashTable *holders; /* the visits that have a hold, by its token */
    unsigned subscribers;
    Reporter reporter;
};

typedef struct Visit Visit;
typedef struct EventSubscriber EventSubscriber;

/* Gets a call that succeeded. */
typedef void (*Step)(Visit *visit, TreeCall *call);

/* A request on its way through the tree. It is freed when the request ends. */
struct Visit {
    WebDoor *door;
    HttpRequest *request;
    const char *path;

    TreeCall *call; /* while one is unanswered */
    Step step;
    bool left;

    bool streaming;
    void (*more)(Visit *visit); /* continues the stream */
    gint64 offset, end, mtime;  /* of a file; in a listing, offset counts the entries */
    char *cursor;
    EventSubscriber *subscriber;

    TreeHold *hold;
    char *token;
    gint64 limit;
};

/* visit.c. One call at a time: visit_call makes it, and visit_start starts it. A failure ends the request. */
TreeCall *visit_call(Visit *visit, TreeOp op, Step step);
void visit_start(Visit *visit);

/* Ends the request soon, as when its client has left. */
void visit_leave(Visit *visit);

/* Lets go of the visit's hold, with the reason why its file came to nothing. */
void visit_abandon_hold(Visit *visit, bool too_big);

/* Starts a reply whose `more`, if any, is called each time all that was written has been sent. A negative size is
 * unknown. visit_write takes the bytes, and returns false if that has ended the request. */
void visit_stream(Visit *visit, unsigned status, const char *type, gint64 size, void (*more)(Visit *visit));
bool visit_write(Visit *visit, GBytes *data);
void visit_resume(Visit *visit);

/* reading.c: GET and HEAD. */
void reading_get(Visit *visit);
void reading_head(Visit *visit);

/* writing.c: PUT, before and after its body; POST; and DELETE. */
void writing_open(Visit *visit);
void writing_put(Visit *visit);
void writing_post(Visit *visit);
void writing_delete(Visit *visit);

/* events.c: follows a TREE_STREAM that ends at `end` now. */
void events_follow(Visit *visit, gint64 end);
void events_unsubscribe(Visit *visit);
