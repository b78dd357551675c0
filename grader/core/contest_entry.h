/* What a submission to a contest must pass, and how it becomes one of that contest's runs. */
#pragma once

#include "grader/core/accept.h"

/* Before its first byte, so that `cp` fails while the contest is closed. */
bool contest_entry_check_name(Core *core, const ReadySubmission *ready, bool is_folder, gint64 *limit, GError **error);

/* Once it is read. Finds its team, time and problem, and puts the contest's terms in the submission. */
bool contest_entry_prepare(Core *core, ReadySubmission *ready, GError **error);

/* In its transaction. The limits on number and rate are only for one that `is_new`, rather than a repeat. */
bool contest_entry_admit(Core *core, const ReadySubmission *ready, const Run *run, bool is_new, GError **error);

/* Whether the same submission again would change no mark, so that it may be this run rather than a new one. */
bool contest_entry_may_repeat(Core *core, const Run *run);
