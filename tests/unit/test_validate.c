/* The validators: by example, and every scanner against a naive reference on seeded random texts. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "runner/validate/number.h"
#include "runner/validate/reader.h"
#include "runner/validate/validate.h"
#include "tests/unit/support.h"

#define FLAGS(...) ((char *[]){__VA_ARGS__, NULL})
#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static const Comparison TOKEN = {VALIDATOR_TOKEN}, CASELESS = {VALIDATOR_TOKEN_CASELESS};
static const Comparison NUMERIC = {VALIDATOR_TOKEN_NUMERIC, 1e-6}, ICPC = {VALIDATOR_ICPC};

static int file_of(const char *text)
{
    int fd = memfd_create("text", MFD_CLOEXEC);
    g_assert_true(fd_write_all(fd, text, strlen(text)) && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

static Mismatch compare_using(const TextScanner *scanner, size_t read_size, const Comparison *how, const char *expected,
                              const char *output)
{
    g_auto(Fd) a = file_of(expected), b = file_of(output);
    g_auto(Fraction) score;
    mpq_init(score);
    Mismatch mismatch = {0};
    g_assert_true(validate_output_using(scanner, read_size, how, a, b, score, &mismatch, NULL));
    g_assert_cmpint(mpq_cmp_ui(score, mismatch.line == 0, 1), ==, 0);
    return mismatch;
}

static bool accepts(const Comparison *how, const char *expected, const char *output)
{
    g_auto(Mismatch) mismatch = compare_using(scanners_available()[0], READER_WINDOW, how, expected, output);
    return mismatch.line == 0;
}

static void assert_mismatch(const Comparison *how, const char *expected, const char *output, const char *want)
{
    for (size_t read_size = 1; read_size <= READER_WINDOW; read_size *= 256) {
        g_auto(Mismatch) mismatch = compare_using(scanners_available()[0], read_size, how, expected, output);
        g_autofree char *text = mismatch_text(&mismatch);
        g_assert_cmpstr(text, ==, want);
    }
}

static void test_token_ignores_only_spacing(void)
{
    g_assert_true(accepts(&TOKEN, "", " \r\n"));
    g_assert_true(accepts(&TOKEN, "1 2\n3\n", "1\r\n2\u00a03\x1f\u3000"));
    g_assert_false(accepts(&TOKEN, "12", "1 2"));
    g_assert_false(accepts(&TOKEN, "yes", "YES"));
    g_assert_false(accepts(&TOKEN, "1 2", "1\xa0 2"));
    g_assert_false(accepts(&TOKEN, "1", "\ufeff1"));
}

static void test_caseless_folds_one_character_to_one(void)
{
    g_assert_true(accepts(&CASELESS, "Niño ΟΔΟΣ k Ⅷ Ⓐ", "nIÑO οδος \u212a ⅷ ⓐ"));
    g_assert_false(accepts(&CASELESS, "maß", "MASS"));
    g_assert_false(accepts(&CASELESS, "ı", "I"));
    g_assert_true(accepts(&CASELESS, "x\xff", "X\xff"));
    g_assert_false(accepts(&CASELESS, "x\xff", "x\xfe"));
}

static void test_numeric_keeps_omegaups_oddities(void)
{
    g_assert_true(accepts(&NUMERIC, "0 2000000", "total: 0.0000015, 2000002"));
    g_assert_false(accepts(&NUMERIC, "0", "0.0000016"));
    g_assert_false(accepts(&NUMERIC, "2000000", "2000003"));
    g_assert_true(accepts(&NUMERIC, "right", "wrong"));
    g_assert_true(accepts(&NUMERIC, "4-5", "."));
    g_assert_false(accepts(&NUMERIC, "0.01", "1e-2"));
}

static void test_icpc_follows_its_flags(void)
{
    g_assert_true(accepts(&ICPC, "Yes  no\n", "yES NO"));
    g_assert_false(accepts(&ICPC, "ñ", "Ñ"));
    g_assert_false(accepts(&ICPC, "1", "1.0"));
    g_assert_false(accepts(&(Comparison){VALIDATOR_ICPC, .flags = FLAGS("case_sensitive")}, "a", "A"));
    const Comparison spacing = {VALIDATOR_ICPC, .flags = FLAGS("space_change_sensitive")};
    g_assert_true(accepts(&spacing, "a  b\n", "A  B\n"));
    assert_mismatch(&spacing, "a b\n", "a b", "line 1, column 4: expected \"\\n\", but the output ends");
    assert_mismatch(&spacing, "a b", "a  b", "line 1, column 3: expected \"b\", but the output has \" \"");
    const Comparison absolute = {VALIDATOR_ICPC, .flags = FLAGS("float_absolute_tolerance", "0.5")};
    const Comparison relative = {VALIDATOR_ICPC, .flags = FLAGS("float_relative_tolerance", "1e-2")};
    g_assert_true(accepts(&absolute, "x 0 1000", "X .5 1.0004E+3") && !accepts(&absolute, "1000", "1001"));
    g_assert_true(accepts(&relative, "1000", "1009") && !accepts(&relative, "0", "0.001"));
    g_assert_false(accepts(&absolute, "1", "nan") || accepts(&absolute, "yes", "no"));
}

static void test_bad_icpc_flag_is_named(void)
{
    char **const bad[] = {FLAGS("case_insensitive"), FLAGS("float_tolerance"), FLAGS("float_tolerance", "-1")};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(validate_check_flags(VALIDATOR_ICPC, bad[i], &error));
        assert_contains(error->message, bad[i][0]);
    }
    g_assert_true(validate_check_flags(VALIDATOR_ICPC, NULL, NULL));
}

static void test_mismatch_says_where_and_what(void)
{
    assert_mismatch(&TOKEN, "a ñu 7", "a\r\nñu  8\u200b",
                    "line 2, column 5: expected \"7\", but the output has \"8\\u200b\"");
    assert_mismatch(&TOKEN, "1 2", "1\n", "line 2, column 1: expected \"2\", but the output ends");
    assert_mismatch(&TOKEN, "", "\x1b[2J", "line 1, column 1: expected nothing more, but the output has \"\\x1b[2J\"");
    assert_mismatch(&NUMERIC, "1.25", "x=1.3;", "line 1, column 3: expected \"1.25\", but the output has \"1.3\"");
}

static void test_tokens_have_any_length(void)
{
    g_autofree char *zeros = g_strnfill(5 << 20, '0');
    g_autofree char *one = g_strconcat("ok\n ", zeros, "1.", zeros, NULL);
    g_autofree char *other = g_strconcat("ok\n ", zeros, "2.", zeros, NULL);
    g_assert_true(accepts(&TOKEN, one, one) && accepts(&NUMERIC, "1", one));
    g_auto(Mismatch) mismatch = compare_using(scanners_available()[0], READER_WINDOW, &CASELESS, one, other);
    g_assert_true(mismatch.line == 2 && mismatch.column == 2);
    g_assert_true(g_regex_match_simple("^\\.{3}0{40}2\\.0{22}\\.{3}$", mismatch.output, 0, 0));
}

static void test_score_is_snapped_clamped_or_no_number(void)
{
    static const char *const CASES[][2] = {
        {"\n 0.25 more", "1/4"},
        {"0.6666666667", "2/3"},
        {"0.98765", "19753/20000"},
        {"+7e30", "1/1"},
        {"-3", "0/1"},
        {"0X.8P0", "1/2"},
        {"", NULL},
        {"1/2", NULL},
        {"inf", NULL},
        {"0x1", NULL},
        {"1e999", NULL},
        {"1e+", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(Fd) fd = file_of(CASES[i][0]);
        g_auto(Fraction) score;
        mpq_init(score);
        bool is_number;
        g_assert_true(validate_read_score(fd, score, &is_number, NULL));
        g_autofree char *text = fraction_text(score);
        g_assert_cmpstr(text, ==, CASES[i][1] ?: "0/1");
        g_assert_cmpint(is_number, ==, CASES[i][1] != NULL);
    }
}

static void test_a_far_digit_breaks_a_rounding_tie(void)
{
    g_autofree char *zeros = g_strnfill(2000, '0');
    g_autofree char *tie = g_strconcat("9007199254740993.", zeros, NULL), *above = g_strconcat(tie, "1", NULL);
    double value;
    g_assert_true(number_parse(tie, &value) && value == 0x1p53);
    g_assert_true(number_parse(above, &value) && value == 0x1p53 + 2);
}

/* The reference: whole texts in memory, a character at a time. It knows only what the generator below writes. */

static const char *const WIDE_SPACES[] = {"\u00a0", "\u2003", "\xc2\x85"};

static bool has_flag(const Comparison *how, const char *flag)
{
    return how->flags && g_strv_contains((const char *const *)how->flags, flag);
}

static size_t separator_width(const Comparison *how, const char *text)
{
    if (how->kind == VALIDATOR_TOKEN_NUMERIC)
        return !strchr("0123456789.-", *text);
    for (size_t i = 0; how->kind != VALIDATOR_ICPC && i < G_N_ELEMENTS(WIDE_SPACES); i++)
        if (strncmp(text, WIDE_SPACES[i], strlen(WIDE_SPACES[i])) == 0)
            return strlen(WIDE_SPACES[i]);
    return *text && strchr(how->kind == VALIDATOR_ICPC ? " \t\n\v\f\r" : " \t\n\v\f\r\x1c\x1d\x1e\x1f", *text);
}

/* The token that starts at *text, after moving that over separators. Where they matter, each is a token. */
static char *next_token(const Comparison *how, const char **text)
{
    if (has_flag(how, "space_change_sensitive") && separator_width(how, *text))
        return g_strndup(*text, 1);
    while (separator_width(how, *text))
        *text += separator_width(how, *text);
    size_t size = 0;
    while ((*text)[size] && !separator_width(how, *text + size))
        size++;
    return g_strndup(*text, size);
}

static char *folded(const Comparison *how, const char *token)
{
    GString *text = g_string_new(token);
    if (how->kind == VALIDATOR_TOKEN_CASELESS) {
        g_string_replace(text, "Ñ", "ñ", 0);
        g_string_replace(text, "\u212a", "k", 0);
    }
    if (how->kind != VALIDATOR_TOKEN && !has_flag(how, "case_sensitive"))
        g_string_ascii_down(text);
    return g_string_free(text, FALSE);
}

static bool parses(const char *token, double *value)
{
    char *end;
    *value = g_ascii_strtod(token, &end);
    return !*end && isfinite(*value) && !strspn(token, " \t\n\v\f\r");
}

static bool tokens_match(const Comparison *how, const char *expected, const char *output)
{
    g_autofree char *one = folded(how, expected), *other = folded(how, output);
    if (g_str_equal(one, other) || !*expected || !*output)
        return g_str_equal(one, other);
    double a, b, t = how->tolerance;
    bool has_a = parses(expected, &a), has_b = parses(output, &b);
    double d = fabs(a - b);
    if (how->kind != VALIDATOR_TOKEN_NUMERIC)
        return has_flag(how, "float_tolerance") && has_a && has_b && (d <= t || d <= t * fabs(a));
    if (!has_a || !has_b)
        return has_a == has_b;
    if (a == b || d <= 1.5 * t)
        return true;
    return a == 0 || b == 0 || d < DBL_MIN ? d <= t * DBL_MIN : d / fmax(fabs(a), fabs(b)) <= t;
}

static Position reference(const Comparison *how, const char *expected, const char *output)
{
    const char *start = output;
    for (;;) {
        g_autofree char *a = next_token(how, &expected), *b = next_token(how, &output);
        if (!*a && !*b)
            return (Position){0, 0};
        if (!tokens_match(how, a, b))
            break;
        expected += strlen(a);
        output += strlen(b);
    }
    Position at = {1, 1};
    for (; start < output; start++)
        at = *start == '\n' ? (Position){at.line + 1, 1} : (Position){at.line, at.column + ((*start & 0xc0) != 0x80)};
    return at;
}

static void add_word(GRand *random, bool recase, GString *expected, GString *output)
{
    static const char *const PIECES[][2] = {
        {"a", "A"},
        {"Z", "z"},
        {"ñ", "Ñ"},
        {"k", "\u212a"},
        {"7", "7"},
        {"@[", "@["},
        {"\xff", "\xff"},
        {"\xe2", "\xe2"},
        {"\x80", "\x80"},
        {"\x01", "\x01"},
        {"\U0001f600", "\U0001f600"},
    };
    for (int left = g_rand_int_range(random, 1, g_rand_int_range(random, 0, 30) ? 5 : 150); left > 0; left--) {
        const char *const *piece = PICK(random, PIECES);
        g_string_append(expected, piece[0]);
        g_string_append(output, piece[recase && g_rand_boolean(random)]);
    }
}

/* Now and then the output's number is on the very edge of the tolerance. */
static void add_number(GRand *random, double tolerance, GString *expected, GString *output)
{
    static const double SCALES[] = {0, 1e-7, 1, -1, 1e3, -1e9, 1e16, 1e25};
    static const double EDGES[] = {1, -1, 1.5, -1.5};
    double value = PICK(random, SCALES) * g_rand_int_range(random, 1, 1000) / 100;
    double step = g_rand_int_range(random, 0, 40) ? g_rand_double_range(random, -0.9, 0.9) : PICK(random, EDGES);
    int places = g_rand_int_range(random, 7, 24);
    g_string_append_printf(expected, "%.*f", places, value);
    g_string_append_printf(output, "%.*f", places, value + step * tolerance * fmax(1, fabs(value)));
}

static void make_pair(GRand *random, const Comparison *how, GString *expected, GString *output)
{
    static const char *const SPACES[] = {" ", "\n", "\r\n", "\t ", "\v\f", "                                   \n"};
    static const char *const DAMAGE[] = {" ", "a", "1", "-", ".", "\x1c", "\xc2", "\xa0", "\x1b", "!", "\b", "\x0e"};
    bool respace = g_rand_boolean(random), recase = g_rand_boolean(random), wide = !g_rand_int_range(random, 0, 4);
    bool numbers = how->kind == VALIDATOR_TOKEN_NUMERIC || has_flag(how, "float_tolerance");
    for (int left = g_rand_int_range(random, 0, g_rand_int_range(random, 0, 20) ? 60 : 1500); left > 0; left--) {
        if (numbers && g_rand_int_range(random, 0, 10))
            add_number(random, how->tolerance, expected, output);
        else
            add_word(random, recase, expected, output);
        const char *space = PICK(random, SPACES);
        g_string_append(expected, space);
        g_string_append(output, !respace ? space : wide ? PICK(random, WIDE_SPACES) : PICK(random, SPACES));
    }
    GString *victim = g_rand_boolean(random) ? expected : output;
    int at = g_rand_int_range(random, 0, (int)victim->len + 1), harm = g_rand_int_range(random, 0, 8);
    if (harm == 0)
        g_string_truncate(victim, at);
    else if (harm <= 2)
        g_string_insert(victim, at, PICK(random, DAMAGE));
}

static void test_every_scanner_agrees_with_the_reference(void)
{
    const Comparison validators[] = {
        TOKEN,
        CASELESS,
        NUMERIC,
        ICPC,
        {VALIDATOR_TOKEN_NUMERIC, 0},
        {VALIDATOR_TOKEN_NUMERIC, 1e-15},
        {VALIDATOR_TOKEN_NUMERIC, 2},
        {VALIDATOR_ICPC, 1e-4, FLAGS("float_tolerance", "1e-4", "case_sensitive")},
        {VALIDATOR_ICPC, 0, FLAGS("space_change_sensitive")},
    };
    const int rounds = g_test_thorough() ? 200000 : 2500;
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    int accepted = 0;
    for (int round = 0; round < rounds; round++) {
        const Comparison *how = &PICK(random, validators);
        g_autoptr(GString) expected = g_string_new(NULL), output = g_string_new(NULL);
        make_pair(random, how, expected, output);
        Position want = reference(how, expected->str, output->str);
        accepted += want.line == 0;
        for (const TextScanner *const *scanner = scanners_available(); *scanner; scanner++) {
            size_t read_size = g_rand_boolean(random) ? READER_WINDOW : (size_t)g_rand_int_range(random, 1, 300);
            g_auto(Mismatch) got = compare_using(*scanner, read_size, how, expected->str, output->str);
            if (got.line != want.line || got.column != want.column)
                g_error("round %d, %s: %s, but the reference says line %" G_GINT64_FORMAT ", column %" G_GINT64_FORMAT,
                        round, (*scanner)->name, mismatch_text(&got), want.line, want.column);
        }
    }
    g_assert_true(accepted > rounds / 4 && accepted < rounds * 3 / 4);
}

static void assert_scans_alike(const TextScanner *scanner, const Squeeze *how, const guint8 *a, const guint8 *b,
                               size_t size)
{
    const TextScanner *plain = &SCANNER_PORTABLE;
    g_assert_cmpuint(scanner->common_prefix(a, b, size), ==, plain->common_prefix(a, b, size));
    g_assert_cmpuint(scanner->graphic_prefix(a, size), ==, plain->graphic_prefix(a, size));
    g_assert_cmpuint(scanner->count(a, size, 0xc0, 0x40), ==, plain->count(a, size, 0xc0, 0x40));
    g_autofree guint8 *got = g_malloc(how->want + SQUEEZE_SLACK), *want = g_malloc(size + 1);
    Squeezed done = scanner->squeeze(how, a, size, got);
    Squeezed whole = plain->squeeze(&(Squeeze){how->first_space, how->lower, G_MAXSIZE}, a, done.read, want);
    g_assert_cmpmem(got, done.written, want, whole.written);
    g_assert_true(done.written >= how->want || size - done.read < SQUEEZE_SLACK);
}

static void test_vector_loops_agree_with_the_portable_ones(void)
{
    static const int RANGES[][2] = {{0, 256}, {8, 35}, {32, 129}, {64, 92}};
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int round = 0; round < 2000; round++) {
        int size = g_rand_int_range(random, 1, round % 50 ? 200 : 20000);
        const int *range = PICK(random, RANGES);
        g_autofree guint8 *a = g_malloc(size);
        for (int i = 0; i < size; i++)
            a[i] = g_rand_int_range(random, range[0], range[1]);
        g_autofree guint8 *b = g_memdup2(a, size);
        b[g_rand_int_range(random, 0, size)] ^= g_rand_int_range(random, 0, 4) << 6;
        Squeeze how = {g_rand_boolean(random) ? 0x1c : ' ', g_rand_boolean(random),
                       g_rand_int_range(random, 1, size + 9)};
        for (const TextScanner *const *scanner = scanners_available(); *scanner; scanner++)
            assert_scans_alike(*scanner, &how, a, b, size);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(token_ignores_only_spacing);
    ADD_TEST(caseless_folds_one_character_to_one);
    ADD_TEST(numeric_keeps_omegaups_oddities);
    ADD_TEST(icpc_follows_its_flags);
    ADD_TEST(bad_icpc_flag_is_named);
    ADD_TEST(mismatch_says_where_and_what);
    ADD_TEST(tokens_have_any_length);
    ADD_TEST(score_is_snapped_clamped_or_no_number);
    ADD_TEST(a_far_digit_breaks_a_rounding_tie);
    ADD_TEST(every_scanner_agrees_with_the_reference);
    ADD_TEST(vector_loops_agree_with_the_portable_ones);
    return g_test_run();
}
