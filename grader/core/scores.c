/* scores.csv: one row for each name, always derived from the results. */
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/in_force.h"
#include "grader/core/lookup.h"
#include "grader/core/views.h"
#include "grader/score/fraction.h"

#define HEADER "name,owner,user,contest,problem,language,run,verdict,score,points,max_score,submitted_at\n"

typedef struct {
    Db *db;
    GString *text;
} ScoreSheet;

static char *decimal(const char *fraction)
{
    g_auto(Fraction) value;
    mpq_init(value);
    fraction_parse(value, fraction);
    return fraction_decimal(value);
}

static void add_row(const Run *run, Result *judged, void *data)
{
    const ScoreSheet *sheet = data;
    g_autoptr(Result) result = result_in_force(sheet->db, run->id, judged);
    if (!result)
        return;
    g_autofree char *label = run_label(run), *submitted = timestamp_text(run->submitted_at);
    g_autofree char *score = decimal(result->score), *points = decimal(result->points), *max = decimal(run->max_score);
    const char *fields[] = {run->name, run->owner,      run->user, run->contest, run->problem, run->language,
                            label,     result->verdict, score,     points,       max,          submitted};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        text_append_csv(sheet->text, fields[i] ? fields[i] : "");
        g_string_append_c(sheet->text, i + 1 < G_N_ELEMENTS(fields) ? ',' : '\n');
    }
}

static GBytes *make_scores(Db *db, const char *no_argument)
{
    GString *text = g_string_new(HEADER);
    store_each_score(db, add_row, &(ScoreSheet){db, text});
    return g_string_free_to_bytes(text);
}

const ViewKind SCORES_VIEW = {"scores.csv", make_scores};
