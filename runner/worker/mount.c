/* Claiming, checkpointing and committing through a mount. Paths are absolute, so they work again after a restart. */
#include "runner/worker/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "runner/worker/features.h"
#include "runner/worker/inputs.h"
#include "runner/worker/parts.h"

#define RETRY_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    Transport transport;
    Inputs *inputs;
    char *mountpoint, *home; /* home is runners/NAME */
    GBytes *languages, *features;
    char *claim, *origin; /* its folder, and where that was in the queue */
    Fd lease;
} Mount;

/* Under a dot-name, then renamed. On failure errno says why. */
static bool publish(const char *folder, const char *name, GBytes *content)
{
    g_autofree char *staged = g_strdup_printf("%s/.tmp-%d", folder, gettid());
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_auto(Fd) fd = open(staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return false;
    if (!fd_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content)))
        return false;
    return rename(staged, path) == 0;
}

static bool enrol(Mount *mount, GError **error)
{
    bool has_home = mkdir(mount->home, 0755) == 0 || errno == EEXIST;
    if (has_home && publish(mount->home, "languages", mount->languages)) {
        /* A grader of the first release knows no features, and has no run that needs one. */
        if (!publish(mount->home, "features", mount->features))
            g_debug("Cannot announce features in %s: %s", mount->home, g_strerror(errno));
        return true;
    }
    if (errno != EACCES)
        return fail_errno(error, "Cannot register as %s", mount->home);
    return fail(error, ERROR_DENIED,
                "Cannot register as %s: you may not grade, or not under that name. Choose one with --name; on a "
                "remote mount, the one in your certificate.",
                mount->home);
}

/* Gives a line such as "normal/17.1"; or NULL, without an error if the wait just ended. */
static char *await_entry(Mount *mount, int stop_fd, gint64 patience, GError **error)
{
    g_autofree char *path = g_build_filename(mount->home, "next", NULL);
    g_auto(Fd) next = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (next < 0 && errno == ENOENT) {
        enrol(mount, error);
        return NULL;
    }
    struct pollfd fds[] = {{next, POLLIN}, {stop_fd, POLLIN}};
    char line[PATH_MAX];
    ssize_t size = next < 0 ? -1 : read(next, line, sizeof line);
    if (size < 0 && errno == EAGAIN) {
        int milliseconds = patience > 0 ? (int)MIN(patience / 1000 + 1, G_MAXINT) : -1;
        if (poll(fds, G_N_ELEMENTS(fds), milliseconds) <= 0 || fds[1].revents)
            return NULL;
        size = read(next, line, sizeof line);
    }
    if (size < 0 && errno != EAGAIN && errno != ENOENT && errno != EINTR)
        fail_errno(error, "Cannot read %s", path);
    return size > 0 ? g_strstrip(g_strndup(line, (size_t)size)) : NULL;
}

static GBytes *read_from_claim(const Mount *mount, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(mount->claim, name, NULL);
    return file_read(path, G_MAXINT, error);
}

/* One that cannot be read only means that its case is run again. */
static json_t *read_parts(const Mount *mount)
{
    g_autofree char *folder = g_build_filename(mount->claim, "parts", NULL);
    g_auto(GStrv) files = file_list(folder, NULL);
    json_t *parts = json_object();
    for (char **file = files; file && *file; file++) {
        g_autofree char *case_name = part_case_name(*file), *name = g_build_filename("parts", *file, NULL);
        g_autoptr(GBytes) text = case_name ? read_from_claim(mount, name, NULL) : NULL;
        if (text)
            json_object_set_new(parts, case_name, json_parse_bytes(text, name, NULL));
    }
    return parts;
}

/* A grader of the first release, which has no `features`, serves the versions that omegaUp named with no seal. */
static bool may_lack_seal(const Mount *mount, const json_t *job)
{
    const char *name = json_string_value(json_object_get(job, "name"));
    if (!name || !g_regex_match_simple("^omegaup-[0-9]+$", name, 0, 0))
        return false;
    g_autofree char *features = g_build_filename(mount->home, "features", NULL);
    return access(features, F_OK) != 0 && errno == ENOENT;
}

static bool read_assignment(Mount *mount, Assignment *assignment, GError **error)
{
    g_autofree char *lease = g_build_filename(mount->claim, "lease", NULL);
    mount->lease = open(lease, O_RDONLY | O_CLOEXEC);
    if (mount->lease < 0 || flock(mount->lease, LOCK_EX) != 0)
        return fail_errno(error, "Cannot lock %s", lease);
    g_autoptr(GBytes) job = read_from_claim(mount, "job.json", error);
    if (!job)
        return false;
    assignment->job = json_parse_bytes(job, "job.json", error);
    if (!assignment->job)
        return false;
    assignment->source = read_from_claim(mount, "source", error);
    if (!assignment->source)
        return false;
    assignment->parts = read_parts(mount);
    const char *version = json_string_value(json_object_get(assignment->job, "input_hash"));
    g_autofree char *input = g_build_filename(mount->claim, "input", NULL);
    assignment->problem =
        inputs_copy(mount->inputs, version, input, may_lack_seal(mount, assignment->job), &assignment->fault);
    return true;
}

static void let_go(Mount *mount)
{
    fd_clear(&mount->lease);
    g_clear_pointer(&mount->claim, g_free);
    g_clear_pointer(&mount->origin, g_free);
}

/* False with no error if another runner was quicker. */
static bool take_entry(Mount *mount, const char *entry, Assignment *assignment, GError **error)
{
    mount->origin = g_build_filename(mount->mountpoint, "queue", entry, NULL);
    g_autofree char *name = g_path_get_basename(entry);
    mount->claim = g_build_filename(mount->home, name, NULL);
    if (rename(mount->origin, mount->claim) == 0)
        return read_assignment(mount, assignment, error);
    if (errno != ENOENT)
        fail_errno(error, "Cannot claim %s", mount->origin);
    return false;
}

static ClaimStatus claim(Transport *transport, int stop_fd, gint64 patience, Assignment *assignment, GError **error)
{
    Mount *mount = (Mount *)transport;
    g_autofree char *entry = await_entry(mount, stop_fd, patience, error);
    if (entry && take_entry(mount, entry, assignment, error))
        return CLAIM_GOT;
    let_go(mount);
    return *error ? CLAIM_RETRY : CLAIM_NONE;
}

static bool renew(const Mount *mount)
{
    g_autofree char *lease = g_build_filename(mount->claim, "lease", NULL);
    return utimensat(AT_FDCWD, lease, NULL, 0) == 0;
}

static bool progress(Transport *transport, const char *case_name, const json_t *part)
{
    const Mount *mount = (Mount *)transport;
    if (!case_name)
        return renew(mount);
    g_autofree char *folder = g_build_filename(mount->claim, "parts", NULL), *name = part_file_name(case_name);
    g_autoptr(GBytes) text = json_line(part);
    if (publish(folder, name, text))
        return true;
    /* A checkpoint that is refused only costs its case again, so long as the claim is still ours. */
    return renew(mount);
}

static void attach(const Mount *mount, const char *name, GBytes *content)
{
    if (content && !publish(mount->claim, name, content))
        g_warning("Cannot keep %s/%s: %s", mount->claim, name, g_strerror(errno));
}

/* While the grader's disk is full, the result is kept and the lease renewed. */
static bool commit(const Mount *mount, const Outcome *outcome, GError **error)
{
    attach(mount, "logs.txt", outcome->logs);
    attach(mount, "files.zip", outcome->files);
    g_autoptr(GBytes) details = json_line(outcome->result);
    while (!publish(mount->claim, "result.json", details)) {
        if (errno != ENOSPC || !renew(mount))
            return fail_errno(error, "Cannot commit %s", mount->claim);
        g_usleep(RETRY_PAUSE);
    }
    return true;
}

static bool finish(Transport *transport, const Outcome *outcome, bool goes_on, GError **error)
{
    Mount *mount = (Mount *)transport;
    bool taken = true;
    if (outcome)
        taken = commit(mount, outcome, error);
    let_go(mount);
    return taken;
}

static bool decline(Transport *transport)
{
    Mount *mount = (Mount *)transport;
    g_autofree char *name = g_path_get_basename(mount->claim);
    /* A grader of the first release takes a run back only into queue/high/. */
    g_autofree char *high = g_build_filename(mount->mountpoint, "queue", "high", name, NULL);
    if (rename(mount->claim, mount->origin) != 0 && rename(mount->claim, high) != 0)
        return false;
    let_go(mount);
    return true;
}

/* Another slot of the same name may still be at work; if it is only waiting, it registers again. */
static void disconnect(Transport *transport)
{
    Mount *mount = (Mount *)transport;
    if (rmdir(mount->home) != 0)
        g_debug("%s stays: %s", mount->home, g_strerror(errno));
    g_clear_pointer(&mount->inputs, inputs_free);
    g_bytes_unref(mount->languages);
    g_bytes_unref(mount->features);
    g_free(mount->mountpoint);
    g_free(mount->home);
    g_free(mount);
}

Transport *mount_transport_connect(const char *mountpoint, const char *name, const Settings *settings,
                                   const char *const *languages, GError **error)
{
    Mount *mount = g_new(Mount, 1);
    g_autofree char *ids = g_strjoinv("\n", (char **)languages), *features = worker_features(settings);
    *mount = (Mount){{claim, progress, finish, disconnect, .decline = decline},
                     inputs_open(settings, error),
                     g_canonicalize_filename(mountpoint, NULL),
                     .languages = text_bytes("%s\n", ids),
                     .features = text_bytes("%s\n", features),
                     .lease = -1};
    mount->home = g_build_filename(mount->mountpoint, "runners", name ? name : g_get_host_name(), NULL);
    if (mount->inputs && enrol(mount, error))
        return &mount->transport;
    disconnect(&mount->transport);
    return NULL;
}
