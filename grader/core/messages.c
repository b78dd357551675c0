/* Checking and recording a message. */
#include "grader/core/messages.h"

#include "grader/core/change.h"
#include "grader/core/ruling_line.h"
#include "grader/store/messages.h"

typedef struct {
    Change change;
    Envelope envelope;
    char *text;
    ContestMessage *message; /* once it has been written */
} Sending;

bool core_check_envelope(Core *core, const Envelope *envelope, GError **error)
{
    if (!contest_check_not_final(core_contest(core, envelope->contest), error))
        return false;
    gint64 most = core->settings->max_questions;
    if (envelope->from && store_question_count(core->db, envelope->contest, envelope->from) >= most)
        return fail(error, ERROR_DENIED,
                    "Your team has asked %" G_GINT64_FORMAT " questions, and may ask no more (max_questions).", most);
    return true;
}

static void record(Core *core, const MessageRow *row)
{
    const char *event = "announcement";
    if (row->from)
        event = "question";
    else if (row->reply_to)
        event = "answer";
    json_t *reply_to = row->reply_to ? json_integer(row->reply_to) : NULL;
    ledger_add(core->ledger, event, 0, "", row->contest,
               json_pack("{ss sI so* ss* ss* ss so}", "contest", row->contest, "message", (json_int_t)row->id,
                         "reply_to", reply_to, "team", row->from ?: row->to, "problem", row->problem, "text", row->text,
                         "by", json_text(row->made_by, -1)));
}

static void apply(Core *core, Change *change)
{
    Sending *sending = (Sending *)change;
    const Envelope *envelope = &sending->envelope;
    MessageRow row = {
        .contest = envelope->contest,
        .reply_to = envelope->reply_to,
        .from = envelope->from,
        .to = envelope->to,
        .problem = envelope->problem,
        .made_by = envelope->by,
        .made_at = contests_now(core),
        .text = sending->text,
    };
    if (store_message_repeats(core->db, &row) || !core_check_envelope(core, envelope, &change->error))
        return;
    store_add_message(core->db, &row);
    record(core, &row);
    sending->message = contest_message_from(&row);
}

static void settle(Core *core, Change *change)
{
    Sending *sending = (Sending *)change;
    if (change->stored && sending->message)
        contest_add_message(core, core_contest(core, sending->envelope.contest), g_steal_pointer(&sending->message));
    g_clear_pointer(&sending->message, contest_message_unref);
    g_free(sending->text);
}

void core_send_message(Core *core, const Envelope *envelope, GBytes *typed, CoreDone done, void *data)
{
    g_autoptr(GError) error = NULL;
    char *text = typed_text(typed, "The message", &error);
    if (!text) {
        change_refuse(done, data, error);
        return;
    }
    Sending *sending = g_new(Sending, 1);
    *sending = (Sending){{apply, settle, done, data}, *envelope, text};
    change_park(core, &sending->change);
}
