/* The validators that need no program: comparing a program's output with the expected one.
 *
 * Both sides are read once, from each descriptor's current position, through a small window, so pipes work, memory is
 * constant and a token may have any length. Nothing is shared between calls: any thread may make them.
 * token.h is the exact comparison, by the table in rules.h; shortcut.h skips ahead of it with scan.h's vector loops.
 * A call fails only when a read does, or for a bad flag. */
#pragma once

#include "grader/problem/problem.h"
#include "grader/score/outcome.h"
#include "runner/validate/scan.h"

typedef struct {
    ValidatorKind kind; /* TOKEN, TOKEN_CASELESS, TOKEN_NUMERIC, LITERAL (which reads no `expected`), ICPC or LINES */
    double tolerance;   /* token-numeric */
    GStrv flags;        /* icpc, lines: the case's arguments, or NULL */
} Comparison;

/* Sets `score`, from 0 to 1. Where tokens differ it also fills `mismatch`, which must start out zeroed. */
bool validate_output(const Comparison *how, int expected, int output, mpq_t score, Mismatch *mismatch, GError **error);

/* The same through a given scanner, reading at most `read_size` bytes at a time. Neither changes the answer. */
bool validate_output_using(const TextScanner *scanner, size_t read_size, const Comparison *how, int expected,
                           int output, mpq_t score, Mismatch *mismatch, GError **error);

/* Reads the first token as a number. If there is no token, or it is not a number, `is_number` is false. */
bool validate_read_number(int fd, double *number, bool *is_number, GError **error);

/* The same as a score, as `literal` does: snapped, then clamped to 0..1.
 * If there is no token, or it is not a number, the score is 0 and `is_number` false. */
bool validate_read_score(int fd, mpq_t score, bool *is_number, GError **error);

/* Checks arguments for the validator ICPC or LINES (NULL is none). A bad one is ERROR_INVALID, by name. */
bool validate_check_flags(ValidatorKind kind, GStrv flags, GError **error);
