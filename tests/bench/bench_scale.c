/* How the grader grows: submit, wait, status and restart with 1,000,000 finished runs against 100,000, and its memory
 * with 100,000 runs waiting. One JSON object a row. The stores are filled through the core's own operations, and take
 * about 2 GB of $TMPDIR. An argument divides all three sizes, for a quick try.
 *
 * `--fill RUNS` only makes filled.state from the folder problems/, both in the current folder, for other benchmarks. */
#include "grader/core/claim.h"
#include "grader/core/submit.h"
#include "grader/store/store.h"
#include "tests/bench/mount.h"

enum {
    SMALL = 100000,
    LARGE = 1000000,
    WAITING = 100000,
    BATCH = 5000,
    SAMPLES = 301,
    RESTARTS = 15
};
enum {
    SUBMIT,
    WAIT,
    STATUS,
    RESTART,
    MEASURES
};
static const char *const MEASURE_NAMES[] = {"submit", "wait", "status", "restart"};

/* Scatters names, as real ones are, so that their index is not only appended to. */
static guint scattered(int number)
{
    return (guint)number * 2654435761U;
}

static void require_done(gint64 run_id, const GError *error, void *data)
{
    bench_require(!error, error ? error->message : "");
}

static void submit_batch(Core *core, int first, int count)
{
    for (int number = first; number < first + count; number++) {
        Submission *submission = submission_new();
        submission->problem = g_strdup("noop");
        submission->language = g_strdup("py3");
        char *source = g_strdup_printf("#%100d", number);
        submission->source = g_bytes_new_take(source, strlen(source));
        g_autofree char *name = g_strdup_printf("noop.%u.old.py", scattered(number));
        core_submit(core, "", name, submission, require_done, NULL);
    }
    core_drain(core);
}

static void finish_all(Core *core)
{
    static const char AC[] = "{\"verdict\":\"AC\",\"score\":1}";
    g_autoptr(GBytes) result = g_bytes_new_static(AC, sizeof AC - 1);
    Runner *runner = core_runner_add(core, &(Caller){ROLE_ADMIN, ""}, "filler", NULL);
    for (Claim *claim = NULL; (claim = core_claim_next(core, runner));)
        claim_finish(core, claim, result, require_done, NULL);
    core_drain(core);
}

/* The first start installs the problem. */
static void fill(Mounted *grader, int runs, bool finished)
{
    mounted_start(grader);
    bench_stop(grader->pid);
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *state = g_strconcat(grader->name, ".state", NULL);
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    Core *core =
        settings_set(settings, "state", state, NULL) ? core_open(settings, extensions, &SYSTEM_CLOCK, NULL) : NULL;
    bench_require(core, "open the store");
    for (int first = 0; first < runs; first += BATCH) {
        submit_batch(core, first, MIN(BATCH, runs - first));
        if (finished)
            finish_all(core);
    }
    core_close(core);
}

/* Otherwise the store that was filled last would be the only one in memory. */
static void uncache(const Mounted *grader)
{
    g_autofree char *path = g_strconcat(grader->name, ".state/" STORE_DATABASE, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    bench_require(fd >= 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "drop a store from the page cache");
}

static double milliseconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start) / 1000;
}

static double time_read(const Mounted *grader, const char *name)
{
    char text[4096];
    g_autofree char *path = g_build_filename(grader->name, name, NULL);
    gint64 start = g_get_monotonic_time();
    bench_read(path, text, sizeof text);
    return milliseconds_since(start);
}

/* After a pause, so that the other grader is not still awake, and keeping a core to itself. */
static double measure(Mounted *grader, int runs, int what)
{
    g_usleep(G_TIME_SPAN_MILLISECOND);
    if (what == STATUS)
        return time_read(grader, "status");
    if (what == WAIT) {
        g_autofree char *name = g_strdup_printf("wait/noop.%u.old.py", scattered(g_random_int_range(0, runs)));
        return time_read(grader, name);
    }
    g_autofree MountClient *client = mount_connect(grader, 0);
    gint64 start = g_get_monotonic_time();
    if (what == SUBMIT) {
        mount_submit(client);
    } else {
        bench_stop(grader->pid);
        mounted_start(grader);
    }
    double time = milliseconds_since(start);
    if (what == SUBMIT)
        mount_grade(client);
    return time;
}

static void compare_sizes(int divisor)
{
    Mounted graders[] = {{.name = "large"}, {.name = "small"}};
    const int runs[] = {LARGE / divisor, SMALL / divisor};
    for (int i = 0; i < 2; i++)
        fill(&graders[i], runs[i], true);
    for (int i = 0; i < 2; i++) {
        uncache(&graders[i]);
        mounted_start(&graders[i]);
    }
    for (int what = 0; what < MEASURES; what++) {
        double times[2][SAMPLES];
        size_t count = what == RESTART ? RESTARTS : SAMPLES;
        for (size_t sample = 0; sample < count; sample++)
            for (int i = 0; i < 2; i++)
                times[i][sample] = measure(&graders[i], runs[i], what);
        double large = bench_median(times[0], count), small = bench_median(times[1], count);
        printf("{\"row\":\"%s, %d runs stored against "
               "%d\",\"ours\":%.3f,\"baseline\":%.3f,\"unit\":\"ms\",\"ratio\":%.2f}\n",
               MEASURE_NAMES[what], runs[0], runs[1], large, small, large / small);
    }
    for (int i = 0; i < 2; i++)
        bench_stop(graders[i].pid);
}

/* The peak, after the whole queue has been listed. */
static void measure_memory(int runs)
{
    Mounted grader = {.name = "waiting"};
    fill(&grader, runs, false);
    mounted_start(&grader);
    g_auto(GStrv) entries = file_list("waiting/queue/normal", NULL);
    bench_require(entries && (int)g_strv_length(entries) == runs, "list the queue");
    g_autofree char *path = g_strdup_printf("/proc/%d/status", grader.pid), *status = NULL;
    bench_require(g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "VmHWM:"), "read the memory");
    double peak = g_ascii_strtod(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL) / 1024;
    printf("{\"row\":\"daemon memory, %d runs "
           "waiting\",\"ours\":%.1f,\"baseline\":null,\"unit\":\"MiB\",\"ratio\":null}\n",
           runs, peak);
    bench_stop(grader.pid);
}

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], "--fill")) {
        fill(&(Mounted){.name = "filled"}, (int)CLAMP(g_ascii_strtoll(argv[2], NULL, 10), 1, G_MAXINT), true);
        return 0;
    }
    int divisor = argc > 1 ? (int)CLAMP(g_ascii_strtoll(argv[1], NULL, 10), 1, SMALL) : 1;
    g_autofree char *folder = bench_enter_folder();
    g_random_set_seed(1);
    measure_memory(WAITING / divisor);
    compare_sizes(divisor);
    bench_require(file_remove_tree(folder, NULL), "remove the folder");
    return 0;
}
