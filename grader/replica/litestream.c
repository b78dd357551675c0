/* Litestream's process, its configuration and its control socket. */
#include "grader/replica/litestream.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/json.h"
#include "grader/base/units.h"
#include "grader/http/client.h"
#include "grader/store/atomic.h"

#define PROGRAM "litestream"
#define WANTED "Litestream 0.5.10 or later"
#define WAY_OUT "Check the replica's place, its keys, and its disk or network."

/* Below the work folder */
#define OWN_FOLDER "litestream"
#define CONFIGURATION "litestream.yml"
#define SOCKET "control"

#define START_PATIENCE (20 * G_TIME_SPAN_SECOND)
#define POLL_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define MAX_SAID (4 * KIB)

struct Litestream {
    char *folder;
    int folder_fd, stop_fd;
    GPid pid;     /* 0 once it is reaped */
    int status;   /* as from waitpid */
    int output;   /* all that it prints, in memory */
    gint64 heard; /* bytes of that */
    HttpClient *client;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Litestream, litestream_free)

bool replica_is_url(const char *replica)
{
    return !g_path_is_absolute(replica);
}

bool litestream_check_installed(GError **error)
{
    g_autofree char *path = g_find_program_in_path(PROGRAM);
    if (!path)
        return fail(error, ERROR_FAILED, "There is no program \"" PROGRAM "\" on the PATH. Install " WANTED ".");
    return true;
}

/* The configuration. JSON is YAML too. */

static json_t *describe_place(const char *replica, const char *part)
{
    if (!replica_is_url(replica))
        return json_pack("{ss++}", "path", replica, "/", part);
    g_autofree char *base = g_strndup(replica, strcspn(replica, "?"));
    return json_pack("{ss+++}", "url", base, g_str_has_suffix(base, "/") ? "" : "/", part, replica + strlen(base));
}

/* Its timers are out of the way. The checkpoint that truncates would keep the grader from writing while it waits. */
static json_t *describe_file(const Litestream *litestream, const char *replica, const ReplicatedFile *file)
{
    int truncate_at = g_str_equal(file->part, PART_DATABASE) ? G_MAXINT / 2 : LITESTREAM_LOG_PAGES;
    return json_pack("{ss ss++ ss ss si si so}", "path", file->path, "meta-path", litestream->folder, "/", file->part,
                     "monitor-interval", "10000h", "checkpoint-interval", "10000h", "min-checkpoint-page-count",
                     LITESTREAM_LOG_PAGES, "truncate-page-n", truncate_at, "replica",
                     describe_place(replica, file->part));
}

static bool configure(const Litestream *litestream, const char *replica, const ReplicatedFile *files, GError **error)
{
    g_autoptr(json_t) list = json_array();
    for (const ReplicatedFile *file = files; file->part; file++)
        if (json_array_append_new(list, describe_file(litestream, replica, file)) != 0)
            return fail(error, ERROR_INVALID, "Litestream takes only paths in UTF-8. Rename the folder.");
    /* A socket's path must be short, however deep the folder lies. */
    g_autoptr(json_t) all = json_pack("{sO s{ss} s{sb ss}}", "dbs", list, "logging", "level", "error", "socket",
                                      "enabled", true, "path", "/proc/self/cwd/" SOCKET);
    g_autofree char *text = json_print(all);
    g_autofree char *path = g_build_filename(litestream->folder, CONFIGURATION, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* The process */

/* Between fork and exec. Its own process group keeps Ctrl-C from it. */
static void tie_to_parent(void *parent)
{
    if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != GPOINTER_TO_INT(parent))
        _exit(EXIT_FAILURE);
}

static bool make_folder(Litestream *litestream, GError **error)
{
    if (!file_remove_tree(litestream->folder, error) || !atomic_make_folder(litestream->folder, 0700, error))
        return false;
    litestream->folder_fd = open(litestream->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (litestream->folder_fd < 0)
        return fail_errno(error, "Cannot open %s", litestream->folder);
    return true;
}

static Litestream *spawn(const LitestreamSetup *setup, const ReplicatedFile *files, const char *const *arguments,
                         GError **error)
{
    if (!litestream_check_installed(error))
        return NULL;
    g_autoptr(Litestream) litestream = g_new(Litestream, 1);
    *litestream = (Litestream){g_build_filename(setup->work, OWN_FOLDER, NULL), -1, -1, .output = -1};
    if (!make_folder(litestream, error) || !configure(litestream, setup->replica, files, error))
        return NULL;
    litestream->output = memfd_create(PROGRAM, MFD_CLOEXEC);
    if (litestream->output < 0) {
        fail_errno(error, "Cannot make a file for Litestream's messages");
        return NULL;
    }
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD;
    if (!g_spawn_async_with_fds(litestream->folder, (char **)arguments, NULL, flags, tie_to_parent,
                                GINT_TO_POINTER(getpid()), &litestream->pid, -1, litestream->output, litestream->output,
                                error))
        return NULL;
    return g_steal_pointer(&litestream);
}

static bool has_ended(Litestream *litestream)
{
    if (litestream->pid && waitpid(litestream->pid, &litestream->status, WNOHANG) != 0)
        litestream->pid = 0;
    return !litestream->pid;
}

/* What it has printed since the last call; empty for nothing. Its times are left out: they would make a trouble
 * look new at each try. */
static char *take_output(Litestream *litestream)
{
    g_autoptr(GBytes) bytes = fd_read_range(litestream->output, litestream->heard, MAX_SAID, NULL);
    size_t size = bytes ? g_bytes_get_size(bytes) : 0;
    litestream->heard += (gint64)size;
    g_autofree char *said = g_utf8_make_valid(size ? g_bytes_get_data(bytes, NULL) : "", (gssize)size);
    g_auto(GStrv) lines = g_regex_split_simple("^time=\\S+ level=\\S+ ", said, G_REGEX_MULTILINE, 0);
    return g_strstrip(g_strjoinv("", lines));
}

static bool fail_by_end(Litestream *litestream, GError **error)
{
    if (WIFSIGNALED(litestream->status))
        return fail(error, ERROR_FAILED, "Litestream was ended by a signal (%s).",
                    g_strsignal(WTERMSIG(litestream->status)));
    g_autofree char *said = take_output(litestream);
    return fail(error, ERROR_FAILED, "Litestream exited with status %d (%s). " WAY_OUT, WEXITSTATUS(litestream->status),
                *said ? said : "no reason given");
}

static bool pause_briefly(const LitestreamSetup *setup, GError **error)
{
    if (setup->stop && *setup->stop)
        return fail(error, ERROR_CANCELLED, "Litestream was interrupted.");
    g_usleep(POLL_PAUSE);
    return true;
}

void litestream_kill(Litestream *litestream)
{
    if (litestream->pid && kill(litestream->pid, SIGKILL) != 0)
        g_warning("Cannot end Litestream, process %d: %s", litestream->pid, g_strerror(errno));
    else if (litestream->pid && TEMP_FAILURE_RETRY(waitpid(litestream->pid, NULL, 0)) < 0)
        g_warning("Cannot reap Litestream, process %d: %s", litestream->pid, g_strerror(errno));
    litestream->pid = 0;
}

void litestream_free(Litestream *litestream)
{
    litestream_kill(litestream);
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(litestream->folder, &error))
        g_warning("%s", error->message);
    g_clear_pointer(&litestream->client, http_client_free);
    fd_clear(&litestream->output);
    fd_clear(&litestream->folder_fd);
    g_free(litestream->folder);
    g_free(litestream);
}

bool litestream_fetch(const LitestreamSetup *setup, const char *part, const char *path, GError **error)
{
    const char *const arguments[] = {
        PROGRAM, "restore", "-config", CONFIGURATION, "-no-expand-env", "-if-replica-exists", path, NULL};
    g_autoptr(Litestream) litestream = spawn(setup, (const ReplicatedFile[]){{part, path}, {NULL}}, arguments, error);
    if (!litestream)
        return false;
    while (!has_ended(litestream))
        if (!pause_briefly(setup, error))
            return false;
    if (litestream->status != 0)
        return fail_by_end(litestream, error);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_NOT_FOUND, "The replica has no \"%s\". Give the folder or URL of the setting replica.",
                    part);
    if (chmod(path, 0600) != 0)
        return fail_errno(error, "Cannot make %s private", path);
    return true;
}

/* The control socket */

static GBytes *call(Litestream *litestream, HttpCall request, GError **error)
{
    request.stop_fd = &litestream->stop_fd;
    GBytes *reply = http_client_call(litestream->client, &request, NULL);
    if (reply)
        return reply;
    g_autofree char *complaint = http_client_complaint(litestream->client);
    if (has_ended(litestream))
        fail_by_end(litestream, error);
    else if (complaint)
        fail(error, ERROR_FAILED, "Litestream failed: %s. " WAY_OUT, complaint);
    else
        fail(error, ERROR_FAILED, "Litestream gave no answer in time. " WAY_OUT);
    return NULL;
}

static bool await_socket(Litestream *litestream, const LitestreamSetup *setup, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + START_PATIENCE;
    while (g_get_monotonic_time() < deadline) {
        g_autoptr(GBytes) reply = call(litestream, (HttpCall){.path = "/info", .timeout = START_PATIENCE}, NULL);
        if (reply)
            return true;
        if (has_ended(litestream))
            return fail_by_end(litestream, error);
        if (!pause_briefly(setup, error))
            return false;
    }
    return fail(error, ERROR_FAILED, "Litestream has opened no control socket. Install " WANTED ".");
}

Litestream *litestream_start(const LitestreamSetup *setup, const ReplicatedFile *files, int stop_fd, GError **error)
{
    const char *const arguments[] = {PROGRAM, "replicate", "-config", CONFIGURATION, "-no-expand-env", NULL};
    g_autoptr(Litestream) litestream = spawn(setup, files, arguments, error);
    if (!litestream)
        return NULL;
    litestream->stop_fd = stop_fd;
    litestream->client = http_client_new("http://localhost", NULL, NULL, NULL, error);
    if (!litestream->client)
        return NULL;
    g_autofree char *socket = g_strdup_printf("/proc/self/fd/%d/" SOCKET, litestream->folder_fd);
    http_client_set_socket(litestream->client, socket);
    if (!await_socket(litestream, setup, error))
        return NULL;
    return g_steal_pointer(&litestream);
}

static bool ask_to_copy(Litestream *litestream, const char *path, bool sends, gint64 patience, GError **error)
{
    json_int_t seconds = patience / G_USEC_PER_SEC + 1;
    g_autoptr(json_t) request = json_pack("{ss sb sI}", "path", path, "wait", sends, "timeout", seconds);
    g_autoptr(GBytes) body = json_line(request);
    g_autoptr(GBytes) reply = call(litestream, (HttpCall){.path = "/sync", .body = body, .timeout = patience}, error);
    if (!reply)
        return false;

    /* It also works by itself, merging the replica's files. */
    g_autofree char *said = take_output(litestream);
    if (*said)
        g_warning("Litestream says: %s", said);
    return true;
}

bool litestream_read(Litestream *litestream, const char *path, gint64 patience, GError **error)
{
    return ask_to_copy(litestream, path, false, patience, error);
}

bool litestream_send(Litestream *litestream, const char *path, gint64 patience, GError **error)
{
    return ask_to_copy(litestream, path, true, patience, error);
}
