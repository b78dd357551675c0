/* Applying decisions to a contest's planned times. */
#include "grader/contest/clock.h"

#include "grader/base/text.h"
#include "grader/base/units.h"

typedef struct {
    gint64 extension; /* microseconds */
    gint64 overtime;  /* the part of the extension that `end` has not cut off */
    bool disqualified;
} TeamDecisions;

static const TeamDecisions *decided_for(const ContestClock *clock, const char *team)
{
    static const TeamDecisions NOTHING;
    const TeamDecisions *found = team ? g_hash_table_lookup(clock->teams, team) : NULL;
    return found ?: &NOTHING;
}

static TeamDecisions *decide_for(ContestClock *clock, const char *team)
{
    if (!g_hash_table_contains(clock->teams, team))
        g_hash_table_insert(clock->teams, g_strdup(team), g_new0(TeamDecisions, 1));
    return g_hash_table_lookup(clock->teams, team);
}

/* The freeze keeps its distance from the end. */
static void place_freeze(ContestClock *clock)
{
    gint64 length = clock->contest->terms.freeze;
    clock->freeze = length ? MAX(clock->start, contest_time_add(clock->end, -length)) : CONTEST_NEVER;
}

static void start_at(ContestClock *clock, gint64 time)
{
    const ContestTerms *terms = &clock->contest->terms;
    gint64 planned_end = terms->duration ? contest_time_add(time, terms->duration) : terms->closes;
    clock->start = time;
    clock->end = contest_time_add(planned_end, clock->extension);
    place_freeze(clock);
}

/* Ends it for all, teams with more time too. */
static void end_at(ContestClock *clock, gint64 time)
{
    clock->end = MIN(clock->end, time);
    if (clock->freeze >= clock->end)
        clock->freeze = CONTEST_NEVER;
    GHashTableIter each;
    void *value;
    g_hash_table_iter_init(&each, clock->teams);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        TeamDecisions *team = value;
        team->overtime = MIN(team->overtime, time - clock->end);
    }
}

static void extend(ContestClock *clock, const ContestDecision *decision)
{
    if (decision->team) {
        TeamDecisions *team = decide_for(clock, decision->team);
        team->extension += decision->length;
        team->overtime = MAX(0, team->overtime + decision->length);
        return;
    }
    clock->extension += decision->length;
    clock->end = contest_time_add(clock->end, decision->length);
    clock->due = contest_time_add(clock->due, decision->length);
    /* A freeze that has begun stays, or what it has hidden would show. Nor can one begin in the past. */
    if (decision->time < clock->freeze) {
        place_freeze(clock);
        clock->freeze = MAX(clock->freeze, decision->time);
    }
}

/* It means nothing once the start has been moved past it. */
static void freeze_from(ContestClock *clock, const ContestDecision *decision)
{
    gint64 time = MAX(clock->start, decision->time + decision->length);
    if (decision->time >= clock->start)
        clock->freeze = MIN(clock->freeze, time);
}

static void apply(ContestClock *clock, const ContestDecision *decision)
{
    switch (decision->kind) {
    case DECISION_START:
        start_at(clock, decision->time);
        break;
    case DECISION_END:
        end_at(clock, decision->time);
        break;
    case DECISION_THAW:
        clock->thaw = decision->time;
        break;
    case DECISION_FINALIZE:
        clock->finalized = decision->time;
        /* A folder that is installed later cannot open a final contest again. */
        end_at(clock, decision->time);
        break;
    case DECISION_EXTEND:
        extend(clock, decision);
        break;
    case DECISION_DISQUALIFY:
    case DECISION_REQUALIFY:
        decide_for(clock, decision->team)->disqualified = decision->kind == DECISION_DISQUALIFY;
        break;
    case DECISION_FREEZE:
        freeze_from(clock, decision);
        break;
    case DECISION_UNDO:
        break;
    }
}

/* Each undo cancels the latest decision of its kind that still stands, as a bracket closes the last one opened. */
static bool stands(const GArray *decisions, guint index)
{
    ContestDecisionKind kind = g_array_index(decisions, ContestDecision, index).kind;
    bool has_opposite = kind == DECISION_EXTEND || kind == DECISION_DISQUALIFY || kind == DECISION_REQUALIFY;
    int open = 1;
    for (guint i = index + 1; !has_opposite && open > 0 && i < decisions->len; i++) {
        const ContestDecision *later = &g_array_index(decisions, ContestDecision, i);
        if (later->kind == kind)
            open++;
        else if (later->kind == DECISION_UNDO && later->undoes == kind)
            open--;
    }
    return open > 0;
}

bool contest_has_decided(const ContestClock *clock, ContestDecisionKind kind)
{
    for (guint i = 0; i < clock->decisions->len; i++)
        if (g_array_index(clock->decisions, ContestDecision, i).kind == kind && stands(clock->decisions, i))
            return true;
    return false;
}

static gint64 longest_overtime(const ContestClock *clock)
{
    gint64 longest = 0;
    GHashTableIter each;
    void *value;
    g_hash_table_iter_init(&each, clock->teams);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        const TeamDecisions *team = value;
        longest = MAX(longest, team->overtime);
    }
    return longest;
}

ContestClock *contest_clock_new(const Contest *contest, const ContestDecision *decisions, guint count)
{
    ContestClock *clock = g_atomic_rc_box_new0(ContestClock);
    clock->contest = contest_ref(contest);
    clock->decisions = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *decisions), decisions, count);
    clock->teams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    clock->due = contest->terms.due;
    clock->thaw = CONTEST_NEVER;
    clock->finalized = CONTEST_NEVER;
    start_at(clock, contest->terms.start);
    for (guint i = 0; i < count; i++)
        if (stands(clock->decisions, i))
            apply(clock, &decisions[i]);

    clock->last_end = contest_time_add(clock->end, longest_overtime(clock));
    if (clock->freeze >= clock->last_end)
        clock->freeze = CONTEST_NEVER;
    /* A planned thaw waits for the last team. */
    clock->thaw = MAX(clock->last_end, MIN(clock->thaw, contest->terms.thaw_time));
    if (clock->freeze == CONTEST_NEVER)
        clock->thaw = CONTEST_NEVER;
    return clock;
}

ContestClock *contest_clock_decide(const ContestClock *clock, const ContestDecision *decision)
{
    g_autoptr(GArray) all = g_array_copy(clock->decisions);
    g_array_append_vals(all, decision, 1);
    return contest_clock_new(clock->contest, &g_array_index(all, ContestDecision, 0), all->len);
}

static void clock_clear(void *data)
{
    ContestClock *clock = data;
    contest_unref(clock->contest);
    g_array_unref(clock->decisions);
    g_hash_table_unref(clock->teams);
}

ContestClock *contest_clock_ref(const ContestClock *clock)
{
    return g_atomic_rc_box_acquire((ContestClock *)clock);
}

void contest_clock_unref(ContestClock *clock)
{
    g_atomic_rc_box_release_full(clock, clock_clear);
}

ContestState contest_state(const ContestClock *clock, gint64 now)
{
    if (now >= clock->finalized)
        return CONTEST_FINAL;
    if (now < clock->start)
        return CONTEST_PENDING;
    if (now >= clock->thaw)
        return CONTEST_THAWED;
    if (now >= clock->end)
        return CONTEST_ENDED;
    return now >= clock->freeze ? CONTEST_FROZEN : CONTEST_RUNNING;
}

const char *contest_state_name(ContestState state)
{
    static const char *const NAMES[] = {"pending", "running", "frozen", "ended", "thawed", "final"};
    return NAMES[state];
}

bool contest_is_frozen(const ContestClock *clock, gint64 now)
{
    return now >= clock->freeze && now < clock->thaw;
}

gint64 contest_next_change(const ContestClock *clock, gint64 now)
{
    const gint64 times[] = {clock->start, clock->freeze, clock->end, clock->last_end, clock->thaw};
    gint64 next = CONTEST_NEVER;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i] > now)
            next = MIN(next, times[i]);
    return next;
}

gint64 contest_team_end(const ContestClock *clock, const char *team)
{
    return contest_time_add(clock->end, decided_for(clock, team)->overtime);
}

gint64 contest_team_due(const ContestClock *clock, const char *team)
{
    return contest_time_add(clock->due, decided_for(clock, team)->extension);
}

gint64 contest_team_extension(const ContestClock *clock, const char *team)
{
    return team ? decided_for(clock, team)->extension : clock->extension;
}

bool contest_is_disqualified(const ContestClock *clock, const char *team)
{
    return decided_for(clock, team)->disqualified;
}

GPtrArray *contest_decided_teams(const ContestClock *clock)
{
    GPtrArray *ids = g_ptr_array_new();
    GHashTableIter each;
    void *id, *value;
    g_hash_table_iter_init(&each, clock->teams);
    while (g_hash_table_iter_next(&each, &id, &value)) {
        const TeamDecisions *team = value;
        if (team->extension != 0 || team->disqualified)
            g_ptr_array_add(ids, id);
    }
    g_ptr_array_sort(ids, text_compare_pointers);
    return ids;
}

static void append_time(GString *line, const char *key, gint64 time)
{
    if (time == 0 || time == CONTEST_NEVER)
        return;
    g_autofree char *text = timestamp_text(time);
    g_string_append_printf(line, " %s=%s", key, text);
}

char *contest_state_line(const ContestClock *clock, const char *team, gint64 now)
{
    gint64 end = contest_team_end(clock, team);
    ContestState state = contest_state(clock, now);
    if (state == CONTEST_ENDED && now < end)
        state = contest_is_frozen(clock, now) ? CONTEST_FROZEN : CONTEST_RUNNING;

    GString *line = g_string_new(contest_state_name(state));
    append_time(line, "now", now);
    append_time(line, "start", clock->start);
    append_time(line, "freeze", clock->freeze);
    append_time(line, "due", contest_team_due(clock, team));
    append_time(line, "end", end);
    append_time(line, "thaw", clock->thaw);
    append_time(line, "final", clock->finalized);
    return g_string_free(g_string_append_c(line, '\n'), FALSE);
}
