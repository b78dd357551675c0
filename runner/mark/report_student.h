/* For report.c: one student's part of the page. */
#pragma once

#include "runner/mark/scorecard.h"

/* A closed <details>, whose content has the id "sNUMBER". */
void report_student(GString *html, const Homework *homework, const Scorecard *card, guint number);

/* Appends markup, a user's text on one line, and more markup. */
void report_text(GString *html, const char *open, const char *text, const char *close);
