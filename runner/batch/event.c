/* One line of a shard. */
#include "runner/batch/event.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"

/* Of a fraction's two terms: room for any double, while any sum can still be written and read back. */
enum {
    MAX_WHOLE_DIGITS = 100,
    MAX_PLACES = 400
};

void event_init(ShardEvent *event)
{
    *event = (ShardEvent){0};
    mpq_init(event->points);
}

void event_clear(ShardEvent *event)
{
    mpq_clear(event->points);
}

static bool parse_points(mpq_t points, const char *key, const char *text, GError **error)
{
    bool fits = fraction_parse(points, text) && mpz_sizeinbase(mpq_denref(points), 10) <= MAX_PLACES &&
                mpz_sizeinbase(mpq_numref(points), 10) <= mpz_sizeinbase(mpq_denref(points), 10) + MAX_WHOLE_DIGITS;
    if (!fits)
        return fail(error, ERROR_INVALID, "\"%s\" must be a number of at most about %d digits and %d decimal places.",
                    key, MAX_WHOLE_DIGITS, MAX_PLACES);
    return true;
}

static bool parse_max_score(ShardEvent *event, const json_t *value, GError **error)
{
    if (value && (!exact_digits(value) || *exact_digits(value) == '-'))
        return fail(error, ERROR_INVALID, "\"max_score\" must be a number, 0 or more, without quotes.");
    event->has_max_score = value != NULL;
    return parse_points(event->points, "max_score", value ? exact_digits(value) : "1", error);
}

/* An empty text is how a spreadsheet leaves a member out. */
static bool parse_text(const json_t *object, const char *key, const char **text, GError **error)
{
    const json_t *value = json_member(object, key);
    *text = exact_string(value);
    if (value && !*text)
        return fail(error, ERROR_INVALID, "\"%s\" must be a text, in quotes.", key);
    *text = *text && **text ? *text : NULL;
    return true;
}

static bool stays_inside(const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    return !g_path_is_absolute(path) && !g_strv_contains((const char *const *)steps, "..");
}

static bool check_submission(const ShardEvent *event, GError **error)
{
    if (!event->id || !json_is_string(event->id))
        return fail(error, ERROR_INVALID, "A submission needs an \"id\": a text or a number.");
    if (!event->problem || *event->problem == '.' || strchr(event->problem, '/'))
        return fail(error, ERROR_INVALID, "A submission needs a \"problem\": the name of a package in problems/.");
    if (event->source && (!json_is_string(event->source) || exact_digits(event->source)))
        return fail(error, ERROR_INVALID, "\"source\" must be a text, in quotes.");
    if (event->path && json_string_length(event->source) > 0)
        return fail(error, ERROR_INVALID, "It has both \"source\" and \"path\". Keep one.");
    if (event->path && !stays_inside(event->path))
        return fail(error, ERROR_INVALID, "\"path\" is \"%s\", but must lead down from the work folder.", event->path);
    return true;
}

/* Other keys are allowed, so a slip must be a near one that begins alike: "maxScore" is, "min_score" is not. */
static bool is_slip_for(const char *key, const char *known)
{
    const size_t alike = 3;
    if (g_ascii_strcasecmp(key, known) == 0 || g_ascii_strncasecmp(key, known, alike) != 0)
        return false;
    if (g_ascii_strcasecmp(key, "lang") == 0)
        return true;
    const char *rest = key + alike + strspn(key + alike, "_- ");
    const char *known_rest = known + alike + strspn(known + alike, "_");
    return text_nearest(rest, (const char *const[]){known_rest, NULL}) != NULL;
}

/* These keys are optional, so a misspelt one would leave its default in force. */
static bool check_spelling(const json_t *object, GError **error)
{
    static const char *const OPTIONAL[] = {"max_score", "language", "amount", NULL};
    for (const char *const *known = OPTIONAL; *known; known++) {
        if (json_member(object, *known))
            continue;
        const char *key;
        json_t *value;
        json_object_foreach ((json_t *)object, key, value) {
            if (is_slip_for(key, *known))
                return fail(error, ERROR_INVALID, "There is no key \"%s\". Did you mean \"%s\"?", key, *known);
        }
    }
    return true;
}

bool event_parse(ShardEvent *event, const json_t *object, GError **error)
{
    const json_t *amount = json_member(object, "amount");
    event->id = json_member(object, "id");
    event->is_mark = exact_digits(amount) != NULL;
    if (event->is_mark) {
        event->problem = exact_string(json_member(object, "problem"));
        return parse_points(event->points, "amount", exact_digits(amount), error);
    }
    event->source = json_member(object, "source");
    if (!check_spelling(object, error) || !parse_text(object, "path", &event->path, error))
        return false;
    if (!event->source && !event->path && amount)
        return fail(error, ERROR_INVALID, "\"amount\" must be a number, without quotes, such as 2.5.");
    if (!event->source && !event->path)
        return fail(error, ERROR_INVALID,
                    "It needs a numeric \"amount\", or else \"id\", \"problem\", and \"source\" or \"path\".");
    if (!parse_text(object, "problem", &event->problem, error) ||
        !parse_text(object, "language", &event->language, error))
        return false;
    if (!check_submission(event, error))
        return false;
    return parse_max_score(event, json_member(object, "max_score"), error);
}
