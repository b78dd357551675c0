/* From a runner's checked result to the rows that store it. */
#include "grader/core/conclusion.h"

#include "grader/core/contests.h"
#include "grader/core/lookup.h"

#define VALUES_PER_CASE 50
#define OTHER_VALUES 100000

bool results_check_size(const Settings *settings, GBytes *text, const char *what, GError **error)
{
    gint64 most = MIN(settings->max_cases, G_MAXINT32) * VALUES_PER_CASE + OTHER_VALUES;
    return json_check_values(text, most, what, error);
}

static Result *summarise(const Run *run, const json_t *details, const mpq_t max_score)
{
    g_auto(Fraction) score;
    mpq_init(score);
    result_score(details, score);
    g_autofree char *line = result_line(details, max_score);
    g_autofree char *label = run_label(run);
    Result *result = g_new0(Result, 1);
    result->run_id = run->id;
    result->version = g_strdup(run->version);
    result->verdict = g_strdup(verdict_name(result_verdict(details)));
    result->line = g_strconcat(line, " run=", label, NULL);
    result->score = fraction_text(score);
    mpq_mul(score, score, max_score);
    result->points = fraction_text(score);
    return result;
}

static void file_free(void *data)
{
    g_bytes_unref(((HashedBytes *)data)->bytes);
    g_free(data);
}

static GHashTable *hash_files(GHashTable *artifacts)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_free);
    GHashTableIter each;
    void *name = NULL, *bytes = NULL;
    g_hash_table_iter_init(&each, artifacts);
    while (g_hash_table_iter_next(&each, &name, &bytes)) {
        HashedBytes file = {g_bytes_ref(bytes), digest_bytes(bytes)};
        g_hash_table_insert(files, g_strdup(name), g_memdup2(&file, sizeof file));
    }
    return files;
}

Conclusion *conclusion_new(const Run *run, const char *runner, json_t *details, GHashTable *artifacts)
{
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    fraction_parse(max_score, run->max_score);
    ScoreMode mode = SCORE_MODE_PARTIAL;
    score_mode_parse(run->score_mode, &mode);
    json_object_set_new(details, "judged_by", json_string(runner));
    result_settle(details, max_score, mode);

    GBytes *text = json_line(details);
    Conclusion *conclusion = g_new(Conclusion, 1);
    *conclusion = (Conclusion){
        .result = summarise(run, details, max_score),
        .score = json_incref(json_object_get(details, "score")),
        .case_names = result_case_names(details),
        .details = {text, digest_bytes(text)},
        .files = hash_files(artifacts),
        .subtasks = subtasks_text(run, details),
    };
    return conclusion;
}

GPtrArray *conclusion_blobs(Conclusion *conclusion)
{
    GPtrArray *blobs = g_ptr_array_new();
    g_ptr_array_add(blobs, &conclusion->details);
    GHashTableIter each;
    void *file = NULL;
    g_hash_table_iter_init(&each, conclusion->files);
    while (g_hash_table_iter_next(&each, NULL, &file))
        g_ptr_array_add(blobs, file);
    return blobs;
}

void conclusion_free(Conclusion *conclusion)
{
    result_free(conclusion->result);
    json_decref(conclusion->score);
    json_decref(conclusion->case_names);
    g_bytes_unref(conclusion->details.bytes);
    g_hash_table_unref(conclusion->files);
    g_free(conclusion->subtasks);
    g_free(conclusion);
}
