/* Questions, answers and announcements. Each is a change with a ledger line, and is never taken back, since someone
 * may have read it. The door decides who may answer and announce. */
#pragma once

#include "grader/core/contests.h"

/* Whose it is, and for whom. Its names are interned. */
typedef struct {
    const char *contest, *by;
    const char *from, *to; /* teams; NULL for the jury, and for everyone */
    const char *problem;   /* or NULL */
    gint64 reply_to;       /* the question's id, or 0 */
} Envelope;

/* Whether such a message would be taken now, so that a door can refuse before the text is written. */
bool core_check_envelope(Core *core, const Envelope *envelope, GError **error);

/* Sending a waiting question, or a question's latest answer, once more changes nothing. */
void core_send_message(Core *core, const Envelope *envelope, GBytes *typed, CoreDone done, void *data);
