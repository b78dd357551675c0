/* A window onto a descriptor, which knows the line and column of one marked byte. */
#pragma once

#include "runner/validate/scan.h"

#define READER_WINDOW ((size_t)64 * 1024)

typedef struct {
    gint64 line, column;
} Position;

typedef struct {
    const guint8 *next, *end; /* what is read and not yet used; *end is a NUL, so loops over digits need no bound */
    bool ended;               /* nothing follows `end` */
    int failure;              /* the errno that ended it, or 0 */

    int fd;
    size_t read_size;
    const TextScanner *counter;   /* NULL if positions are not wanted */
    const guint8 *counted, *mark; /* `mark` is NULL once `marked` holds its position */
    Position at_counted, marked;
    guint8 window[READER_WINDOW + 1];
} TextReader;

/* `read_size` is from 1 to READER_WINDOW. */
void reader_init(TextReader *reader, int fd, size_t read_size, const TextScanner *counter);

void reader_refill(TextReader *reader, size_t least);

/* Returns how many bytes are at hand: `least` (a few) or more, unless the input ends. May move the window. */
static inline size_t reader_fill(TextReader *reader, size_t least)
{
    if ((size_t)(reader->end - reader->next) < least && !reader->ended)
        reader_refill(reader, least);
    return reader->end - reader->next;
}

/* Marks `next`. Its position is worked out only if it is asked for or leaves the window. */
static inline void reader_mark(TextReader *reader)
{
    reader->mark = reader->next;
}

Position reader_marked(TextReader *reader);
