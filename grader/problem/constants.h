/* An ICPC package's constants: {{NAME}} and {{NAME.VARIANT}} in its programs and in test_group.yaml. */
#pragma once

#include "grader/base/json.h"

/* Takes `content`, and gives it with the sequences that are keys of `constants` (which may be NULL) replaced. What is
 * not text comes back as it is. Fails if it grows past `limit` bytes; `name` names it in the message. */
GBytes *constants_replace(const json_t *constants, GBytes *content, const char *name, gint64 limit, GError **error);
