/* The table of a contest's terms, their other spellings, and the checks between them. */
#include "grader/contest/terms.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/yaml.h"

typedef struct TermRow TermRow;

/* Sets a field from its text. An error continues a sentence that names the key and the value. */
typedef bool TermParser(const TermRow *row, const char *text, void *field, GError **error);

struct TermRow {
    const char *names[4]; /* the proper one first */
    TermParser *parse;
    size_t offset;
    const char *choices[4];
};

static bool parse_text(const TermRow *row, const char *text, void *field, GError **error)
{
    *(char **)field = g_strdup(text);
    return true;
}

static bool parse_time(const TermRow *row, const char *text, void *field, GError **error)
{
    return contest_time_parse(text, field, error);
}

static bool parse_length(const TermRow *row, const char *text, void *field, GError **error)
{
    if (!contest_length_parse(text, field))
        return fail(error, ERROR_INVALID, "is not a length of time. Write it as 1:30:00, 90m, 30s or 2d.");
    return true;
}

/* Before 2026, ICPC wrote the penalty as a number of minutes. */
static bool parse_minutes(const TermRow *row, const char *text, void *field, GError **error)
{
    bool bare = text[strspn(text, "0123456789")] == '\0';
    g_autofree char *length = g_strconcat(text, bare ? "m" : "", NULL);
    return parse_length(row, length, field, error);
}

static bool parse_limit(const TermRow *row, const char *text, void *field, GError **error)
{
    if (g_ascii_strcasecmp(text, "none") == 0)
        *(gint64 *)field = 0;
    else if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT, field, NULL))
        return fail(error, ERROR_INVALID, "is not a limit. Write a whole number above 0, or \"none\".");
    return true;
}

static bool parse_choice(const TermRow *row, const char *text, void *field, GError **error)
{
    g_autofree char *word = g_strdelimit(g_ascii_strdown(text, -1), "_ ", '-');
    for (int i = 0; row->choices[i]; i++) {
        if (g_str_equal(word, row->choices[i])) {
            *(int *)field = i;
            return true;
        }
    }
    g_autofree char *choices = g_strjoinv(", ", (GStrv)row->choices);
    return fail(error, ERROR_INVALID, "is not known. Write one of: %s.", choices);
}

static bool parse_share_a_day(const TermRow *row, const char *text, void *field, GError **error)
{
    mpq_ptr share = field;
    bool well_formed = g_regex_match_simple("^[0-9.]+ *% *(/|per|a) *day$", text, G_REGEX_CASELESS, 0);
    g_autofree char *hundredths = g_strdup_printf("%.*se-2", (int)strspn(text, "0123456789."), text);
    if (!well_formed || !fraction_parse(share, hundredths) || mpq_cmp_ui(share, 1, 1) > 0)
        return fail(error, ERROR_INVALID,
                    "is not a share of the mark for each day. Write it as 10%%/day, up to 100%%.");
    return true;
}

static bool parse_languages(const TermRow *row, const char *text, void *field, GError **error)
{
    g_autofree char *spaced = g_strdelimit(g_ascii_strdown(text, -1), ",.", ' ');
    g_autoptr(json_t) value = json_text(spaced, -1);
    GStrv words = yaml_words(value);
    *(GStrv *)field = words;
    if (!words[0])
        return fail(error, ERROR_INVALID, "names no language. Write a list such as [c, cpp, py], or leave it out.");
    return true;
}

/* The mapping is checked when it is laid over each problem's own. */
static bool parse_factors(const TermRow *row, const char *text, void *field, GError **error)
{
    json_t *factors = json_parse_object(text, strlen(text), "", NULL);
    if (!factors)
        return fail(error, ERROR_INVALID, "does not give each language a number. Write it as {py: 3, java: 2}.");
    *(json_t **)field = factors;
    return true;
}

#define FIELD(name) offsetof(ContestTerms, name)

static const TermRow TERMS[] = {
    {{"name"}, parse_text, FIELD(name)},
    {{"formal_name", "title"}, parse_text, FIELD(formal_name)},
    {{"start_time", "start"}, parse_time, FIELD(start)},
    {{"duration"}, parse_length, FIELD(duration)},
    {{"closes", "end_time"}, parse_time, FIELD(closes)},
    {{"scoreboard_freeze_duration", "scoreboard_freeze_length"}, parse_length, FIELD(freeze)},
    {{"scoreboard_freeze_time"}, parse_time, FIELD(freeze_time)},
    {{"scoreboard_thaw_time", "scoreboard_unfreeze_time"}, parse_time, FIELD(thaw_time)},
    {{"scoreboard_type"}, parse_choice, FIELD(ranking), {"pass-fail", "score"}},
    {{"penalty_time"}, parse_minutes, FIELD(penalty)},
    {{"counts"}, parse_choice, FIELD(counts), {"best-subtask", "best", "last"}},
    {{"due"}, parse_time, FIELD(due)},
    {{"late_penalty"}, parse_share_a_day, FIELD(late_penalty)},
    {{"feedback"}, parse_choice, FIELD(feedback), {"verdict", "groups", "full"}},
    {{"standings"}, parse_choice, FIELD(standings), {"public", "teams", "staff"}},
    {{"languages"}, parse_languages, FIELD(languages)},
    {{"python"}, parse_text, FIELD(python)},
    {{"time_factors"}, parse_factors, FIELD(time_factors)},
    {{"max_submissions"}, parse_limit, FIELD(max_submissions)},
    {{"min_interval"}, parse_length, FIELD(min_interval)},
    {{"max_pending"}, parse_limit, FIELD(max_pending)},
};

/* Keys that are no terms. The first three list the problems. The rest are other tools', and change no result. */
static const char *const OTHER_KEYS[] = {"problems",
                                         "problemset",
                                         "points",
                                         "id",
                                         "short_name",
                                         "shortname",
                                         "external_id",
                                         "contest_id",
                                         "uuid",
                                         "banner",
                                         "logo",
                                         "location",
                                         "rgb",
                                         "activate_time",
                                         "activation_time",
                                         "deactivate_time",
                                         "countdown_pause_time",
                                         "medals",
                                         "default_clars",
                                         "clar_categories",
                                         "warning_message",
                                         "subtitle",
                                         "year",
                                         "author",
                                         "testsession",
                                         "test_session",
                                         "print_timelimit",
                                         "print_time_limit",
                                         "license",
                                         "rights_owner",
                                         "source",
                                         "source_url",
                                         NULL};

const char *contest_terms_file(bool homework)
{
    return homework ? "homework.yaml" : "contest.yaml";
}

static const TermRow *find_row(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TERMS); i++)
        if (g_strv_contains(TERMS[i].names, name))
            return &TERMS[i];
    return NULL;
}

static bool refuse_key(const char *key, const char *name, GError **error)
{
    const char *proper[G_N_ELEMENTS(TERMS) + 3] = {"problems", "points"};
    for (size_t i = 0; i < G_N_ELEMENTS(TERMS); i++)
        proper[i + 2] = TERMS[i].names[0];
    const char *nearest = text_nearest(name, proper);
    if (nearest)
        return fail(error, ERROR_INVALID, "there is no key \"%s\". Did you mean \"%s\"?", key, nearest);
    g_autofree char *all = g_strjoinv(", ", (GStrv)proper);
    return fail(error, ERROR_INVALID, "there is no key \"%s\". Remove it, or use one of: %s.", key, all);
}

/* A term's value as one text, or NULL after an error. */
static char *tidy_value(const TermRow *row, const char *key, const json_t *value, GError **error)
{
    if (row->parse == parse_languages) {
        g_auto(GStrv) words = yaml_words(value);
        return g_strjoinv(" ", words);
    }
    if (row->parse == parse_factors && json_is_object(value))
        return json_print(value);
    if (!json_is_string(value)) {
        fail(error, ERROR_INVALID, "%s takes one value. Write it on the same line, with no brackets.", key);
        return NULL;
    }
    /* A zone's rules may change or be missing later, so the time is kept in UTC. */
    gint64 time;
    if (row->parse == parse_time && contest_time_parse(json_string_value(value), &time, NULL))
        return timestamp_text(time);
    return g_strstrip(g_strdup(json_string_value(value)));
}

static bool tidy_key(json_t *tidy, const char *key, const json_t *value, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key, -1), "- ", '_');
    if (g_strv_contains(OTHER_KEYS, name))
        return true;
    const TermRow *row = find_row(name);
    if (!row)
        return refuse_key(key, name, error);
    if (json_is_null(value))
        return true;
    g_autofree char *text = tidy_value(row, key, value, error);
    if (!text)
        return false;
    const char *earlier = json_string_value(json_object_get(tidy, row->names[0]));
    if (earlier && !g_str_equal(earlier, text))
        return fail(error, ERROR_INVALID, "%s is given twice, as \"%s\" and \"%s\". Keep one.", row->names[0], earlier,
                    text);
    json_object_set_new(tidy, row->names[0], json_text(text, -1));
    /* Some course sites give the times of submissions with no zone. This one is the class's. */
    gint64 due;
    if (row->offset == FIELD(due) && contest_time_parse(json_string_value(value), &due, NULL)) {
        g_autofree char *zone = contest_time_zone(json_string_value(value));
        json_object_set_new(tidy, "due_zone", json_string(zone));
    }
    return true;
}

json_t *contest_terms_tidy(json_t *file, bool homework, GError **error)
{
    g_autoptr(json_t) tidy = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (file, key, value) {
        if (!tidy_key(tidy, key, value, error)) {
            g_prefix_error(error, "%s: ", contest_terms_file(homework));
            return NULL;
        }
    }
    return g_steal_pointer(&tidy);
}

static void set_defaults(ContestTerms *terms, bool homework)
{
    *terms = (ContestTerms){.homework = homework,
                            .start = CONTEST_NEVER,
                            .closes = CONTEST_NEVER,
                            .freeze_time = CONTEST_NEVER,
                            .thaw_time = CONTEST_NEVER,
                            .due = CONTEST_NEVER,
                            .penalty = 20 * G_TIME_SPAN_MINUTE,
                            .max_pending = 10};
    mpq_init(terms->late_penalty);
    if (homework) {
        terms->start = 0;
        terms->ranking = RANKING_SCORE;
        terms->counts = COUNTS_BEST;
        terms->feedback = FEEDBACK_FULL;
        terms->standings = READER_STAFF;
    }
}

/* The end as the file gives it, if that is known before the start. */
static gint64 planned_end(const ContestTerms *terms)
{
    return terms->duration ? contest_time_add(terms->start, terms->duration) : terms->closes;
}

static bool check_end(const ContestTerms *terms, GError **error)
{
    bool closes = terms->closes != CONTEST_NEVER;
    if (!terms->homework && !terms->duration && !closes)
        return fail(error, ERROR_INVALID, "the contest has no length. Add a line such as \"duration: 5:00:00\".");
    if (terms->duration && terms->start == 0)
        return fail(error, ERROR_INVALID, "duration has no start_time to count from. Add one, or use \"closes\".");
    if (closes && planned_end(terms) != terms->closes)
        return fail(error, ERROR_INVALID, "duration and closes (or end_time) give different ends. Keep one.");
    if (terms->start != CONTEST_NEVER && terms->closes <= terms->start)
        return fail(error, ERROR_INVALID, "closes is not after start_time. Mend one of them.");
    return true;
}

static bool settle_freeze(ContestTerms *terms, GError **error)
{
    gint64 end = planned_end(terms);
    if (terms->freeze_time != CONTEST_NEVER) {
        bool disagrees = terms->freeze && terms->freeze != end - terms->freeze_time;
        if (end == CONTEST_NEVER || terms->freeze_time > end || disagrees)
            return fail(error, ERROR_INVALID,
                        "scoreboard_freeze_time does not fit the other times. Give only scoreboard_freeze_duration.");
        terms->freeze = end - terms->freeze_time;
    }
    gint64 length = terms->duration;
    if (!length && end != CONTEST_NEVER)
        length = terms->start == CONTEST_NEVER ? CONTEST_LONGEST : end - terms->start;
    if (terms->freeze && !length)
        return fail(error, ERROR_INVALID, "a freeze needs an end. Add \"closes\", or remove the freeze.");
    if (terms->freeze > length)
        return fail(error, ERROR_INVALID,
                    "the freeze is longer than the contest. Shorten scoreboard_freeze_duration, or lengthen duration.");
    if (end != CONTEST_NEVER && terms->thaw_time < end)
        return fail(error, ERROR_INVALID, "scoreboard_thaw_time is before the end. Make it later, or remove it.");
    return true;
}

static bool check_scoring(const ContestTerms *terms, const json_t *tidy, GError **error)
{
    bool has_due = terms->due != CONTEST_NEVER;
    bool has_penalty = mpq_sgn(terms->late_penalty) > 0;
    if (has_penalty && !has_due)
        return fail(error, ERROR_INVALID, "late_penalty has no date to count from. Add \"due\".");
    if (has_due && terms->due > planned_end(terms))
        return fail(error, ERROR_INVALID, "it closes before it is due. Mend \"due\" or the end.");
    if (terms->start != CONTEST_NEVER && terms->due <= terms->start)
        return fail(error, ERROR_INVALID, "due is not after start_time. Mend one of them.");
    if (terms->ranking == RANKING_PASS_FAIL && (has_penalty || json_object_get(tidy, "counts")))
        return fail(error, ERROR_INVALID, "%s works only with scores. Write \"scoreboard_type: score\", or remove it.",
                    has_penalty ? "late_penalty" : "counts");
    return true;
}

static bool parse_all(ContestTerms *terms, const json_t *tidy, GError **error)
{
    for (const TermRow *row = TERMS; row < TERMS + G_N_ELEMENTS(TERMS); row++) {
        const char *text = json_string_value(json_object_get(tidy, row->names[0]));
        if (text && !row->parse(row, text, (char *)terms + row->offset, error)) {
            g_prefix_error(error, "%s \"%s\" ", row->names[0], text);
            return false;
        }
    }
    terms->due_zone = g_strdup(json_string_value(json_object_get(tidy, "due_zone")));
    if (!terms->homework && terms->ranking == RANKING_SCORE && !json_object_get(tidy, "feedback"))
        terms->feedback = FEEDBACK_GROUPS;
    if (!check_end(terms, error))
        return false;
    if (!settle_freeze(terms, error))
        return false;
    return check_scoring(terms, tidy, error);
}

bool contest_terms_parse(ContestTerms *terms, const json_t *tidy, bool homework, GError **error)
{
    set_defaults(terms, homework);
    if (parse_all(terms, tidy, error))
        return true;
    g_prefix_error(error, "%s: ", contest_terms_file(homework));
    return false;
}

void contest_terms_clear(ContestTerms *terms)
{
    g_free(terms->name);
    g_free(terms->formal_name);
    g_free(terms->due_zone);
    g_strfreev(terms->languages);
    g_free(terms->python);
    json_decref(terms->time_factors);
    mpq_clear(terms->late_penalty);
}

gint64 contest_days_late(gint64 due, gint64 time)
{
    return time <= due ? 0 : (time - due - 1) / G_TIME_SPAN_DAY + 1;
}

void contest_penalise(const ContestTerms *terms, gint64 days_late, mpq_t score)
{
    if (days_late == 0)
        return;
    g_auto(Fraction) lost;
    mpq_init(lost);
    mpq_set_si(lost, days_late, 1);
    mpq_mul(lost, lost, terms->late_penalty);
    mpq_mul(lost, lost, score);
    mpq_sub(score, score, lost);
    if (mpq_sgn(score) < 0)
        mpq_set_ui(score, 0, 1);
}

static json_t *choice_json(const char *name, int choice)
{
    return json_string(find_row(name)->choices[choice]);
}

static json_t *limit_json(gint64 limit)
{
    return limit ? json_integer(limit) : json_null();
}

json_t *contest_terms_json(const ContestTerms *terms)
{
    json_t *object = json_pack("{sb}", "homework", terms->homework);
    json_object_set_new(object, "scoreboard_type", choice_json("scoreboard_type", terms->ranking));
    json_object_set_new(object, "counts", choice_json("counts", terms->counts));
    json_object_set_new(object, "feedback", choice_json("feedback", terms->feedback));
    json_object_set_new(object, "standings", choice_json("standings", terms->standings));
    json_object_set_new(object, "penalty_time", json_plain_number((double)terms->penalty / G_USEC_PER_SEC));
    json_object_set_new(object, "late_penalty", fraction_json(terms->late_penalty));
    json_object_set_new(object, "languages", json_words(terms->languages));
    json_object_set_new(object, "max_submissions", limit_json(terms->max_submissions));
    json_object_set_new(object, "min_interval", json_plain_number((double)terms->min_interval / G_USEC_PER_SEC));
    json_object_set_new(object, "max_pending", limit_json(terms->max_pending));
    return object;
}
