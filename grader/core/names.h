/* The core's side of names. lookup.h has the calls that read them. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/lookup.h"

typedef struct NameTable NameTable;

NameTable *names_new(void);
void names_free(NameTable *table);

/* A name with drops open. Drops are numbered as they are opened. */
typedef struct {
    unsigned drops;
    gint64 accepted;  /* the number of the last one accepted */
    gint64 accepting; /* the same, counting the transaction in hand */
} OpenName;

/* It lives until name_close has been called as often. */
OpenName *name_open(Core *core, const char *owner, const char *name);
void name_close(Core *core, const char *owner, const char *name);

/* With a full disk even a refusal cannot be stored, and wait/ must still not show the name's older run. */
void name_note_unstored(Core *core, const char *owner, const char *name);
void name_forget_unstored(Core *core, const char *owner, const char *name);

/* In a transaction. */
void name_point(Core *core, const Run *run, const NameState *before);
void name_clear_refusal(Core *core, const char *owner, const char *name);
void name_note_package(Core *core, const char *name); /* it keeps its run, but wait/ speaks of the package */
