/* The two changes to a contest's clock: a new model, and new decisions. */
#include "grader/core/contest_changes.h"

#include "grader/base/text.h"
#include "grader/contest/control.h"
#include "grader/core/change.h"
#include "grader/core/names.h"
#include "grader/core/problems.h"
#include "grader/store/stagings.h"

/* Each line makes a new clock, on the core's thread. */
#define MAX_LINES 100

/* Decisions */

typedef struct {
    Change change;
    const char *contest, *by; /* interned */
    GBytes *lines;
} Deciding;

static void record_decision(Core *core, const char *contest, const ContestDecision *decision, const char *by)
{
    g_autofree char *line = contest_decision_text(decision);
    store_add_decision(core->db, contest, &(DecisionRow){decision->time, by, line, decision->length});
    ledger_add(core->ledger, "decision", 0, "", contest,
               json_pack("{ss ss so}", "contest", contest, "decision", line, "by", json_text(by, -1)));
}

static GStrv split_lines(GBytes *bytes, GError **error)
{
    size_t size = g_bytes_get_size(bytes);
    const char *data = text_skip_bom(size ? g_bytes_get_data(bytes, NULL) : "", &size);
    if (!g_utf8_validate_len(data, size, NULL)) {
        fail(error, ERROR_INVALID, "That is not UTF-8 text. Save it as UTF-8.");
        return NULL;
    }
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    int count = 0;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        if (!*g_strstrip(line))
            continue;
        if (++count > MAX_LINES) {
            fail(error, ERROR_TOO_BIG, "That is more than %d decisions. Write fewer at a time.", MAX_LINES);
            return NULL;
        }
        g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

/* A rejudge that the jury has forgotten could change the winner. */
static bool check_nothing_staged(Core *core, const char *contest, GError **error)
{
    g_autoptr(Staging) staging = store_staging_with_run_of(core->db, contest);
    if (!staging)
        return true;
    return fail(error, ERROR_CONFLICT, "The rejudge \"%s\"%s is not applied. Apply it, or discard it, first.",
                staging->name, *staging->contest ? "" : " in the top's rejudges/");
}

/* Moves the snapshot's clock on by one line. */
static bool decide(Core *core, ContestSnapshot *snapshot, const char *line, GError **error)
{
    ContestDecision decision;
    if (!contest_decision_parse(line, snapshot->now, &decision, error))
        return false;
    if (!contest_decision_check(snapshot, &decision, error))
        return false;
    if (decision.kind == DECISION_FINALIZE && !check_nothing_staged(core, snapshot->clock->contest->id, error))
        return false;
    g_autoptr(ContestClock) before = snapshot->clock;
    snapshot->clock = contest_clock_decide(before, &decision);
    return true;
}

/* With no list of people any name is taken, as its owner may have yet to hand in. marks.csv goes on saying so. */
static void warn_of_unused_name(const HostedContest *hosted, const ContestDecision *decision)
{
    bool takes_back = decision->kind == DECISION_REQUALIFY || decision->length < 0;
    if (!hosted->clock->contest->open_to_all || !decision->team || takes_back)
        return;
    if (!contest_team_runs(hosted, decision->team))
        g_warning("%s: nobody has handed in as \"%s\" yet. Check the name.", hosted->id, decision->team);
}

static void apply_decisions(Core *core, Change *change)
{
    const Deciding *deciding = (Deciding *)change;
    const HostedContest *hosted = core_contest(core, deciding->contest);
    g_auto(GStrv) lines = split_lines(deciding->lines, &change->error);
    if (!lines || !*lines)
        return;
    g_autoptr(ContestSnapshot) snapshot = contest_snapshot(core, hosted);
    for (char **line = lines; *line; line++)
        if (!decide(core, snapshot, *line, &change->error))
            return;

    const GArray *all = snapshot->clock->decisions;
    for (guint i = hosted->clock->decisions->len; i < all->len; i++) {
        const ContestDecision *decision = &g_array_index(all, ContestDecision, i);
        record_decision(core, hosted->id, decision, deciding->by);
        warn_of_unused_name(hosted, decision);
    }
    contest_set_clock(core, contest_clock_ref(snapshot->clock));
}

static void settle_decisions(Core *core, Change *change)
{
    g_bytes_unref(((Deciding *)change)->lines);
}

void core_decide(Core *core, const HostedContest *hosted, const Caller *caller, GBytes *lines, CoreDone done,
                 void *data)
{
    Deciding *deciding = g_new(Deciding, 1);
    *deciding =
        (Deciding){{apply_decisions, settle_decisions, done, data}, hosted->id, caller->name, g_bytes_ref(lines)};
    change_park(core, &deciding->change);
}

/* Installing */

typedef struct {
    Change change;
    ReadyContest *ready;
    char *name;
    const char *by; /* interned */
    GString *warnings;
    bool applied;
} Installing;

void ready_contest_free(ReadyContest *ready)
{
    g_clear_pointer(&ready->contest, contest_unref);
    contest_row_clear(&ready->row);
    g_clear_pointer(&ready->versions, g_ptr_array_unref);
    g_clear_pointer(&ready->passwords, g_hash_table_unref);
    g_free(ready);
}

char *core_contest_warnings(Core *core, const HostedContest *hosted)
{
    return store_contest_warnings(core->db, hosted->id) ?: g_strdup("");
}

G_GNUC_PRINTF(2, 3) static void warn(Installing *installing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_warning("%s: %s", installing->ready->contest->id, sentence);
    g_string_append_printf(installing->warnings, "WARNING %s\n", sentence);
}

/* Problems' aliases are matched in any letter case, so two such contests would share them. */
static bool check_id(Core *core, const char *id, GError **error)
{
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++) {
        const HostedContest *other = all->pdata[i];
        if (g_ascii_strcasecmp(other->id, id) == 0 && !g_str_equal(other->id, id))
            return fail(error, ERROR_CONFLICT,
                        "%s differs from the contest %s only in letter case. To mend that one, spell it the same.", id,
                        other->id);
    }
    return true;
}

static bool has_runs_for(const HostedContest *hosted, const char *problem)
{
    for (guint i = 0; hosted && i < hosted->runs->len; i++)
        if (g_ascii_strcasecmp(((const ContestRun *)hosted->runs->pdata[i])->problem, problem) == 0)
            return true;
    return false;
}

/* Earlier runs may know the problem by an id in another letter case. A rejudge must find them the new version too. */
static void install_problem(Core *core, Installing *installing, const ContestProblem *problem, const Problem *version)
{
    const char *contest = installing->ready->contest->id;
    char *alias = contest_problem_alias(contest, problem->id);
    g_autoptr(GPtrArray) aliases = store_problems_like(core->db, alias);
    g_ptr_array_add(aliases, alias);
    for (guint i = 0; i < aliases->len; i++) {
        const char *each = aliases->pdata[i];
        g_autofree char *current = store_problem_version(core->db, each);
        if (g_strcmp0(current, version->version) == 0)
            continue;
        store_set_problem(core->db, each, version->version, NULL);
        ledger_add(core->ledger, "problem", 0, "", installing->name,
                   json_pack("{ss ss sI}", "problem", each, "version", version->version, "cases",
                             (json_int_t)version->plan.case_count));
        if (current && has_runs_for(core_contest(core, contest), problem->id))
            warn(installing,
                 "%s has changed, and its runs keep their results. To judge them again, rejudge problem=%s.",
                 problem->id, each);
    }
}

static void install_passwords(Core *core, Installing *installing)
{
    const char *contest = installing->ready->contest->id;
    unsigned replaced = 0;
    const char *example = NULL;
    GHashTableIter each;
    void *name, *hash;
    g_hash_table_iter_init(&each, installing->ready->passwords);
    while (g_hash_table_iter_next(&each, &name, &hash)) {
        g_autofree char *given = store_given_password(core->db, name);
        if (g_strcmp0(given, hash) == 0)
            continue;
        g_autofree char *giver = store_password_giver(core->db, name);
        if (giver && !g_str_equal(giver, contest)) {
            replaced++;
            example = name;
        }
        store_give_password(core->db, name, hash, contest);
    }
    if (replaced)
        warn(installing,
             "it replaces passwords that another contest gave: %u, among them that of \"%s\". A name is one person in "
             "every contest, so give different people different names.",
             replaced, example);
}

static void warn_of_lost_runs(Installing *installing, const HostedContest *hosted, const ContestClock *clock)
{
    unsigned lost = 0;
    gint64 example = 0;
    for (guint i = 0; i < hosted->runs->len; i++) {
        const ContestRun *run = hosted->runs->pdata[i];
        if (!contest_run_counts(clock, run) && contest_run_counts(hosted->clock, run)) {
            lost++;
            example = run->id;
        }
    }
    if (lost)
        warn(installing,
             "runs that no longer count: %u, among them run %" G_GINT64_FORMAT ". Their team or problem is gone, or "
             "they are outside the new times. Installing it as it was brings them back.",
             lost, example);
}

/* The new model with the decisions so far. A freeze that has begun stays, whatever the new times say. */
static ContestClock *next_clock(Core *core, Installing *installing, const HostedContest *hosted)
{
    const Contest *contest = installing->ready->contest;
    if (!hosted)
        return contest_clock_new(contest, NULL, 0);
    const GArray *made = hosted->clock->decisions;
    g_autoptr(ContestClock) clock = contest_clock_new(contest, (const ContestDecision *)(void *)made->data, made->len);
    warn_of_lost_runs(installing, hosted, clock);

    gint64 now = contests_now(core);
    if (!contest_is_frozen(hosted->clock, now))
        return g_steal_pointer(&clock);
    ContestDecision freeze = {DECISION_FREEZE, now, .length = hosted->clock->freeze - now};
    g_autoptr(ContestClock) frozen = contest_clock_decide(clock, &freeze);
    if (frozen->freeze == clock->freeze)
        return g_steal_pointer(&clock);
    record_decision(core, hosted->id, &freeze, installing->by);
    warn(installing, "the freeze had begun, so it stays. To go by the new times, write \"undo freeze\" to control.");
    return g_steal_pointer(&frozen);
}

static void apply_install(Core *core, Change *change)
{
    Installing *installing = (Installing *)change;
    ReadyContest *ready = installing->ready;
    const Contest *contest = ready->contest;
    if (!check_id(core, contest->id, &change->error))
        return;
    name_clear_refusal(core, "", installing->name);
    g_auto(ContestRow) stored = {0};
    store_contest(core->db, contest->id, &stored);
    if (ready->row.folder_seal && g_strcmp0(ready->row.folder_seal, stored.folder_seal) == 0)
        return;

    name_note_package(core, installing->name);
    for (guint i = 0; i < contest->problem_count; i++)
        install_problem(core, installing, &contest->problems[i], ready->versions->pdata[i]);
    install_passwords(core, installing);
    ledger_add(core->ledger, "contest", 0, "", installing->name,
               json_pack("{ss ss so}", "contest", contest->id, "digest", contest->digest, "by",
                         json_text(installing->by, -1)));
    contest_set_clock(core, next_clock(core, installing, core_contest(core, contest->id)));

    ContestRow row = ready->row;
    row.warnings = installing->warnings->str;
    store_put_contest(core->db, &row);
    installing->applied = true;
}

static void settle_install(Core *core, Change *change)
{
    Installing *installing = (Installing *)change;
    ReadyContest *ready = installing->ready;
    if (change->stored && installing->applied) {
        HostedContest *hosted = core_contest(core, ready->contest->id);
        json_decref(hosted->handouts);
        hosted->handouts = json_loads(ready->row.handouts, 0, NULL);
    }
    if (!change->error) {
        core_contest(core, ready->contest->id)->is_newer_than_problem = true;
        name_forget_unstored(core, "", installing->name);
        for (guint i = 0; i < ready->versions->len; i++)
            problems_keep(core, ready->versions->pdata[i]);
    }
    ready_contest_free(ready);
    g_string_free(installing->warnings, TRUE);
    g_free(installing->name);
}

void core_install_contest(Core *core, ReadyContest *ready, const char *name, const char *by, CoreDone done, void *data)
{
    Installing *installing = g_new(Installing, 1);
    *installing = (Installing){
        .change = {apply_install, settle_install, done, data},
        .ready = ready,
        .name = g_strdup(name),
        .by = g_intern_string(by ?: "--contests"),
        .warnings = g_string_new(ready->row.warnings),
    };
    change_park(core, &installing->change);
}
