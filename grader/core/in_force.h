/* The result in force: what was judged, with the jury's rulings laid over it. The stored result is never changed, so a
 * ruling outlasts rejudges and can be undone. For any thread. */
#pragma once

#include "grader/store/records.h"

/* Takes `judged`, the run's newest result or NULL. An override makes a result where there was none, with the serial 0.
 */
Result *result_in_force(Db *db, gint64 run_id, Result *judged);

/* details.json, from the stored one and a result's `rulings`. */
GBytes *details_in_force(GBytes *stored, const char *rulings, GError **error);
