/* Laying the jury's rulings over a result. */
#include "grader/core/in_force.h"

#include "grader/score/result.h"
#include "grader/score/schema.h"
#include "grader/store/rulings.h"

static Result *result_of_unjudged(const Run *run)
{
    Result *result = g_new0(Result, 1);
    result->run_id = run->id;
    result->version = g_strdup(run->version);
    result->line = g_strdup_printf(" time=0.000 memory=0 run=%" G_GINT64_FORMAT, run->id);
    return result;
}

/* Changes the result, and sets the members of details.json that change with it. */
static void lay_override(Result *result, const Run *run, const Ruling *override, json_t *members)
{
    g_auto(Fraction) score, points, max_score;
    mpq_inits(score, points, max_score, NULL);
    fraction_parse(score, override->score);
    fraction_parse(max_score, run->max_score);
    mpq_mul(points, score, max_score);

    json_object_set_new(members, "verdict", json_string(override->verdict));
    schema_set_score(members, score);
    json_object_set_new(members, "contest_score", fraction_json(points));
    json_object_set_new(members, "max_score", fraction_json(max_score));
    json_object_set_new(members, "override",
                        json_pack("{so so ss*}", "reason", json_text(override->reason, -1), "by",
                                  json_text(override->made_by, -1), "judged", result->verdict));

    /* The line keeps what was measured. */
    g_autofree char *judged_line = result->line;
    g_autofree char *line = result_line(members, max_score);
    *strstr(line, " time=") = '\0';
    result->line = g_strconcat(line, strstr(judged_line, " time="), NULL);
    g_free(result->verdict);
    result->verdict = g_strdup(override->verdict);
    g_free(result->score);
    result->score = g_strdup(override->score);
    g_free(result->points);
    result->points = fraction_text(points);
    result->finished_at = MAX(result->finished_at, override->made_at);
    result->overridden = true;
}

Result *result_in_force(Db *db, gint64 run_id, Result *judged)
{
    if (!store_is_ruled(db, run_id))
        return judged;
    g_autoptr(Run) run = store_run(db, run_id);
    g_autoptr(Ruling) override = store_ruling(db, run_id, RULING_OVERRIDE);
    g_autoptr(Ruling) ignored = store_ruling(db, run_id, RULING_IGNORED);
    if (!run || (!judged && !override))
        return judged;

    Result *result = judged ? judged : result_of_unjudged(run);
    g_autoptr(json_t) members = json_object();
    if (override)
        lay_override(result, run, override, members);
    if (ignored) {
        json_object_set_new(members, "ignored", json_text(ignored->reason, -1));
        result->ignored = true;
    }
    result->rulings = json_print(members);
    return result;
}

GBytes *details_in_force(GBytes *stored, const char *rulings, GError **error)
{
    g_autoptr(json_t) details = json_parse_bytes(stored, "The stored result", error);
    if (!details)
        return NULL;
    g_autoptr(json_t) members = json_parse_object(rulings, strlen(rulings), "The jury's ruling", error);
    if (!members)
        return NULL;
    json_object_update(details, members);
    schema_complete(SCHEMA_RUN, details);
    return json_line(details);
}
