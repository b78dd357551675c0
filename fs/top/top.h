/* The live view of a grader.
 *
 * A feed (feed.c) reads `status`, and what the ledger has gained, from a mount or a URL: the view changes nothing and
 * needs no route of its own. Each sample is folded into a summary (summary.c), which frame.c lays out for the size of
 * the screen (screen.c). Samples are taken on a thread, so that keys work while the grader does not answer. */
#pragma once

#include "fs/top/feed.h"

/* Prints one frame, with no colour and no limit on its width. */
bool top_once(Feed *feed, GError **error);

/* Redraws the terminal until the user quits. Only the first sample may fail: later, the grader is waited for. */
bool top_live(Feed *feed, gint64 interval, bool colour, GError **error);
