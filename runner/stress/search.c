/* Trying seeds on all cores, and keeping the smallest input that tells the two programs apart. */
#include "grader/base/error.h"
#include "runner/judge/generator.h"
#include "runner/judge/judges.h"
#include "runner/report/brief.h"
#include "runner/stress/bench.h"

/* After the first difference, smaller inputs are looked for among this many more seeds, or for this long. */
#define SEEDS_AFTER 200
#define TIME_AFTER (3 * G_TIME_SPAN_SECOND)

/* A batch grows while it takes less than this, so that slow programs do not overrun the time by much. */
#define BATCH_TIME (500 * G_TIME_SPAN_MILLISECOND)
#define BATCH_BYTES (4 * MIB)

typedef struct {
    Stress *stress;
    GMutex lock;      /* guards what follows, and the stress's `tried` and `smallest` */
    gint64 next, end; /* seeds */
    gint64 deadline;  /* monotonic, in microseconds */
} SeedSearch;

typedef struct {
    Difference trials[BENCH_CASES];
    size_t count;
} SeedBatch;

void difference_clear(Difference *difference)
{
    g_clear_pointer(&difference->input, g_bytes_unref);
    g_clear_pointer(&difference->answer, g_bytes_unref);
    g_clear_pointer(&difference->outcome, json_decref);
}

static void batch_clear(SeedBatch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        difference_clear(&batch->trials[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeedBatch, batch_clear)

static bool take_seed(SeedSearch *search, gint64 *seed)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&search->lock);
    if (search->next >= search->end || g_get_monotonic_time() >= search->deadline)
        return false;
    *seed = search->next++;
    return true;
}

/* The lock is held. */
static bool is_smaller(const SeedSearch *search, const Difference *trial)
{
    const Difference *best = &search->stress->smallest;
    return !best->input || g_bytes_get_size(trial->input) < g_bytes_get_size(best->input);
}

static bool is_worth_running(SeedSearch *search, const Difference *trial)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&search->lock);
    return is_smaller(search, trial);
}

static GBytes *generate(const Stress *stress, Judge *judge, gint64 seed, GError **error)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, seed);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)stress->request->arguments);
    g_strv_builder_add(words, digits);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    GBytes *input = NULL;
    if (generator_run(judge, stress->generator, &(Recipe){.arguments = arguments}, &input, NULL, error))
        return normalise(input, stress->package->normalisation);
    g_prefix_error(error, "%s fails with seed %s. ", stress->request->generator, digits);
    return NULL;
}

/* It stays empty only when the search is over. */
static bool fill_batch(SeedSearch *search, Judge *judge, SeedBatch *batch, size_t most, GError **error)
{
    if (!judge_enter(judge, search->stress->generator, error))
        return false;
    size_t size = 0;
    for (gint64 seed = 0; batch->count < most && size < BATCH_BYTES && take_seed(search, &seed);) {
        Difference trial = {seed, generate(search->stress, judge, seed, error)};
        if (!trial.input)
            return false;
        if (!is_worth_running(search, &trial)) {
            difference_clear(&trial);
            continue;
        }
        size += g_bytes_get_size(trial.input);
        batch->trials[batch->count++] = trial;
    }
    return true;
}

static int compare_sizes(const void *a, const void *b)
{
    size_t left = g_bytes_get_size(((const Difference *)a)->input);
    size_t right = g_bytes_get_size(((const Difference *)b)->input);
    return (left > right) - (left < right);
}

static Difference *first_failure(SeedBatch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->trials[i].outcome && result_verdict(batch->trials[i].outcome) != VERDICT_AC)
            return &batch->trials[i];
    return NULL;
}

static bool check_reference(const Stress *stress, SeedBatch *batch, GError **error)
{
    const Difference *failed = first_failure(batch);
    if (!failed)
        return true;
    g_autofree char *cause = brief_case(failed->outcome);
    return fail(error, ERROR_INVALID,
                "The reference, %s, gets %s with seed %" G_GINT64_FORMAT "%s%s. Mend it or the generator.",
                stress->reference_name, verdict_name(result_verdict(failed->outcome)), failed->seed, *cause ? ": " : "",
                cause);
}

static void report(SeedSearch *search, gint64 tried, const Difference *found)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&search->lock);
    Difference *smallest = &search->stress->smallest;
    search->stress->tried += tried;
    if (!found || !is_smaller(search, found))
        return;
    search->end = MIN(search->end, search->next + SEEDS_AFTER);
    search->deadline = MIN(search->deadline, g_get_monotonic_time() + TIME_AFTER);
    difference_clear(smallest);
    *smallest = (Difference){found->seed, g_bytes_ref(found->input), g_bytes_ref(found->answer),
                             json_deep_copy(found->outcome)};
}

/* The smallest inputs run first, so the first failure is the one to keep. */
static bool try_batch(SeedSearch *search, StressBench *bench, Judge *judge, SeedBatch *batch, GError **error)
{
    const Stress *stress = search->stress;
    qsort(batch->trials, batch->count, sizeof *batch->trials, compare_sizes);
    if (!bench_answer(bench, judge, batch->trials, batch->count, error) || !check_reference(stress, batch, error))
        return false;
    if (!bench_grade(bench, judge, &stress->solution, batch->trials, batch->count, error))
        return false;
    gint64 tried = 0;
    for (size_t i = 0; i < batch->count; i++)
        tried += batch->trials[i].outcome != NULL;
    const Difference *found = first_failure(batch);
    report(search, tried, found);
    if (!found)
        return true;

    /* It is no difference if the checker would not accept the reference either. */
    size_t count = (size_t)(found - batch->trials) + 1;
    if (!bench_grade(bench, judge, &stress->reference, batch->trials, count, error))
        return false;
    return check_reference(stress, batch, error);
}

static bool search_on_one_core(Judge *judge, const int *stop, void *data, GError **error)
{
    SeedSearch *search = data;
    g_autoptr(StressBench) bench = bench_new(search->stress, error);
    if (!bench)
        return false;
    for (size_t most = 2; !g_atomic_int_get(stop);) {
        gint64 began = g_get_monotonic_time();
        g_auto(SeedBatch) batch = {0};
        if (!fill_batch(search, judge, &batch, most, error))
            return false;
        if (batch.count == 0)
            break;
        if (!try_batch(search, bench, judge, &batch, error))
            return false;
        if (g_get_monotonic_time() - began < BATCH_TIME)
            most = MIN(2 * most, BENCH_CASES);
    }
    return true;
}

bool stress_search(Stress *stress, GError **error)
{
    const StressRequest *request = stress->request;
    SeedSearch search = {.stress = stress,
                         .next = request->first_seed,
                         .end = request->first_seed + request->seeds,
                         .deadline = g_get_monotonic_time() + request->time};
    g_mutex_init(&search.lock);
    bool done = judges_run(stress->package->settings, stress->languages, (size_t)request->seeds, search_on_one_core,
                           &search, error);
    g_mutex_clear(&search.lock);
    return done;
}
