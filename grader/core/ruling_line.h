/* What the jury types: the line of an override, a reason, or a longer message. For any thread. */
#pragma once

#include "grader/store/rulings.h"

/* Text as an editor saves it, made clean: no byte-order mark, no carriage return, and no blanks at its ends. It is
 * refused if it is empty or no text. `what` begins the sentence that says so, as "The question". */
char *typed_text(GBytes *typed, const char *what, GError **error);

/* "PA 0.5 misread the statement" for an override; a reason for ignoring. Fills in only what was typed. */
Ruling *ruling_parse(RulingKind kind, GBytes *typed, GError **error);

/* A line that ruling_parse reads back, without its newline. */
char *ruling_line(const Ruling *ruling);
