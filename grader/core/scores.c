/* scores.csv: always derived from the results, and kept until the ledger moves. */
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/internal.h"

#define HEADER "name,owner,user,contest,problem,language,run,verdict,score,points,max_score,submitted_at\n"
#define CHEAP_RUNS 20000

static char *decimal(const char *fraction)
{
    g_auto(Fraction) value;
    mpq_init(value);
    fraction_parse(value, fraction);
    return fraction_decimal(value);
}

static void add_row(const Run *run, const Result *result, void *data)
{
    g_autofree char *label = run_label(run), *submitted = timestamp_text(run->submitted_at);
    g_autofree char *score = decimal(result->score), *points = decimal(result->points), *max = decimal(run->max_score);
    const char *fields[] = {run->name, run->owner,      run->user, run->contest, run->problem, run->language,
                            label,     result->verdict, score,     points,       max,          submitted};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        text_append_csv(data, fields[i] ? fields[i] : "");
        g_string_append_c(data, i + 1 < G_N_ELEMENTS(fields) ? ',' : '\n');
    }
}

GBytes *core_scores(Core *core, bool cheaply)
{
    gint64 seq = ledger_seq(core->ledger);
    if (core->scores && core->scores_seq == seq)
        return g_bytes_ref(core->scores);
    if (cheaply && store_last_run(core->db) > CHEAP_RUNS)
        return core->scores ? g_bytes_ref(core->scores) : text_bytes(HEADER);
    g_autoptr(GString) text = g_string_new(HEADER);
    store_each_score(core->db, add_row, text);
    g_autoptr(GError) error = NULL;
    if (!core_check(core, &error)) {
        g_warning("%s", error->message);
        return NULL;
    }
    g_clear_pointer(&core->scores, g_bytes_unref);
    core->scores = g_string_free_to_bytes(g_steal_pointer(&text));
    core->scores_seq = seq;
    return g_bytes_ref(core->scores);
}
