/* Random operations, given both to the core and to a plain model of the manual's rules. After each turn the two must
 * be in the same state. A turn has several operations, so they also meet inside one transaction. */
#include "grader/audit/check.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "grader/core/queue.h"
#include "grader/core/status.h"
#include "grader/core/submit.h"
#include "grader/problem/snapshot.h"
#include "tests/unit/support.h"

#define SEEDS 4
#define TURNS 400
#define PER_TURN 4
#define MAX_RUNS (TURNS * PER_TURN + 1)
#define NAMES 6
#define RUNNERS 3
#define REFUSED (-1)

static const char *const LANGUAGES[] = {"c11-gcc", "py3"};
static const char *const CASES[] = {"a", "b"};

/* The last runner has both languages; each of the others has the one of its index. */
static const char *const RUNNER_NAMES[RUNNERS] = {"c11-gcc", "py3", "any"};

/* The model */

typedef enum {
    WAITING,
    RUNNING,
    FINAL,
} State;

typedef struct {
    State state;
    int name, source, version;
    Level level;
    gint64 position, attempt, attempts_left, results;
    const char *verdict;
    gint64 submitted_at, deadline, offered_until, attempt_id;
    unsigned parts, declined, declining; /* bits, by case and by runner */
} Job;

typedef enum {
    SUBMIT,
    REJUDGE,
    INSTALL,
    REPORT,
    GIVE_BACK,
    LOSE,
} Kind;

/* A change that waits for the end of the turn. */
typedef struct {
    Kind kind;
    gint64 id, attempt, arrived_at;
    int name, source, version;
    Level level;
    unsigned decliner;
    bool hasten;
    const char *verdict;
    gint64 answer; /* the core's */
} Step;

typedef struct {
    Job jobs[MAX_RUNS]; /* by id */
    gint64 runs, positions, lines, names[NAMES];
    int version;
    Step steps[PER_TURN];
    int step_count;

    GRand *random;
    Settings *settings;
    Core *core;
} World;

static gint64 now;

static gint64 read_clock(void)
{
    return now;
}

/* A day of its own, so that a stamp shows which clock it came from. */
static gint64 read_wall_clock(void)
{
    return G_TIME_SPAN_DAY + now;
}

static const Clock CLOCK = {read_clock, read_wall_clock};

static void enqueue(World *world, Job *job, Level level)
{
    job->state = WAITING;
    job->level = level;
    job->position = ++world->positions;
    job->attempt++;
    job->offered_until = 0;
}

static void conclude(World *world, Job *job, const char *verdict)
{
    job->state = FINAL;
    job->verdict = verdict;
    job->results++;
    world->lines++;
}

static void fail_attempt(World *world, Job *job, gint64 attempts_left)
{
    world->lines++;
    job->attempts_left = attempts_left;
    if (attempts_left)
        enqueue(world, job, LEVEL_HIGH);
    else
        conclude(world, job, "JE");
}

static void start(World *world, Job *job, Level level)
{
    job->version = world->version;
    job->attempts_left = world->settings->max_attempts;
    job->parts = job->declined = 0;
    enqueue(world, job, level);
    world->lines++;
}

static gint64 model_submit(World *world, const Step *step)
{
    gint64 *id = &world->names[step->name];
    const Job *job = &world->jobs[*id];
    if (*id && job->source == step->source && job->version == world->version &&
        !(job->state == FINAL && g_str_equal(job->verdict, "JE")))
        return *id;
    *id = ++world->runs;
    world->jobs[*id] = (Job){.name = step->name, .source = step->source, .submitted_at = step->arrived_at};
    start(world, &world->jobs[*id], step->level);
    return *id;
}

static gint64 model_rejudge(World *world, const Step *step)
{
    if (step->id > world->runs)
        return REFUSED;
    Job *job = &world->jobs[step->id];
    world->lines += job->state == RUNNING;
    start(world, job, job->state == FINAL || job->level == LEVEL_LOW ? LEVEL_LOW : LEVEL_NORMAL);
    return 0;
}

static gint64 model_end(World *world, const Step *step)
{
    Job *job = &world->jobs[step->id];
    if (job->state != RUNNING || job->attempt != step->attempt)
        return REFUSED;
    if (step->kind == GIVE_BACK) {
        gint64 position = job->position;
        job->declining |= step->decliner;
        bool lifted = step->hasten && job->level == LEVEL_NORMAL;
        enqueue(world, job, lifted ? LEVEL_HIGH : job->level);
        if (!lifted)
            job->position = position;
        world->lines++;
    } else if (step->kind == LOSE) {
        fail_attempt(world, job, job->attempts_left - 1);
    } else if (g_str_equal(step->verdict, "JE")) {
        job->parts = 0;
        fail_attempt(world, job, MIN(job->attempts_left - 1, 1));
    } else {
        conclude(world, job, step->verdict);
    }
    return step->id;
}

static gint64 model_apply(World *world, const Step *step)
{
    if (step->kind != INSTALL)
        return (step->kind == SUBMIT ? model_submit : step->kind == REJUDGE ? model_rejudge : model_end)(world, step);
    world->lines += world->version != step->version;
    world->version = step->version;
    return 0;
}

static Job *model_next(World *world, int runner)
{
    Job *best = NULL;
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++) {
        bool open = job->state == WAITING && job->offered_until <= now && !(job->declined >> runner & 1) &&
                    (runner == RUNNERS - 1 || runner == job->name % 2);
        if (open &&
            (!best || job->level < best->level || (job->level == best->level && job->position < best->position)))
            best = job;
    }
    return best;
}

static void end_if_due(World *world, Job *job, gint64 time, int cost)
{
    if (job->state == RUNNING && job->deadline <= time)
        fail_attempt(world, job, job->attempts_left - cost);
}

/* No order is promised among claims that end in the same instant, so the model takes the core's. */
static void model_end_claims(World *world, gint64 time, int cost)
{
    for (QueueEntry entry = {0}; core_entry_after(world->core, LEVEL_HIGH, entry.position, &entry);)
        end_if_due(world, &world->jobs[entry.run_id], time, cost);
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++)
        end_if_due(world, job, time, cost);
}

/* The comparison */

static int pick(World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static void compare_job(World *world, const Job *job)
{
    static const char *const STATES[] = {"waiting", "running", "final"};
    gint64 id = job - world->jobs;
    g_autofree char *state = core_run_state(world->core, id);
    unsigned able = 1U << (RUNNERS - 1) | 1U << job->name % 2;
    bool stranded = job->state == WAITING && !(able & ~job->declined);
    g_assert_cmpstr(state, ==, stranded ? "waiting: every runner that could take it gave it back" : STATES[job->state]);
    g_assert_cmpint(core_is_final(world->core, id), ==, job->state == FINAL);
    g_autoptr(Run) run = core_run(world->core, id);
    g_assert_cmpint(run->submitted_at, ==, job->submitted_at);
    g_autoptr(Result) result = core_result(world->core, id, 0);
    g_assert_cmpstr(result ? result->verdict : NULL, ==, job->verdict);
    g_assert_cmpint(result ? result->serial : 0, ==, job->results);
    const Claim *claim = core_claim_by_id(world->core, job->attempt_id);
    g_assert_cmpint(claim != NULL, ==, job->state == RUNNING);
    for (size_t i = 0; claim && i < G_N_ELEMENTS(CASES); i++)
        g_assert_cmpint(json_object_get(claim_parts(world->core, claim), CASES[i]) != NULL, ==, job->parts >> i & 1);
}

/* With the states equal, a queue that has only the model's runs, in the model's order, has all of them. */
static void compare_level(World *world, Level level)
{
    gint64 position = 0;
    for (QueueEntry entry = {0}; core_entry_after(world->core, level, entry.position, &entry);) {
        const Job *job = &world->jobs[entry.run_id];
        g_assert_cmpint(job->level, ==, level);
        g_assert_cmpint(job->attempt, ==, entry.attempt);
        g_assert_cmpint(job->position, >, position);
        position = job->position;
    }
}

static void compare(World *world)
{
    g_autoptr(json_t) status = core_status(world->core);
    g_assert_cmpint(json_integer_value(json_object_get(status, "runs")), ==, world->runs);
    g_assert_cmpint(json_integer_value(json_object_get(json_object_get(status, "ledger"), "seq")), ==, world->lines);
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++)
        compare_job(world, job);
    for (Level level = 0; level < LEVEL_COUNT; level++)
        compare_level(world, level);
    for (int i = 0; i < NAMES; i++) {
        g_auto(NameState) name = core_name(world->core, "", (char[]){(char)('a' + i), 0});
        g_assert_cmpint(name.run_id, ==, world->names[i]);
    }
}

static void end_turn(World *world)
{
    core_step(world->core);
    for (const Step *step = world->steps; step < world->steps + world->step_count; step++) {
        gint64 expected = model_apply(world, step);
        if (step->kind != LOSE)
            g_assert_cmpint(step->answer, ==, expected);
    }
    world->step_count = 0;
    model_end_claims(world, now, 1);
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++) {
        job->declined |= job->declining;
        job->declining = 0;
    }
    compare(world);
}

/* The operations */

static void note_answer(gint64 run_id, const GError *error, void *step)
{
    ((Step *)step)->answer = error ? REFUSED : run_id;
}

static Step *park(World *world, Step step)
{
    step.answer = G_MININT64;
    world->steps[world->step_count] = step;
    return &world->steps[world->step_count++];
}

static GBytes *bytes_of(char *text)
{
    return g_bytes_new_take(text, strlen(text));
}

static void submit(World *world)
{
    Step *step = park(world, (Step){SUBMIT, .name = pick(world, NAMES)});
    step->source = pick(world, 2);
    step->arrived_at = read_wall_clock();
    step->level = pick(world, 4) ? LEVEL_NORMAL : LEVEL_LOW;
    Submission *submission = submission_new();
    submission->problem = g_strdup("sum");
    submission->language = g_strdup(LANGUAGES[step->name % 2]);
    submission->source = bytes_of(g_strdup_printf("%d", step->source));
    submission->low_priority = step->level == LEVEL_LOW;
    core_submit(world->core, "", (char[]){(char)('a' + step->name), 0}, submission, note_answer, step);
}

/* Any run, or the one that is yet to come. */
static void rejudge(World *world)
{
    Step *step = park(world, (Step){REJUDGE, 1 + pick(world, (int)world->runs + 1)});
    g_autoptr(GBytes) line = bytes_of(g_strdup_printf("%d\n", (int)step->id));
    core_rejudge(world->core, NULL, line, note_answer, step);
}

static void install(World *world)
{
    Step *step = park(world, (Step){INSTALL, .version = 1 + pick(world, 2)});
    const char *answer = step->version == 1 ? "one" : "two";
    g_autoptr(json_t) input =
        json_pack("{s{s{ssss} s{ssss}}}", "cases", CASES[0], "in", "", "out", answer, CASES[1], "in", "", "out", "");
    g_autofree char *store = g_build_filename(world->settings->state, "problems", NULL);
    g_auto(Fraction) weight;
    mpq_init(weight);
    g_autoptr(Problem) version = snapshot_from_inline(input, world->settings, store, weight, &(gint64){0}, NULL);
    g_assert_nonnull(version);
    core_install(world->core, "sum", "sum.zip", version, false, note_answer, step);
}

static void offer(World *world)
{
    int runner = pick(world, RUNNERS);
    Job *job = model_next(world, runner);
    QueueEntry entry = {0};
    core_offer(world->core, core_runner(world->core, RUNNER_NAMES[runner]), &entry);
    g_assert_cmpint(entry.run_id, ==, job ? job - world->jobs : 0);
    if (job)
        job->offered_until = now + world->settings->offer_time;
}

static void claim_next(World *world)
{
    int runner = pick(world, RUNNERS);
    Job *job = model_next(world, runner);
    const Claim *claim = core_claim_next(world->core, core_runner(world->core, RUNNER_NAMES[runner]));
    g_assert_cmpint(claim ? claim->run_id : 0, ==, job ? job - world->jobs : 0);
    if (!job || !claim)
        return;
    g_assert_cmpint(claim->attempt, ==, job->attempt);
    job->state = RUNNING;
    job->attempt_id = claim->attempt_id;
    job->deadline = now + world->settings->start_deadline;
}

static void renew(World *world, Claim *claim)
{
    claim_renew(world->core, claim);
    world->jobs[claim->run_id].deadline = now + world->settings->result_deadline;
}

static void checkpoint(World *world, Claim *claim)
{
    int index = pick(world, G_N_ELEMENTS(CASES));
    g_autoptr(GBytes) part =
        bytes_of(g_strdup_printf("{\"name\":\"%s\",\"verdict\":\"AC\",\"score\":1}", CASES[index]));
    g_assert_true(claim_checkpoint(world->core, claim, CASES[index], part, NULL));
    world->jobs[claim->run_id].parts |= 1U << index;
    world->jobs[claim->run_id].deadline = now + world->settings->result_deadline;
}

static void report(World *world, Claim *claim)
{
    const char *verdict = (const char *[]){"AC", "WA", "JE"}[pick(world, 3)];
    Step *step = park(world, (Step){REPORT, claim->run_id, claim->attempt, .verdict = verdict});
    g_autoptr(GBytes) result = bytes_of(g_strdup_printf("{\"verdict\":\"%s\",\"score\":%d}", verdict, *verdict == 'A'));
    claim_finish(world->core, claim, result, note_answer, step);
}

static void report_nonsense(World *world, Claim *claim)
{
    Step step = {REPORT};
    g_autoptr(GBytes) result = bytes_of(g_strdup("{\"verdict\":\"AC\",\"score\":2}"));
    claim_finish(world->core, claim, result, note_answer, &step);
    g_assert_cmpint(step.answer, ==, REFUSED);
}

static void give_back(World *world, Claim *claim)
{
    Step *step = park(world, (Step){GIVE_BACK, claim->run_id, claim->attempt});
    for (int i = 0; i < RUNNERS; i++)
        step->decliner |= (unsigned)g_str_equal(claim->runner->name, RUNNER_NAMES[i]) << i;
    step->hasten = pick(world, 2);
    claim_decline(world->core, claim, step->hasten, note_answer, step);
}

static void lose(World *world, Claim *claim)
{
    park(world, (Step){LOSE, claim->run_id, claim->attempt});
    claim_lose(world->core, claim->attempt_id, "It died.");
}

static void supersede(World *world, Claim *claim)
{
    g_autoptr(GBytes) line = bytes_of(g_strdup_printf("%d\n", (int)claim->run_id));
    core_rejudge(world->core, NULL, line, note_answer, park(world, (Step){REJUDGE, claim->run_id}));
}

/* To the claim's deadline, or to just before it. */
static void wait_for(World *world, Claim *claim)
{
    gint64 time = world->jobs[claim->run_id].deadline - pick(world, 2);
    now = MAX(now, time);
}

static void use_claim(World *world)
{
    static void (*const USES[])(World *, Claim *) = {report,          report,    report,    report,
                                                     report_nonsense, renew,     lose,      checkpoint,
                                                     checkpoint,      give_back, supersede, wait_for};
    Claim *chosen = NULL;
    int count = 0;
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++) {
        if (job->state == RUNNING && pick(world, ++count) == 0)
            chosen = core_claim_by_id(world->core, job->attempt_id);
    }
    if (chosen)
        USES[pick(world, G_N_ELEMENTS(USES))](world, chosen);
}

static void open_core(World *world)
{
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GError) error = NULL;
    world->core = core_open(world->settings, extensions, &CLOCK, &error);
    g_assert_no_error(error);
    for (int i = 0; i < RUNNERS; i++) {
        Runner *runner = core_runner_add(world->core, &(Caller){ROLE_ADMIN, "test"}, RUNNER_NAMES[i], NULL);
        core_runner_set_languages(world->core, runner, i < RUNNERS - 1 ? LANGUAGES[i] : "", NULL);
    }
}

/* A crash leaves the state folder as it is now, so the next start gets a copy made before the stop. */
static void restart(World *world, bool crash)
{
    g_autofree char *copy = g_strconcat(world->settings->state, "+", NULL);
    int status = 0;
    if (crash)
        g_assert_true(g_spawn_sync(NULL, (char *[]){"cp", "-a", world->settings->state, copy, NULL}, NULL,
                                   G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    core_close(world->core);
    if (crash)
        g_assert_true(settings_set(world->settings, "state", copy, NULL));
    open_core(world);
    if (!crash)
        model_end_claims(world, G_MAXINT64, 0);
    for (Job *job = world->jobs + 1; job <= world->jobs + world->runs; job++) {
        job->parts = job->declined = 0;
        job->offered_until = 0;
        if (job->state != FINAL) {
            job->state = WAITING;
            job->attempt++;
        }
    }
    compare(world);
}

static void play_turn(World *world)
{
    static void (*const OPERATIONS[])(World *) = {submit,     submit,     rejudge,    offer,     claim_next,
                                                  claim_next, claim_next, claim_next, use_claim, use_claim,
                                                  use_claim,  use_claim,  use_claim,  use_claim};
    for (int left = 1 + pick(world, PER_TURN); left; left--)
        (pick(world, 100) ? OPERATIONS[pick(world, G_N_ELEMENTS(OPERATIONS))] : install)(world);
    now += pick(world, 3) * world->settings->offer_time / 2;
    end_turn(world);
    if (!pick(world, 50))
        restart(world, pick(world, 2));
}

static void fail_on_finding(const char *sentence, bool is_fault, void *data)
{
    g_error("%s", sentence);
}

static void test_random_operations_give_the_models_states(const void *seed)
{
    g_autofree World *world = g_new0(World, 1);
    world->random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Settings) settings = world->settings = settings_new();
    g_autofree char *state = g_build_filename(folder, "state", NULL);
    g_assert_true(settings_set(settings, "state", state, NULL));
    settings->result_deadline = settings->start_deadline / 3;
    settings->max_attempts = 1 + GPOINTER_TO_UINT(seed) % 4;
    now = 1;
    open_core(world);
    install(world);
    end_turn(world);
    for (int turn = 0; turn < TURNS; turn++)
        play_turn(world);
    core_close(world->core);
    g_rand_free(world->random);
    Findings findings = {fail_on_finding};
    g_assert_true(check_state(settings->state, &findings, NULL));
    g_assert_cmpint(findings.runs, ==, world->runs);
    g_assert_cmpint(world->runs, >, TURNS / 10);
}

/* The search for work looks at the first run of each lane that suits, so its cost is the number of lanes. */
static void test_declined_runs_share_one_lane_that_their_decliner_skips(void)
{
    Queue queue = {0};
    queue_init(&queue);
    const char *python = g_intern_string("py3");
    for (gint64 id = 1; id <= 1000; id++)
        queue_push(&queue, &(Unfinished){id, id, .requirements = python}, 1, id < 1000 ? (char *[]){"no", NULL} : NULL);
    const Runner unwilling = {"no"}, willing = {"yes"};
    g_assert_cmpint(queue.lanes->len, ==, 2);
    g_assert_false(lane_suits(queue_find(&queue, 1)->lane, &unwilling));
    g_assert_cmpint(queue_first(&queue, &unwilling, 0)->entry.run_id, ==, 1000);
    g_assert_cmpint(queue_first(&queue, &willing, 0)->entry.run_id, ==, 1);
    for (gint64 id = 1; id < 1000; id++)
        queue_remove(&queue, queue_find(&queue, id));
    g_assert_cmpint(queue.lanes->len, ==, 1);
    queue_clear(&queue);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (guint seed = 1; seed <= SEEDS; seed++) {
        g_autofree char *path = g_strdup_printf("/random_operations_give_the_models_states/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_random_operations_give_the_models_states);
    }
    g_test_add_func("/declined_runs_share_one_lane_that_their_decliner_skips",
                    test_declined_runs_share_one_lane_that_their_decliner_skips);
    return g_test_run();
}
