/* What status and metrics share. status.h has the calls that doors use. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/status.h"

typedef struct StatusBoard {
    gint64 started_at; /* wall clock, in microseconds */
    GPtrArray *reporters;
} StatusBoard;

StatusBoard *status_board_new(gint64 started_at);
void status_board_free(StatusBoard *board);

/* Why a write is failing, or the next would be refused; else NULL. */
char *store_trouble(Core *core);
