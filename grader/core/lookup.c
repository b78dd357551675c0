/* Reading runs and results, from the durable store and the ephemeral one. */
#include "grader/core/lookup.h"

#include "grader/base/units.h"
#include "grader/core/in_force.h"
#include "grader/core/internal.h"
#include "grader/score/fraction.h"
#include "grader/store/stagings.h"

Run *core_run(Core *core, gint64 id)
{
    return store_run(db_of(core, id), id);
}

Run *core_run_to_judge(Core *core, gint64 id)
{
    Run *run = core_run(core, id);
    g_autoptr(StagedRun) staged = run && id > 0 ? store_staged_run(core->db, id) : NULL;
    if (staged && staged->state == STAGED_QUEUED) {
        staged_run_lay_terms(staged, run);
        run->staging = staged->staging;
    }
    return run;
}

gint64 run_number_parse(const char *label)
{
    gint64 id = 0;
    if (*label < '1' || *label > '9' || !g_ascii_string_to_signed(label, 10, 1, G_MAXINT64, &id, NULL))
        return 0;
    return id;
}

gint64 core_run_by_label(Core *core, const char *label)
{
    if (*label == 'e')
        return store_run_by_guid(core->ephemeral_db, label + 1);
    gint64 id = run_number_parse(label);
    /* Ids that were lost have no run. */
    g_autoptr(Run) run = store_run(core->db, id);
    return run ? id : 0;
}

gint64 core_run_by_guid(Core *core, const char *guid)
{
    return store_run_by_guid(core->db, guid);
}

char *run_label(const Run *run)
{
    return run->id < 0 ? g_strconcat("e", run->guid, NULL) : g_strdup_printf("%" G_GINT64_FORMAT, run->id);
}

json_t *run_job(const Run *run)
{
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    fraction_parse(max_score, run->max_score);
    g_autofree char *label = run_label(run), *submitted = timestamp_text(run->submitted_at);
    return json_pack("{so so so so so ss so ss ss so* so* ss so*}", "run_id",
                     run->id < 0 ? json_string(label) : json_integer(run->id), "owner", json_text(run->owner, -1),
                     "name", json_text(run->name, -1), "problem", json_text(run->problem, -1), "language",
                     json_text(run->language, -1), "input_hash", run->version, "max_score", fraction_json(max_score),
                     "max_score_exact", run->max_score, "score_mode", run->score_mode, "user",
                     run->user ? json_text(run->user, -1) : NULL, "contest",
                     run->contest ? json_text(run->contest, -1) : NULL, "submitted_at", submitted, "files",
                     run->file_count ? json_integer(run->file_count) : NULL);
}

GBytes *core_source(Core *core, gint64 id)
{
    return store_source(db_of(core, id), id);
}

GArray *core_list_runs(Core *core, const char *owner, gint64 after, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_list_runs(core->ephemeral_db, owner, after, limit, ids);
    store_list_runs(core->db, owner, after, limit - (int)ids->len, ids);
    return ids;
}

bool core_is_final(Core *core, gint64 id)
{
    return store_is_final(db_of(core, id), id);
}

Result *core_result(Core *core, gint64 id, gint64 serial)
{
    Result *judged = store_result(db_of(core, id), id, serial);
    return serial ? judged : result_in_force(core->db, id, judged);
}

GBytes *core_details(Core *core, const Result *result)
{
    if (!result->serial)
        return g_bytes_new_static("{}", 2);
    return store_details(db_of(core, result->run_id), result);
}

GBytes *core_artifact(Core *core, const Result *result, const char *name)
{
    return store_artifact(db_of(core, result->run_id), result, name);
}

gint64 core_artifact_size(Core *core, const Result *result, const char *name)
{
    return store_artifact_size(db_of(core, result->run_id), result, name);
}

gint64 core_ledger_size(Core *core)
{
    return ledger_size(core->ledger);
}

GBytes *core_ledger_read(Core *core, gint64 offset, size_t size, GError **error)
{
    return ledger_read(core->ledger, offset, size, error);
}
