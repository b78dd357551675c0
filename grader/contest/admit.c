/* The checks on a submission, in the order in which they are made. */
#include "grader/contest/admit.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

static bool check_open(const ContestClock *clock, const ContestSubmission *submission, gint64 *retry_at, GError **error)
{
    const char *id = clock->contest->id;
    if (!submission->team || !contest_has_team(clock->contest, submission->team))
        return fail(error, ERROR_DENIED, "You are in no team of %s. Ask its staff to add you.", id);
    if (contest_is_disqualified(clock, submission->team))
        return fail(error, ERROR_DENIED, "Your team is disqualified from %s. Ask its staff.", id);
    if (clock->start == CONTEST_NEVER)
        return fail(error, ERROR_DENIED, "%s has not started. Submit again once its staff start it.", id);
    if (submission->time < clock->start) {
        g_autofree char *start = timestamp_text(clock->start);
        *retry_at = clock->start;
        return fail(error, ERROR_DENIED, "%s has not started. Submit again from %s.", id, start);
    }
    gint64 end = contest_team_end(clock, submission->team);
    if (submission->time >= end) {
        g_autofree char *text = timestamp_text(end);
        return fail(error, ERROR_DENIED, "%s closed at %s. Only its staff can give more time.", id, text);
    }
    if (clock->finalized != CONTEST_NEVER)
        return fail(error, ERROR_DENIED, "The results of %s are final, so it takes no more submissions.", id);
    return true;
}

bool contest_allows_language(const Contest *contest, const char *id, const char *const *extensions)
{
    const char *const *allowed = (const char *const *)contest->terms.languages;
    if (!allowed || g_strv_contains(allowed, id))
        return true;
    for (; extensions && *extensions; extensions++)
        if (g_strv_contains(allowed, *extensions))
            return true;
    return false;
}

static bool check_language(const Contest *contest, const ContestSubmission *submission, GError **error)
{
    if (!submission->language || contest_allows_language(contest, submission->language, submission->extensions))
        return true;
    g_autofree char *list = g_strjoinv(", ", contest->terms.languages);
    return fail(error, ERROR_INVALID, "%s does not allow the language %s. Use one of: %s.", contest->id,
                submission->language, list);
}

typedef struct {
    gint64 pending, tries;
    gint64 latest; /* the time of the last try */
} TeamUsage;

/* A run that staff ignored, that the machine failed to judge, or that is from a rehearsal uses nothing up. */
static TeamUsage count_usage(const ContestClock *clock, const GPtrArray *runs, const char *team, const char *problem)
{
    TeamUsage usage = {0};
    for (guint i = 0; runs && i < runs->len; i++) {
        const ContestRun *run = runs->pdata[i];
        bool failed = !run->pending && !contest_run_is_settled(run);
        if (run->ignored || failed || run->time < clock->start || !g_str_equal(run->team, team))
            continue;
        if (run->pending && !run->rejudged)
            usage.pending++;
        if (g_ascii_strcasecmp(run->problem, problem) == 0) {
            usage.tries++;
            usage.latest = MAX(usage.latest, run->time);
        }
    }
    return usage;
}

static bool check_limits(const ContestTerms *terms, const ContestProblem *problem, TeamUsage usage, gint64 time,
                         gint64 *retry_at, GError **error)
{
    if (terms->max_submissions && usage.tries >= terms->max_submissions)
        return fail(error, ERROR_DENIED,
                    "You have used all %" G_GINT64_FORMAT " submissions for %s. No more are taken for it.",
                    terms->max_submissions, problem->id);

    gint64 next = usage.latest + terms->min_interval;
    if (terms->min_interval && usage.tries > 0 && time < next) {
        g_autofree char *when = timestamp_text(next);
        *retry_at = next;
        return fail(error, ERROR_BUSY,
                    "It is too soon after your last submission for %s. Try again in %" G_GINT64_FORMAT "s, at %s.",
                    problem->id, (next - time + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC, when);
    }
    if (terms->max_pending && usage.pending >= terms->max_pending)
        return fail(error, ERROR_BUSY,
                    "You have %" G_GINT64_FORMAT " submissions waiting to be judged. Try again when one has a verdict.",
                    usage.pending);
    return true;
}

bool contest_admit(const ContestClock *clock, const ContestSubmission *submission, const GPtrArray *runs,
                   gint64 *retry_at, GError **error)
{
    const Contest *contest = clock->contest;
    gint64 unused;
    retry_at = retry_at ?: &unused;
    *retry_at = CONTEST_NEVER;
    bool is_try_out = submission->by_staff && !submission->team;
    if (!is_try_out && !check_open(clock, submission, retry_at, error))
        return false;
    if (!submission->problem)
        return true;

    const ContestProblem *problem = contest_problem(contest, submission->problem);
    if (!problem) {
        g_autofree char *name = text_visible(submission->problem, -1);
        return fail(error, ERROR_NOT_FOUND, "%s has no problem \"%s\". Name it by its id or label, such as %s.",
                    contest->id, name, contest->problems[0].label);
    }
    if (!check_language(contest, submission, error))
        return false;
    if (submission->by_staff)
        return true;
    TeamUsage usage = count_usage(clock, runs, submission->team, problem->id);
    return check_limits(&contest->terms, problem, usage, submission->time, retry_at, error);
}
