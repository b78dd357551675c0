/* One side of a comparison, token by token. */
#include "runner/validate/token.h"

#include <string.h>

#include "grader/base/text.h"

enum {
    LONGEST_CHARACTER = 4
};

/* Past Unicode, so that an invalid byte equals only itself. */
#define INVALID_BYTE 0x200000U

static bool is_continuation(guint8 byte)
{
    return (byte & 0xc0) == 0x80;
}

static gunichar decode(const guint8 *text, size_t size, size_t *width)
{
    gunichar c = *text < 0x80 ? *text : g_utf8_get_char_validated((const char *)text, (gssize)size);
    bool valid = c < 0x80 || g_unichar_validate(c);
    *width = valid ? (size_t)g_utf8_skip[*text] : 1;
    return valid ? c : INVALID_BYTE + *text;
}

static bool is_wide_space(gunichar c)
{
    return c == 0x85 || c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 || c == 0x2029 ||
           c == 0x202f || c == 0x205f || c == 0x3000;
}

/* Whether the character at `text` separates tokens, and its width. */
static inline bool separates(const Side *side, const guint8 *text, size_t *width)
{
    *width = 1;
    if (*text < 0x80 || !side->rules->unicode)
        return side->rules->separates[*text];
    return is_wide_space(decode(text, side->reader.end - text, width));
}

/* A character that starts before this is whole in the window. It is past `next` unless the input is used up. */
static const guint8 *whole_characters_end(TextReader *reader)
{
    reader_fill(reader, LONGEST_CHARACTER);
    return reader->ended ? reader->end : reader->end - (LONGEST_CHARACTER - 1);
}

void side_init(Side *side, const Rules *rules, const TextScanner *scanner)
{
    side->rules = rules;
    side->scanner = scanner;
}

void token_skip_separators(Side *side)
{
    TextReader *reader = &side->reader;
    for (const guint8 *end; end = whole_characters_end(reader), reader->next < end;)
        for (size_t width; reader->next < end; reader->next += width)
            if (!separates(side, reader->next, &width))
                return;
}

bool token_begin(Side *side)
{
    side->run = side->excerpt_size = 0;
    side->cut_before = side->cut_after = false;
    number_reset(&side->number);
    bool any = reader_fill(&side->reader, 1) > 0;
    reader_mark(&side->reader);
    return any;
}

/* How many bytes of the token are at hand, in whole characters; 0 at its end. */
static size_t token_run(Side *side)
{
    if (side->run)
        return side->run;
    const guint8 *end = whole_characters_end(&side->reader), *at = side->reader.next;
    for (size_t width; at < end && !separates(side, at, &width);) {
        at += width;
        if (at < end && *at < 0x80 && !side->rules->only_numerals)
            at += side->scanner->graphic_prefix(at, end - at);
    }
    return side->run = at - side->reader.next;
}

static void advance(Side *side, size_t size, bool as_number)
{
    if (as_number)
        number_feed(&side->number, side->reader.next, size);
    side->reader.next += size;
    side->run -= size;
}

/* Takes bytes that matched. The excerpt keeps the last of them. */
static void take_matched(Side *side, size_t size)
{
    size_t added = MIN(size, EXCERPT_BEFORE);
    size_t kept = MIN(side->excerpt_size, EXCERPT_BEFORE - added);
    side->cut_before |= side->excerpt_size + size > EXCERPT_BEFORE;
    memmove(side->excerpt, side->excerpt + side->excerpt_size - kept, kept);
    memcpy(side->excerpt + kept, side->reader.next + size - added, added);
    side->excerpt_size = kept + added;
    advance(side, size, side->rules->numbers != NUMBERS_AS_TEXT);
}

/* One character for all that are equal under Unicode's simple case folding. GLib maps the case of letters only. */
static gunichar fold(gunichar c)
{
    if (c < 0x80)
        return (gunichar)g_ascii_tolower((char)c);
    if (c == 0x130 || c == 0x131 || c >= INVALID_BYTE) /* the Turkish i's have no partners */
        return c;
    if (c >= 0x2160 && c <= 0x216f) /* Roman numerals */
        return c + 16;
    if (c >= 0x24b6 && c <= 0x24cf) /* circled letters */
        return c + 26;
    return c == 0x345 ? 0x3b9 : g_unichar_tolower(g_unichar_toupper(c)); /* the iota below a letter */
}

static gunichar folded_at(const Side *side, size_t offset, size_t *width)
{
    const guint8 *text = side->reader.next + offset;
    return fold(decode(text, side->rules->unicode ? side->run - offset : 1, width));
}

/* Takes as much of the two runs as agrees. False if that is nothing. */
static bool take_agreeing(Side *a, Side *b)
{
    size_t shorter = MIN(a->run, b->run);
    size_t in_a = a->scanner->common_prefix(a->reader.next, b->reader.next, shorter), in_b = in_a;
    if (in_a < shorter && a->rules->caseless) {
        while (in_a > 0 && is_continuation(a->reader.next[in_a]))
            in_b = --in_a;
        for (size_t width_a, width_b; in_a < a->run && in_b < b->run; in_a += width_a, in_b += width_b)
            if (folded_at(a, in_a, &width_a) != folded_at(b, in_b, &width_b))
                break;
    }
    take_matched(a, in_a);
    take_matched(b, in_b);
    return in_a > 0;
}

bool token_match_text(Side *a, Side *b)
{
    for (;;) {
        size_t run_a = token_run(a), run_b = token_run(b);
        if (run_a == 0 || run_b == 0)
            return run_a == run_b;
        if (!take_agreeing(a, b))
            return false;
    }
}

void token_finish(Side *side, bool as_number)
{
    for (size_t run; (as_number || !side->cut_after) && (run = token_run(side)) > 0; advance(side, run, as_number)) {
        if (side->cut_after)
            continue;
        size_t added = MIN(run, EXCERPT_SIZE - side->excerpt_size);
        side->cut_after = added < run;
        while (side->cut_after && added > 0 && is_continuation(side->reader.next[added]))
            added--;
        memcpy(side->excerpt + side->excerpt_size, side->reader.next, added);
        side->excerpt_size += added;
    }
}

char *token_excerpt(const Side *side)
{
    size_t start = 0;
    while (side->cut_before && start < LONGEST_CHARACTER - 1 && is_continuation(side->excerpt[start]))
        start++;
    g_autofree char *text = text_visible((const char *)side->excerpt + start, (gssize)(side->excerpt_size - start));
    return g_strconcat(side->cut_before ? "..." : "", text, side->cut_after ? "..." : "", NULL);
}
