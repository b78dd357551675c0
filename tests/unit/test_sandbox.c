/* The sandbox's interface, with cgroups where there are any and without. Verdicts are tested end to end. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "runner/sandbox/cgroup.h"
#include "runner/sandbox/sandbox.h"
#include "tests/unit/support.h"

#define SECOND ((gint64)G_USEC_PER_SEC)

static const SandboxLimits ROOMY = {.cpu = 60 * SECOND,
                                    .wall = 60 * SECOND,
                                    .memory = 64 * MIB,
                                    .address_headroom = GIB,
                                    .processes = 16,
                                    .output = MIB,
                                    .errors = KIB,
                                    .file_size = MIB,
                                    .scratch = 4 * MIB};

#define SHELL(script, ...)                                                                                             \
    (&(SandboxRun){.argv = (const char *[]){"/bin/sh", "-c", script, NULL}, .limits = ROOMY, __VA_ARGS__})

typedef struct {
    Settings *settings;
    Sandbox *sandbox;
    SandboxReport report;
    char *printed;
} Slot;

static Sandbox *another_sandbox(const Slot *slot)
{
    g_autoptr(GError) error = NULL;
    Sandbox *sandbox = sandbox_new(slot->settings, &error);
    g_assert_no_error(error);
    return sandbox;
}

static void slot_open(Slot *slot, const void *cgroups)
{
    slot->settings = settings_new();
    g_assert_true(settings_set(slot->settings, "cgroups", cgroups, NULL));
    slot->sandbox = another_sandbox(slot);
}

static void slot_close(Slot *slot, const void *cgroups)
{
    g_free(slot->printed);
    sandbox_report_clear(&slot->report);
    sandbox_free(slot->sandbox);
    settings_free(slot->settings);
}

static char *text_of(GBytes *bytes)
{
    return g_bytes_get_size(bytes) ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : g_strdup("");
}

/* What the program printed, until the slot's next run. */
static const char *run(Slot *slot, const SandboxRun *what)
{
    g_autoptr(GError) error = NULL;
    sandbox_report_clear(&slot->report);
    sandbox_run(slot->sandbox, what, &slot->report, &error);
    g_assert_no_error(error);
    g_free(slot->printed);
    return slot->printed = text_of(slot->report.output);
}

static void assert_prints(Slot *slot, const SandboxRun *what, const char *expected)
{
    const char *printed = run(slot, what);
    g_assert_cmpstr(printed, ==, expected);
}

static void assert_fault_then_recovery(Slot *slot, const SandboxRun *what, ErrorCode code, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_auto(SandboxReport) report = {0};
    g_assert_false(sandbox_run(slot->sandbox, what, &report, &error));
    g_assert_error(error, GRADEFS_ERROR, (int)code);
    assert_contains(error->message, words);
    assert_prints(slot, SHELL("echo well"), "well\n");
}

static void test_streams_and_exit_status_are_reported(Slot *slot, const void *unused)
{
    g_autoptr(GBytes) input = g_bytes_new_static("in\n", 3);
    assert_prints(slot, SHELL("cat /dev/stdin >/dev/stdout; echo err >&2; exit 7", .input.bytes = input), "in\n");
    g_assert_cmpmem(g_bytes_get_data(slot->report.errors, NULL), g_bytes_get_size(slot->report.errors), "err\n", 4);
    g_assert_cmpint(slot->report.exit_code, ==, 7);
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_NOTHING);
}

static void test_input_file_cannot_be_changed(Slot *slot, const void *unused)
{
    g_auto(Fd) input = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(fd_write_all(input, "kept", 4));
    for (int i = 0; i < 2; i++)
        assert_prints(slot, SHELL("cat; echo lost >/dev/stdin; echo lost >&0", .input.fd = input), "kept");
}

static void test_output_may_reach_its_limit_but_not_pass_it(Slot *slot, const void *unused)
{
    g_auto(Fd) output = memfd_create("output", MFD_CLOEXEC);
    run(slot, SHELL("head -c 1048576 /dev/zero"));
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_NOTHING);
    run(slot, SHELL("head -c 1048577 /dev/zero", .output_fd = output));
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_OUTPUT);
    g_assert_cmpint(lseek(output, 0, SEEK_END), ==, MIB);
}

static void test_nothing_of_the_callers_is_inherited(Slot *slot, const void *unused)
{
    g_auto(Fd) stray = open("/dev/null", O_RDONLY);
    sigset_t blocked, before;
    sigfillset(&blocked);
    g_assert_cmpint(sigprocmask(SIG_SETMASK, &blocked, &before), ==, 0);
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    g_assert_true(sandbox_setup(slot->sandbox, NULL, 0, NULL));
    signal(SIGPIPE, handler);
    g_assert_cmpint(sigprocmask(SIG_SETMASK, &before, NULL), ==, 0);

    g_assert_cmpint(stray, >, 2);
    assert_prints(slot, SHELL("exec ls /proc/self/fd"), "0\n1\n2\n3\n"); /* the last is the listing's own */
    assert_prints(slot, SHELL("cat /proc/self/oom_score_adj"), "1000\n");
    const char *status[] = {"/bin/grep", "-cE", "^(SigBlk|SigIgn|CapPrm|CapEff):.0{16}", "/proc/self/status", NULL};
    assert_prints(slot, &(SandboxRun){status, .limits = ROOMY}, "4\n");
    assert_prints(slot, &(SandboxRun){(const char *[]){"/usr/bin/env", NULL}, .limits = ROOMY}, "");
}

static void test_program_sees_only_itself(Slot *slot, const void *unused)
{
    assert_prints(slot,
                  SHELL("cd /proc; echo *; ls -d /home /root /sys /var /run /etc/shadow; cut -d: -f1 /etc/passwd"),
                  "2 self thread-self\nbox\n");
}

/* Or the tests of "auto" could all pass without one. */
static void test_cgroup_is_used_exactly_where_one_is_wanted_and_offered(Slot *slot, const void *cgroups)
{
    bool expected = g_str_equal(cgroups, "auto") && cgroup_home()->version != 0;
    g_test_message("This run is %s a cgroup.", expected ? "in" : "without");
    g_autofree char *ours = NULL;
    g_assert_true(g_file_get_contents("/proc/self/cgroup", &ours, NULL, NULL));
    const char *programs = run(slot, SHELL("cat /proc/self/cgroup"));
    if (expected) {
        g_assert_cmpstr(programs, !=, ours);
        g_assert_true(g_regex_match_simple("/gradefs-[0-9]+-[0-9]+-[0-9]+$", programs, G_REGEX_MULTILINE, 0));
    } else {
        g_assert_cmpstr(programs, ==, ours);
    }
    g_assert_cmpint(sandbox_caps_addresses(slot->sandbox), ==, !expected);
}

static void test_binds_are_read_only_and_end_with_their_setup(Slot *slot, const void *unused)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "file", "shown");
    g_assert_cmpint(chmod(folder, 0777), ==, 0);
    g_assert_true(sandbox_setup(slot->sandbox, &(SandboxBind){folder, "/data"}, 1, NULL));
    assert_prints(slot, SHELL("cat /data/file; touch /data/new || touch /new || touch /dev/new || echo ."), "shown.\n");
    g_assert_true(sandbox_setup(slot->sandbox, NULL, 0, NULL));
    assert_prints(slot, SHELL("cat /data/file"), "");
}

static void test_bad_bind_is_refused_by_name(Slot *slot, const void *unused)
{
    const SandboxBind binds[] = {{"/no/such/folder", "/data"}, {"/var", "/tmp/data"}, {"/var", "/usr/data"}};
    for (size_t i = 0; i < G_N_ELEMENTS(binds); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(sandbox_setup(slot->sandbox, &binds[i], 1, &error));
        assert_contains(error->message, binds[i].host);
    }
}

static void test_scratch_holds_only_the_runs_own_files(Slot *slot, const void *unused)
{
    g_autoptr(GBytes) text = g_bytes_new_static("given\n", 6);
    const SandboxFile files[] = {{"a/b", {text}}, {"empty/"}};
    assert_prints(slot, SHELL("cat a/b; ls; touch left", .files = files, .file_count = 2), "given\na\nempty\n");
    assert_prints(slot, SHELL("ls -A; touch left; touch -d @0 ."), "");
    assert_prints(slot, SHELL("ls -A"), "");
}

static void test_only_regular_files_come_out(Slot *slot, const void *unused)
{
    run(slot, SHELL("mkdir d; echo made >d/file; ln -s /etc/passwd link; ln -s /etc folder; mkfifo fifo"));
    g_autoptr(GBytes) start = sandbox_read(slot->sandbox, "d/file", 2);
    g_assert_cmpmem(g_bytes_get_data(start, NULL), g_bytes_get_size(start), "ma", 2);
    for (const char **name = (const char *[]){"link", "folder/passwd", "fifo", "d", "../bin/sh", NULL}; *name; name++)
        g_assert_null(sandbox_read(slot->sandbox, *name, KIB));

    g_autoptr(Scratch) copy = scratch_new();
    g_assert_true(sandbox_export(slot->sandbox, ".", copy, 5, NULL));
    g_auto(GStrv) names = file_list(copy, NULL);
    g_assert_cmpstrv(names, ((const char *[]){"d", NULL}));
    g_autoptr(GError) too_big = NULL, absent = NULL;
    g_assert_false(sandbox_export(slot->sandbox, ".", copy, 4, &too_big));
    g_assert_error(too_big, GRADEFS_ERROR, ERROR_TOO_BIG);
    g_assert_false(sandbox_export(slot->sandbox, "folder", copy, KIB, &absent));
    g_assert_error(absent, GRADEFS_ERROR, ERROR_NOT_FOUND);
}

static void test_process_limit_is_exact(Slot *slot, const void *unused)
{
    SandboxRun *what = SHELL("for i in 2 3 4 5 6 7 8; do sleep 60 & echo $i; done");
    what->limits.processes = 4;
    assert_prints(slot, what, "2\n3\n4\n");
}

static void test_memory_hit_is_not_held_against_the_next_run(Slot *slot, const void *unused)
{
    run(slot, SHELL("exec dd if=/dev/zero of=/dev/null bs=80M count=1"));
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_MEMORY);
    run(slot, SHELL("exec dd if=/dev/zero of=/dev/null bs=8M count=1"));
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_NOTHING);
    g_assert_cmpint(slot->report.memory, >, 7 * MIB);
    g_assert_cmpint(slot->report.memory, <, 16 * MIB);
}

/* The program works for 80 ms, on a processor that it shares with several rivals. */
static void test_waiting_for_a_processor_is_not_wall_time(Slot *slot, const void *unused)
{
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    g_assert_true(sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
    g_assert_true(sandbox_setup(slot->sandbox, NULL, 0, NULL));
    GPid rivals[7];
    const char *spin[] = {"/usr/bin/setsid", "/bin/sh", "-c", "ulimit -t 5; while :; do :; done", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        g_assert_true(
            g_spawn_async(NULL, (char **)spin, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &rivals[i], NULL));

    SandboxRun *what = SHELL("while read s </proc/self/stat; set -- $s; [ $((${14} + ${15})) -lt 8 ]; do :; done");
    what->limits.wall = SECOND * 4 / 10;
    run(slot, what);
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        g_assert_true(kill(rivals[i], SIGKILL) == 0 && waitpid(rivals[i], NULL, 0) == rivals[i]);
    g_assert_cmpint(sched_setaffinity(0, sizeof all, &all), ==, 0);
    g_assert_cmpint(slot->report.hit, ==, SANDBOX_HIT_NOTHING);
    g_assert_cmpint(slot->report.wall, <, what->limits.wall);
}

static void test_missing_program_is_a_fault(Slot *slot, const void *unused)
{
    const SandboxRun missing = {(const char *[]){"/no/program", NULL}, .limits = ROOMY};
    assert_fault_then_recovery(slot, &missing, ERROR_FAILED, "/no/program");
}

static bool give_up(void *unused)
{
    return false;
}

static void test_caller_can_cancel(Slot *slot, const void *unused)
{
    assert_fault_then_recovery(slot, SHELL("sleep 600", .tick = give_up), ERROR_CANCELLED, "cancelled");
}

static void run_pair(Slot *slot, const SandboxRun *first, const SandboxRun *second, SandboxReport reports[2])
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Sandbox) other = another_sandbox(slot);
    sandbox_run_pair((Sandbox *[]){slot->sandbox, other}, (SandboxRun[]){*first, *second}, reports, &error);
    g_assert_no_error(error);
    sandbox_report_clear(&reports[0]);
    sandbox_report_clear(&reports[1]);
}

static void test_pair_converse_and_the_survivor_ends_in_peace(Slot *slot, const void *unused)
{
    SandboxReport reports[2];
    run_pair(slot, SHELL("echo 20; read n; cat; head -c 500000 /dev/zero && exit $n"), SHELL("read n; echo $((n+1))"),
             reports);
    g_assert_cmpint(reports[0].exit_code, ==, 21);
    g_assert_cmpint(reports[0].hit, ==, SANDBOX_HIT_NOTHING);
    g_assert_false(reports[0].ended_first);
    g_assert_true(reports[1].ended_first);
}

static void test_deadlocked_pair_hits_the_wall_limit(Slot *slot, const void *unused)
{
    SandboxReport reports[2];
    SandboxRun *hasty = SHELL("read n");
    hasty->limits.wall = SECOND / 10;
    run_pair(slot, hasty, SHELL("read n"), reports);
    g_assert_cmpint(reports[0].hit, ==, SANDBOX_HIT_WALL);
    g_assert_true(reports[0].ended_first);
    g_assert_cmpint(reports[1].hit, ==, SANDBOX_HIT_NOTHING);
}

static void add(const char *name, void (*test)(Slot *, const void *))
{
    for (const char **cgroups = (const char *[]){"auto", "off", NULL}; *cgroups; cgroups++) {
        g_autofree char *path = g_strdup_printf("/cgroups-%s/%s", *cgroups, name);
        g_test_add(path, Slot, *cgroups, slot_open, test, slot_close);
    }
}
#define ADD(name) add(#name, test_##name)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(streams_and_exit_status_are_reported);
    ADD(input_file_cannot_be_changed);
    ADD(output_may_reach_its_limit_but_not_pass_it);
    ADD(nothing_of_the_callers_is_inherited);
    ADD(program_sees_only_itself);
    ADD(cgroup_is_used_exactly_where_one_is_wanted_and_offered);
    ADD(binds_are_read_only_and_end_with_their_setup);
    ADD(bad_bind_is_refused_by_name);
    ADD(scratch_holds_only_the_runs_own_files);
    ADD(only_regular_files_come_out);
    ADD(process_limit_is_exact);
    ADD(memory_hit_is_not_held_against_the_next_run);
    ADD(waiting_for_a_processor_is_not_wall_time);
    ADD(missing_program_is_a_fault);
    ADD(caller_can_cancel);
    ADD(pair_converse_and_the_survivor_ends_in_peace);
    ADD(deadlocked_pair_hits_the_wall_limit);
    return g_test_run();
}
