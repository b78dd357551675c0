/* A request's body on its way in. */
#include "grader/http/body.h"

#include "grader/base/spool.h"

#define MULTIPART MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA
#define PARSER_BUFFER 8192
#define MAX_FIELDS 256

typedef struct {
    const char *filename;
    Spool *spool;
    GBytes *bytes;
} BodyPart;

typedef struct {
    HttpField field;
    Spool *spool;
} FormField;

struct Body {
    GPtrArray *form; /* of FormField */
    const char *folder;
    bool multipart, saw_part;
    struct MHD_PostProcessor *parser;
    GError *fault; /* from inside the parser */
    size_t count;
    BodyPart parts[]; /* the plain body, and then each wanted part */
};

static size_t find_part(const Body *body, const char *filename)
{
    size_t index = 0;
    while (index < body->count && g_strcmp0(body->parts[index].filename, filename) != 0)
        index++;
    return index;
}

/* The parser may call at offset 0 twice for one part, first with nothing. So offset 0 only ever means "start over". */
static enum MHD_Result take_piece(void *data, enum MHD_ValueKind kind, const char *key, const char *filename,
                                  const char *type, const char *encoding, const char *piece, uint64_t offset,
                                  size_t size)
{
    Body *body = data;
    body->saw_part = true;
    size_t index = filename ? find_part(body, filename) : body->count;
    if (index == body->count)
        return MHD_YES;
    BodyPart *part = &body->parts[index];
    if (offset == 0)
        g_clear_pointer(&part->spool, spool_free);
    if (!part->spool)
        part->spool = spool_new(body->folder);
    return spool_write(part->spool, spool_size(part->spool), piece, size, &body->fault) ? MHD_YES : MHD_NO;
}

static void field_free(void *data)
{
    FormField *kept = data;
    g_free(kept->field.name);
    g_free(kept->field.filename);
    g_clear_pointer(&kept->field.content, g_bytes_unref);
    spool_free(kept->spool);
    g_free(kept);
}

static enum MHD_Result take_field(void *data, enum MHD_ValueKind kind, const char *key, const char *filename,
                                  const char *type, const char *encoding, const char *piece, uint64_t offset,
                                  size_t size)
{
    Body *body = data;
    body->saw_part = true;
    FormField *last = body->form->len ? body->form->pdata[body->form->len - 1] : NULL;
    bool is_same = last && g_strcmp0(last->field.name, key) == 0 && g_strcmp0(last->field.filename, filename) == 0;
    if (!is_same || offset != (uint64_t)spool_size(last->spool)) {
        if (body->form->len == MAX_FIELDS) {
            fail(&body->fault, ERROR_TOO_BIG, "The form has more than %d fields. Send fewer files.", MAX_FIELDS);
            return MHD_NO;
        }
        last = g_new(FormField, 1);
        *last = (FormField){{g_strdup(key), g_strdup(filename)}, spool_new(body->folder)};
        g_ptr_array_add(body->form, last);
    }
    return spool_write(last->spool, spool_size(last->spool), piece, size, &body->fault) ? MHD_YES : MHD_NO;
}

Body *body_new(struct MHD_Connection *connection, const HttpRoute *route, const char *folder)
{
    const char *const *parts = route->parts;
    size_t count = 1 + (parts ? g_strv_length((char **)parts) : 0);
    Body *body = g_malloc0(sizeof(Body) + count * sizeof(BodyPart));
    body->folder = folder;
    body->multipart = parts != NULL;
    body->count = count;
    body->parts[0].spool = spool_new(folder);
    for (size_t i = 1; i < count; i++)
        body->parts[i].filename = parts[i - 1];
    const char *type = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Type");
    if (!type || g_ascii_strncasecmp(type, MULTIPART, strlen(MULTIPART)) != 0)
        return body;
    if (route->takes_forms) {
        body->multipart = true;
        body->form = g_ptr_array_new_with_free_func(field_free);
    }
    if (body->multipart)
        body->parser = MHD_create_post_processor(connection, PARSER_BUFFER, parts ? take_piece : take_field, body);
    return body;
}

void body_free(Body *body)
{
    g_clear_pointer(&body->parser, MHD_destroy_post_processor);
    for (BodyPart *part = body->parts; part < body->parts + body->count; part++) {
        g_clear_pointer(&part->bytes, g_bytes_unref);
        g_clear_pointer(&part->spool, spool_free);
    }
    g_clear_pointer(&body->form, g_ptr_array_unref);
    g_clear_error(&body->fault);
    g_free(body);
}

static bool check_parser(const Body *body, GError **error)
{
    if (!body->parser)
        return fail(error, ERROR_INVALID, "The body must be " MULTIPART ", with a boundary.");
    return true;
}

bool body_add(Body *body, const char *piece, size_t size, GError **error)
{
    if (!body->multipart)
        return spool_write(body->parts[0].spool, spool_size(body->parts[0].spool), piece, size, error);
    if (!check_parser(body, error))
        return false;
    if (MHD_post_process(body->parser, piece, size) == MHD_YES)
        return true;
    if (!body->fault)
        return fail(error, ERROR_INVALID, "The multipart body is malformed. Check its boundaries and part headers.");
    g_propagate_error(error, g_steal_pointer(&body->fault));
    return false;
}

bool body_finish(Body *body, GError **error)
{
    if (body->multipart && !check_parser(body, error))
        return false;
    if (body->multipart && (MHD_destroy_post_processor(g_steal_pointer(&body->parser)) != MHD_YES || !body->saw_part))
        return fail(error, ERROR_INVALID, "The multipart body ends before its closing boundary. Send all of it.");
    for (BodyPart *part = body->parts; part < body->parts + body->count; part++)
        if (part->spool && !(part->bytes = spool_bytes(part->spool, error)))
            return false;
    for (guint i = 0; body->form && i < body->form->len; i++) {
        FormField *kept = body->form->pdata[i];
        kept->field.content = spool_bytes(kept->spool, error);
        if (!kept->field.content)
            return false;
    }
    return true;
}

const GPtrArray *body_form(const Body *body)
{
    return body->form;
}

GBytes *body_get(const Body *body, const char *filename)
{
    size_t index = find_part(body, filename);
    return index < body->count ? body->parts[index].bytes : NULL;
}

void body_keep_in_memory(Body *body)
{
    spool_keep_in_memory(body->parts[0].spool);
}
