/* Parsing a decision, and the table of what each one needs. */
#include "grader/contest/control.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define USAGE                                                                                                          \
    "start, freeze, end, thaw, finalize, extend 10m, extend 2d TEAM, disqualify TEAM, requalify TEAM or undo end"

typedef bool DecisionCheck(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error);

static bool check_start(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (decision->time >= snapshot->clock->start)
        return fail(error, ERROR_CONFLICT, "It has already started.");
    if (decision->time >= snapshot->clock->end)
        return fail(error, ERROR_CONFLICT, "Its closing time has passed. Extend it first.");
    return true;
}

static bool check_end(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (decision->time < snapshot->clock->start)
        return fail(error, ERROR_CONFLICT, "It has not started, so it cannot end.");
    if (decision->time >= snapshot->clock->last_end)
        return fail(error, ERROR_CONFLICT, "It has already ended.");
    return true;
}

static bool check_over(const ContestClock *clock, gint64 now, GError **error)
{
    if (now < clock->start || now < clock->end)
        return fail(error, ERROR_CONFLICT, "It has not ended. Wait for the end, or write \"end\".");
    if (now < clock->last_end)
        return fail(error, ERROR_CONFLICT, "A team still has time of its own. Wait for that, or write \"end\".");
    return true;
}

static bool check_thaw(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (!check_over(snapshot->clock, decision->time, error))
        return false;
    if (!contest_is_frozen(snapshot->clock, decision->time))
        return fail(error, ERROR_CONFLICT, "The scoreboard is not frozen, so there is nothing to thaw.");
    return true;
}

static bool check_finalize(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (!check_over(snapshot->clock, decision->time, error))
        return false;
    for (guint i = 0; i < snapshot->runs->len; i++) {
        const ContestRun *run = snapshot->runs->pdata[i];
        if (contest_run_is_settled(run) || !contest_run_counts(snapshot->clock, run))
            continue;
        if (run->pending)
            return fail(error, ERROR_CONFLICT, "Run %" G_GINT64_FORMAT " is not judged yet. Wait for it, or ignore it.",
                        run->id);
        return fail(error, ERROR_CONFLICT, "Run %" G_GINT64_FORMAT " is %s. Rejudge, override or ignore it first.",
                    run->id, verdict_name(run->verdict));
    }
    g_autoptr(GPtrArray) questions = contest_unanswered(snapshot->messages);
    if (questions->len)
        return fail(error, ERROR_CONFLICT, "Question %" G_GINT64_FORMAT " has no answer. Answer it first.",
                    ((const ContestMessage *)questions->pdata[0])->id);
    return true;
}

static bool check_extend(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    const ContestClock *clock = snapshot->clock;
    bool has_times = clock->end != CONTEST_NEVER || clock->due != CONTEST_NEVER || clock->contest->terms.duration;
    gint64 total = contest_team_extension(clock, decision->team) + decision->length;
    if (!has_times)
        return fail(error, ERROR_CONFLICT, "It has no due time and no end, so there is nothing to extend.");
    if (decision->time >= clock->thaw)
        return fail(error, ERROR_CONFLICT, "The scoreboard has thawed, so no more time can be given.");
    if (total < 0)
        return fail(error, ERROR_CONFLICT, "That takes back more time than was given. To stop early, write \"end\".");
    if (total > CONTEST_LONGEST)
        return fail(error, ERROR_INVALID, "That makes it more than ten years longer. Give less.");
    return true;
}

static bool check_disqualify(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (contest_is_disqualified(snapshot->clock, decision->team))
        return fail(error, ERROR_CONFLICT, "\"%s\" is already disqualified.", decision->team);
    return true;
}

static bool check_requalify(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (!contest_is_disqualified(snapshot->clock, decision->team))
        return fail(error, ERROR_CONFLICT, "\"%s\" is not disqualified.", decision->team);
    return true;
}

static bool check_freeze(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    if (contest_state(snapshot->clock, decision->time) != CONTEST_RUNNING)
        return fail(error, ERROR_CONFLICT, "Only a running contest that is not frozen yet can be frozen.");
    return true;
}

static DecisionCheck check_undo;

static const struct {
    const char *word;
    DecisionCheck *check;
    bool takes_team, needs_team, even_when_final;
    int undo_order; /* it can be undone once none with a higher one stands; 0 if it has an opposite instead */
} DECISIONS[] = {
    [DECISION_START] = {"start", check_start, .undo_order = 1},
    [DECISION_END] = {"end", check_end, .undo_order = 2},
    [DECISION_THAW] = {"thaw", check_thaw, .even_when_final = true, .undo_order = 3},
    [DECISION_FINALIZE] = {"finalize", check_finalize, .undo_order = 3},
    [DECISION_EXTEND] = {"extend", check_extend, .takes_team = true},
    [DECISION_DISQUALIFY] = {"disqualify", check_disqualify, .takes_team = true, .needs_team = true},
    [DECISION_REQUALIFY] = {"requalify", check_requalify, .takes_team = true, .needs_team = true},
    [DECISION_FREEZE] = {"freeze", check_freeze, .undo_order = 2},
    [DECISION_UNDO] = {"undo", check_undo, .even_when_final = true},
};

static bool check_undo(const ContestSnapshot *snapshot, const ContestDecision *decision, GError **error)
{
    const char *word = DECISIONS[decision->undoes].word;
    if (!contest_has_decided(snapshot->clock, decision->undoes))
        return fail(error, ERROR_CONFLICT,
                    "There is no \"%s\" to undo. To change a planned time, install the folder again.", word);
    for (size_t kind = 0; kind < G_N_ELEMENTS(DECISIONS); kind++) {
        bool comes_later = DECISIONS[kind].undo_order > DECISIONS[decision->undoes].undo_order;
        if (comes_later && contest_has_decided(snapshot->clock, kind))
            return fail(error, ERROR_CONFLICT, "Write \"undo %s\" first.", DECISIONS[kind].word);
    }
    return true;
}

/* The number of rows, if there is none. */
static size_t find_word(const char *word)
{
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(DECISIONS) && g_ascii_strcasecmp(word, DECISIONS[kind].word) != 0)
        kind++;
    return kind;
}

static bool parse_undone(const char *word, ContestDecision *decision, GError **error)
{
    size_t kind = find_word(word);
    if (kind == G_N_ELEMENTS(DECISIONS) || !DECISIONS[kind].undo_order)
        return fail(error, ERROR_INVALID,
                    "undo takes start, freeze, end, thaw or finalize. For the others, write \"extend -10m\" or "
                    "\"requalify TEAM\".");
    decision->undoes = kind;
    return true;
}

/* Cuts the first word off *rest. */
static char *take_word(char **rest)
{
    char *word = *rest;
    char *end = word + strcspn(word, " \t");
    *rest = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

static bool parse_extension(const char *word, gint64 *length, GError **error)
{
    bool negative = *word == '-';
    if (!contest_length_parse(word + (negative || *word == '+'), length) || *length == 0)
        return fail(error, ERROR_INVALID, "extend needs a length of time, as in \"extend 10m\" or \"extend 2d TEAM\".");
    if (negative)
        *length = -*length;
    return true;
}

bool contest_decision_parse(const char *line, gint64 now, ContestDecision *decision, GError **error)
{
    size_t size = strlen(line);
    g_autofree char *copy = g_strdup(text_skip_bom(line, &size));
    char *rest = g_strstrip(copy);
    const char *word = take_word(&rest);
    size_t kind = find_word(word);
    g_autofree char *visible_word = text_visible(word, -1);
    if (kind == G_N_ELEMENTS(DECISIONS))
        return fail(error, ERROR_INVALID, "\"%s\" is not a decision. Write " USAGE ".", visible_word);

    *decision = (ContestDecision){.kind = kind, .time = now};
    if (kind == DECISION_EXTEND && !parse_extension(take_word(&rest), &decision->length, error))
        return false;
    if (kind == DECISION_UNDO && !parse_undone(take_word(&rest), decision, error))
        return false;
    if (*rest && !DECISIONS[kind].takes_team)
        return fail(error, ERROR_INVALID, "\"%s\" takes effect at once, for all. Write nothing after it.", word);
    if (!*rest && DECISIONS[kind].needs_team)
        return fail(error, ERROR_INVALID, "\"%s\" needs a team. Write its id after it.", word);
    g_autofree char *team = text_visible(rest, -1);
    if (!g_str_equal(team, rest) || strlen(team) > MAX_CONTEST_ID)
        return fail(error, ERROR_INVALID, "\"%.200s\" cannot be a team's id. Write one decision on a line.", team);
    decision->team = *team ? g_intern_string(team) : NULL;
    return true;
}

char *contest_decision_text(const ContestDecision *decision)
{
    GString *text = g_string_new(DECISIONS[decision->kind].word);
    if (decision->kind == DECISION_EXTEND) {
        g_autofree char *length = duration_text(decision->length);
        g_string_append_printf(text, " %s", length);
    }
    if (decision->kind == DECISION_UNDO)
        g_string_append_printf(text, " %s", DECISIONS[decision->undoes].word);
    if (decision->team)
        g_string_append_printf(text, " %s", decision->team);
    return g_string_free(text, FALSE);
}

static bool resolve_team(const ContestClock *clock, ContestDecision *decision, GError **error)
{
    if (!decision->team || contest_has_team(clock->contest, decision->team))
        return true;
    const char *team = contest_team_of(clock->contest, decision->team);
    if (!team)
        return fail(error, ERROR_NOT_FOUND, "There is no team \"%s\". Write a team's id, or a member's user name.",
                    decision->team);
    decision->team = g_intern_string(team);
    return true;
}

bool contest_decision_check(const ContestSnapshot *snapshot, ContestDecision *decision, GError **error)
{
    if (decision->time >= snapshot->clock->finalized && !DECISIONS[decision->kind].even_when_final)
        return fail(error, ERROR_CONFLICT,
                    "The results are final, so only \"thaw\" is left. To change them, write \"undo finalize\".");
    if (!resolve_team(snapshot->clock, decision, error))
        return false;
    return DECISIONS[decision->kind].check(snapshot, decision, error);
}
