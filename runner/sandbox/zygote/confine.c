/* Loading the system-call filter. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

/* A process can have only one listener, and some container managers have taken it: there a forbidden
 * call kills its process instead, which costs only the call's name. */
int filter_load(Setup *setup)
{
    struct sock_fprog program = {setup->filter_length, setup->filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0, "give up privileges");
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    if (listener >= 0)
        return listener;
    require(errno == EBUSY, "load a system-call filter");
    for (struct sock_filter *step = setup->filter; step < setup->filter + setup->filter_length; step++)
        if (step->code == (BPF_RET | BPF_K) && step->k == SECCOMP_RET_USER_NOTIF)
            step->k = SECCOMP_RET_KILL_PROCESS;
    require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0, "load a system-call filter");
    return -1;
}
