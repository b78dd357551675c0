/* Seeded random contests. The standings must agree with a simple model in whole numbers, a feed that is followed must
 * agree with one read afresh, and nothing that a team reads may depend on another team's frozen results. */
#include "grader/contest/feed.h"
#include "grader/contest/scoreboard.h"
#include "tests/unit/contest_support.h"

enum {
    TEAMS = 5,
    HIDDEN_TEAM = 4,
    PROBLEMS = 2,
    SUBTASKS = 3,
    STEPS = 120,
    FREEZE = 240 * 60, /* seconds, as all of the model's times */
    END = 300 * 60,
};
static const char *const TEAM_IDS[] = {"t0", "t1", "t2", "t3", "t4"};
static const char *const PROBLEM_IDS[] = {"mean", "sum"};
static const char *const MODES[] = {"pass-fail", "best-subtask", "best", "last"};

typedef struct {
    int team, problem, second;
    const char *verdict;
    int sixths[SUBTASKS]; /* 0 to 2 each */
    bool overridden, ignored;
} ModelRun;

typedef struct {
    GRand *random;
    const char *mode;
    ContestSnapshot *game;
    ModelRun runs[STEPS];
    int count;
    int extra[TEAMS];
    bool disqualified[TEAMS], thawed;
} Model;

typedef struct {
    int solved, minutes, last, score; /* the score is in 24ths */
} ModelTotal;

static int pick(Model *model, int below)
{
    return g_rand_int_range(model->random, 0, below);
}

static bool is(const char *text, const char *word)
{
    return g_str_equal(text, word);
}

static void add_cell(const Model *model, int team, int problem, bool frozen, ModelTotal *total)
{
    int wrong = 0, best = 0, last = 0, parts[SUBTASKS] = {0};
    for (const ModelRun *run = model->runs; run < model->runs + model->count; run++) {
        if (run->team != team || run->problem != problem || run->ignored || run->second >= END + model->extra[team])
            continue;
        if (is(run->verdict, "?") || is(run->verdict, "JE") || (frozen && run->second >= FREEZE))
            continue;
        if (is(model->mode, "pass-fail") && is(run->verdict, "AC")) {
            total->solved++;
            total->minutes += run->second / 60 + 20 * wrong;
            total->last = MAX(total->last, run->second / 60);
            return;
        }
        wrong += !is(run->verdict, "CE");
        /* It is due after two hours, and a late run keeps three quarters. */
        int quarters = run->second > 7200 + model->extra[team] ? 3 : 4;
        last = 0;
        for (int i = 0; i < SUBTASKS; i++) {
            last += run->sixths[i] * quarters;
            if (!run->overridden)
                parts[i] = MAX(parts[i], run->sixths[i] * quarters);
        }
        best = MAX(best, last);
    }
    if (is(model->mode, "best-subtask"))
        total->score += MAX(best, parts[0] + parts[1] + parts[2]);
    else if (!is(model->mode, "pass-fail"))
        total->score += is(model->mode, "best") ? best : last;
}

static gint64 merit(ModelTotal total)
{
    return (total.score + total.solved) * G_GINT64_CONSTANT(100000000) - total.minutes * 1000 - total.last;
}

static void check_standings(const Model *model, const ContestReader *reader)
{
    ModelTotal totals[TEAMS] = {0};
    guint ranked = 0;
    for (int team = 0; team < HIDDEN_TEAM; team++) {
        ranked += !model->disqualified[team];
        for (int problem = 0; problem < PROBLEMS; problem++)
            add_cell(model, team, problem, reader->kind != READER_STAFF && !model->thawed, &totals[team]);
    }
    g_autoptr(Standings) standings = standings_new(model->game, reader, NULL);
    g_assert_cmpuint(standings->rows->len, ==, reader->kind == READER_STAFF ? TEAMS : ranked);
    for (guint i = 0; i < ranked; i++) {
        const StandingsRow *row = standings->rows->pdata[i];
        int team = row->team[1] - '0';
        guint rank = 1;
        for (int other = 0; other < HIDDEN_TEAM; other++)
            rank += !model->disqualified[other] && merit(totals[other]) > merit(totals[team]);
        g_assert_cmpuint(row->rank, ==, rank);
        if (is(model->mode, "pass-fail")) {
            g_assert_cmpint(row->solved, ==, totals[team].solved);
            g_assert_cmpint(row->total_time, ==, totals[team].minutes * G_TIME_SPAN_MINUTE);
        } else {
            g_assert_cmpint(mpq_cmp_ui(row->points, totals[team].score, 24), ==, 0);
        }
    }
}

static void judge(Model *model, int index)
{
    static const char *const VERDICTS[] = {"?", "JE", "CE", "WA", "PA", "PA", "PA", "AC"};
    ModelRun *run = &model->runs[index];
    run->verdict = VERDICTS[pick(model, G_N_ELEMENTS(VERDICTS))];
    run->overridden = pick(model, 5) == 0;
    int *sixths = run->sixths;
    for (int i = 0; i < SUBTASKS; i++)
        sixths[i] = is(run->verdict, "PA") ? pick(model, 3) : 2 * is(run->verdict, "AC");
    g_autoptr(GString) result = g_string_new(NULL);
    g_string_printf(result, "%s %d/6", run->verdict, sixths[0] + sixths[1] + sixths[2]);
    for (int i = 0; i < SUBTASKS && !run->overridden; i++)
        g_string_append_printf(result, " %d/6", sixths[i]);
    ContestRun *real = model->game->runs->pdata[index];
    play_result(real, result->str);
    real->judged_at = model->game->now + 1;
}

static void decide(Model *model, const char *words, int team)
{
    g_autofree char *line = g_strdup_printf("%s %s", words, TEAM_IDS[team]);
    g_assert_cmpstr(play_control(model->game, model->game->now, line), ==, "");
}

static void step(Model *model, int second)
{
    ContestSnapshot *game = model->game;
    game->now = START + (gint64)second * G_USEC_PER_SEC;
    int team = pick(model, TEAMS), choice = pick(model, 20);
    if (choice < 12 || model->count == 0) {
        int problem = pick(model, PROBLEMS);
        model->runs[model->count] = (ModelRun){team, problem, second};
        play_run(game, game->now, TEAM_IDS[team], PROBLEM_IDS[problem], "?");
        judge(model, model->count++);
    } else if (choice < 16) {
        judge(model, pick(model, model->count));
    } else if (choice < 18) {
        int index = pick(model, model->count);
        ContestRun *real = game->runs->pdata[index];
        model->runs[index].ignored = !real->ignored;
        real->ignored = !real->ignored;
        real->listed_at = game->now;
    } else if (choice == 18) {
        decide(model, model->disqualified[team] ? "requalify" : "disqualify", team);
        model->disqualified[team] = !model->disqualified[team];
    } else {
        decide(model, "extend 10m", team);
        model->extra[team] += 600;
    }
    game->now += 2;
}

static Model *model_new(guint32 seed)
{
    Model *model = g_new0(Model, 1);
    model->random = g_rand_new_with_seed(seed);
    model->mode = MODES[seed % G_N_ELEMENTS(MODES)];
    g_autofree char *scored = g_strconcat(FIVE_HOURS "scoreboard_type: score\ndue: 2026-03-01T11:00:00Z\n"
                                                     "late_penalty: 25%/day\ncounts: ",
                                          model->mode, NULL);
    model->game = play(FILES("contest.yaml", is(model->mode, "pass-fail") ? FIVE_HOURS : scored, "teams.yaml",
                             "[{id: t0}, {id: t1}, {id: t2}, {id: t3}, {id: t4, hidden: true}]"));
    return model;
}

static void model_free(Model *model)
{
    g_rand_free(model->random);
    contest_snapshot_free(model->game);
    g_free(model);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Steps go on for a while past the end. Some share a minute. */
static int second_of(Model *model, int index)
{
    return index / 2 * 330 + index % 2 * (1 + pick(model, 100));
}

static void thaw(Model *model)
{
    g_assert_cmpstr(play_control(model->game, MINUTE(900), "thaw"), ==, "");
    model->thawed = true;
}

static void test_standings_agree_with_a_simple_model(void)
{
    for (guint32 seed = 0; seed < 120; seed++) {
        g_autoptr(Model) model = model_new(seed);
        for (int i = 0; i < STEPS; i++) {
            step(model, second_of(model, i));
            check_standings(model, i % 2 ? STAFF : PUBLIC);
        }
        thaw(model);
        check_standings(model, TEAM("t0"));
    }
}

static char *read_feed(const Model *model, const ContestReader *reader, const char *since, char **next)
{
    g_autoptr(GBytes) feed = contest_feed(&(ClicsView){model->game, *reader}, since, next, NULL);
    g_assert_nonnull(feed);
    return g_strndup(g_bytes_get_data(feed, NULL) ?: "", g_bytes_get_size(feed));
}

/* Keeps the last value of each object, from at most `most` lines. Returns the last of their tokens, or NULL. */
static char *follow(json_t *objects, const char *feed, int most)
{
    g_auto(GStrv) lines = g_strsplit(feed, "\n", -1);
    char *token = NULL;
    for (int i = 0; i < most && lines[i] && *lines[i]; i++) {
        g_autoptr(json_t) line = json_loads(lines[i], 0, NULL);
        g_autofree char *key = g_strconcat(json_string_value(json_object_get(line, "type")), "/",
                                           json_string_value(json_object_get(line, "id")), NULL);
        json_t *data = json_object_get(line, "data");
        if (json_is_null(data))
            json_object_del(objects, key);
        else
            json_object_set(objects, key, data);
        g_free(token);
        token = g_strdup(json_string_value(json_object_get(line, "token")));
    }
    return token;
}

/* Reads on from *token, over a connection that breaks once. */
static void catch_up(Model *model, const ContestReader *reader, json_t *objects, char **token)
{
    g_autofree char *since = g_steal_pointer(token);
    g_autofree char *broken = read_feed(model, reader, since, NULL);
    g_autofree char *reached = follow(objects, broken, pick(model, 40));
    g_autofree char *rest = read_feed(model, reader, reached ?: since, token);
    g_free(follow(objects, rest, G_MAXINT));

    g_autoptr(json_t) fresh = json_object();
    g_autofree char *whole = read_feed(model, reader, NULL, NULL);
    g_free(follow(fresh, whole, G_MAXINT));
    g_assert_true(json_equal(objects, fresh));
}

static void test_a_resumed_feed_agrees_with_a_fresh_one(void)
{
    const ContestReader *readers[] = {STAFF, PUBLIC, TEAM("t1")};
    for (guint32 seed = 0; seed < 12; seed++) {
        g_autoptr(Model) model = model_new(seed);
        g_autoptr(json_t) objects = json_object();
        g_autofree char *token = NULL;
        const ContestReader *reader = readers[seed % G_N_ELEMENTS(readers)];
        for (int i = 0; i < STEPS; i++) {
            step(model, second_of(model, i));
            if (pick(model, 5) == 0)
                catch_up(model, reader, objects, &token);
        }
        thaw(model);
        model->game->now++;
        catch_up(model, reader, objects, &token);
        g_autofree char *nothing = read_feed(model, reader, token, NULL);
        g_assert_cmpstr(nothing, ==, "");
        g_assert_null(contest_feed(&(ClicsView){model->game, *TEAM("t2")}, token, NULL, NULL));
    }
}

static char *all_that_is_read(const Model *model, const ContestReader *reader, const char *token)
{
    g_autoptr(Standings) standings = standings_new(model->game, reader, NULL);
    g_autofree char *text = scoreboard_text(standings);
    g_autofree char *csv = scoreboard_csv(standings);
    g_autofree char *json = scoreboard_json(standings);
    g_autofree char *feed = read_feed(model, reader, NULL, NULL);
    g_autofree char *resumed = read_feed(model, reader, token, NULL);
    return g_strconcat(text, csv, json, feed, resumed, NULL);
}

static void test_frozen_results_change_nothing_that_a_team_reads(void)
{
    for (guint32 seed = 0; seed < 16; seed++) {
        g_autoptr(Model) model = model_new(seed);
        for (int i = 0; i < STEPS; i++)
            step(model, second_of(model, i));
        g_autofree char *token = NULL;
        g_free(read_feed(model, TEAM("t0"), NULL, &token));
        g_autofree char *before = all_that_is_read(model, TEAM("t0"), token);
        for (int i = 0; i < model->count; i++)
            if (model->runs[i].team == HIDDEN_TEAM || (model->runs[i].second >= FREEZE && model->runs[i].team != 0))
                judge(model, i);
        g_autofree char *after = all_that_is_read(model, TEAM("t0"), token);
        g_assert_cmpstr(before, ==, after);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(standings_agree_with_a_simple_model);
    ADD_TEST(a_resumed_feed_agrees_with_a_fresh_one);
    ADD_TEST(frozen_results_change_nothing_that_a_team_reads);
    return g_test_run();
}
