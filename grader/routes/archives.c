/* /input/: problem versions as archives. Each is packed once, off the core's thread, and kept up to input_cache.
 * It is checked before it is sent again, and packed anew if it is damaged. */
#include <fcntl.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/core/lookup.h"
#include "grader/problem/snapshot.h"
#include "grader/routes/handlers.h"

/* Each holds a descriptor. */
#define MAX_ARCHIVES 256

typedef struct {
    HttpRoutes *routes;
    Problem *problem;
    GPtrArray *waiting; /* requests; NULL unless it is being packed or checked */
    Fd fd;              /* of a file without a name */
    gint64 size, unpacked_size;
    char *sha1;
    GError *error;
} Archive;

struct Archives {
    GQueue recent; /* the least recently used first */
    gint64 size;
};

static void archive_free(void *data)
{
    Archive *archive = data;
    problem_unref(archive->problem);
    fd_clear(&archive->fd);
    g_clear_error(&archive->error);
    g_free(archive->sha1);
    g_free(archive);
}

Archives *archives_new(void)
{
    return g_new0(Archives, 1);
}

void archives_free(Archives *archives)
{
    g_queue_clear_full(&archives->recent, archive_free);
    g_free(archives);
}

/* The SHA-1 of the whole file, for omegaUp's runners. */
static char *hash_archive(Archive *archive, GError **error)
{
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    guchar block[64 * KIB];
    ssize_t count = 0;
    archive->size = 0;
    while ((count = TEMP_FAILURE_RETRY(pread(archive->fd, block, sizeof block, archive->size))) > 0) {
        g_checksum_update(sha1, block, count);
        archive->size += count;
    }
    if (count < 0) {
        fail_errno(error, "Cannot read a problem's archive");
        return NULL;
    }
    return g_strdup(g_checksum_get_string(sha1));
}

static void pack(Archive *archive)
{
    fd_clear(&archive->fd);
    g_clear_pointer(&archive->sha1, g_free);
    g_autofree char *path = g_build_filename(core_tmp_folder(archive->routes->core), ".archive-XXXXXX", NULL);
    archive->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (archive->fd < 0 || unlink(path) != 0) {
        fail_errno(&archive->error, "Cannot make %s", path);
        return;
    }
    if (!snapshot_pack(archive->problem, archive->fd, &archive->unpacked_size, &archive->error))
        return;
    archive->sha1 = hash_archive(archive, &archive->error);
}

/* Off the core's thread. */
static void make_ready(void *data)
{
    Archive *archive = data;
    if (archive->sha1) {
        g_autofree char *sha1 = hash_archive(archive, NULL);
        if (g_strcmp0(sha1, archive->sha1) == 0)
            return;
        g_warning("The archive of problem version %s is damaged, so it is packed again.", archive->problem->version);
    }
    pack(archive);
}

/* Replies share the file's offset, which libmicrohttpd does not use. */
static void send_archive(HttpRequest *request, const Archive *archive)
{
    if (archive->error) {
        http_reply_error(request, archive->error);
        return;
    }
    int fd = fcntl(archive->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        http_reply_refusal(request, ERROR_BUSY, "The archive cannot be opened now: %s.", g_strerror(errno));
        return;
    }
    g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, archive->unpacked_size);
    http_add_header(request, "Content-SHA1", archive->sha1);
    http_add_header(request, "X-Content-Uncompressed-Size", size);
    http_reply_file(request, "application/x-gzip", fd, archive->size);
}

static void trim(Archives *archives, gint64 room)
{
    for (GList *link = archives->recent.head, *next = NULL; link; link = next) {
        Archive *archive = link->data;
        next = link->next;
        bool crowded = archives->size > room || archives->recent.length > MAX_ARCHIVES;
        if (!archive->waiting && (archive->error || crowded)) {
            archives->size -= archive->size;
            g_queue_delete_link(&archives->recent, link);
            archive_free(archive);
        }
    }
}

static void send_to_waiting(void *data)
{
    Archive *archive = data;
    HttpRoutes *routes = archive->routes;
    g_autoptr(GPtrArray) waiting = g_steal_pointer(&archive->waiting);
    for (guint i = 0; i < waiting->len; i++)
        send_archive(waiting->pdata[i], archive);
    routes->archives->size += archive->size;
    trim(routes->archives, core_settings(routes->core)->input_cache);
}

static int by_version(const void *archive, const void *version)
{
    return strcmp(((const Archive *)archive)->problem->version, version);
}

/* Takes it out of the list. */
static Archive *find_or_make(HttpRoutes *routes, const char *version, GError **error)
{
    GList *link = g_queue_find_custom(&routes->archives->recent, version, by_version);
    if (link) {
        Archive *known = link->data;
        g_queue_delete_link(&routes->archives->recent, link);
        return known;
    }
    if (!problem_is_version(version))
        return NULL;
    Problem *problem = core_problem(routes->core, version, error);
    if (!problem)
        return NULL;
    Archive *archive = g_new(Archive, 1);
    *archive = (Archive){.routes = routes, .problem = problem, .fd = -1};
    return archive;
}

/* The hash alone names the data, so the problem in the long form is not looked at. */
void archives_send(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    const char *version = http_wildcard(request, http_wildcard(request, 1) ? 1 : 0);
    g_autoptr(GError) error = NULL;
    Archive *archive = find_or_make(routes, version, &error);
    if (!archive) {
        if (error && error_code(error) != ERROR_NOT_FOUND)
            http_reply_error(request, error);
        else
            http_reply_refusal(request, ERROR_NOT_FOUND, "There is no such problem version. Use the job's input_hash.");
        return;
    }
    g_queue_push_tail(&routes->archives->recent, archive);
    if (!archive->waiting) {
        routes->archives->size -= archive->size; /* it is measured again */
        archive->waiting = g_ptr_array_new();
        http_offload(routes->server, make_ready, send_to_waiting, archive);
    }
    g_ptr_array_add(archive->waiting, request);
}
