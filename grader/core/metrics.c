/* Prometheus text. The quark_grader_ names are omegaUp's, so that a site's dashboards go on working. */
#include <stdlib.h>

#include "grader/core/attempt.h"
#include "grader/core/board.h"
#include "grader/core/ephemeral.h"
#include "grader/core/runs.h"
#include "grader/core/scheduler.h"

static int compare_numbers(const void *one, const void *other)
{
    gint64 a = *(const gint64 *)one, b = *(const gint64 *)other;
    return (a > b) - (a < b);
}

static void append_head(GString *text, const char *name, const char *type, const char *help)
{
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_append(GString *text, const char *name, const char *type, const char *help, gint64 value)
{
    append_head(text, name, type, help);
    g_string_append_printf(text, "%s %" G_GINT64_FORMAT "\n", name, value);
}

static void append_delays(GString *text, const char *name, const Delays *delays)
{
    static const double QUANTILES[] = {0.5, 0.9, 0.99};
    Delays sorted = *delays;
    size_t count = (size_t)MIN(delays->count, RECENT_DELAYS);
    qsort(sorted.recent, count, sizeof(gint64), compare_numbers);
    append_head(text, name, "summary", "How long runs waited for a runner.");
    for (size_t i = 0; count && i < G_N_ELEMENTS(QUANTILES); i++)
        g_string_append_printf(text, "%s{quantile=\"%g\"} %.6f\n", name, QUANTILES[i],
                               (double)sorted.recent[(size_t)(QUANTILES[i] * (double)count)] / G_USEC_PER_SEC);
    g_string_append_printf(text, "%s_sum %.6f\n%s_count %" G_GINT64_FORMAT "\n", name,
                           (double)delays->sum / G_USEC_PER_SEC, name, delays->count);
}

static void append_queue(Core *core, GString *text)
{
    metrics_append(text, "quark_grader_queue_total_length", "gauge", "Runs that wait or are being graded.",
                   queue_length(scheduler_queue(core)) + scheduler_claim_count(core));
    append_delays(text, "quark_grader_queue_delay_seconds", scheduler_delays(core, LEVEL_COUNT));
    for (Level level = 0; level < LEVEL_COUNT; level++) {
        g_autofree char *length = g_strdup_printf("quark_grader_queue_%s_length", LEVEL_NAMES[level]);
        g_autofree char *delay = g_strdup_printf("quark_grader_queue_%s_delay_seconds", LEVEL_NAMES[level]);
        metrics_append(text, length, "gauge", "Runs that wait at this priority.",
                       scheduler_queue(core)->lengths[level]);
        append_delays(text, delay, scheduler_delays(core, level));
    }
}

static void append_runners(Core *core, GString *text)
{
    g_autoptr(GPtrArray) runners = core_runners(core);
    append_head(text, "quark_grader_runner_up", "gauge", "Runners that are registered.");
    for (guint i = 0; i < runners->len; i++) {
        g_autoptr(GString) name = g_string_new(((Runner *)runners->pdata[i])->name);
        g_string_replace(name, "\\", "\\\\", 0);
        g_string_replace(name, "\"", "\\\"", 0);
        g_string_append_printf(text, "quark_grader_runner_up{runner_hostname=\"%s\"} 1\n", name->str);
    }
}

GBytes *core_metrics(Core *core)
{
    GString *text = g_string_new(NULL);
    AttemptCounts counts = attempts_counts(core);
    metrics_append(text, "quark_grader_runs_total", "counter", "Runs accepted.", store_run_count(core->db));
    metrics_append(text, "quark_grader_ephemeral_runs_total", "counter", "Ephemeral runs accepted since the start.",
                   ephemerals_admitted(core));
    /* Counters in omegaUp, but without the _total that Prometheus asks of one. Only abandoning ends a run as JE. */
    metrics_append(text, "quark_grader_runs_retry", "untyped", "Runs queued again since the start.", counts.retries);
    metrics_append(text, "quark_grader_runs_abandoned", "untyped", "Runs abandoned since the start.", counts.abandoned);
    metrics_append(text, "quark_grader_runs_je", "untyped", "Runs that ended as JE since the start.", counts.abandoned);
    append_queue(core, text);
    append_runners(core, text);
    metrics_append(text, "gradefs_results_total", "counter", "Results stored since the start.",
                   counts.finished + counts.abandoned);
    metrics_append(text, "gradefs_ledger_lines_total", "counter", "Lines in the ledger.", ledger_seq(core->ledger));
    g_autofree char *trouble = store_trouble(core);
    metrics_append(text, "gradefs_store_failing", "gauge", "Whether the disk is full or the last write to it failed.",
                   !!trouble);
    append_head(text, "gradefs_verdicts", "gauge", "Runs by their present verdict.");
    for (Verdict verdict = VERDICT_OK; verdict-- > 0;)
        g_string_append_printf(text, "gradefs_verdicts{verdict=\"%s\"} %" G_GINT64_FORMAT "\n", verdict_name(verdict),
                               verdict_total(core, verdict));
    for (guint i = 0; i < core->status->reporters->len; i++) {
        const Reporter *reporter = core->status->reporters->pdata[i];
        if (reporter->metrics)
            reporter->metrics(text, reporter->data);
    }
    return g_string_free_to_bytes(text);
}
