/* A mount of another machine's grader: the FUSE door, over drafts, over the remote tree. */
#include "fs/daemon/daemon.h"

#include "fs/daemon/service.h"
#include "fs/fuse/door.h"
#include "fs/web/remote.h"
#include "grader/store/atomic.h"

#define LOG_FILE "mount.log"

typedef struct {
    const Settings *settings;
    const char *mountpoint, *url;
} RemoteMount;

static bool serve(Service *service, void *data, GError **error)
{
    const RemoteMount *mount = data;
    const Settings *settings = mount->settings;
    Tree *remote = remote_tree_new(mount->url, settings, error);
    if (!remote)
        return false;
    Drafts *drafts = drafts_new(remote, settings, settings->cache);
    FuseDoor *door = atomic_make_folder(settings->cache, 0700, error)
                         ? fuse_door_open(mount->mountpoint, drafts, settings, service_stop, service, error)
                         : NULL;
    bool mounted = door;
    if (mounted) {
        g_message("gradefs " GRADEFS_VERSION " is ready, with %s on %s.", mount->url, mount->mountpoint);
        service_loop(service, NULL, NULL);
        g_message("Stopping.");
        fuse_door_close(door);
    }
    drafts_tree(drafts)->free(drafts_tree(drafts));
    return mounted;
}

bool daemon_run_remote(const Settings *settings, const char *mountpoint, const char *url, bool foreground,
                       GError **error)
{
    if (settings->allow_other)
        return fail(error, ERROR_USAGE,
                    "allow_other would lend your certificate to every user here. Let each mount with their own.");
    g_autofree char *absolute = g_canonicalize_filename(mountpoint, NULL);
    g_autofree char *log = foreground ? NULL : g_build_filename(settings->cache, LOG_FILE, NULL);
    return daemon_check_outside(absolute, settings->cache, "cache", error) &&
           daemon_check_outside(absolute, settings->certs, "certs", error) &&
           service_run(log, settings, serve, &(RemoteMount){settings, absolute, url}, error);
}
