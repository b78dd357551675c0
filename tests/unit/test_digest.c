/* Hashes and random tokens, on a thread that is still there when the process exits. */
#include <stdio.h>

#include "grader/base/digest.h"
#include "tests/unit/support.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static void *print_digests(void *unused)
{
    printf("%zu %s\n", strlen(digest_random(8).hex), digest_sha256("", 0).hex);
    return NULL;
}

/* A destructor runs after the exit handlers. */
__attribute__((destructor)) static void run_late_thread(void)
{
    if (g_test_subprocess())
        g_thread_join(g_thread_new("late", print_digests, NULL));
}

static void test_a_thread_may_outlast_the_exit_handlers(void)
{
    if (g_test_subprocess()) {
        print_digests(NULL);
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout("16 " SHA256_OF_NOTHING "\n16 " SHA256_OF_NOTHING "\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_thread_may_outlast_the_exit_handlers);
    return g_test_run();
}
