/* Comparing two outputs: shortcuts for as long as they apply, then one pair of tokens exactly, and again. */
#include "runner/validate/validate.h"

#include <errno.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "runner/validate/shortcut.h"

typedef enum {
    STEP_SAME,
    STEP_ENDED,
    STEP_DIFFERENT,
} Step;

static bool next_is_separator(Side *side)
{
    return reader_fill(&side->reader, 1) > 0 && side->rules->separates[*side->reader.next];
}

/* Takes the separators that both sides have. True if neither has any more. */
static bool match_separators(Side *a, Side *b)
{
    for (; next_is_separator(a) && next_is_separator(b); a->reader.next++, b->reader.next++)
        if (*a->reader.next != *b->reader.next)
            return false;
    return !next_is_separator(a) && !next_is_separator(b);
}

/* The separators before a token. */
typedef struct {
    gint64 newlines;
    guint64 blanks; /* a hash of those after the last newline */
} Gap;

static Gap take_gap(Side *side)
{
    Gap gap = {0};
    for (; next_is_separator(side); side->reader.next++) {
        guint8 byte = *side->reader.next;
        gap.newlines += byte == '\n';
        gap.blanks = byte == '\n' ? 0 : gap.blanks * 257 + byte;
    }
    return gap;
}

/* Takes the separators that each side has. True if they put the next tokens in the same place. */
static bool match_gaps(Side *a, Side *b, bool is_first)
{
    Gap one = take_gap(a), other = take_gap(b);
    if (a->rules->exact_space && one.blanks != other.blanks)
        return false;
    if (!a->rules->skips_blank_lines)
        return one.newlines == other.newlines;
    return is_first || (one.newlines > 0) == (other.newlines > 0);
}

static bool match_spacing(Side *expected, Side *output, bool is_first)
{
    if (expected->rules->by_line)
        return match_gaps(expected, output, is_first);
    if (expected->rules->exact_space)
        return match_separators(expected, output);
    token_skip_separators(expected);
    token_skip_separators(output);
    return true;
}

static bool match_numbers(Side *expected, Side *output)
{
    double a, b;
    token_finish(expected, true);
    token_finish(output, true);
    return rules_accept_numbers(expected->rules, number_value(&expected->number, &a) ? &a : NULL,
                                number_value(&output->number, &b) ? &b : NULL);
}

/* What a side has where the two differ: its token, or else a separator, or else NULL. */
static char *describe(Side *side)
{
    token_finish(side, false);
    if (side->excerpt_size > 0 || side->cut_after)
        return token_excerpt(side);
    return next_is_separator(side) ? text_visible((const char *)side->reader.next, 1) : NULL;
}

static Step compare_next(Side *expected, Side *output, bool is_first)
{
    const Rules *rules = expected->rules;
    bool spaced_alike = match_spacing(expected, output, is_first);
    bool has_expected = token_begin(expected), has_output = token_begin(output);
    if (!has_expected && !has_output)
        return STEP_ENDED;
    if (!has_expected || !has_output || !spaced_alike)
        return STEP_DIFFERENT;
    if (token_match_text(expected, output) || (rules->numbers != NUMBERS_AS_TEXT && match_numbers(expected, output)))
        return STEP_SAME;
    return STEP_DIFFERENT;
}

static bool compare_all(Side *expected, Side *output, Mismatch *mismatch)
{
    Step step = STEP_SAME;
    Shortcuts state = {0};
    for (bool is_first = true; step == STEP_SAME; is_first = false) {
        if (!expected->rules->by_line) /* a shortcut may stop in the middle of a gap */
            shortcut_take(expected, output, &state);
        step = compare_next(expected, output, is_first);
    }
    if (step == STEP_ENDED)
        return true;
    Position position = reader_marked(&output->reader);
    *mismatch = (Mismatch){position.line, position.column, describe(expected), describe(output)};
    return false;
}

static bool check_read(const Side *side, const char *what, GError **error)
{
    errno = side->reader.failure;
    if (errno != 0)
        return fail_errno(error, "Cannot read %s", what);
    return true;
}

bool validate_output(const Comparison *how, int expected, int output, mpq_t score, Mismatch *mismatch, GError **error)
{
    return validate_output_using(scanners_available()[0], READER_WINDOW, how, expected, output, score, mismatch, error);
}

bool validate_output_using(const TextScanner *scanner, size_t read_size, const Comparison *how, int expected,
                           int output, mpq_t score, Mismatch *mismatch, GError **error)
{
    bool is_number;
    if (how->kind == VALIDATOR_LITERAL)
        return validate_read_score(output, score, &is_number, error);
    Rules rules;
    if (!rules_for(how, &rules, error))
        return false;
    Side wanted, given;
    side_init(&wanted, &rules, scanner);
    side_init(&given, &rules, scanner);
    reader_init(&wanted.reader, expected, read_size, NULL);
    reader_init(&given.reader, output, read_size, scanner);
    mpq_set_ui(score, compare_all(&wanted, &given, mismatch), 1);
    return check_read(&wanted, "the expected output", error) && check_read(&given, "the output", error);
}

bool validate_read_number(int fd, double *number, bool *is_number, GError **error)
{
    Rules rules;
    if (!rules_for(&(Comparison){VALIDATOR_LITERAL}, &rules, error))
        return false;
    Side side;
    side_init(&side, &rules, scanners_available()[0]);
    reader_init(&side.reader, fd, READER_WINDOW, NULL);
    token_skip_separators(&side);
    token_begin(&side);
    token_finish(&side, true);
    *is_number = number_value(&side.number, number);
    return check_read(&side, "the output", error);
}

bool validate_read_score(int fd, mpq_t score, bool *is_number, GError **error)
{
    double number = 0;
    if (!validate_read_number(fd, &number, is_number, error))
        return false;
    fraction_snap(score, *is_number ? CLAMP(number, 0, 1) : 0);
    return true;
}

bool validate_check_flags(ValidatorKind kind, GStrv flags, GError **error)
{
    Rules rules;
    return rules_for(&(Comparison){kind, .flags = flags}, &rules, error);
}
