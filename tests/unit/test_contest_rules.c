/* The clock, admission, sight and standings, on small contests that are worked out by hand. */
#include "grader/base/error.h"
#include "grader/contest/admit.h"
#include "grader/contest/marks.h"
#include "grader/contest/scoreboard.h"
#include "grader/score/result.h"
#include "tests/unit/contest_support.h"

#define PEOPLE "people.csv", "id,name,group\nana,Ana,x\nbo,bo,y\nemil,Émil,y\nzoe,=Zoe,y\n"
#define DAY(n) (START + (n)*G_TIME_SPAN_DAY)

#define assert_decided(game, time, line) g_assert_cmpstr(play_control(game, time, line), ==, "")
#define assert_refused(game, time, line, part) assert_contains(play_control(game, time, line), part)
#define assert_state(game, time, word) g_assert_cmpstr(contest_state_name(contest_state((game)->clock, time)), ==, word)

static void test_clock_runs_by_itself_and_by_decisions(void)
{
    g_autoptr(ContestSnapshot) game = play(FILES("contest.yaml", FIVE_HOURS, PEOPLE));
    assert_state(game, START - 1, "pending");
    assert_state(game, START, "running");
    assert_state(game, MINUTE(240), "frozen");
    assert_state(game, MINUTE(300), "ended");

    assert_decided(game, MINUTE(100), "EXTEND 15m\r\n");
    assert_decided(game, MINUTE(101), "extend -5m");
    g_assert_cmpint(game->clock->freeze, ==, MINUTE(250));
    assert_decided(game, MINUTE(255), "extend 30m");
    assert_state(game, MINUTE(256), "frozen");
    assert_decided(game, MINUTE(256), "extend 1h bo");
    g_autofree char *line = contest_state_line(game->clock, "bo", MINUTE(350));
    g_assert_true(g_str_has_prefix(line, "frozen now="));
    assert_contains(line, " end=2026-03-01T15:40:00.000Z");
    assert_refused(game, MINUTE(350), "thaw", "still has time");
    assert_decided(game, MINUTE(351), "end");
    g_assert_cmpint(contest_team_end(game->clock, "bo"), ==, MINUTE(351));
    g_assert_cmpint(contest_team_end(game->clock, "ana"), ==, MINUTE(340));

    ContestRun *run = play_run(game, MINUTE(3), "ana", "sum", "?");
    assert_refused(game, MINUTE(352), "finalize", "Run 1 is not judged");
    play_result(run, "JE");
    assert_refused(game, MINUTE(352), "finalize", "Run 1 is JE");
    run->ignored = true;
    g_ptr_array_add(game->messages, contest_message_new(&(ContestMessage){.id = 1, .from = "bo", .text = "Why?"}));
    assert_refused(game, MINUTE(352), "finalize", "Question 1");
    g_ptr_array_add(game->messages, contest_message_new(&(ContestMessage){.id = 2, .reply_to = 1, .text = "So."}));
    assert_decided(game, MINUTE(352), "finalize");
    assert_state(game, MINUTE(352), "final");
    g_assert_true(contest_is_frozen(game->clock, MINUTE(353)));
    assert_refused(game, MINUTE(353), "extend 1m", "final");
    assert_decided(game, MINUTE(354), "thaw");
    g_assert_false(contest_is_frozen(game->clock, MINUTE(354)));
}

static void test_bad_control_lines_are_refused(void)
{
    g_autoptr(ContestSnapshot) game = play(FILES("contest.yaml", "duration: 1h", PEOPLE));
    assert_state(game, DAY(900), "pending");
    assert_refused(game, START, "begin", "not a decision");
    assert_refused(game, START, "start now", "nothing after it");
    assert_refused(game, START, "end", "not started");
    assert_refused(game, START, "extend 10", "needs a length");
    assert_refused(game, START, "extend -1m", "more time than was given");
    assert_refused(game, START, "extend 1m nobody", "no team \"nobody\"");
    assert_refused(game, START, "disqualify", "needs a team");
    assert_refused(game, START, "requalify ana", "not disqualified");
    assert_decided(game, MINUTE(5), "start");
    assert_refused(game, MINUTE(6), "start", "already started");
    assert_refused(game, MINUTE(65), "thaw", "not frozen");
    g_assert_cmpint(game->clock->end, ==, MINUTE(65));
}

static void assert_admission(const ContestSnapshot *game, ContestSubmission submission, const char *refusal,
                             gint64 expected_retry)
{
    g_autoptr(GError) error = NULL;
    gint64 retry_at;
    submission.language = submission.language ?: "py3";
    g_assert_true(contest_admit(game->clock, &submission, game->runs, &retry_at, &error) == !refusal);
    if (refusal)
        assert_contains(error->message, refusal);
    g_assert_cmpint(retry_at, ==, expected_retry);
}

static void test_a_refusal_says_why_and_when_to_try_again(void)
{
    const char *terms = FIVE_HOURS "languages: [py3, .C]\nmax_submissions: 2\nmin_interval: 5m\nmax_pending: 1";
    g_autoptr(ContestSnapshot) game = play(FILES("contest.yaml", terms, PEOPLE));
    const gint64 never = CONTEST_NEVER;
    assert_admission(game, (ContestSubmission){"ana", "Z", .time = START - 1}, "not started", START);
    assert_admission(game, (ContestSubmission){"ana", "Z", .time = START}, "no problem \"Z\"", never);
    assert_admission(game, (ContestSubmission){NULL, "A", .time = START}, "no team", never);
    assert_admission(game, (ContestSubmission){"ana", "A", "java", .time = START}, "py3, c", never);
    assert_admission(game, (ContestSubmission){"ana", "A", "c11-gcc", FILES("c"), START}, NULL, never);

    ContestRun *run = play_run(game, MINUTE(1), "ana", "mean", "?");
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(2)}, "in 240s", MINUTE(6));
    assert_admission(game, (ContestSubmission){"ana", "B", .time = MINUTE(2)}, "waiting to be judged", never);
    assert_admission(game, (ContestSubmission){"bo", "A", .time = MINUTE(2)}, NULL, never);
    play_result(run, "WA");
    run = play_run(game, MINUTE(6), "ana", "mean", "CE");
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(20)}, "used all 2", never);
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(20), .by_staff = true}, NULL, never);
    play_result(run, "JE");
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(300) - 1}, NULL, never);
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(300)}, "closed at", never);
    assert_decided(game, MINUTE(301), "extend 5m ana");
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(302)}, NULL, never);
    assert_decided(game, MINUTE(302), "disqualify ana");
    assert_admission(game, (ContestSubmission){"ana", "A", .time = MINUTE(303)}, "disqualified", never);
}

static void test_each_reader_learns_only_their_share(void)
{
    const char *terms = FIVE_HOURS "feedback: groups\nstandings: teams";
    g_autoptr(ContestSnapshot) game = play(FILES(
        "contest.yaml", terms, "teams.json", "[{\"id\":\"ana\"},{\"id\":\"bo\"},{\"id\":\"test\",\"hidden\":true}]"));
    ContestRun *early = play_run(game, MINUTE(240) - 1, "ana", "sum", "AC");
    ContestRun *late = play_run(game, MINUTE(240), "ana", "mean", "CE");
    ContestRun *hidden = play_run(game, MINUTE(1), "test", "sum", "AC");
    gint64 now = MINUTE(400);
    g_assert_cmpint(contest_sight(game->clock, TEAM("bo"), early, now), ==, SIGHT_VERDICT);
    g_assert_cmpint(contest_sight(game->clock, TEAM("bo"), late, now), ==, SIGHT_EXISTS);
    g_assert_cmpint(contest_sight(game->clock, TEAM("bo"), hidden, now), ==, SIGHT_NONE);
    g_assert_cmpint(contest_sight(game->clock, TEAM("ana"), late, now), ==, SIGHT_GROUPS);
    g_assert_cmpint(contest_sight(game->clock, PUBLIC, early, now), ==, SIGHT_NONE);
    g_assert_cmpint(contest_sight(game->clock, STAFF, late, now), ==, SIGHT_ALL);
    g_assert_false(contest_sees_source(TEAM("bo"), early));
    g_assert_false(contest_sees_problems(game->clock, TEAM("bo"), START - 1));
    assert_decided(game, now, "thaw");
    g_assert_cmpint(contest_sight(game->clock, TEAM("bo"), late, now), ==, SIGHT_VERDICT);
}

static void assert_written(const ContestSnapshot *game, const ContestReader *reader, const char *group,
                           char *(*write)(const Standings *standings), const char *expected)
{
    g_autoptr(Standings) standings = standings_new(game, reader, group);
    g_autofree char *text = write(standings);
    g_assert_cmpstr(text, ==, expected);
}

static void test_pass_fail_has_penalties_ties_and_a_freeze(void)
{
    const char *terms = FIVE_HOURS "name: Final";
    g_autoptr(ContestSnapshot) game = play(FILES("contest.yaml", terms, PEOPLE));
    play_run(game, MINUTE(5), "ana", "mean", "WA");
    play_run(game, MINUTE(6), "ana", "mean", "CE");
    play_run(game, MINUTE(10), "ana", "mean", "AC");
    play_run(game, MINUTE(11), "ana", "mean", "WA");
    play_run(game, MINUTE(30), "emil", "mean", "AC");
    play_run(game, MINUTE(31) - 1, "bo", "mean", "AC");
    play_run(game, MINUTE(40), "bo", "sum", "TLE");
    play_run(game, MINUTE(250), "zoe", "sum", "AC");
    assert_written(game, TEAM("zoe"), NULL, scoreboard_text,
                   "Final: frozen\n"
                   "Runs since 2026-03-01T13:00:00.000Z are shown as pending.\n\n"
                   "Rank  Team  Solved  Time      A    B\n"
                   "   1  Ana        1    30  2/10*    .\n"
                   "   2  bo         1    30   1/30  1/-\n"
                   "   2  Émil       1    30   1/30    .\n"
                   "   4  =Zoe       0     0      .   ?1\n\n"
                   "2/35 solved by the second try, in minute 35   * solved first   ?1 one run pending\n");
    g_autoptr(Standings) frozen = standings_new(game, PUBLIC, NULL);
    g_autofree char *json = scoreboard_json(frozen);
    assert_contains(json, "\"score\":{\"num_solved\":1,\"total_time\":\"0:30:00.000\",\"time\":\"0:10:00.000\"}");
    assert_contains(json, "\"score\":{\"num_solved\":0,\"total_time\":\"0:00:00.000\",\"time\":null}");
    assert_decided(game, MINUTE(251), "disqualify bo");
    assert_written(game, STAFF, "y", scoreboard_csv,
                   "rank,id,team,solved,time,A time,A tries,A pending,B time,B tries,B pending\n"
                   "1,emil,Émil,1,30,30,1,0,,0,0\n"
                   "2,zoe,'=Zoe,1,250,,0,0,250,1,0\n");
    g_autoptr(Standings) own = standings_of_team(game, "zoe");
    g_assert_cmpuint(own->rows->len, ==, 1);
    g_assert_cmpuint(((StandingsRow *)own->rows->pdata[0])->solved, ==, 1);
}

static void test_marks_have_late_penalties_and_never_a_false_zero(void)
{
    const char *terms = "due: " START_TEXT "\nlate_penalty: 12.5% / day\npoints: {mean: 10, sum: 1}";
    g_autoptr(ContestSnapshot) game = play(FILES("homework.yaml", terms, PEOPLE));
    play_run(game, START, "ana", "mean", "PA 2/3");
    play_run(game, START + 1, "ana", "sum", "AC");
    play_run(game, DAY(3), "ana", "mean", "AC");
    play_run(game, DAY(2), "bo", "mean", "AC");
    play_run(game, DAY(2), "emil", "sum", "JE");
    assert_decided(game, DAY(4), "extend 2d bo");
    assert_written(game, STAFF, NULL, marks_csv,
                   "student,id,mean,sum,late,total,note\n"
                   "'=Zoe,zoe,,,0,,Nothing handed in.\n"
                   "Ana,ana,6.67,0.88,1,7.54,\n"
                   "bo,bo,10.00,0.00,0,10.00,\n"
                   "Émil,emil,0.00,,0,,\"sum: a run is not judged yet, or could not be judged.\"\n");
    g_autoptr(GString) by_hand = g_string_new(NULL);
    MarksRow row = {"Ana", "ana", (mpq_srcptr[]){NULL}, .total = game->clock->contest->problems[0].points};
    marks_append_row(by_hand, &row, 1);
    g_assert_cmpstr(by_hand->str, ==, "Ana,ana,,0,10.00,\n");
    g_autoptr(Standings) hidden = standings_new(game, TEAM("ana"), NULL);
    g_assert_cmpuint(hidden->rows->len, ==, 0);
}

static void test_subtasks_come_from_a_result_only_if_they_make_its_score(void)
{
    const char *text = "{\"verdict\":\"PA\",\"score\":0.25,\"groups\":[{\"group\":\"easy\",\"score\":0.25},"
                       "{\"group\":\"hard\",\"score\":0}]}";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(json_t) result = result_parse(bytes, NULL);
    g_autoptr(ContestRun) run = contest_run_new(1, "ana", "sum", "py3", START);
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 100, 1);
    result_settle(result, points, SCORE_MODE_PARTIAL);
    contest_run_set_result(run, result);
    g_autoptr(ContestRun) copy = contest_run_copy(run);
    result_settle(result, points, SCORE_MODE_ALL_OR_NOTHING);
    contest_run_set_result(run, result);
    g_assert_cmpuint(run->subtask_count, ==, 0);
    g_assert_cmpuint(copy->subtask_count, ==, 1);
    g_assert_cmpint(mpq_cmp_ui(copy->subtasks[0].score, 1, 4), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(clock_runs_by_itself_and_by_decisions);
    ADD_TEST(bad_control_lines_are_refused);
    ADD_TEST(a_refusal_says_why_and_when_to_try_again);
    ADD_TEST(each_reader_learns_only_their_share);
    ADD_TEST(pass_fail_has_penalties_ties_and_a_freeze);
    ADD_TEST(marks_have_late_penalties_and_never_a_false_zero);
    ADD_TEST(subtasks_come_from_a_result_only_if_they_make_its_score);
    return g_test_run();
}
