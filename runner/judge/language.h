/* The table of languages: the built-in rows, and the configuration's [language ID] sections. Immutable; any thread. */
#pragma once

#include "grader/base/settings.h"

typedef struct Languages Languages;

Languages *languages_load(const Settings *settings, GError **error);
void languages_free(Languages *languages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Languages, languages_free)

/* Maps every lower-case extension and language id, installed here or not, to its language id. A new table. */
GHashTable *languages_by_extension(const Languages *languages);

/* The ids whose toolchain is on this machine. */
GStrv languages_available(const Languages *languages);
