/* The status object, and the same facts as Prometheus text. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/core.h"

json_t *core_status(Core *core);
GBytes *core_metrics(Core *core);
gint64 core_ledger_seq(Core *core);

/* What a door or the bridge adds to them. Either function may be NULL. */
typedef struct {
    void (*status)(json_t *status, void *data);
    void (*metrics)(GString *text, void *data);
    void *data;
} Reporter;

void core_add_reporter(Core *core, const Reporter *reporter);
void core_remove_reporter(Core *core, const Reporter *reporter);

/* Appends a metric without labels; `type` is "counter" or "gauge". */
void metrics_append(GString *text, const char *name, const char *type, const char *help, gint64 value);
