/* The calling convention of checkers and interactors that are written with testlib. */
#include "runner/judge/testlib.h"

#include <math.h>

#include "runner/judge/conventions.h"

enum {
    EXIT_ACCEPTED = 0,
    EXIT_WRONG_ANSWER = 1,
    EXIT_WRONG_FORMAT = 2,
    EXIT_JURY_FAULT = 3,
    EXIT_EXTRA_OUTPUT = 4,
    EXIT_POINTS = 7,
    EXIT_EARLY_END = 8,
};

/* An interactor's output file starts empty, and is its to write. */
void testlib_prepare(ValidatorCall *call, G_GNUC_UNUSED const Meta *submission)
{
    g_strv_builder_add_many(call->arguments, SANDBOX_SCRATCH "/data.in", SANDBOX_SCRATCH "/" TESTLIB_OUTPUT,
                            SANDBOX_SCRATCH "/data.out", NULL);
    convention_add_case_files(call);
    validator_call_add_file(call, TESTLIB_OUTPUT, (SandboxData){.fd = call->output});
}

/* The first group of the pattern, where a line of the text starts with it; or NULL. */
static char *find_line(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Hydro takes a number above 1 for a percentage, and rounds the case's points down. */
static double hydro_points(double given, double full)
{
    double share = given > 1 ? given / 100 : given;
    return share == 1 ? full : floor(full * share);
}

static void score_points(const PlanCase *planned, const char *text, CaseOutcome *outcome)
{
    g_auto(Fraction) points, full;
    mpq_inits(points, full, NULL);
    if (!fraction_parse(points, text) || mpq_sgn(points) < 0) {
        convention_blame(outcome, "gave points that are not a number, 0 or more");
        return;
    }
    if (planned->full_score < 0) {
        convention_blame(outcome, "gave points, but the problem's cases have none");
        return;
    }
    if (planned->full_score == 0) { /* such as a sample: any points pass it */
        mpq_set_si(points, mpq_sgn(points), 1);
        case_outcome_score(outcome, points);
        return;
    }
    if (planned->flags && g_strv_contains((const char *const *)planned->flags, TESTLIB_HYDRO_POINTS))
        fraction_snap(points, hydro_points(mpq_get_d(points), planned->full_score));
    if (mpq_get_d(points) > planned->full_score * (1 + SCORE_ROUNDING)) {
        convention_blame(outcome, "gave %g points, but this case allows 0 to %g", mpq_get_d(points),
                         planned->full_score);
        return;
    }
    fraction_snap(full, planned->full_score);
    mpq_div(points, points, full);
    if (mpq_cmp_ui(points, 1, 1) > 0)
        mpq_set_ui(points, 1, 1);
    case_outcome_score(outcome, points);
}

static void score_status(int status, const char *said, CaseOutcome *outcome)
{
    g_auto(Fraction) score;
    mpq_init(score);
    switch (status) {
    case EXIT_ACCEPTED:
        mpq_set_ui(score, 1, 1);
        case_outcome_score(outcome, score);
        break;
    case EXIT_WRONG_ANSWER:
    case EXIT_WRONG_FORMAT:
    case EXIT_EXTRA_OUTPUT:
    case EXIT_EARLY_END:
        /* Python and Java exit with 1 when they crash. */
        if (g_regex_match_simple("^(Traceback \\(most recent call last\\):$|Exception in thread \")", said,
                                 G_REGEX_RAW | G_REGEX_MULTILINE, 0))
            convention_blame(outcome, "crashed");
        else
            case_outcome_score(outcome, score);
        break;
    case EXIT_JURY_FAULT:
        convention_blame(outcome, "found a fault in the problem's own files");
        break;
    case EXIT_POINTS:
        convention_blame(outcome, "exited with status 7, but printed no \"points NUMBER\"");
        break;
    default:
        convention_blame(outcome, "exited with status %d, which testlib does not use", status);
    }
}

bool testlib_read(const ValidatorCall *call, CaseOutcome *outcome, G_GNUC_UNUSED GError **error)
{
    const SandboxReport *report = &call->report;
    if (report->hit != SANDBOX_HIT_NOTHING || report->signal) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        convention_blame(outcome, "%s", failure);
        return true;
    }

    /* The status of _pc(N) is N, which may be that of any verdict. */
    g_autofree char *said = bytes_text(report->errors);
    g_autofree char *points = find_line(said, "^partially correct \\((\\d+)\\)");
    if (!points && report->exit_code == EXIT_POINTS)
        points = find_line(said, "^points (\\S+)");
    if (points)
        score_points(trial_case(call->trial), points, outcome);
    else
        score_status(report->exit_code, said, outcome);
    if (outcome->verdict == VERDICT_VE)
        return true;
    outcome->validator_meta.verdict = VERDICT_OK;
    if (points) /* or _pc(42) would be taken for ICPC's "accepted" */
        outcome->validator_meta.exit_status = EXIT_POINTS;
    return true;
}
