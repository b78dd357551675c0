/* The features that this runner announces to the grader, beside its languages (grader/core/requirements.h). */
#pragma once

#include "grader/base/settings.h"

/* Words apart by spaces. */
char *worker_features(const Settings *settings);
