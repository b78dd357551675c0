/* POST submissions, as the specification's JSON or as DOMjudge's form. Either becomes a request in queue/new/. */
#include "fs/clics/internal.h"
#include "grader/base/digest.h"
#include "grader/files/fileset.h"

#define MAX_VALUES 1000

/* DOMjudge's form */

static bool add_code(FileSet *files, const HttpField *field, GError **error)
{
    if (!fileset_check_name(field->filename, error))
        return false;
    if (fileset_find(files, field->filename))
        return fail(error, ERROR_INVALID, "Two of the files have the same name. Rename one.");
    fileset_put(files, field->filename, field->content);
    return true;
}

static void add_text(json_t *object, const HttpField *field)
{
    bool lacks_id = g_str_equal(field->name, "problem") || g_str_equal(field->name, "language");
    g_autofree char *key = g_strconcat(field->name, lacks_id ? "_id" : "", NULL);
    size_t size = g_bytes_get_size(field->content);
    if (size)
        json_object_set_new(object, key, json_text(g_bytes_get_data(field->content, NULL), (gssize)size));
}

/* Gives what the specification's form would have been. */
static json_t *from_form(const GPtrArray *form, GError **error)
{
    g_autoptr(json_t) object = json_object();
    g_autoptr(FileSet) files = fileset_new();
    for (guint i = 0; i < form->len; i++) {
        const HttpField *field = form->pdata[i];
        if (field->filename && !add_code(files, field, error))
            return NULL;
        if (!field->filename && field->name)
            add_text(object, field);
    }
    if (fileset_count(files) == 0) {
        fail(error, ERROR_INVALID, "The form has no file. Send each source as \"code[]\".");
        return NULL;
    }
    g_autoptr(GBytes) zip = fileset_encode(files, error);
    if (!zip)
        return NULL;
    g_autofree char *data = g_base64_encode(g_bytes_get_data(zip, NULL), g_bytes_get_size(zip));
    json_object_set_new(object, "files", json_pack("[{ss}]", "data", data));
    return g_steal_pointer(&object);
}

/* From the specification's form to a request */

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool check_members(const ApiRequest *asked, const json_t *sent, GError **error)
{
    const json_t *files = json_object_get(sent, "files");
    const char *mime = text_of(json_array_get(files, 0), "mime");
    const char *team = text_of(sent, "team_id");
    if (!text_of(sent, "problem_id") || !text_of(sent, "language_id"))
        return fail(error, ERROR_INVALID, "A submission needs the texts \"problem_id\" and \"language_id\".");
    if (json_array_size(files) != 1 || !text_of(json_array_get(files, 0), "data") ||
        (mime && !g_str_equal(mime, "application/zip")))
        return fail(error, ERROR_INVALID, "\"files\" must hold one zip, in base64: [{\"data\": \"...\"}].");
    if (json_member(sent, "id"))
        return fail(error, ERROR_INVALID, "The grader chooses a submission's \"id\". Leave it out.");
    if (json_member(sent, "contest_time") && !json_member(sent, "time"))
        return fail(error, ERROR_INVALID, "\"contest_time\" is derived from \"time\". Give that, or neither.");
    bool by_staff = api_has_role(asked, "staff");
    if (by_staff && !team)
        return fail(error, ERROR_INVALID, "Staff submit for a team. Give \"team_id\", as a text.");
    if (by_staff)
        return true;
    if (json_member(sent, "time"))
        return fail(error, ERROR_DENIED, "Only staff can give \"time\". Leave it out.");
    if (json_member(sent, "team_id") && !api_is_id_of(team ?: "", api_team(asked)))
        return fail(error, ERROR_DENIED, "\"team_id\" is not your team's. Leave it out.");
    return true;
}

/* The name that has this id, among texts or among that member of objects. Any other is left for the tree to judge. */
static const char *name_with_id(const char *id, const json_t *known, const char *key)
{
    for (size_t i = 0; i < json_array_size(known); i++) {
        const json_t *each = json_array_get(known, i);
        const char *name = key ? text_of(each, key) : json_string_value(each);
        if (api_is_id_of(id, name))
            return name;
    }
    return id;
}

/* On another thread. It finds people.json in `bytes` if staff are asking, and leaves the request there. */
static void make_request(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(GBytes) listed = g_steal_pointer(&asked->bytes);
    g_autoptr(json_t) people = listed ? api_parse(listed) : NULL;
    g_autoptr(json_t) sent = NULL;
    if (http_form(errand->request))
        sent = from_form(http_form(errand->request), &errand->error);
    else if (json_check_values(http_body(errand->request), MAX_VALUES, "The body", &errand->error))
        sent = json_parse_bytes(http_body(errand->request), "The body", &errand->error);
    if (!sent || !check_members(asked, sent, &errand->error))
        return;

    const char *problem = name_with_id(text_of(sent, "problem_id"), json_object_get(asked->about, "problems"), NULL);
    const char *team = people ? name_with_id(text_of(sent, "team_id"), people, "team") : NULL;
    g_autoptr(json_t) request =
        json_pack("{ss ss* sO*}", "problem", problem, "user", team, "submitted_at", json_member(sent, "time"));
    /* Sending the same again is the same run, so the name tells apart all but the program. */
    g_autoptr(GBytes) terms = json_line(request);
    asked->text = g_strdup_printf("queue/new/api-%.12s.json", digest_bytes(terms).hex);
    json_object_set(request, "language", json_object_get(sent, "language_id"));
    json_object_set(request, "archive", json_object_get(json_array_get(json_object_get(sent, "files"), 0), "data"));
    asked->bytes = json_line(request);
}

static void send_created(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autofree char *location =
        g_strconcat(asked->top, "/contests/", asked->words[WORD_CONTEST], "/submissions/", tree_leaf(call->path), NULL);
    http_add_header(errand->request, "Location", location);
    http_reply(errand->request, 201, JSON_TYPE, call->data);
}

static void read_created(Errand *errand, TreeCall *call)
{
    g_autofree char *path = tree_join("clics/submission", call->run);
    api_read((ApiRequest *)errand, path, send_created);
}

static void write_request(Errand *errand)
{
    ApiRequest *asked = (ApiRequest *)errand;
    api_call(asked, TREE_WRITE, asked->text, read_created)->data = g_steal_pointer(&asked->bytes);
    errand_start(errand);
}

static void take_people(Errand *errand, TreeCall *call)
{
    ((ApiRequest *)errand)->bytes = g_steal_pointer(&call->data);
    errand_offload(errand, make_request, write_request);
}

void submit_take(ApiRequest *asked)
{
    if (api_has_role(asked, "staff"))
        api_read(asked, "people.json", take_people);
    else
        errand_offload(&asked->errand, make_request, write_request);
}
