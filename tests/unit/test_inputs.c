/* The runner's cache of problem versions. */
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/cache/folder.h"
#include "grader/problem/snapshot.h"
#include "runner/worker/inputs.h"
#include "tests/unit/support.h"

/* A grader with one-case problems, whose answer is their number. */
typedef struct {
    Scratch *folder;
    Settings *settings;
    Problem *problems[3];
    gint fetches;
    bool down;
} Origin;

typedef struct {
    Origin *origin;
    const Problem *problem;
} Wanted;

static Origin origin_new(const char *room)
{
    Origin origin = {scratch_new(), settings_new()};
    g_autofree char *cache = g_build_filename(origin.folder, "cache", NULL);
    g_assert_true(settings_set(origin.settings, "cache", cache, NULL));
    g_assert_true(settings_set(origin.settings, "input_cache", room, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(origin.problems); i++) {
        g_autofree char *answer = g_strnfill(100000, (char)('0' + i));
        g_autoptr(json_t) input = json_pack("{s{s{ss ss}}}", "cases", "only", "in", "", "out", answer);
        g_auto(Fraction) weight;
        mpq_init(weight);
        gint64 size = 0;
        origin.problems[i] = snapshot_from_inline(input, origin.settings, origin.folder, weight, &size, NULL);
    }
    return origin;
}

static void origin_clear(Origin *origin)
{
    for (size_t i = 0; i < G_N_ELEMENTS(origin->problems); i++)
        problem_unref(origin->problems[i]);
    settings_free(origin->settings);
    scratch_free(origin->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Origin, origin_clear)

static bool fetch(int fd, void *data, GError **error)
{
    Wanted *wanted = data;
    g_atomic_int_inc(&wanted->origin->fetches);
    gint64 size = 0;
    if (wanted->origin->down)
        return fd_write_all(fd, "half", 4) && fail(error, ERROR_UNREACHABLE, "The grader is down.");
    return snapshot_pack(wanted->problem, fd, &size, error);
}

/* Gets a version, and checks that it is whole. */
static void use(Origin *origin, Inputs *inputs, size_t number)
{
    Wanted wanted = {origin, origin->problems[number]};
    g_autoptr(GError) error = NULL;
    g_autoptr(Problem) problem = inputs_get(inputs, wanted.problem->version, fetch, &wanted, &error);
    g_assert_no_error(error);
    g_autofree char *hash = snapshot_hash(problem->folder, NULL);
    g_assert_cmpstr(hash, ==, wanted.problem->version);
}

static char *cached_folder(const Origin *origin, size_t number)
{
    return g_build_filename(origin->settings->cache, "inputs", origin->problems[number]->version, NULL);
}

static bool is_cached(const Origin *origin, size_t number)
{
    g_autofree char *folder = cached_folder(origin, number);
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

static void *use_first(void *data)
{
    Origin *origin = data;
    g_autoptr(Inputs) inputs = inputs_open(origin->settings, NULL);
    use(origin, inputs, 0);
    use(origin, inputs, 0);
    return NULL;
}

static void test_slots_that_race_fetch_once(void)
{
    g_auto(Origin) origin = origin_new("1GiB");
    GThread *slots[4];
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        slots[i] = g_thread_new("slot", use_first, &origin);
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        g_thread_join(slots[i]);
    g_assert_cmpint(origin.fetches, ==, 1);
}

static void test_a_damaged_copy_is_fetched_again(void)
{
    g_auto(Origin) origin = origin_new("1GiB");
    use_first(&origin);
    g_autofree char *folder = cached_folder(&origin, 0);
    scratch_write(folder, "cases/only.out", "wrong");
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*is damaged*");
    use_first(&origin);
    g_test_assert_expected_messages();
    g_assert_cmpint(origin.fetches, ==, 2);
}

static void test_damage_after_a_slot_has_used_a_version_is_mended(void)
{
    g_auto(Origin) origin = origin_new("1GiB");
    g_autoptr(Inputs) inputs = inputs_open(origin.settings, NULL);
    use(&origin, inputs, 0);
    g_usleep(50 * G_TIME_SPAN_MILLISECOND); /* so that the next check is remembered */
    use(&origin, inputs, 0);
    g_autofree char *folder = cached_folder(&origin, 0);
    g_autofree char *as_long = g_strnfill(100000, '7');
    scratch_write(folder, "cases/only.out", as_long);
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*is damaged*");
    use(&origin, inputs, 0);
    g_test_assert_expected_messages();
    g_assert_cmpint(origin.fetches, ==, 2);
}

static void test_a_cache_that_was_deleted_fills_again(void)
{
    g_auto(Origin) origin = origin_new("1GiB");
    g_autoptr(Inputs) inputs = inputs_open(origin.settings, NULL);
    use(&origin, inputs, 0);
    g_assert_true(file_remove_tree(origin.settings->cache, NULL));
    use(&origin, inputs, 0);
    g_assert_cmpint(origin.fetches, ==, 2);
}

static void test_the_least_recently_used_goes_first(void)
{
    g_auto(Origin) origin = origin_new("340KiB");
    g_autoptr(Inputs) inputs = inputs_open(origin.settings, NULL);
    const size_t order[] = {0, 1, 0, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        use(&origin, inputs, order[i]);
        g_usleep(20 * G_TIME_SPAN_MILLISECOND); /* longer than a tick of the file system's clock */
    }
    g_assert_true(is_cached(&origin, 0) && !is_cached(&origin, 1) && is_cached(&origin, 2));
    g_assert_cmpint(origin.fetches, ==, 3);
}

static void test_a_version_in_use_stays_however_small_the_cache(void)
{
    g_auto(Origin) origin = origin_new("1");
    g_autoptr(Inputs) one = inputs_open(origin.settings, NULL);
    g_autoptr(Inputs) other = inputs_open(origin.settings, NULL);
    use(&origin, one, 0);
    use(&origin, other, 1);
    use(&origin, other, 2);
    g_assert_true(is_cached(&origin, 0) && !is_cached(&origin, 1) && is_cached(&origin, 2));
    use(&origin, other, 1);
    g_assert_cmpint(origin.fetches, ==, 4);
}

static void test_a_failed_fetch_leaves_nothing(void)
{
    g_auto(Origin) origin = origin_new("1GiB");
    g_autoptr(Inputs) inputs = inputs_open(origin.settings, NULL);
    origin.down = true;
    Wanted wanted = {&origin, origin.problems[0]};
    g_autoptr(GError) error = NULL;
    g_assert_null(inputs_get(inputs, wanted.problem->version, fetch, &wanted, &error));
    g_assert_error(error, GRADEFS_ERROR, ERROR_UNREACHABLE);
    g_autoptr(GArray) left = folder_files(origin.settings->cache, NULL);
    g_assert_cmpuint(left->len, ==, 0);
    g_assert_false(is_cached(&origin, 0));
    g_assert_null(inputs_get(inputs, "../outside", fetch, &wanted, NULL));
    origin.down = false;
    use(&origin, inputs, 0);
    g_assert_cmpint(origin.fetches, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(slots_that_race_fetch_once);
    ADD_TEST(a_damaged_copy_is_fetched_again);
    ADD_TEST(damage_after_a_slot_has_used_a_version_is_mended);
    ADD_TEST(a_cache_that_was_deleted_fills_again);
    ADD_TEST(the_least_recently_used_goes_first);
    ADD_TEST(a_version_in_use_stays_however_small_the_cache);
    ADD_TEST(a_failed_fetch_leaves_nothing);
    return g_test_run();
}
