/* A state folder that appears whole, synced and checked, or not at all: a backup, or what a restore makes.
 *
 * It is made in a stage: a hidden folder beside the destination, locked for as long as its maker lives. It is checked
 * there, and only then renamed. A stage that nobody has locked was left by a command that was killed. */
#pragma once

#include "grader/audit/check.h"

typedef struct NewState NewState;
struct NewState {
    const char *what;   /* "backup", for messages */
    const char *origin; /* what it is a copy of */
    bool (*fill)(NewState *new_state, GError **error);
    void *data;
    Findings *findings;
    const char *stage; /* set for `fill` */
};

/* True also if the copy has faults, which `findings` counts. It is then kept under another name. */
bool new_state_make(NewState *new_state, const char *destination, GError **error);

/* For `fill`. new_state_check_going fails once the command has been interrupted. */
void new_state_report_fault(NewState *new_state, const char *sentence);
bool new_state_check_going(const NewState *new_state, GError **error);
