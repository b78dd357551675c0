/* report.html: the class at a glance, and each student's cases and source. It is the teacher's, and hides nothing.
 * It is one file with no script, and users' text in it stays text. */
#pragma once

#include "runner/mark/scorecard.h"

typedef struct ClassReport ClassReport;

ClassReport *class_report_new(const Marking *marking);
void class_report_free(ClassReport *report);

bool class_report_add(ClassReport *report, const Scorecard *card, GError **error);
bool class_report_finish(ClassReport *report, GError **error);
