/* Messages between the daemon and an embedded runner, over a socket. A message is a verb and some byte strings.
 *
 *   daemon   settings TEXT      job JOB SOURCE FOLDER PARTS      lost      done
 *   runner   claim      part CASE PART      alive      result DETAILS LOGS FILES      decline      release
 *
 * After `job`, the daemon answers a `part` or `alive` that comes too late with `lost`, and the end with `done`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MESSAGE_FIELDS 4

typedef struct {
    int fd;
    GByteArray *received, *unsent;
    size_t sent; /* of `unsent`, which is emptied once all of it is */
} Channel;

/* A field that was not sent is empty. */
typedef struct {
    char *verb;
    GBytes *fields[MESSAGE_FIELDS];
} Message;

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)
char *message_text(const Message *message, int field);

/* The descriptor stays the caller's. */
void channel_init(Channel *channel, int fd);
void channel_clear(Channel *channel);

/* Queues a message, whose `fields` (which may be NULL, as may each) are MESSAGE_FIELDS many. */
void channel_put(Channel *channel, const char *verb, GBytes *const *fields);

/* Write what the socket takes, and read once. False if the other side is gone. */
bool channel_flush(Channel *channel);
bool channel_fill(Channel *channel);

/* The next message, if it has come whole. */
bool channel_take(Channel *channel, Message *message);
