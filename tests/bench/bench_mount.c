/* Durable submit, claim and result through the mount, against beanstalkd. One JSON object a row.
 * Both stores lie in $TMPDIR, which should be on a disk. */
#include "grader/base/json.h"
#include "tests/bench/mount.h"

int main(void)
{
    g_autofree char *folder = bench_enter_folder();
    Mounted grader = {.name = "mnt"};
    mounted_start(&grader);
    Beanstalk beanstalk = beanstalk_start();

    Contender ours = {mount_connect, mount_cycle, g_free, &grader}, baseline = beanstalk_contender(&beanstalk);
    Contender dropping = {mount_connect, mount_drop_cycle, g_free, &grader};
    bench_row("mount cycles by direct drops, 16 clients", &dropping, &baseline, BENCH_CLIENTS);
    bench_row("mount cycles by rename, 16 clients", &ours, &baseline, BENCH_CLIENTS);
    bench_row("mount cycle, idle grader", &ours, &baseline, 1);
    g_autoptr(json_t) status = json_load_file("mnt/status", 0, NULL);
    bench_require(json_integer_value(json_object_get(json_object_get(status, "verdicts"), "AC")) == grader.submitted,
                  "find a verdict for every run");

    bench_stop(beanstalk.pid);
    bench_stop(grader.pid);
    bench_require(file_remove_tree(folder, NULL), "remove the folder");
    return 0;
}
