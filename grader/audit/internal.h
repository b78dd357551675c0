/* What the parts of the check share. */
#pragma once

#include <stdio.h>

#include "grader/audit/check.h"

/* Of one kind of fault, only so many are spelled out. */
#define FAULTS_SHOWN 20

typedef struct {
    const char *state;
    Findings *findings;
    Db *db;
    FILE *ledger; /* NULL if there is no such file */
    gint64 ledger_size;
    gint64 in_a_row; /* faults of the kind in hand */
} StateCheck;

void check_fault(StateCheck *check, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends a kind of fault, saying how many were left out. */
void check_end_kind(StateCheck *check);

/* Each row of the query is a fault, as a sentence. */
void check_query(StateCheck *check, const char *sql);

bool check_chain(StateCheck *check, GError **error);
void check_agreement(StateCheck *check);
void check_decisions(StateCheck *check); /* after the working tables of check_agreement are made */
