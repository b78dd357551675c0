/* Output-only submissions: a zip of NAME.out files, as it is or in a data: URL; or one output, of the case "Main". */
#pragma once

#include "grader/problem/problem.h"

/* Maps a case's name to its output, as GBytes, or to NULL if that is past the problem's limit or past `total` bytes
 * for all. A zip that cannot be read is ERROR_INVALID. */
GHashTable *outputs_unpack(GBytes *source, const Problem *problem, gint64 total, GError **error);
