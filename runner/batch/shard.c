/* Reading a shard as jobs for the judge. */
#include "runner/batch/shard.h"

#include "grader/base/digest.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/collection.h"
#include "runner/batch/lines.h"
#include "runner/prepare/prepare.h"

typedef struct {
    Catalogue *catalogue;
    GChecksum *input, *sources;
    json_t *versions;
    ShardVisit visit;
    void *data;
} Reading;

Catalogue *catalogue_new(const WorkFolder *work, GError **error)
{
    Languages *languages = languages_load(work->settings, error);
    if (!languages)
        return NULL;
    GHashTable *problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)problem_unref);
    return g_memdup2(&(Catalogue){work, languages, problems}, sizeof(Catalogue));
}

void catalogue_free(Catalogue *catalogue)
{
    g_hash_table_unref(catalogue->problems);
    languages_free(catalogue->languages);
    g_free(catalogue);
}

static char *find_package(const WorkFolder *work, const char *alias, GError **error)
{
    char *path = collection_find(work->problems, alias);
    if (!path)
        fail(error, ERROR_NOT_FOUND, "There is no problem \"%s\". Put its folder, .zip or .tar.gz in %s.", alias,
             work->problems);
    return path;
}

static Problem *find_problem(Catalogue *catalogue, const char *alias, GError **error)
{
    Problem *problem = g_hash_table_lookup(catalogue->problems, alias);
    g_autofree char *package = problem ? NULL : find_package(catalogue->work, alias, error);
    if (!package)
        return problem;
    const Settings *settings = catalogue->work->settings;
    g_autofree char *store = prepare_cache_store(settings);
    problem = prepare_problem(package, package, settings, catalogue->languages, store, error);
    if (problem)
        g_hash_table_insert(catalogue->problems, g_strdup(alias), problem);
    return problem;
}

static const Language *find_language(const Languages *languages, const ShardEvent *event, GError **error)
{
    if (event->language)
        return languages_find(languages, event->language, error);
    if (!event->path) {
        fail(error, ERROR_INVALID,
             "Nothing tells the language of its \"source\". Add one, as in \"language\":\"py3\".");
        return NULL;
    }
    const Language *language = languages_for_file(languages, event->path, error);
    if (!language)
        g_prefix_error(error, "%s: ", event->path);
    return language;
}

static GBytes *load_source(const WorkFolder *work, const ShardEvent *event, const Language *language, GError **error)
{
    bool outputs = g_str_equal(language->id, LANGUAGE_OUTPUT_ONLY);
    gint64 limit = outputs ? work->settings->max_output_source : work->settings->max_source;
    if (event->path) {
        g_autofree char *path = g_build_filename(work->folder, event->path, NULL);
        return file_read(path, limit, error);
    }
    if ((gint64)json_string_length(event->source) <= limit)
        return g_bytes_new(json_string_value(event->source), json_string_length(event->source));
    g_autofree char *most = size_text(limit);
    fail(error, ERROR_TOO_BIG, "\"source\" is larger than the limit of %s.", most);
    return NULL;
}

static bool visit_submission(Reading *reading, ShardEvent *event, GError **error)
{
    Catalogue *catalogue = reading->catalogue;
    Problem *problem = find_problem(catalogue, event->problem, error);
    const Language *language = problem ? find_language(catalogue->languages, event, error) : NULL;
    g_autoptr(GBytes) source = language ? load_source(catalogue->work, event, language, error) : NULL;
    if (!source)
        return false;
    if (!event->has_max_score)
        problem_points(problem, event->points);
    Digest digest = digest_bytes(source);
    g_checksum_update(reading->sources, (const guchar *)digest.hex, -1);
    json_object_set_new(reading->versions, event->problem, json_string(problem->version));
    const Job job = {
        .problem = problem, .language = language->id, .source = source, .max_score = event->points, .in_bulk = true};
    return reading->visit(event, &job, reading->data, error);
}

static bool visit_line(const Line *line, void *data, GError **error)
{
    Reading *reading = data;
    g_checksum_update(reading->input, (const guchar *)line->text, (gssize)line->size);
    g_auto(ShardEvent) event;
    event_init(&event);
    if (!event_parse(&event, line->object, error))
        return false;
    return event.is_mark ? reading->visit(&event, NULL, reading->data, error)
                         : visit_submission(reading, &event, error);
}

json_t *shard_read(Catalogue *catalogue, const char *shard, ShardVisit visit, void *data, GError **error)
{
    g_autoptr(GChecksum) input = g_checksum_new(G_CHECKSUM_SHA256), sources = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(json_t) versions = json_object();
    g_autofree char *path = work_shard_path(catalogue->work, shard);
    Reading reading = {catalogue, input, sources, versions, visit, data};
    if (!lines_read(path, catalogue->work->settings->max_request, visit_line, &reading, error))
        return NULL;
    return json_pack("{ss ss sO}", "input", g_checksum_get_string(input), "sources", g_checksum_get_string(sources),
                     "problems", versions);
}
