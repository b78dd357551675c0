/* The rows of a contest's questions, answers and announcements. They are only ever added. */
#pragma once

#include "grader/store/db.h"

/* Its texts are borrowed. */
typedef struct {
    const char *contest;
    gint64 id;             /* counts from 1 in each contest */
    gint64 reply_to;       /* the question's id, or 0 */
    const char *from, *to; /* teams; NULL for the jury, and for everyone */
    const char *problem;   /* or NULL */
    const char *made_by;
    gint64 made_at; /* microseconds since 1970 */
    const char *text;
} MessageRow;

/* Gives the row its id. */
void store_add_message(Db *db, MessageRow *row);
void store_each_message(Db *db, const char *contest, void (*visit)(const MessageRow *row, void *data), void *data);

/* Whether the row would only repeat a question that still waits, or a question's latest answer. */
bool store_message_repeats(Db *db, const MessageRow *row);

gint64 store_question_count(Db *db, const char *contest, const char *team);
