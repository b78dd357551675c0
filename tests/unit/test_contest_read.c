/* Reading contests and homework as organisers write them, and sheets as spreadsheets save them. */
#include "grader/base/csv.h"
#include "grader/contest/password.h"
#include "tests/unit/contest_support.h"

static Contest *read_well(const char *const *files, GHashTable **passwords)
{
    g_autoptr(GError) error = NULL;
    Contest *contest = read_files(files, passwords, &error);
    g_assert_no_error(error);
    return contest;
}

static void test_contest_and_homework_have_their_own_defaults(void)
{
    g_autoptr(Contest) contest = read_well(FILES("contest.yaml", "duration: 5h"), NULL);
    g_assert_cmpint(contest->terms.start, ==, CONTEST_NEVER);
    g_assert_cmpint(contest->terms.ranking, ==, RANKING_PASS_FAIL);
    g_assert_cmpint(contest->terms.feedback, ==, FEEDBACK_VERDICT);
    g_assert_cmpint(contest->terms.standings, ==, READER_PUBLIC);
    g_assert_cmpint(contest->terms.max_pending, ==, 10);
    g_assert_cmpstr(contest_team_of(contest, "anyone"), ==, "anyone");
    g_assert_cmpstr(contest_problem(contest, "a")->path, ==, "problems/mean");
    g_assert_cmpstr(contest_problem(contest, "SUM")->path, ==, "problems/sum.zip");

    g_autoptr(Contest) olympiad = read_well(FILES("contest.yaml", "duration: 5h\nscoreboard_type: score"), NULL);
    g_assert_cmpint(olympiad->terms.counts, ==, COUNTS_BEST_SUBTASK);
    g_assert_cmpint(olympiad->terms.feedback, ==, FEEDBACK_GROUPS);

    g_autoptr(Contest) homework = read_well(FILES("Homework.yaml", ""), NULL);
    g_assert_cmpint(homework->terms.start, ==, 0);
    g_assert_cmpint(homework->terms.ranking, ==, RANKING_SCORE);
    g_assert_cmpint(homework->terms.counts, ==, COUNTS_BEST);
    g_assert_cmpint(homework->terms.feedback, ==, FEEDBACK_FULL);
    g_assert_cmpint(homework->terms.standings, ==, READER_STAFF);
}

static void test_old_and_new_spellings_agree(void)
{
    static const char *const TEXTS[] = {
        FIVE_HOURS "penalty_time: 0:15:00.000",
        "start-time: 2026-03-01T04:00:00-05\r\nduration: 5h\r\nscoreboard-freeze-length: 60m\r\npenalty-time: 15\r\n"
        "short-name: x\r\n",
        "\xef\xbb\xbfStart_Time: 2026-03-01 10:00 +01:00\nend_time: 2026-03-01 14:00 UTC\n"
        "scoreboard_freeze_time: 2026-03-01T13:00:00Z\npenalty_time: 15m",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autoptr(ContestSnapshot) game = play(FILES("contest.yaml", TEXTS[i]));
        g_assert_cmpint(game->clock->start, ==, START);
        g_assert_cmpint(game->clock->freeze, ==, MINUTE(240));
        g_assert_cmpint(game->clock->end, ==, MINUTE(300));
        g_assert_cmpint(game->clock->contest->terms.penalty, ==, 15 * G_TIME_SPAN_MINUTE);
    }
}

static void test_tsv_files_give_teams_and_accounts(void)
{
    g_autoptr(GHashTable) passwords = NULL;
    g_autoptr(Contest) contest =
        read_well(FILES("contest.yaml", FIVE_HOURS, "groups.tsv", "File_Version\t1\n3\tNorth\n", "teams2.tsv",
                        "teams\t2\r\n7\t900\t3\tThe \"Owls\"\tOwl College\tOC\tNLD\tINST-U-42\r\n", "accounts.tsv",
                        "accounts\t1\nteam\tOwls\tteam007\thoot\njudge\tJo\tjo\tgavel\n"),
                  &passwords);
    g_assert_cmpstr(contest->teams[0].name, ==, "The \"Owls\"");
    g_assert_cmpstr(contest->teams[0].groups[0], ==, "3");
    g_assert_cmpstr(contest->teams[0].organization, ==, "42");
    g_assert_cmpstr(contest->organizations[0].formal_name, ==, "Owl College");
    g_assert_cmpstr(contest_team_of(contest, "team007"), ==, "7");
    g_assert_null(contest_team_of(contest, "stranger"));
    g_assert_cmpint(contest_reader(contest, "jo", false).kind, ==, READER_STAFF);
    g_assert_cmpstr(g_hash_table_lookup(passwords, "team007"), ==, "hoot");
}

static void test_stored_model_is_the_same_and_has_no_password(void)
{
    g_autoptr(GHashTable) passwords = NULL;
    g_autoptr(Contest) read =
        read_well(FILES("homework.yaml", "points: {sum: 2.5}\ndue: 2026-03-01 10:00 +01:00", "people.csv",
                        "Class list\r\n\r\nName;ID;Group;Password\r\nDoe, Zoë;007;Tuesday;open sesame\r\n;;;\r\n"),
                  &passwords);
    g_auto(Fraction) ten;
    mpq_init(ten);
    mpq_set_ui(ten, 10, 1);
    g_autoptr(Contest) whole = contest_with_packages(read, (ContestPackageFacts[]){{"Mean", ten, 3}, {NULL, ten, 4}});
    g_autofree char *text = contest_to_json(whole);
    g_assert_null(strstr(text, "sesame"));

    g_autoptr(Contest) stored = contest_from_json(text, NULL);
    g_assert_cmpint(stored->terms.due, ==, START);
    g_assert_cmpstr(stored->terms.due_zone, ==, "+01:00");
    g_assert_cmpstr(stored->digest, ==, whole->digest);
    g_assert_cmpstr(contest_team(stored, "007")->name, ==, "Doe, Zoë");
    g_assert_cmpstr(stored->problems[0].name, ==, "Mean");
    g_assert_cmpint(mpq_cmp_ui(stored->problems[0].points, 10, 1), ==, 0);
    g_assert_cmpint(mpq_cmp_ui(stored->problems[1].points, 5, 2), ==, 0);

    g_autofree char *hash = password_hash(g_hash_table_lookup(passwords, "007"), NULL);
    g_assert_true(password_matches(hash, "open sesame"));
    g_assert_false(password_matches(hash, "open barley"));
}

static void test_problems_follow_their_list(void)
{
    g_autoptr(Contest) contest =
        read_well(FILES("contest.yaml", FIVE_HOURS, "extra/problem.yaml", "", "problems.yaml",
                        "- {id: mean, ordinal: 2}\n- {short-name: extra, letter: X, ordinal: 1, time_limit: 2}"),
                  NULL);
    g_assert_cmpuint(contest->problem_count, ==, 2);
    g_assert_cmpstr(contest->problems[0].label, ==, "X");
    g_assert_cmpstr(contest->problems[0].path, ==, "extra");
    g_assert_cmpstr(contest->problems[1].label, ==, "B");
}

static void test_bad_input_is_refused_with_the_file_and_the_fix(void)
{
    static const struct {
        const char *file, *text, *message;
    } CASES[] = {
        {"contest.yaml", "duration: 5h\nstart_time: 2026-03-01 09:00", "\"2026-03-01 09:00\" has no time zone. Add"},
        {"contest.yaml", "duration: 5h\nstart_time: 2026-03-01 09:00 EST", "known time zone"},
        {"contest.yaml", "duration: 5h\nstart_time: 2026-02-30T09:00Z", "no real date"},
        {"contest.yaml", "duration: 1h\nscoreboard_freeze_duration: 2h", "freeze is longer than the contest"},
        {"contest.yaml", "durration: 1h", "Did you mean \"duration\"?"},
        {"contest.yaml", FIVE_HOURS "deadline: soon", "no key \"deadline\""},
        {"contest.yaml", FIVE_HOURS "duration: 4h", "line 4: its key is given twice"},
        {"contest.yaml", FIVE_HOURS "scoreboard-freeze-length: 2h", "given twice"},
        {"contest.yaml", "duration: 5:00", "not a length"},
        {"contest.yaml", "name: x", "has no length"},
        {"contest.yaml", FIVE_HOURS "late_penalty: 10%/day", "Add \"due\""},
        {"contest.yaml", FIVE_HOURS "late_penalty: 10", "10%/day"},
        {"contest.yaml", FIVE_HOURS "counts: last", "only with scores"},
        {"contest.yaml", FIVE_HOURS "points: {summ: 3}", "not a problem here"},
        {"homework.yaml", "", "both contest.yaml and homework.yaml"},
        {"problems.yaml", "- id: sum\n- id: gone", "problem 2: \"gone\" is listed but absent"},
        {"problems.yaml", "- {id: sum, label: A}\n- {id: mean, label: a}", "already names"},
        {"problems.yaml", "- {id: sum, pionts: 3}", "Did you mean \"points\"?"},
        {"problems.yaml", "- {id: sum, points: '2,5'}", "not a number"},
        {"teams.json", "[{\"id\":1},{\"id\":\"1\"}]", "entry 2: two teams have the id \"1\""},
        {"teams.json", "[{\"id\":1,\"group_ids\":[9]}]", "no group \"9\""},
        {"teams.json", "[{\"id\":1,\"hiden\":true}]", "Did you mean \"hidden\"?"},
        {"teams.json", "[{\"id\":1,}]", "line 1"},
        {"teams.tsv", "1\t\t\tOwls\n", "lacks its first line"},
        {"teams.tsv", "teams\t1\n1\t\t\t\"Hi\" all\n2\t\t\tThe \"Owls\"\n", "line 2: the name goes on"},
        {"accounts.tsv", "accounts\t1\nhoot\tOwls\thoot\tteam\n", "line 2: its role is unknown"},
        {"accounts.yaml", "- {username: ana, type: team}", "is of no team"},
        {"accounts.yaml", "- {username: ana, team_id: 4}", "team \"4\", which is not listed"},
        {"people.csv", "id,name\n1,Ana\n\n1,Bo\n", "line 4: two teams"},
        {"people.csv", "id,name\n1,Doe, Ana\n2,Bo\n", "more cells than the header"},
        {"people.csv", "id,name,pasword\n1,Ana,x\n", "Did you mean \"password\"?"},
        {"people.csv", "id,name\n1.23457E+11,Ana\n", "rounded the id"},
        {"people.csv", "id,name\n1,Zo\xeb\n", "not in UTF-8"},
        {"people.csv", "id,name\n1,\"Ana\n2,Bo\n", "line 2 opens a quote"},
        {"people.csv", "id,name\n1,\"Ana\n2,Bo\"\n", "line 2: the name goes on"},
        {"people.csv", "id,name\n1,Ana\nTotal: 1\n", "line 3 has no name"},
        {"people.xlsx", "", "Save it as people.csv"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        const char *good = g_str_equal(CASES[i].file, "contest.yaml") ? NULL : "contest.yaml";
        g_assert_null(read_files(FILES(CASES[i].file, CASES[i].text, good, FIVE_HOURS), NULL, &error));
        assert_contains(error->message, CASES[i].file);
        assert_contains(error->message, CASES[i].message);
    }
}

static GBytes *encoded(const char *text, const char *encoding)
{
    size_t size;
    char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, &size, NULL);
    return g_bytes_new_take(bytes, size);
}

static void test_sheet_comes_back_with_only_the_set_cells_changed(void)
{
    static const char *const CASES[][3] = {
        {"UTF-8", "Id,Name,Mark\n1, \"Zoë\" ,\n\n2,\"a\n\"\"b\",9",
         "Id,Name,Mark\n1, \"Zoë\" ,\"7,5\"\n\n2,\"a\n\"\"b\",9"},
        {"UTF-8", "\uFEFFId;Name;Mark\r\n1;Zoë;0,5\r\n;;\r\n", "\uFEFFId;Name;Mark\r\n1;Zoë;7,5\r\n;;\r\n"},
        {"UTF-8", "sep=;\rId;Name;Mark\r1;Zoë\r", "sep=;\rId;Name;Mark\r1;Zoë;7,5\r"},
        {"UTF-16LE", "\uFEFF\"Id\"\tName\tMark\r\n1\tZoë\t\"\"", "\uFEFF\"Id\"\tName\tMark\r\n1\tZoë\t\"7,5\""},
        {"UTF-16BE", "\uFEFFId\tName\tMark\n1\tZoë\t\n", "\uFEFFId\tName\tMark\n1\tZoë\t7,5\n"},
        {"ISO-8859-1", "Id;Name;Mark\n1;Zoë;\n", "Id;Name;Mark\n1;Zoë;7,5\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GBytes) before = encoded(CASES[i][1], CASES[i][0]);
        g_autoptr(GBytes) after = encoded(CASES[i][2], CASES[i][0]);
        g_autoptr(CsvSheet) sheet = csv_sheet_parse(before, 0, "grades.csv", NULL);
        g_assert_cmpint(csv_sheet_find(sheet, 0, "id"), ==, 0);
        g_assert_cmpstr(csv_sheet_cell(sheet, 1, 1), ==, csv_sheet_is_unicode(sheet) ? "Zoë" : "Zo\xeb");
        g_autoptr(GBytes) untouched = csv_sheet_write(sheet, NULL);
        g_assert_true(g_bytes_equal(untouched, before));
        csv_sheet_set(sheet, 1, csv_sheet_find(sheet, 0, "mark"), "7,5");
        g_autoptr(GBytes) changed = csv_sheet_write(sheet, NULL);
        g_assert_true(g_bytes_equal(changed, after));
    }
}

static void test_sheet_keeps_new_text_as_text(void)
{
    g_autoptr(GBytes) before = encoded("é,b\n", "ISO-8859-1");
    g_autoptr(CsvSheet) sheet = csv_sheet_parse(before, 0, "grades.csv", NULL);
    csv_sheet_set(sheet, 0, 1, "=SUM(\"x\")");
    csv_sheet_set(sheet, 0, 3, "-1.5");
    g_autoptr(GBytes) expected = encoded("é,\"'=SUM(\"\"x\"\")\",,-1.5\n", "ISO-8859-1");
    g_autoptr(GBytes) written = csv_sheet_write(sheet, NULL);
    g_assert_true(g_bytes_equal(written, expected));

    g_autoptr(GError) error = NULL;
    csv_sheet_set(sheet, 0, 1, "ё");
    g_assert_null(csv_sheet_write(sheet, &error));
    assert_contains(error->message, "old encoding");
}

static void test_the_example_is_a_contest(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_true(contest_detect(EXAMPLE_CONTEST));
    g_autoptr(Contest) contest = contest_read(EXAMPLE_CONTEST, "practice", NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(contest->team_count, ==, 3);
    g_assert_cmpstr(contest_problem(contest, "B")->id, ==, "longest");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(contest_and_homework_have_their_own_defaults);
    ADD_TEST(old_and_new_spellings_agree);
    ADD_TEST(tsv_files_give_teams_and_accounts);
    ADD_TEST(stored_model_is_the_same_and_has_no_password);
    ADD_TEST(problems_follow_their_list);
    ADD_TEST(bad_input_is_refused_with_the_file_and_the_fix);
    ADD_TEST(sheet_comes_back_with_only_the_set_cells_changed);
    ADD_TEST(sheet_keeps_new_text_as_text);
    ADD_TEST(the_example_is_a_contest);
    return g_test_run();
}
