/* One function for each way to compare. Each moves two cursors, and leaves them at the first difference. */
#include "runner/validate/texts.h"

#include <float.h>
#include <math.h>

#include "grader/base/error.h"
#include "runner/validate/lead_in.h"
#include "runner/validate/plain.h"

#define MAX_NUMBER_LENGTH 400
#define EXACT_DIGITS 15 /* that a double always holds */

/* What a long calculation may lose, as a part of its result, however it is written. */
#define ROUNDING 1e-12

typedef struct {
    const char *start, *at, *end;
} TextCursor;

static TextCursor cursor_new(GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);
    const char *data = size ? g_bytes_get_data(bytes, NULL) : "";
    return (TextCursor){data, data, data + size};
}

static bool is_blank(char c)
{
    return g_ascii_isspace(c) || c == '\v';
}

static bool has_ended(const TextCursor *text)
{
    return text->at == text->end;
}

static void skip_blanks(TextCursor *text)
{
    while (!has_ended(text) && is_blank(*text->at))
        text->at++;
}

static void trim_end(TextCursor *text)
{
    while (text->end > text->at && is_blank(text->end[-1]))
        text->end--;
}

/* Moves both past what they have in common. Returns whether that is all of both. */
static bool same_bytes(TextCursor *expected, TextCursor *output, double tolerance)
{
    while (!has_ended(expected) && !has_ended(output) && *expected->at == *output->at) {
        expected->at++;
        output->at++;
    }
    return has_ended(expected) && has_ended(output);
}

static bool same_but_for_case(TextCursor *expected, TextCursor *output, double tolerance)
{
    TextCursor left = *expected;
    TextCursor right = *output;
    if (same_bytes(&left, &right, 0))
        return true;
    size_t expected_size = expected->end - expected->at;
    size_t output_size = output->end - output->at;
    if (!g_utf8_validate_len(expected->at, expected_size, NULL) || !g_utf8_validate_len(output->at, output_size, NULL))
        return expected_size == output_size && g_ascii_strncasecmp(expected->at, output->at, output_size) == 0;
    g_autofree char *one = g_utf8_casefold(expected->at, (gssize)expected_size);
    g_autofree char *other = g_utf8_casefold(output->at, (gssize)output_size);
    return g_str_equal(one, other);
}

static const char *after_digits(const char *at, const char *end)
{
    while (at < end && at[0] >= '0' && at[0] <= '9')
        at++;
    return at;
}

static const char *after_sign(const char *at, const char *end)
{
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

/* The length of the number at the cursor, or 0. The digits of "x1" are part of a word, and a full stop after a number
 * is not part of it. What has two points, as a date or an address does, is no number. */
static size_t number_length(const TextCursor *word)
{
    if (word->at > word->start && (g_ascii_isalnum(word->at[-1]) || word->at[-1] == '.'))
        return 0;
    const char *end = word->at + MIN(word->end - word->at, MAX_NUMBER_LENGTH);
    const char *digits = after_sign(word->at, end);
    const char *at = after_digits(digits, end);
    if (at < end && *at == '.' && after_digits(at + 1, end) > at + 1)
        at = after_digits(at + 1, end);
    if (at == digits || (at < end && *at == '.' && after_digits(at + 1, end) > at + 1))
        return 0;
    if (at < end && g_ascii_tolower(*at) == 'e') {
        const char *exponent = after_sign(at + 1, end);
        if (after_digits(exponent, end) > exponent)
            at = after_digits(exponent, end);
    }
    return at - word->at;
}

static bool are_near(const char *expected, const char *output, double tolerance)
{
    if (g_str_equal(expected, output))
        return true;
    bool is_whole = !strpbrk(expected, ".eE");
    if (is_whole && strlen(expected) > EXACT_DIGITS)
        return false;
    double wanted = g_ascii_strtod(expected, NULL);
    double found = g_ascii_strtod(output, NULL);
    double slack = fabs(wanted) * (is_whole ? DBL_EPSILON : ROUNDING);
    return isfinite(wanted) && fabs(wanted - found) <= tolerance + slack;
}

/* Whether there is a sign that can join two runs of digits into one value, as in 1,000, 12:05 or 3/4. */
static bool is_joiner(const TextCursor *word, const char *at)
{
    if (at <= word->start || at + 1 >= word->end)
        return false;
    return g_ascii_ispunct(*at) && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1]);
}

static size_t leading_zeros(const char *number)
{
    const char *digits = number + strspn(number, "+-");
    size_t count = 0;
    while (digits[count] == '0' && g_ascii_isdigit(digits[count + 1]))
        count++;
    return count;
}

/* "3,5" may be a list or one value. So its parts must agree in both readings: not "3,05", and not "4,5", whatever the
 * tolerance. The zeros of an expected "007" were asked for too. */
static bool are_written_alike(const TextCursor *expected, const char *wanted, const char *found)
{
    bool is_later_part = expected->at > expected->start && is_joiner(expected, expected->at - 1);
    bool are_whole = !strpbrk(wanted, ".eE") && !strpbrk(found, ".eE");
    if (are_whole && is_joiner(expected, expected->at + strlen(wanted)))
        return g_str_equal(wanted, found);
    if (leading_zeros(wanted) > 0 || (is_later_part && leading_zeros(found) > 0))
        return strcspn(wanted, ".eE") == strcspn(found, ".eE");
    return true;
}

/* A word such as "$3.50," is numbers with other characters around them. */
static bool same_numbers(TextCursor *expected, TextCursor *output, double tolerance)
{
    while (!has_ended(expected) && !has_ended(output)) {
        size_t expected_length = number_length(expected);
        size_t output_length = number_length(output);
        if (expected_length > 0 && output_length > 0) {
            g_autofree char *wanted = g_strndup(expected->at, expected_length);
            g_autofree char *found = g_strndup(output->at, output_length);
            if (!are_near(wanted, found, tolerance) || !are_written_alike(expected, wanted, found))
                return false;
            expected->at += expected_length;
            output->at += output_length;
        } else if (*expected->at == *output->at) {
            expected->at++;
            output->at++;
        } else {
            return false;
        }
    }
    return has_ended(expected) && has_ended(output);
}

typedef bool (*Sameness)(TextCursor *expected, TextCursor *output, double tolerance);

static TextCursor next_word(TextCursor *text)
{
    skip_blanks(text);
    const char *start = text->at;
    while (!has_ended(text) && !is_blank(*text->at))
        text->at++;
    return (TextCursor){start, start, text->at};
}

/* Without its blanks at the end. */
static TextCursor next_line(TextCursor *text)
{
    const char *newline = memchr(text->at, '\n', text->end - text->at);
    TextCursor line = {text->at, text->at, newline ? newline : text->end};
    text->at = newline ? newline + 1 : text->end;
    trim_end(&line);
    return line;
}

static bool same_pieces(TextCursor *expected, TextCursor *output, TextCursor (*next)(TextCursor *), Sameness same,
                        double tolerance)
{
    while (!has_ended(expected) || !has_ended(output)) {
        TextCursor wanted = next(expected);
        TextCursor found = next(output);
        if (!same(&wanted, &found, tolerance)) {
            expected->at = wanted.at;
            output->at = found.at;
            return false;
        }
    }
    return true;
}

static TextCursor last_word(TextCursor *text)
{
    trim_end(text);
    const char *end = text->end;
    while (text->end > text->at && !is_blank(text->end[-1]))
        text->end--;
    return (TextCursor){text->end, text->end, end};
}

/* Whether the text before `at` ends in a word, a bracket or dots. The "e" of "1e5" is no word. */
static bool follows_words(const TextCursor *word, const char *at)
{
    if (at[-1] == ')' || at[-1] == ']')
        return true;
    if (at - word->at < 3)
        return false;
    return strncmp(at - 3, "...", 3) == 0 ||
           (g_ascii_isalpha(at[-3]) && g_ascii_isalpha(at[-2]) && g_ascii_isalpha(at[-1]));
}

/* "Number:5" and "number5" end with the word "5", as a prompt often has no space after it. "15" and "-5" do not. */
static void drop_prompt(TextCursor *word, size_t length)
{
    if ((size_t)(word->end - word->at) <= length)
        return;
    const char *start = word->end - length;
    const char *digits = after_sign(start, word->end);
    bool is_number = after_digits(digits, word->end) > digits;
    if ((start[-1] && strchr(PROMPT_ENDS, start[-1])) || (is_number && follows_words(word, start)))
        word->at = start;
}

/* If it does, the output's cursor is left where the expected words begin. */
static bool ends_with(TextCursor *expected, TextCursor *output)
{
    const char *first = NULL;
    skip_blanks(expected);
    do {
        TextCursor wanted = last_word(expected);
        TextCursor found = last_word(output);
        if (has_ended(expected) && !has_ended(&wanted))
            drop_prompt(&found, wanted.end - wanted.at);
        first = found.at;
        if (!same_bytes(&wanted, &found, 0)) {
            expected->at = wanted.at;
            output->at = found.at;
            return false;
        }
    } while (!has_ended(expected));
    output->at = first;
    return true;
}

bool texts_find_ending(GBytes *expected, GBytes *output, size_t *at)
{
    TextCursor wanted = cursor_new(expected);
    TextCursor found = cursor_new(output);
    bool ends = ends_with(&wanted, &found);
    *at = found.at - found.start;
    return ends;
}

static bool ends_with_answer(const Exercise *exercise, TextCursor *expected, TextCursor *output)
{
    TextCursor whole_expected = *expected;
    TextCursor whole_output = *output;
    if (!ends_with(expected, output))
        return false;
    g_autoptr(GBytes) text = g_bytes_new_static(whole_output.start, whole_output.end - whole_output.start);
    if (!lead_in_changes_answer(exercise, text, output->at - output->start))
        return true;
    /* The difference is the word too many. */
    whole_output.end = output->at;
    *output = (TextCursor){output->start, last_word(&whole_output).at, output->at};
    *expected = whole_expected;
    skip_blanks(expected);
    return false;
}

static bool match_pattern(const TextCursor *expected, TextCursor *output, bool *same, GError **error)
{
    g_autofree char *pattern = g_strstrip(g_strndup(expected->at, expected->end - expected->at));
    trim_end(output);
    /* An empty pattern would accept anything. */
    if (!*pattern) {
        *same = has_ended(output);
        return true;
    }
    g_autofree char *valid = g_utf8_make_valid(output->at, output->end - output->at);
    g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
    for (GStrv line = lines; *line; line++)
        g_strchomp(*line);
    g_autofree char *text = g_strjoinv("\n", lines);

    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &cause);
    if (regex)
        *same = g_regex_match_full(regex, text, -1, 0, 0, NULL, &cause);
    if (cause)
        return fail(error, ERROR_INVALID, "The regular expression cannot be tried on this output: %s", cause->message);
    return true;
}

static bool is_same(const Exercise *exercise, TextCursor *expected, TextCursor *output)
{
    switch (exercise->compare) {
    case COMPARE_EXACT:
        return same_pieces(expected, output, next_line, same_bytes, 0);
    case COMPARE_CASELESS:
        return same_pieces(expected, output, next_word, same_but_for_case, 0);
    case COMPARE_NUMBERS:
        return same_pieces(expected, output, next_word, same_numbers, exercise->tolerance);
    case COMPARE_ENDS_WITH:
        return ends_with_answer(exercise, expected, output);
    default:
        return same_pieces(expected, output, next_word, same_bytes, 0);
    }
}

/* For texts that differ as they are. */
static bool is_same_when_plain(const Exercise *exercise, GBytes *expected, GBytes *output)
{
    if (exercise->compare == COMPARE_EXACT)
        return false;
    g_autoptr(GBytes) plain_expected = plain_text(expected);
    g_autoptr(GBytes) plain_output = plain_text(output);
    if (plain_expected == expected && plain_output == output)
        return false;
    TextCursor wanted = cursor_new(plain_expected);
    TextCursor found = cursor_new(plain_output);
    trim_end(&wanted);
    trim_end(&found);
    return is_same(exercise, &wanted, &found);
}

/* If one text has ended where the other begins a line, its place is the line that it lacks. */
static void point_at_missing_line(TextCursor *ended, GBytes *whole, const TextCursor *other)
{
    const char *line = other->at;
    while (line > other->start && line[-1] != '\n' && is_blank(line[-1]))
        line--;
    if (!has_ended(ended) || line == other->start || line[-1] != '\n')
        return;
    const char *newline = memchr(ended->at, '\n', g_bytes_get_size(whole) - (ended->at - ended->start));
    if (newline)
        ended->at = newline + 1;
}

bool texts_compare(const Exercise *exercise, GBytes *expected, GBytes *output, TextDifference *difference,
                   GError **error)
{
    TextCursor wanted = cursor_new(expected);
    TextCursor found = cursor_new(output);
    bool same = false;
    bool has_place = true;
    if (memchr(wanted.start, '\0', wanted.end - wanted.start)) {
        same = same_bytes(&wanted, &found, 0);
    } else if (exercise->compare == COMPARE_REGEX) {
        has_place = false;
        if (!match_pattern(&wanted, &found, &same, error))
            return false;
    } else {
        trim_end(&wanted);
        trim_end(&found);
        same = is_same(exercise, &wanted, &found) || is_same_when_plain(exercise, expected, output);
        point_at_missing_line(&found, output, &wanted);
        point_at_missing_line(&wanted, expected, &found);
    }
    *difference = (TextDifference){!same, has_place, wanted.at - wanted.start, found.at - found.start};
    return true;
}
