/* One Language, and the keys of the section that describes it. */
#pragma once

#include "runner/build/language.h"

/* A language with no commands yet. */
Language *language_new(const char *id);
void language_free(void *data);

bool language_set(Language *language, const char *key, const char *value, GError **error);

/* Takes every key but `extensions` from `model`. */
void language_copy(Language *language, const Language *model);
