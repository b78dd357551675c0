/* feedback/ and feedback.zip: what each student is told, under the name by which their site takes it back. */
#pragma once

#include "runner/mark/scorecard.h"

typedef struct FeedbackWriter FeedbackWriter;

FeedbackWriter *feedback_new(const Marking *marking);
void feedback_free(FeedbackWriter *writer);

bool feedback_add(FeedbackWriter *writer, const Scorecard *card, GError **error);
bool feedback_finish(FeedbackWriter *writer, GError **error);
