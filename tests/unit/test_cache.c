/* The cache of compiled programs: its cap, and sharing it. */
#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/cache/cache.h"
#include "tests/unit/support.h"

#define ENTRY_SIZE (100 * KIB)

static void put(const Cache *cache, const char *key)
{
    g_autoptr(CacheEntry) entry = cache_claim(cache, key, NULL);
    g_autofree char *content = g_strnfill(ENTRY_SIZE, 'x');
    scratch_write(entry->path, "program", content);
    cache_keep(cache, key, entry);
    g_usleep(20 * G_TIME_SPAN_MILLISECOND); /* a file's time moves in steps */
}

static bool has(const Cache *cache, const char *key)
{
    g_autoptr(CacheEntry) entry = cache_find(cache, key);
    return entry != NULL;
}

static void test_least_recently_used_goes_first_but_never_while_in_use(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Cache) cache = cache_open(folder, "programs", 9 * ENTRY_SIZE / 2, NULL);
    put(cache, "held");
    g_autoptr(CacheEntry) held = cache_find(cache, "held");
    g_assert_nonnull(held);
    put(cache, "used");
    put(cache, "old");
    put(cache, "newer");
    g_assert_true(has(cache, "used"));
    put(cache, "newest");
    g_assert_true(has(cache, "held") && has(cache, "used") && has(cache, "newest"));
    g_assert_false(has(cache, "old") || has(cache, "newer"));
}

static void test_entry_is_invisible_until_kept_and_has_one_maker(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Cache) cache = cache_open(folder, "programs", GIB, NULL);
    g_autoptr(CacheEntry) first = cache_claim(cache, "key", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(has(cache, "key"));
    g_assert_null(cache_claim(cache, "key", &error));
    g_assert_cmpint(error_code(error), ==, ERROR_BUSY);

    g_autoptr(CacheEntry) impatient = cache_obtain(cache, "key", 0, NULL);
    scratch_write(first->path, "program", "first");
    scratch_write(impatient->path, "program", "second");
    cache_keep(cache, "key", first);
    cache_keep(cache, "key", impatient);
    g_assert_true(first->kept && !impatient->kept && has(cache, "key"));
}

static void test_what_a_killed_maker_left_is_cleared(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "programs/.new/key/program", "half");
    g_autoptr(Cache) cache = cache_open(folder, "programs", GIB, NULL);
    g_assert_false(has(cache, "key"));
    g_autofree char *leftover = g_build_filename(folder, "programs/.new/key", NULL);
    g_assert_false(g_file_test(leftover, G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(least_recently_used_goes_first_but_never_while_in_use);
    ADD_TEST(entry_is_invisible_until_kept_and_has_one_maker);
    ADD_TEST(what_a_killed_maker_left_is_cleared);
    return g_test_run();
}
