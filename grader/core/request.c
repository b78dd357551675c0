/* From a dropped file, or a request's members, to a Submission. */
#include "grader/core/request.h"

#include "grader/base/digest.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/problems.h"
#include "grader/core/request_files.h"
#include "grader/core/runners.h"
#include "grader/files/gather.h"

#define OUTPUT_ONLY "cat"
#define REQUEST_EXTENSION "json"
#define NOTEBOOK_EXTENSION "ipynb"
#define MAX_ALIAS 100
#define MAX_FIELD 255
#define MAX_MEMBERS 100
#define MAX_VALUES 100000
#define MAX_SEARCHED (64 * KIB)
#define MAX_POINTS 1000000000

/* What a dropped file holds, by its name. */
typedef enum {
    DROPPED_SOURCE,
    DROPPED_REQUEST,
    DROPPED_ARCHIVE,
    DROPPED_NOTEBOOK,
} DroppedKind;

Submission *submission_new(void)
{
    Submission *submission = g_new0(Submission, 1);
    mpq_init(submission->max_score);
    mpq_set_ui(submission->max_score, 1, 1);
    return submission;
}

void submission_free(Submission *submission)
{
    char *texts[] = {submission->problem,     submission->language, submission->user,   submission->contest,
                     submission->fingerprint, submission->guid,     submission->origin, submission->submitted_at};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&submission->source, g_bytes_unref);
    g_clear_pointer(&submission->files, fileset_unref);
    g_clear_pointer(&submission->version, problem_unref);
    g_clear_pointer(&submission->like, problem_unref);
    json_decref(submission->input);
    mpq_clear(submission->max_score);
    g_free(submission);
}

static bool is_plain_text(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (g_unichar_iscntrl(g_utf8_get_char(text)) || *text == '/')
            return false;
    return true;
}

bool request_check_alias(const char *alias, GError **error)
{
    if (*alias && strlen(alias) <= MAX_ALIAS && is_plain_text(alias) && !strchr(alias, '.'))
        return true;
    g_autofree char *shown = text_quote(alias);
    return fail(error, ERROR_INVALID,
                "\"%s\" cannot name a problem. Use at most %d bytes of plain text without a dot, since a submission's "
                "problem ends at its first dot.",
                shown, MAX_ALIAS);
}

bool request_too_big(const char *name, gint64 limit, GError **error)
{
    g_autofree char *shown = text_quote(name), *size = size_text(limit);
    return fail(error, ERROR_TOO_BIG, "%s is larger than the limit of %s. Make it smaller.", shown, size);
}

/* The extensions, or else the language ids, of the languages that some runner has; in order. */
static char *list_served(Core *core, bool ids)
{
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(core->extensions), (GCompareFunc)strcmp);
    GString *list = g_string_new(NULL);
    for (GList *key = keys; key; key = key->next) {
        const char *word = key->data, *language = g_hash_table_lookup(core->extensions, word);
        bool wanted = ids ? g_str_equal(word, language) : !strchr(word, '-');
        if (wanted && runners_have_language(core, language))
            g_string_append_printf(list, "%s%s%s", list->len ? ", " : "", ids ? "" : ".", word);
    }
    return g_string_free(list, FALSE);
}

/* A sentence for the end of a refusal. */
static char *recommend(Core *core, bool ids)
{
    g_autofree char *served = list_served(core, ids);
    if (!*served)
        return g_strdup("No runner is here at the moment to say which languages it has.");
    return g_strdup_printf("The runners have: %s.", served);
}

static const char *find_language(Core *core, const char *word)
{
    g_autofree char *plain = g_strstrip(g_ascii_strdown(word, -1));
    return g_hash_table_lookup(core->extensions, plain);
}

static gint64 source_limit(Core *core, const char *language)
{
    return g_str_equal(language, OUTPUT_ONLY) ? core->settings->max_output_source : core->settings->max_source;
}

static bool check_plain_name(Core *core, const char *name, GError **error)
{
    if ((gint64)strlen(name) > core->settings->max_name)
        return fail(error, ERROR_INVALID, "The name is longer than %" G_GINT64_FORMAT " bytes (max_name). Shorten it.",
                    core->settings->max_name);
    if (!is_plain_text(name))
        return fail(error, ERROR_INVALID, "The name is not UTF-8, or holds a control character. Rename the file.");
    return true;
}

static bool refuse_extension(Core *core, const char *name, GError **error)
{
    g_autofree char *shown = text_quote(name), *advice = recommend(core, false);
    return fail(error, ERROR_INVALID,
                "%s does not end in a known extension. Name it PROBLEM.LABEL.EXT, such as sum.alice.cpp or sum.bob.py. "
                "EXT may also "
                "be a language id, .zip or .tar.gz for a project, or ." REQUEST_EXTENSION " for a full request. %s",
                shown, advice);
}

/* Gives the kind, and the language of a source. An archive's extension that was given to a language means that. */
static bool read_name(Core *core, const char *name, DroppedKind *kind, const char **language, GError **error)
{
    if (!check_plain_name(core, name, error))
        return false;
    const char *dot = strrchr(name, '.'), *extension = dot ? dot + 1 : "";
    *language = find_language(core, extension);
    if (g_ascii_strcasecmp(extension, NOTEBOOK_EXTENSION) == 0)
        *kind = DROPPED_NOTEBOOK;
    else if (*language)
        *kind = DROPPED_SOURCE;
    else if (g_ascii_strcasecmp(extension, REQUEST_EXTENSION) == 0)
        *kind = DROPPED_REQUEST;
    else if (gather_is_archive(name, NULL))
        *kind = DROPPED_ARCHIVE;
    else
        return refuse_extension(core, name, error);
    return true;
}

static char *problem_of(const char *name)
{
    return g_strndup(name, strcspn(name, "."));
}

static gint64 limit_of(Core *core, DroppedKind kind, const char *language)
{
    switch (kind) {
    case DROPPED_SOURCE:
        return source_limit(core, language);
    case DROPPED_REQUEST:
        return core->settings->max_request;
    case DROPPED_ARCHIVE:
        return core->settings->max_archive;
    default:
        return core->settings->max_project;
    }
}

bool request_may_unpack(const char *name, GBytes *bytes)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!g_str_has_suffix(lower, "." REQUEST_EXTENSION))
        return gather_is_archive(name, NULL);
    size_t size = g_bytes_get_size(bytes);
    if (size > MAX_SEARCHED)
        return true;
    g_autofree char *text = g_strndup(size ? g_bytes_get_data(bytes, NULL) : "", size);
    /* The member's name may be spelled with escapes. */
    return strcasestr(text, "archive") || strstr(text, "\\u00");
}

bool request_read_name(Core *core, const char *name, bool is_folder, gint64 *limit, char **problem, GError **error)
{
    DroppedKind kind = DROPPED_ARCHIVE;
    const char *language = NULL;
    if (is_folder && !check_plain_name(core, name, error))
        return false;
    if (!is_folder && !read_name(core, name, &kind, &language, error))
        return false;
    *limit = limit_of(core, kind, language);
    *problem = kind == DROPPED_REQUEST ? NULL : problem_of(name);
    return true;
}

bool request_check_name(Core *core, const char *name, bool is_folder, gint64 *limit, GError **error)
{
    g_autofree char *typed = NULL;
    if (!request_read_name(core, name, is_folder, limit, &typed, error))
        return false;
    if (!typed || problem_is_uploading(core, typed))
        return true;
    g_autofree char *alias = problem_alias(core->db, typed, error);
    return alias != NULL;
}

static bool check_source(Core *core, const Submission *submission, const char *what, GError **error)
{
    gint64 size = (gint64)g_bytes_get_size(submission->source), limit = source_limit(core, submission->language);
    if (size == 0)
        return fail(error, ERROR_INVALID, "%s is empty. Save the program in it, and submit it again.", what);
    if (size > limit)
        return request_too_big(what, limit, error);
    return true;
}

/* A member that is a short text, or absent. A whole number counts as its digits. */
static bool read_text(const json_t *request, const char *key, char **text, GError **error)
{
    const json_t *value = json_member(request, key);
    if (!value)
        return true;
    *text = json_is_integer(value) ? json_print(value) : g_strdup(json_string_value(value));
    if (!*text || (json_is_string(value) && strlen(*text) != json_string_length(value)))
        return fail(error, ERROR_INVALID, "\"%s\" must be a text, in quotes.", key);
    if (strlen(*text) > MAX_FIELD)
        return fail(error, ERROR_INVALID, "\"%s\" is longer than %d bytes.", key, MAX_FIELD);
    return true;
}

static bool take_base64(Submission *submission, const json_t *text, const Settings *settings, GError **error)
{
    if (!json_is_string(text))
        return fail(error, ERROR_INVALID, "\"archive\" must be a text: a zip or a tar.gz, in base64.");
    size_t size = 0;
    guchar *data = g_base64_decode(json_string_value(text), &size);
    g_autoptr(GBytes) archive = g_bytes_new_take(data, size);
    return submission_take_archive(submission, archive, settings, error);
}

static bool read_program(Core *core, const json_t *request, GBytes *source, Submission *submission, GError **error)
{
    g_autofree char *word = NULL;
    if (!read_text(request, "language", &word, error))
        return false;
    const json_t *files = json_member(request, "files"), *text = json_member(request, "source");
    const json_t *archive = json_member(request, "archive");
    if (archive && (files || source || text))
        return fail(error, ERROR_INVALID, "Give \"archive\" in place of \"source\" and \"files\", not beside them.");
    if (files && (source || text))
        return fail(error, ERROR_INVALID, "Give either \"source\" or \"files\", not both.");
    submission->language = word ? g_strdup(find_language(core, word)) : NULL;
    if (!submission->language && (word || !(files || archive))) {
        g_autofree char *advice = recommend(core, true);
        return fail(error, ERROR_INVALID, "\"language\" is %s. Give a language id, such as c11-gcc or py3. %s",
                    word ? "not known" : "missing", advice);
    }
    if (archive)
        return take_base64(submission, archive, core->settings, error);
    if (files)
        return submission_take_texts(submission, files, core->settings, error);
    if (!source && !json_is_string(text))
        return fail(error, ERROR_INVALID, "\"source\" is missing, or is not a text. Put the program there.");
    submission->source = source ? g_bytes_ref(source) : g_bytes_new(json_string_value(text), json_string_length(text));
    if (word && g_ascii_strcasecmp(g_strstrip(word), NOTEBOOK_EXTENSION) == 0)
        return submission_take_file(submission, "Main." NOTEBOOK_EXTENSION, submission->source, core->settings, error);
    return check_source(core, submission, "The source", error);
}

static bool read_problem(const json_t *request, Submission *submission, GError **error)
{
    submission->input = json_incref(json_member(request, "input"));
    if (!read_text(request, "problem", &submission->problem, error))
        return false;
    if (submission->input && !json_is_object(submission->input))
        return fail(error, ERROR_INVALID, "\"input\" must be an object: an inline problem.");
    if (!submission->input == !submission->problem)
        return fail(error, ERROR_INVALID, "Give either \"problem\", or \"input\" with an inline problem.");
    return true;
}

static bool read_terms(const json_t *request, Submission *submission, GError **error)
{
    g_autofree char *mode = NULL, *priority = NULL;
    if (!read_text(request, "user", &submission->user, error) ||
        !read_text(request, "contest", &submission->contest, error) ||
        !read_text(request, "score_mode", &mode, error) || !read_text(request, "priority", &priority, error))
        return false;
    if (mode && !score_mode_parse(mode, &submission->score_mode))
        return fail(error, ERROR_INVALID, "\"score_mode\" must be partial or all_or_nothing.");
    submission->low_priority = priority && g_ascii_strcasecmp(priority, "low") == 0;
    if (priority && !submission->low_priority && g_ascii_strcasecmp(priority, "normal") != 0)
        return fail(error, ERROR_INVALID, "\"priority\" must be normal or low.");
    const json_t *time = json_member(request, "submitted_at");
    if (time)
        submission->submitted_at = json_is_string(time) ? g_strdup(json_string_value(time)) : json_print(time);
    const json_t *points = json_member(request, "max_score");
    if (!points)
        return true;
    submission->has_max_score = true;
    bool is_number = fraction_from_json(submission->max_score, points);
    if (!is_number || mpq_sgn(submission->max_score) < 0 || mpq_cmp_ui(submission->max_score, MAX_POINTS, 1) > 0)
        return fail(error, ERROR_INVALID, "\"max_score\" must be a number from 0 to %d.", MAX_POINTS);
    return true;
}

/* Other members are allowed, but not one that looks like a slip for a known one. */
static bool check_members(const Caller *caller, const json_t *request, GError **error)
{
    static const char *const STAFF_ONLY[] = {"user", "max_score", "score_mode", "priority", NULL};
    static const char *const KNOWN[] = {"problem", "language",  "source",     "files",    "input", "contest",
                                        "user",    "max_score", "score_mode", "priority", NULL};
    if (json_object_size(request) > MAX_MEMBERS)
        return fail(error, ERROR_INVALID,
                    "The request has more than %d members. Leave out those that it does not need.", MAX_MEMBERS);
    json_t *members = (json_t *)request;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        g_autofree char *key = g_ascii_strdown(json_object_iter_key(at), -1);
        if (g_strv_contains(STAFF_ONLY, key) && !(caller->role & ROLES_STAFF))
            return fail(error, ERROR_DENIED, "A submitter cannot set \"%s\". Leave it out.", key);
        const char *meant = g_strv_contains(KNOWN, key) || strlen(key) > MAX_FIELD ? NULL : text_nearest(key, KNOWN);
        if (meant && !json_member(request, meant)) {
            g_autofree char *shown = text_quote(key);
            return fail(error, ERROR_INVALID, "A request has no \"%s\". Did you mean \"%s\"?", shown, meant);
        }
    }
    return true;
}

json_t *request_parse(GBytes *bytes, const char *what, GError **error)
{
    return json_check_values(bytes, MAX_VALUES, what, error) ? json_parse_bytes(bytes, what, error) : NULL;
}

Submission *request_from_json(Core *core, const Caller *caller, const json_t *request, GBytes *source, GError **error)
{
    g_autoptr(Submission) submission = submission_new();
    if (check_members(caller, request, error) && read_problem(request, submission, error) &&
        read_program(core, request, source, submission, error) && read_terms(request, submission, error))
        return g_steal_pointer(&submission);
    return NULL;
}

static Submission *from_json_file(Core *core, const Caller *caller, const char *name, GBytes *bytes, GError **error)
{
    if ((gint64)g_bytes_get_size(bytes) > core->settings->max_request) {
        request_too_big(name, core->settings->max_request, error);
        return NULL;
    }
    g_autoptr(json_t) request = request_parse(bytes, name, error);
    Submission *submission = request ? request_from_json(core, caller, request, NULL, error) : NULL;
    /* A project is known by its files, however the request spells them. An inline problem is known only by its text. */
    if (submission && (!submission->files || submission->input)) {
        g_free(submission->fingerprint);
        submission->fingerprint = g_strdup(digest_bytes(bytes).hex);
    }
    return submission;
}

Submission *request_from_folder(Core *core, const char *name, GBytes *archive, GError **error)
{
    if (!check_plain_name(core, name, error))
        return NULL;
    g_autoptr(Submission) submission = submission_new();
    submission->problem = problem_of(name);
    if (submission_take_archive(submission, archive, core->settings, error))
        return g_steal_pointer(&submission);
    g_prefix_error(error, "%s: ", name);
    return NULL;
}

Submission *request_from_drop(Core *core, const Caller *caller, const char *name, GBytes *bytes, GError **error)
{
    DroppedKind kind = DROPPED_SOURCE;
    const char *language = NULL;
    if (!read_name(core, name, &kind, &language, error))
        return NULL;
    if (kind == DROPPED_REQUEST)
        return from_json_file(core, caller, name, bytes, error);
    if (kind == DROPPED_ARCHIVE)
        return request_from_folder(core, name, bytes, error);
    g_autoptr(Submission) submission = submission_new();
    submission->problem = problem_of(name);
    if (kind == DROPPED_NOTEBOOK)
        return submission_take_file(submission, name, bytes, core->settings, error) ? g_steal_pointer(&submission)
                                                                                    : NULL;
    submission->language = g_strdup(language);
    submission->source = g_bytes_ref(bytes);
    return check_source(core, submission, name, error) ? g_steal_pointer(&submission) : NULL;
}
