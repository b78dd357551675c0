/* What one test case costs: `bench_case [SETTING=VALUE...]` prints one JSON object a row.
 * Ours is judge_run on a compiled static C program, over all the cases: sandbox, validator and score. The baselines
 * only start the same program on the same inputs and wait for it. The figures are medians, in ms a case. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/text.h"
#include "runner/judge/judge.h"
#include "runner/prepare/prepare.h"

enum {
    CASES = 1000,
    BUBBLEWRAP_CASES = 100,
    ROUNDS = 7,
};

static const char SOURCE[] = "#include <stdio.h>\n"
                             "int main(void) { int a, b; return scanf(\"%d %d\", &a, &b) != 2 || "
                             "printf(\"%d\\n\", a + b) < 0; }\n";

static const char BARE[] = "./program";
static const char BUBBLEWRAP[] = "/usr/bin/bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr "
                                 "--ro-bind program /program --proc /proc --dev /dev --tmpfs /tmp /program";

static GError *error;

static void require(bool ok, const char *step)
{
    if (!ok)
        g_error("Cannot %s: %s", step, error ? error->message : "it failed");
}

static void save(const char *path, const char *text)
{
    require(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error), "write a file");
}

static void make_package(void)
{
    require(g_mkdir_with_parents("package/cases", 0700) == 0 && g_mkdir_with_parents("store", 0700) == 0,
            "make folders");
    for (int i = 0; i < CASES; i++) {
        g_autofree char *in = g_strdup_printf("package/cases/%d.in", i), *question = g_strdup_printf("%d 7\n", i);
        g_autofree char *out = g_strdup_printf("package/cases/%d.out", i), *answer = g_strdup_printf("%d\n", i + 7);
        save(in, question);
        save(out, answer);
    }
}

static void make_program(void)
{
    int status;
    save("program.c", SOURCE);
    require(g_spawn_command_line_sync("gcc -O2 -static -o program program.c", NULL, NULL, &status, &error) &&
                g_spawn_check_wait_status(status, &error),
            "compile the program");
}

static double milliseconds_each(gint64 start, int count)
{
    return (double)(g_get_monotonic_time() - start) / 1000 / count;
}

static double time_judging(Judge *judge, const Job *job)
{
    gint64 start = g_get_monotonic_time();
    g_auto(Outcome) outcome = judge_run(judge, job);
    double each = milliseconds_each(start, CASES);
    if (result_verdict(outcome.result) != VERDICT_AC)
        g_error("The program was not accepted:\n%s", result_report(outcome.result));
    return each;
}

static void spawn_and_wait(char *const *argv, const char *input)
{
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int status;
    require(posix_spawn_file_actions_init(&actions) == 0 &&
                posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input, O_RDONLY, 0) == 0 &&
                posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                posix_spawn(&pid, argv[0], &actions, NULL, argv, (char *[]){NULL}) == 0 &&
                waitpid(pid, &status, 0) == pid && status == 0,
            "run a baseline (is bubblewrap installed?)");
    posix_spawn_file_actions_destroy(&actions);
}

static double time_spawning(const char *command, const Problem *problem, int count)
{
    g_auto(GStrv) argv = g_strsplit(command, " ", -1);
    gint64 start = g_get_monotonic_time();
    for (int i = 0; i < count; i++) {
        g_autofree char *input = problem_case_path(problem, i, ".in");
        spawn_and_wait(argv, input);
    }
    return milliseconds_each(start, count);
}

static int compare_times(const void *first, const void *second)
{
    const double *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

static void print_row(const char *against, double ours[ROUNDS], double baseline[ROUNDS])
{
    qsort(ours, ROUNDS, sizeof *ours, compare_times);
    qsort(baseline, ROUNDS, sizeof *baseline, compare_times);
    printf("{\"row\":\"one case, against %s\",\"ours\":%.3f,\"baseline\":%.3f,\"unit\":\"ms\",\"ratio\":%.3f}\n",
           against, ours[ROUNDS / 2], baseline[ROUNDS / 2], ours[ROUNDS / 2] / baseline[ROUNDS / 2]);
}

static void race(Judge *judge, Problem *problem)
{
    g_autoptr(GBytes) source = text_bytes("%s", SOURCE);
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 1, 1);
    const Job job = {problem, "c11-gcc", source, points};
    time_judging(judge, &job); /* compiles it */

    double ours[ROUNDS], bare[ROUNDS], bubblewrap[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = time_judging(judge, &job);
        bare[round] = time_spawning(BARE, problem, CASES);
        bubblewrap[round] = time_spawning(BUBBLEWRAP, problem, BUBBLEWRAP_CASES);
    }
    print_row("posix_spawn and wait", ours, bare);
    print_row("bubblewrap", ours, bubblewrap);
}

static void measure(char **assignments)
{
    g_autoptr(Settings) settings = settings_new();
    require(settings_set(settings, "cache", "cache", &error), "choose the cache");
    for (; *assignments; assignments++)
        require(settings_parse(settings, *assignments, strlen(*assignments), "argument", &error), "apply a setting");
    g_autoptr(Languages) languages = languages_load(settings, &error);
    require(languages, "load the languages");
    g_autoptr(Problem) problem = prepare_problem("package", "package", settings, languages, "store", &error);
    require(problem, "read the problem");
    g_autoptr(Judge) judge = judge_new(settings, languages, &error);
    require(judge, "start a judge");
    race(judge, problem);
}

int main(int argc, char **argv)
{
    g_autofree char *folder = g_dir_make_tmp("bench-case-XXXXXX", &error);
    require(folder && chdir(folder) == 0, "make a folder");
    make_package();
    make_program();
    measure(argv + 1);
    require(file_remove_tree(folder, &error), "clean up");
    return 0;
}
