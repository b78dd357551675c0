/* One side of a comparison, token by token. A token comes in runs, as much at a time as the window holds.
 * This is the exact way through a text; shortcut.h only skips what this would have accepted. */
#pragma once

#include "runner/validate/number.h"
#include "runner/validate/reader.h"
#include "runner/validate/rules.h"

/* What is kept of a token for a report: up to EXCERPT_BEFORE bytes before the difference, EXCERPT_SIZE in all. */
enum {
    EXCERPT_BEFORE = 40,
    EXCERPT_SIZE = 64
};

typedef struct {
    const Rules *rules;
    const TextScanner *scanner;
    size_t run; /* bytes at reader.next that are known to be part of the token */
    NumberText number;
    guint8 excerpt[EXCERPT_SIZE];
    size_t excerpt_size;
    bool cut_before, cut_after;
    TextReader reader;
} Side;

/* The reader is set up separately. */
void side_init(Side *side, const Rules *rules, const TextScanner *scanner);

void token_skip_separators(Side *side);

/* Begins a token at the next byte, which is marked. False at the end of the input. */
bool token_begin(Side *side);

/* Reads two begun tokens for as long as they agree as text. True if both ended there. */
bool token_match_text(Side *a, Side *b);

/* Reads on: to the end of the token if `as_number`, and otherwise only as far as its excerpt goes. */
void token_finish(Side *side, bool as_number);

/* The excerpt, with invisible characters spelled out. */
char *token_excerpt(const Side *side);
