/* What the sandbox enforces on this machine, in words for an operator. */
#include <sys/resource.h>
#include <unistd.h>

#include "grader/base/units.h"
#include "runner/sandbox/cgroup.h"
#include "runner/sandbox/sandbox.h"

static void finding_free(void *data)
{
    SandboxFinding *finding = data;
    g_free(finding->detail);
    g_free(finding);
}

static SandboxFinding *finding_new(const char *topic, bool ok, char *detail)
{
    return g_memdup2(&(SandboxFinding){.topic = topic, .ok = ok, .detail = detail}, sizeof(SandboxFinding));
}

static SandboxFinding *probe_isolation(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Sandbox) sandbox = sandbox_new(settings, &error);
    const char *user = geteuid() == 0 ? "each slot as an unprivileged user of its own" : "in a user namespace";
    SandboxFinding *finding = finding_new(
        "isolation", sandbox,
        sandbox ? g_strdup_printf("Programs run without network, on a read-only root, under a system-call filter, %s.",
                                  user)
                : g_strdup(error->message));
    finding->essential = true;
    return finding;
}

static SandboxFinding *probe_cgroups(const Settings *settings)
{
    const CgroupHome *home = settings->cgroups == CGROUPS_OFF ? NULL : cgroup_home();
    if (home && home->version)
        return finding_new("cgroups", true,
                           g_strdup_printf("The kernel limits memory and processes and counts CPU time, with cgroup "
                                           "v%d below %s.",
                                           home->version, home->folders[CONTROLLER_MEMORY]));
    return finding_new("cgroups", false,
                       g_strdup_printf("Without them memory and CPU time are sampled, which a program that forks can "
                                       "partly evade. %s",
                                       home ? home->why_not : "The setting cgroups is \"off\"; set it to \"auto\"."));
}

static SandboxFinding *probe_stack(void)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_max == RLIM_INFINITY)
        return finding_new("stack", true, g_strdup("A program's stack may grow to its memory limit."));
    g_autofree char *most = size_text((gint64)limit.rlim_max);
    return finding_new("stack", false,
                       g_strdup_printf("Deep recursion crashes at %s, the hard limit that gradefs was started with. "
                                       "Start it where `ulimit -Hs` says unlimited.",
                                       most));
}

GPtrArray *sandbox_probe(const Settings *settings)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(finding_free);
    g_ptr_array_add(findings, probe_isolation(settings));
    g_ptr_array_add(findings, probe_cgroups(settings));
    g_ptr_array_add(findings, probe_stack());
    return findings;
}
