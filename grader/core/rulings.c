/* Making and undoing rulings, each with its line in the ledger. */
#include "grader/core/rulings.h"

#include "grader/core/attempt.h"
#include "grader/core/change.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/notify.h"
#include "grader/core/ruling_line.h"
#include "grader/core/runs.h"

static const struct {
    const char *made, *undone;
} EVENTS[] = {
    [RULING_OVERRIDE] = {"overridden", "override_undone"},
    [RULING_IGNORED] = {"ignored", "ignore_undone"},
};

typedef struct {
    Change change;
    RulingKind kind;
    const char *by; /* interned */
    Ruling *ruling; /* NULL to undo */
} RulingChange;

Ruling *core_ruling(Core *core, gint64 run_id, RulingKind kind)
{
    return store_ruling(core->db, run_id, kind);
}

static bool check_run(Core *core, const Run *run, GError **error)
{
    if (!run || run->id < 0)
        return fail(error, ERROR_DENIED, "An ephemeral run counts for nothing, so it takes no ruling.");
    if (run->origin)
        return fail(error, ERROR_DENIED,
                    "Run %" G_GINT64_FORMAT " belongs to omegaUp, whose scoreboards would not follow a ruling made "
                    "here. Disqualify or rejudge it in omegaUp.",
                    run->id);
    const HostedContest *hosted = run_contest(run) ? core_contest(core, run_contest(run)) : NULL;
    return !hosted || contest_check_not_final(hosted, error);
}

/* Readers of the ledger take a line with a `verdict` for a runner's result, so an override's has another name. */
static void make(Core *core, const Run *run, const RulingChange *asked)
{
    Ruling *ruling = asked->ruling;
    ruling->run_id = run->id;
    ruling->made_at = core_wall_time(core);
    if (ruling->kind == RULING_IGNORED)
        run_interrupt(core, run, "The run is ignored.");
    store_put_ruling(core->db, ruling);
    run_record(core, run, EVENTS[ruling->kind].made,
               json_pack("{ss* ss* so so}", "new_verdict", ruling->verdict, "new_score", ruling->score, "reason",
                         json_text(ruling->reason, -1), "by", json_text(asked->by, -1)));
}

static bool undo(Core *core, const Run *run, const RulingChange *asked, GError **error)
{
    g_autoptr(Ruling) present = core_ruling(core, run->id, asked->kind);
    if (!present)
        return fail(error, ERROR_NOT_FOUND, "That ruling has been undone already.");
    store_delete_ruling(core->db, run->id, asked->kind);
    run_record(core, run, EVENTS[asked->kind].undone, json_pack("{so}", "by", json_text(asked->by, -1)));
    return true;
}

static void apply(Core *core, Change *change)
{
    const RulingChange *asked = (RulingChange *)change;
    g_autoptr(Run) run = core_run(core, change->run_id);
    if (!check_run(core, run, &change->error))
        return;
    if (asked->ruling)
        make(core, run, asked);
    else if (!undo(core, run, asked, &change->error))
        return;
    g_autoptr(Result) result = core_result(core, run->id, 0);
    change_touch_run(core, run->id, result && !result->ignored);
    notify_name(core, run->owner, run->name);
}

static void settle(Core *core, Change *change)
{
    g_clear_pointer(&((RulingChange *)change)->ruling, ruling_free);
}

void core_rule(Core *core, const Caller *caller, gint64 run_id, RulingKind kind, GBytes *typed, CoreDone done,
               void *data)
{
    g_autoptr(GError) error = NULL;
    Ruling *ruling = typed ? ruling_parse(kind, typed, &error) : NULL;
    if (error) {
        change_refuse(done, data, error);
        return;
    }
    if (ruling)
        ruling->made_by = g_strdup(caller->name);
    RulingChange *asked = g_new(RulingChange, 1);
    *asked = (RulingChange){
        {apply, settle, done, data, run_id, .rewind = change_needs_no_rewinding}, kind, caller->name, ruling};
    change_park(core, &asked->change);
}
