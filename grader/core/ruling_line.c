/* Reading and writing the line of a ruling. */
#include "grader/core/ruling_line.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/score/fraction.h"
#include "grader/score/verdict.h"

#define EXAMPLE "\"PA 0.5 misread the statement\""

char *typed_text(GBytes *typed, const char *what, GError **error)
{
    size_t size = g_bytes_get_size(typed);
    const char *data = text_skip_bom(size ? g_bytes_get_data(typed, NULL) : "", &size);
    if (!g_utf8_validate_len(data, size, NULL)) {
        fail(error, ERROR_INVALID, "%s is not UTF-8 text. Save it as UTF-8.", what);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new_len(data, (gssize)size);
    g_string_replace(text, "\r\n", "\n", 0);
    g_strdelimit(text->str, "\r", '\n');
    if (!*g_strstrip(text->str)) {
        fail(error, ERROR_INVALID, "%s is empty. Write a few words.", what);
        return NULL;
    }
    return g_strdup(text->str);
}

/* Steps over the next word, and the blanks behind it. */
static char *take_word(const char **rest)
{
    size_t length = strcspn(*rest, " \t");
    char *word = g_strndup(*rest, length);
    *rest += length;
    *rest += strspn(*rest, " \t");
    return word;
}

static bool read_verdict(const char **rest, Verdict *verdict, GError **error)
{
    g_autofree char *word = take_word(rest);
    g_autofree char *upper = g_ascii_strup(word, -1);
    g_autofree char *shown = text_quote(word);
    if (!verdict_parse(upper, verdict))
        return fail(error, ERROR_INVALID,
                    "\"%s\" is no verdict. Begin with AC, PA, WA, TLE, MLE, OLE, RTE, RFE or CE, as in " EXAMPLE ".",
                    shown);
    if (*verdict == VERDICT_JE || *verdict == VERDICT_VE || *verdict == VERDICT_OK)
        return fail(error, ERROR_INVALID,
                    "%s says that a run has no verdict yet. To make a run count for nothing, write to its `ignored`.",
                    upper);
    return true;
}

/* Whatever could be meant as a score is read as one, so that a mistyped score never becomes a part of the reason. */
static bool begins_with_score(const char *text)
{
    return g_ascii_isdigit(text[strspn(text, "+-.,(")]);
}

static bool read_score(const char **rest, Verdict verdict, mpq_t score, GError **error)
{
    if (!begins_with_score(*rest)) {
        if (verdict == VERDICT_PA)
            return fail(error, ERROR_INVALID, "PA needs a score between 0 and 1, as in " EXAMPLE ".");
        mpq_set_ui(score, verdict == VERDICT_AC, 1);
        return true;
    }
    g_autofree char *word = take_word(rest);
    g_autofree char *shown = text_quote(word);
    if (!fraction_parse(score, word) || mpq_sgn(score) < 0 || mpq_cmp_ui(score, 1, 1) > 0)
        return fail(error, ERROR_INVALID,
                    "\"%s\" is no score. Give a share of the points from 0 to 1, such as 0.75 or 3/4. A reason that "
                    "begins with a number needs the score before it.",
                    shown);
    bool is_full = mpq_cmp_ui(score, 1, 1) == 0;
    if (is_full != (verdict == VERDICT_AC) || (verdict == VERDICT_PA && mpq_sgn(score) == 0))
        return fail(error, ERROR_INVALID, "%s does not go with a score of %s. That score is %s.", verdict_name(verdict),
                    shown, verdict_name(verdict_of_score(score)));
    return true;
}

static bool read_override(const char **rest, Ruling *ruling, GError **error)
{
    Verdict verdict = VERDICT_JE;
    g_auto(Fraction) score;
    mpq_init(score);
    if (!read_verdict(rest, &verdict, error) || !read_score(rest, verdict, score, error))
        return false;
    if (!**rest)
        return fail(error, ERROR_INVALID, "The override has no reason. End the line with one, as in " EXAMPLE ".");
    ruling->verdict = g_strdup(verdict_name(verdict));
    ruling->score = fraction_text(score);
    return true;
}

Ruling *ruling_parse(RulingKind kind, GBytes *typed, GError **error)
{
    const char *what = kind == RULING_OVERRIDE ? "The override" : "The reason";
    g_autofree char *text = typed_text(typed, what, error);
    if (!text)
        return NULL;
    if (strchr(text, '\n')) {
        fail(error, ERROR_INVALID, "%s has several lines. Write it as one.", what);
        return NULL;
    }
    g_autoptr(Ruling) ruling = g_new0(Ruling, 1);
    const char *rest = text;
    if (kind == RULING_OVERRIDE && !read_override(&rest, ruling, error))
        return NULL;
    ruling->kind = kind;
    ruling->reason = g_strdup(rest);
    return g_steal_pointer(&ruling);
}

char *ruling_line(const Ruling *ruling)
{
    g_autofree char *reason = text_visible(ruling->reason, -1);
    if (ruling->kind == RULING_IGNORED)
        return g_steal_pointer(&reason);
    g_auto(Fraction) score, rounded;
    mpq_inits(score, rounded, NULL);
    fraction_parse(score, ruling->score);
    g_autofree char *decimal = fraction_decimal(score);
    fraction_parse(rounded, decimal);
    return g_strjoin(" ", ruling->verdict, mpq_equal(score, rounded) ? decimal : ruling->score, reason, NULL);
}
