/* The rows of the jury's rulings on single runs. A run has at most one of each kind. */
#pragma once

#include "grader/store/db.h"

typedef enum {
    RULING_OVERRIDE,
    RULING_IGNORED,
} RulingKind;

typedef struct {
    gint64 run_id;
    RulingKind kind;
    char *verdict, *score; /* of an override; the score is "n/d" */
    char *reason, *made_by;
    gint64 made_at; /* microseconds since 1970 */
} Ruling;

void ruling_free(Ruling *ruling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ruling, ruling_free)

void store_put_ruling(Db *db, const Ruling *ruling);
void store_delete_ruling(Db *db, gint64 run_id, RulingKind kind);
Ruling *store_ruling(Db *db, gint64 run_id, RulingKind kind); /* NULL if there is none */
bool store_is_ruled(Db *db, gint64 run_id);                   /* in either way */

/* Conditions, for queries of other tables. */
#define SQL_IS_IGNORED(id) "EXISTS (SELECT 1 FROM rulings j WHERE j.run_id = " id " AND j.kind = 'ignored')"
#define SQL_IS_OVERRIDDEN(id) "EXISTS (SELECT 1 FROM rulings j WHERE j.run_id = " id " AND j.kind = 'override')"
#define SQL_IS_JUDGED(id) "EXISTS (SELECT 1 FROM results j WHERE j.run_id = " id ")"
#define SQL_HAS_MARK(id) "((" SQL_IS_JUDGED(id) " OR " SQL_IS_OVERRIDDEN(id) ") AND NOT " SQL_IS_IGNORED(id) ")"
