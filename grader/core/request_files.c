/* From each way of packing a project to the one form in which it is stored. */
#include "grader/core/request_files.h"

#include "grader/base/text.h"
#include "grader/files/gather.h"

static bool take(Submission *submission, Gatherer *gatherer, GError **error)
{
    submission->files = gather_finish(gatherer, error);
    if (!submission->files)
        return false;
    submission->fingerprint = g_strdup(fileset_digest(submission->files).hex);
    g_clear_pointer(&submission->source, g_bytes_unref);
    submission->source = fileset_encode(submission->files, error);
    return submission->source != NULL;
}

bool submission_take_archive(Submission *submission, GBytes *archive, const Settings *settings, GError **error)
{
    g_autoptr(Gatherer) gatherer = gatherer_new(settings, NULL);
    return gather_archive(gatherer, "", archive, error) && take(submission, gatherer, error);
}

bool submission_take_file(Submission *submission, const char *name, GBytes *content, const Settings *settings,
                          GError **error)
{
    if (g_bytes_get_size(content) == 0)
        return fail(error, ERROR_INVALID, "%s is empty. Save the program in it, and submit it again.", name);
    g_autoptr(Gatherer) gatherer = gatherer_new(settings, NULL);
    return gather_file(gatherer, name, content, error) && take(submission, gatherer, error);
}

bool submission_take_texts(Submission *submission, const json_t *texts, const Settings *settings, GError **error)
{
    if (json_object_size(texts) == 0)
        return fail(error, ERROR_INVALID,
                    "\"files\" must be an object from names to texts, such as {\"main.py\": \"print(3)\"}.");
    g_autoptr(Gatherer) gatherer = gatherer_new(settings, NULL);
    json_t *members = (json_t *)texts;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *text = json_object_iter_value(at);
        if (!json_is_string(text)) {
            g_autofree char *shown = text_quote(name);
            return fail(error, ERROR_INVALID, "In \"files\", \"%s\" must be a text, in quotes.", shown);
        }
        g_autoptr(GBytes) content = g_bytes_new(json_string_value(text), json_string_length(text));
        if (!gather_file(gatherer, name, content, error))
            return false;
    }
    return take(submission, gatherer, error);
}
