/* Framing: a 64-bit size, then a GVariant. */
#include "runner/worker/channel.h"

#include <errno.h>
#include <unistd.h>

#include "grader/base/units.h"

#define FRAME_TYPE "(saay)"
#define READ_SIZE (64 * KIB)

void message_clear(Message *message)
{
    g_clear_pointer(&message->verb, g_free);
    for (int i = 0; i < MESSAGE_FIELDS; i++)
        g_clear_pointer(&message->fields[i], g_bytes_unref);
}

char *message_text(const Message *message, int field)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(message->fields[field], &size);
    return g_strndup(size ? data : "", size);
}

void channel_init(Channel *channel, int fd)
{
    *channel = (Channel){fd, g_byte_array_new(), g_byte_array_new()};
}

void channel_clear(Channel *channel)
{
    g_clear_pointer(&channel->received, g_byte_array_unref);
    g_clear_pointer(&channel->unsent, g_byte_array_unref);
}

/* Gives back the room that a large message took. */
static void consume(GByteArray **bytes, size_t size)
{
    GByteArray *rest = g_byte_array_append(g_byte_array_new(), (*bytes)->data + size, (*bytes)->len - size);
    g_byte_array_unref(*bytes);
    *bytes = rest;
}

void channel_put(Channel *channel, const char *verb, GBytes *const *fields)
{
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("aay"));
    g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
    for (int i = 0; i < MESSAGE_FIELDS; i++)
        g_variant_builder_add_value(
            &list, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, fields && fields[i] ? fields[i] : empty, TRUE));
    g_autoptr(GVariant) frame = g_variant_ref_sink(g_variant_new(FRAME_TYPE, verb, &list));
    guint64 size = g_variant_get_size(frame);
    g_byte_array_append(channel->unsent, (const guint8 *)&size, sizeof size);
    g_byte_array_append(channel->unsent, g_variant_get_data(frame), size);
}

bool channel_flush(Channel *channel)
{
    while (channel->sent < channel->unsent->len) {
        ssize_t count = TEMP_FAILURE_RETRY(
            write(channel->fd, channel->unsent->data + channel->sent, channel->unsent->len - channel->sent));
        if (count < 0)
            return errno == EAGAIN;
        channel->sent += (size_t)count;
    }
    if (channel->sent)
        consume(&channel->unsent, channel->sent);
    channel->sent = 0;
    return true;
}

bool channel_fill(Channel *channel)
{
    guint8 buffer[READ_SIZE];
    ssize_t count = TEMP_FAILURE_RETRY(read(channel->fd, buffer, sizeof buffer));
    if (count > 0)
        g_byte_array_append(channel->received, buffer, (guint)count);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

bool channel_take(Channel *channel, Message *message)
{
    guint64 size = 0;
    if (channel->received->len < sizeof size)
        return false;
    memcpy(&size, channel->received->data, sizeof size);
    if (channel->received->len - sizeof size < size)
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new(channel->received->data + sizeof size, size);
    consume(&channel->received, sizeof size + size);
    g_autoptr(GVariant) frame = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(FRAME_TYPE), bytes, FALSE));
    g_autoptr(GVariant) list = NULL;
    message_clear(message);
    g_variant_get(frame, "(s@aay)", &message->verb, &list);
    for (size_t i = 0; i < MESSAGE_FIELDS; i++) {
        g_autoptr(GVariant) field = i < g_variant_n_children(list) ? g_variant_get_child_value(list, i) : NULL;
        message->fields[i] = field ? g_variant_get_data_as_bytes(field) : g_bytes_new(NULL, 0);
    }
    return true;
}
