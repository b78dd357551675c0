/* libfuse's session, and the reasons why a mount fails. */
#include "fs/fuse/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fs/fuse/internal.h"
#include "grader/base/file.h"
#include "grader/base/units.h"

/* Ubuntu has it from 25.04. */
#define APPARMOR_PROFILE "/etc/apparmor.d/fusermount3"

const char *session_confinement(void)
{
    if (!g_file_test(APPARMOR_PROFILE, G_FILE_TEST_EXISTS))
        return NULL;
    return "AppArmor lets fusermount3 mount only below a few folders, such as your home, /mnt and /tmp. For others, "
           "such as the service's /run/gradefs/mnt, see \"On Ubuntu\" in the manual's install.md.";
}

G_GNUC_PRINTF(2, 0) static void log_from_libfuse(enum fuse_log_level level, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_warning("%s", g_strstrip(text));
}

static const char *way_out(const char *mountpoint)
{
    /* With auto_unmount, libfuse leaves mounting to it, whoever asks. */
    g_autofree char *helper = g_find_program_in_path("fusermount3");
    if (!helper)
        return "Every user needs fusermount3, root too. Install it (on Debian: apt install fuse3).";
    if (access(mountpoint, W_OK) != 0)
        return "Choose a folder that you may write to.";
    return session_confinement()
               ?: "In a container, mounting needs --cap-add SYS_ADMIN. `gradefs serve` needs no mount.";
}

struct fuse_session *session_mount(const char *mountpoint, bool shared, const struct fuse_lowlevel_ops *operations,
                                   void *data, GError **error)
{
    g_auto(Fd) device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (device < 0) {
        fail(error, ERROR_FAILED, "Cannot open /dev/fuse: %s. See `gradefs doctor`; `gradefs judge` needs no mount.",
             g_strerror(errno));
        return NULL;
    }
    char *words[] = {"gradefs", "-ofsname=gradefs,subtype=gradefs,auto_unmount,noexec", "-oallow_other"};
    struct fuse_args arguments = FUSE_ARGS_INIT(shared ? 3 : 2, words);
    fuse_set_log_func(log_from_libfuse);
    struct fuse_session *session = fuse_session_new(&arguments, operations, sizeof *operations, data);
    fuse_opt_free_args(&arguments);
    if (session && fuse_session_mount(session, mountpoint) == 0)
        return session;
    g_clear_pointer(&session, fuse_session_destroy);
    fail(error, ERROR_FAILED, "Cannot mount on %s. %s%s", mountpoint,
         shared && geteuid() != 0 ? "allow_other needs the line user_allow_other in /etc/fuse.conf. " : "",
         way_out(mountpoint));
    return NULL;
}

static bool mount_and_unmount(const char *mountpoint, bool shared, GError **error)
{
    static const struct fuse_lowlevel_ops NONE = {0};
    struct fuse_session *session = session_mount(mountpoint, shared, &NONE, NULL, error);
    if (!session)
        return false;
    fuse_session_unmount(session);
    fuse_session_destroy(session);
    return true;
}

/* fusermount3 gives its reason only on stderr. */
bool session_try(const char *mountpoint, bool shared, GError **error)
{
    g_auto(Fd) said = memfd_create("fusermount3", MFD_CLOEXEC);
    if (said < 0)
        return fail_errno(error, "Cannot make a file for fusermount3's messages");
    g_auto(Fd) own = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (own < 0 || dup2(said, STDERR_FILENO) < 0)
        return fail_errno(error, "Cannot listen to fusermount3");
    g_autoptr(GError) cause = NULL;
    bool mounted = mount_and_unmount(mountpoint, shared, &cause);
    if (dup2(own, STDERR_FILENO) < 0)
        return fail_errno(error, "Cannot take stderr back");
    if (mounted)
        return true;

    g_autoptr(GBytes) bytes = fd_read_range(said, 0, KIB, NULL);
    size_t size = bytes ? g_bytes_get_size(bytes) : 0;
    if (size == 0)
        return fail(error, ERROR_FAILED, "%s", cause->message);
    g_autofree char *reason = g_strndup(g_bytes_get_data(bytes, NULL), size);
    return fail(error, ERROR_FAILED, "%s (%s)", cause->message, g_strdelimit(g_strstrip(reason), "\n", ' '));
}
