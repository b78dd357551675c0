/* A window onto a descriptor. */
#include "runner/validate/reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Field by field, since clearing the window would cost more than a small comparison does. */
void reader_init(TextReader *reader, int fd, size_t read_size, const TextScanner *counter)
{
    reader->next = reader->end = reader->counted = reader->window;
    reader->window[0] = '\0';
    reader->ended = false;
    reader->failure = 0;
    reader->fd = fd;
    reader->read_size = read_size;
    reader->counter = counter;
    reader->mark = NULL;
    reader->at_counted = reader->marked = (Position){1, 1};
}

static void count_up_to(TextReader *reader, const guint8 *stop)
{
    const guint8 *from = reader->counted;
    const guint8 *last_newline = memrchr(from, '\n', stop - from);
    if (last_newline) {
        reader->at_counted.line += (gint64)reader->counter->count(from, stop - from, 0xff, '\n');
        reader->at_counted.column = 1;
        from = last_newline + 1;
    }
    size_t continuations = reader->counter->count(from, stop - from, 0xc0, 0x80);
    reader->at_counted.column += stop - from - (gint64)continuations;
    reader->counted = stop;
}

Position reader_marked(TextReader *reader)
{
    if (reader->mark) {
        count_up_to(reader, reader->mark);
        reader->marked = reader->at_counted;
        reader->mark = NULL;
    }
    return reader->marked;
}

void reader_refill(TextReader *reader, size_t least)
{
    if (reader->counter) {
        reader_marked(reader);
        count_up_to(reader, reader->next);
    }
    size_t held = reader->end - reader->next;
    memmove(reader->window, reader->next, held);
    while (held < least && !reader->ended) {
        ssize_t got = read(reader->fd, reader->window + held, MIN(reader->read_size, READER_WINDOW - held));
        if (got > 0) {
            held += got;
        } else if (got == 0 || errno != EINTR) {
            reader->failure = got < 0 ? errno : 0;
            reader->ended = true;
        }
    }
    reader->window[held] = '\0';
    reader->next = reader->counted = reader->window;
    reader->end = reader->window + held;
}
