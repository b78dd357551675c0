/* Packing a file, and choosing its form for a client. */
#include "fs/site/packed.h"

#include "grader/base/digest.h"
#include "grader/base/gzip.h"

PackedFile *packed_new(GBytes *plain, bool compress)
{
    PackedFile *packed = g_new0(PackedFile, 1);
    packed->plain = g_bytes_ref(plain);
    if (compress && g_bytes_get_size(plain) >= PACKED_SMALL)
        packed->gzip = gzip_bytes(plain, NULL);
    g_strlcpy(packed->tag, digest_bytes(plain).hex, sizeof packed->tag);
    return packed;
}

PackedFile *packed_copy(const PackedFile *packed)
{
    PackedFile *copy = g_memdup2(packed, sizeof *packed);
    g_bytes_ref(copy->plain);
    if (copy->gzip)
        g_bytes_ref(copy->gzip);
    return copy;
}

void packed_free(PackedFile *packed)
{
    g_bytes_unref(packed->plain);
    g_clear_pointer(&packed->gzip, g_bytes_unref);
    g_free(packed);
}

void packed_send(const PackedFile *packed, HttpRequest *request, const char *type)
{
    const char *accepted = http_header(request, "Accept-Encoding");
    bool compressed = packed->gzip && accepted && strstr(accepted, "gzip");
    http_add_header(request, "Vary", "Accept-Encoding");
    if (compressed)
        http_add_header(request, "Content-Encoding", "gzip");
    http_reply(request, 200, type, compressed ? packed->gzip : packed->plain);
}
