/* GET and HEAD: files, ranges of large ones, and listings. */
#include "fs/web/internal.h"
#include "grader/base/units.h"

/* What a client that has stopped reading keeps in memory. */
#define CHUNK (16 * KIB)
#define LARGEST_READ (16 * MIB)

static void add_stat_header(Visit *visit, const TreeStat *stat)
{
    g_autoptr(json_t) object = wire_stat(stat);
    g_autofree char *text = json_print(object);
    http_add_header(visit->request, WIRE_STAT_HEADER, text);
}

static void reply_content(Visit *visit, TreeCall *call)
{
    add_stat_header(visit, &call->stat);
    http_reply(visit->request, 200, media_type(visit->path), call->data);
}

/* Listings */

static void list_more(Visit *visit);

/* Each entry has its own line. A page may be empty, and must still send something to be asked for the next. */
static void send_page(Visit *visit, TreeCall *call)
{
    GString *text = g_string_new(visit->streaming ? " " : "[");
    for (guint i = 0; i < call->entries->len; i++) {
        g_autoptr(json_t) entry = wire_entry(&g_array_index(call->entries, TreeEntry, i));
        g_autofree char *line = json_print(entry);
        g_string_append_printf(text, "%s\n%s", visit->offset++ ? "," : "", line);
    }
    if (!call->cursor)
        g_string_append(text, visit->offset ? "\n]\n" : "]\n");
    visit->cursor = g_steal_pointer(&call->cursor);
    if (!visit->streaming)
        visit_stream(visit, 200, JSON_TYPE, visit->cursor ? -1 : (gint64)text->len, list_more);
    if (visit_write(visit, g_string_free_to_bytes(text)) && !visit->cursor)
        http_end(visit->request);
}

static void list_more(Visit *visit)
{
    visit_call(visit, TREE_LIST, send_page)->cursor = g_steal_pointer(&visit->cursor);
    visit_start(visit);
}

/* Files that are read by range */

static void send_chunk(Visit *visit, TreeCall *call)
{
    gint64 size = (gint64)g_bytes_get_size(call->data);
    visit->offset += size;
    /* Something else has taken the file's place. */
    if (size != call->size || call->stat.kind != TREE_RANGED || call->stat.mtime != visit->mtime)
        http_abort(visit->request);
    else if (visit_write(visit, g_steal_pointer(&call->data)) && visit->offset == visit->end)
        http_end(visit->request);
}

static void read_more(Visit *visit)
{
    if (visit->offset == visit->end) {
        http_end(visit->request);
        return;
    }
    TreeCall *call = visit_call(visit, TREE_READ, send_chunk);
    call->offset = visit->offset;
    call->size = MIN(CHUNK, visit->end - visit->offset);
    visit_start(visit);
}

static bool parse_count(const char *text, gint64 *count)
{
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT64 - 1, count, NULL);
}

/* One range: FIRST-LAST, FIRST- or -COUNT. HTTP lets a server ignore any other. */
static bool parse_range(const char *header, gint64 size, gint64 *start, gint64 *end)
{
    g_auto(GStrv) sides = header && g_str_has_prefix(header, "bytes=") ? g_strsplit(header + 6, "-", -1) : NULL;
    gint64 first = 0, last = G_MAXINT64 - 1;
    if (!sides || g_strv_length(sides) != 2 || (!*sides[0] && !*sides[1]) ||
        (*sides[0] && !parse_count(sides[0], &first)) || (*sides[1] && !parse_count(sides[1], &last)) || last < first)
        return false;
    *start = *sides[0] ? first : MAX(0, size - last);
    *end = *sides[0] ? MIN(last + 1, size) : size;
    return true;
}

static void refuse_range(Visit *visit, gint64 size)
{
    g_autofree char *range = g_strdup_printf("bytes */%" G_GINT64_FORMAT, size);
    g_autoptr(json_t) reply = json_pack("{ss ss ss}", "status", "error", "code", error_code_name(ERROR_INVALID),
                                        "error", "The range starts past the end. Content-Range has the file's size.");
    http_add_header(visit->request, "Content-Range", range);
    http_reply_json(visit->request, 416, reply);
}

static void send_ranged(Visit *visit, const TreeStat *stat)
{
    visit->end = stat->size;
    visit->mtime = stat->mtime;
    bool partial = parse_range(http_header(visit->request, "Range"), stat->size, &visit->offset, &visit->end);
    if (partial && visit->offset >= visit->end) {
        refuse_range(visit, stat->size);
        return;
    }
    g_autofree char *range = g_strdup_printf("bytes %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT,
                                             visit->offset, visit->end - 1, stat->size);
    if (partial)
        http_add_header(visit->request, "Content-Range", range);
    http_add_header(visit->request, "Accept-Ranges", "bytes");
    add_stat_header(visit, stat);
    visit_stream(visit, partial ? 206 : 200, media_type(visit->path), visit->end - visit->offset, read_more);
    read_more(visit);
}

static void send_by_kind(Visit *visit, TreeCall *call)
{
    if (call->stat.kind == TREE_FOLDER) {
        list_more(visit);
    } else if (call->stat.kind == TREE_RANGED) {
        send_ranged(visit, &call->stat);
    } else if (call->stat.kind == TREE_STREAM) {
        events_follow(visit, call->stat.start);
    } else {
        visit_call(visit, TREE_READ, reply_content);
        visit_start(visit);
    }
}

/* Single calls on the tree, as a remote mount makes them */

static void reply_stat(Visit *visit, TreeCall *call)
{
    g_autoptr(json_t) stat = wire_stat(&call->stat);
    http_reply_json(visit->request, 200, stat);
}

static void reply_page(Visit *visit, TreeCall *call)
{
    g_autoptr(json_t) page = wire_page(call);
    http_reply_json(visit->request, 200, page);
}

/* A long range is sent as its client takes it. Files of other kinds come whole, whatever was asked for. */
static void send_first_chunk(Visit *visit, TreeCall *call)
{
    visit->end = MIN(visit->end, call->stat.size);
    if (call->stat.kind != TREE_RANGED || visit->end - visit->offset <= CHUNK) {
        reply_content(visit, call);
        return;
    }
    visit->mtime = call->stat.mtime;
    add_stat_header(visit, &call->stat);
    visit_stream(visit, 200, media_type(visit->path), visit->end - visit->offset, read_more);
    send_chunk(visit, call);
}

static void read_once(Visit *visit)
{
    gint64 offset = 0, size = 0;
    if (!parse_count(http_query(visit->request, "offset"), &offset) ||
        !parse_count(http_query(visit->request, "size"), &size) || size > LARGEST_READ) {
        http_reply_refusal(visit->request, ERROR_INVALID,
                           "\"offset\" and \"size\" go together, and count bytes; the size is at most 16 MiB.");
        return;
    }
    visit->offset = offset;
    visit->end = offset + MIN(size, G_MAXINT64 - offset);
    TreeCall *call = visit_call(visit, TREE_READ, send_first_chunk);
    call->offset = offset;
    call->size = MIN(size, CHUNK);
    visit_start(visit);
}

void reading_get(Visit *visit)
{
    const char *page = http_query(visit->request, "page");
    if (http_query(visit->request, "offset") || http_query(visit->request, "size")) {
        read_once(visit);
        return;
    }
    if (page)
        visit_call(visit, TREE_LIST, reply_page)->cursor = *page ? g_strdup(page) : NULL;
    else if (http_query(visit->request, "stat"))
        visit_call(visit, TREE_STAT, reply_stat);
    else
        visit_call(visit, TREE_STAT, send_by_kind)->before_read = true;
    visit_start(visit);
}

static void reply_head(Visit *visit, TreeCall *call)
{
    TreeKind kind = call->stat.kind;
    bool sized = kind == TREE_FILE || kind == TREE_RANGED;
    add_stat_header(visit, &call->stat);
    /* libmicrohttpd ends a reply of unknown length with an empty chunk even here, where it would spoil the next. */
    if (!sized)
        http_add_header(visit->request, "Connection", "close");
    visit_stream(visit, 200, kind == TREE_FOLDER ? JSON_TYPE : media_type(visit->path), sized ? call->stat.size : -1,
                 NULL);
    http_end(visit->request);
}

void reading_head(Visit *visit)
{
    visit_call(visit, TREE_STAT, reply_head);
    visit_start(visit);
}
