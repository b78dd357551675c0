/* A slot: its user, and the box that it has at present. A box that fails is dropped, and rebuilt for the next run. */
#include "runner/sandbox/sandbox.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/sandbox/folders.h"
#include "runner/sandbox/layout.h"
#include "runner/sandbox/run.h"
#include "runner/sandbox/scratch.h"
#include "runner/sandbox/warm.h"

/* Above the ids that distributions give to people, and within the 65536 that containers map. The first 384 are
 * also below those that systemd gives to services. */
enum {
    FIRST_UID = 60800,
    UID_COUNT = 4096,
    UID_SPREAD = 256, /* a search starts among these, since claims in another container cannot be seen */
};

static const char ADVICE_FOR_ROOT[] = "gradefs needs Linux 5.14 or later and, as root, CAP_SYS_ADMIN: a container "
                                      "must be privileged.";
static const char ADVICE_FOR_USER[] =
    "gradefs needs Linux 5.14 or later, and either root or user namespaces. Allow them with sysctl "
    "(user.max_user_namespaces above 0; on Ubuntu, kernel.apparmor_restrict_unprivileged_userns=0); a container must "
    "be privileged.";

struct Sandbox {
    GStrv folders;          /* box_folders */
    const CgroupHome *home; /* or NULL */
    uid_t uid;              /* or 0 */
    Fd uid_claim;
    GStrv layout;
    Box *box;
    bool allows_warm; /* the setting warm_start */
    bool tries_warm;  /* until that fails for the present layout */
};

void sandbox_report_clear(SandboxReport *report)
{
    g_clear_pointer(&report->output, g_bytes_unref);
    g_clear_pointer(&report->errors, g_bytes_unref);
}

void sandbox_claim_cgroup(const Settings *settings)
{
    if (settings->cgroups != CGROUPS_OFF)
        cgroup_home();
}

static bool choose_cgroups(Sandbox *sandbox, CgroupUse use, GError **error)
{
    if (use == CGROUPS_OFF)
        return true;
    const CgroupHome *home = cgroup_home();
    sandbox->home = home->version ? home : NULL;
    if (!sandbox->home && use != CGROUPS_AUTO)
        return fail(error, ERROR_FAILED, "The setting cgroups is \"required\", but there are none to use. %s",
                    home->why_not);
    return true;
}

/* The claim is the name of a socket, which all processes see and which goes with its owner. */
static bool claim_uid(Sandbox *sandbox, GError **error)
{
    sandbox->uid_claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int first = g_random_int_range(0, UID_SPREAD);
    for (int i = 0; i < UID_COUNT && sandbox->uid_claim >= 0; i++) {
        struct sockaddr_un name = {AF_UNIX};
        sandbox->uid = FIRST_UID + (first + i) % UID_COUNT;
        g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "gradefs-uid-%u", sandbox->uid);
        if (bind(sandbox->uid_claim, (struct sockaddr *)&name, sizeof name) == 0)
            return true;
    }
    return fail(error, ERROR_FAILED, "Cannot reserve a user id for the sandbox: %s", g_strerror(errno));
}

/* Building a box and running a program in it is the only sure test of a machine. The cap on processes leaves room for
 * others of the same user: those of another container, or of a gradefs that has just been killed. */
static bool try_out(Sandbox *sandbox, GError **error)
{
    const SandboxRun run = {
        .argv = (const char *[]){"/bin/true", NULL},
        .limits = {10 * G_USEC_PER_SEC, 10 * G_USEC_PER_SEC, 64 * MIB, SANDBOX_NO_ADDRESS_CAP, .processes = 1024}};
    g_auto(SandboxReport) report = {0};
    g_autoptr(GError) cause = NULL;
    if (sandbox_setup(sandbox, NULL, 0, &cause))
        sandbox_run(sandbox, &run, &report, &cause);
    if (cause)
        return fail(error, ERROR_FAILED, "Programs cannot be isolated on this machine, so none will be run. %s. %s",
                    cause->message, sandbox->uid ? ADVICE_FOR_ROOT : ADVICE_FOR_USER);
    return true;
}

Sandbox *sandbox_new(const Settings *settings, GError **error)
{
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->uid_claim = -1;
    sandbox->allows_warm = settings->warm_start;
    sandbox->folders = g_strdupv(settings->box_folders);
    if (!box_folders_check(settings, error))
        return NULL;
    if (!choose_cgroups(sandbox, settings->cgroups, error))
        return NULL;
    if (geteuid() == 0 && !claim_uid(sandbox, error))
        return NULL;
    if (!try_out(sandbox, error))
        return NULL;
    return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox)
{
    g_clear_pointer(&sandbox->box, box_free);
    fd_clear(&sandbox->uid_claim);
    g_strfreev(sandbox->layout);
    g_strfreev(sandbox->folders);
    g_free(sandbox);
}

bool sandbox_caps_addresses(const Sandbox *sandbox)
{
    return !sandbox->home;
}

/* A box without a warm parent. */
static Box *live_box(Sandbox *sandbox, GError **error)
{
    if (sandbox->box && sandbox->box->warm.key)
        g_clear_pointer(&sandbox->box, box_free);
    if (!sandbox->layout)
        fail(error, ERROR_FAILED, "The sandbox's last setup failed.");
    else if (!sandbox->box)
        sandbox->box = box_new(sandbox->layout, sandbox->uid, sandbox->home, NULL, error);
    return sandbox->box;
}

bool sandbox_plan(Sandbox *sandbox, const SandboxBind *binds, size_t count, GError **error)
{
    g_clear_pointer(&sandbox->box, box_free);
    g_strfreev(sandbox->layout);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(SandboxBind));
    g_array_append_vals(all, binds, count);
    for (GStrv folder = sandbox->folders; *folder; folder++)
        g_array_append_vals(all, &(SandboxBind){.host = *folder}, 1);
    uid_t uid = sandbox->uid ? sandbox->uid : INNER_ID;
    sandbox->layout = layout_arguments((const SandboxBind *)all->data, all->len, uid, error);
    sandbox->tries_warm = sandbox->layout && sandbox->allows_warm;
    return sandbox->layout != NULL;
}

bool sandbox_setup(Sandbox *sandbox, const SandboxBind *binds, size_t count, GError **error)
{
    return sandbox_plan(sandbox, binds, count, error) && live_box(sandbox, error) != NULL;
}

static bool run_in(Sandbox *const *sandboxes, const SandboxRun *runs, SandboxReport *reports, size_t count,
                   bool is_pair, GError **error)
{
    Box *boxes[SANDBOX_MAX_GROUP] = {NULL};
    memset(reports, 0, count * sizeof *reports);
    for (size_t i = 0; i < count; i++)
        if (!(boxes[i] = live_box(sandboxes[i], error)))
            return false;
    bool sound = run_programs(boxes, runs, reports, count, is_pair, error);
    for (size_t i = 0; sound && i < count; i++)
        sound = box_check_undisturbed(boxes[i], &reports[i], error);
    if (sound)
        return true;
    for (size_t i = 0; i < count; i++)
        g_clear_pointer(&sandboxes[i]->box, box_free);
    return false;
}

static bool warm_up(Sandbox *sandbox, const SandboxRun *run, GError **error)
{
    g_autofree char *key = warm_key(run);
    if (sandbox->box && g_strcmp0(sandbox->box->warm.key, key) == 0)
        return true;
    g_clear_pointer(&sandbox->box, box_free);
    sandbox->box = box_new(sandbox->layout, sandbox->uid, sandbox->home, run->warm.hidden, error);
    if (!sandbox->box)
        return false;
    sandbox->box->warm.key = g_steal_pointer(&key);
    return warm_start(sandbox->box, run, error);
}

typedef enum {
    WARM_COUNTS,
    WARM_RUN_AFRESH,
    WARM_STOPPED, /* whoever cancelled or signalled it does not want it started again */
} WarmOutcome;

static WarmOutcome run_warm(Sandbox *sandbox, const SandboxRun *run, SandboxReport *report, GError **error)
{
    *report = (SandboxReport){0};
    if (!warm_up(sandbox, run, error) || !run_programs(&sandbox->box, run, report, 1, false, error))
        return error_code(*error) == ERROR_CANCELLED ? WARM_STOPPED : WARM_RUN_AFRESH;
    if (!box_check_undisturbed(sandbox->box, report, error))
        return WARM_STOPPED;
    if (warm_is_decisive(sandbox->box, run, report))
        return WARM_COUNTS;
    fail(error, ERROR_FAILED, "It came close to a limit.");
    return WARM_RUN_AFRESH;
}

bool sandbox_run(Sandbox *sandbox, const SandboxRun *run, SandboxReport *report, GError **error)
{
    if (!run->warm.words || run->cwd || !sandbox->tries_warm)
        return run_in(&sandbox, run, report, 1, false, error);
    g_autoptr(GError) cause = NULL;
    WarmOutcome outcome = run_warm(sandbox, run, report, &cause);
    if (outcome == WARM_COUNTS)
        return true;
    sandbox_report_clear(report);
    g_clear_pointer(&sandbox->box, box_free);
    if (outcome == WARM_STOPPED) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_debug("%s is started afresh from now on. %s", run->argv[0], cause->message);
    sandbox->tries_warm = false;
    if (run->output_fd > 0 && (ftruncate(run->output_fd, 0) != 0 || lseek(run->output_fd, 0, SEEK_SET) != 0))
        return fail_errno(error, "Cannot empty the program's output");
    return run_in(&sandbox, run, report, 1, false, error);
}

bool sandbox_run_pair(Sandbox *const sandboxes[2], const SandboxRun runs[2], SandboxReport reports[2], GError **error)
{
    return run_in(sandboxes, runs, reports, 2, true, error);
}

bool sandbox_run_group(Sandbox *const *sandboxes, const SandboxRun *runs, SandboxReport *reports, size_t count,
                       GError **error)
{
    if (count > SANDBOX_MAX_GROUP)
        return fail(error, ERROR_INVALID, "At most %d programs can run together.", SANDBOX_MAX_GROUP);
    return run_in(sandboxes, runs, reports, count, false, error);
}

GBytes *sandbox_read(Sandbox *sandbox, const char *name, gint64 limit)
{
    return scratch_read(sandbox->box ? sandbox->box->scratch : -1, name, limit);
}

bool sandbox_export(Sandbox *sandbox, const char *folder, const char *to, gint64 limit, GError **error)
{
    return scratch_export(sandbox->box ? sandbox->box->scratch : -1, folder, to, limit, error);
}
