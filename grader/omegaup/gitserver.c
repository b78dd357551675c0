/* Downloading and unpacking an archive, and telling a bad problem from a bad moment. */
#include "grader/omegaup/gitserver.h"

#include <fcntl.h>

#include "grader/base/file.h"
#include "grader/http/client.h"
#include "grader/problem/snapshot.h"
#include "grader/store/store.h"

#define DOWNLOAD_TIME (3 * G_TIME_SPAN_MINUTE)

static bool append(const void *piece, size_t size, void *fd, GError **error)
{
    if (!fd_write_all(*(int *)fd, piece, size))
        return fail_errno(error, "Cannot store the archive");
    return true;
}

static bool download(Site *site, HttpClient *client, const char *path, int fd, GError **error)
{
    const char *secret = site->config->gitserver_authorization;
    g_autofree char *authorization = secret ? g_strconcat("Authorization: ", secret, NULL) : NULL;
    HttpCall call = {
        .path = path,
        .headers = (const char *const[]){authorization, NULL},
        .timeout = DOWNLOAD_TIME,
        .limit = core_settings(site->core)->max_package,
        .stop_fd = &site->stop_fd,
        .sink = append,
        .data = &fd,
    };
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) reply = http_client_call(client, &call, &cause);
    if (reply)
        return true;
    unsigned status = http_client_status(client);
    if (status == 404)
        return fail(error, ERROR_INVALID, "gitserver does not have it. Publish the problem again, and rejudge.");
    if (status == 401 || status == 403)
        return fail(error, ERROR_DENIED, "gitserver answered %u. Check Grader.GitserverAuthorization.", status);
    if (status >= 300)
        return fail(error, ERROR_UNREACHABLE, "gitserver answered %u.", status);
    if (error_code(cause) == ERROR_TOO_BIG)
        return fail(error, ERROR_INVALID, "Its archive is larger than max_package. Raise that, and rejudge.");
    return fail(error, ERROR_UNREACHABLE, "%s", cause->message);
}

/* gitserver sends its trailer once the archive is whole. Without it, what cannot be read may have been cut short, or
 * be a proxy's page of apology. */
static bool unpack(Site *site, HttpClient *client, const char *archive, const char *version, GError **error)
{
    const Settings *settings = core_settings(site->core);
    g_autofree char *store = g_build_filename(settings->state, STORE_FETCHED, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Problem) problem = snapshot_unpack(archive, version, settings, store, &cause);
    if (problem)
        return true;
    ErrorCode code = error_code(cause);
    bool whole = http_client_header(client, "Omegaup-Uncompressed-Size") != NULL;
    bool unusable = code == ERROR_TOO_BIG || (whole && (code == ERROR_INVALID || code == ERROR_NOT_FOUND));
    return fail(error, unusable ? ERROR_INVALID : ERROR_FAILED, "%s", cause->message);
}

static bool fetch(Site *site, const char *alias, const char *version, char *archive, GError **error)
{
    g_auto(Fd) fd = g_mkstemp_full(archive, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "Cannot write %s", archive);
    g_autoptr(GError) cause = NULL;
    g_autoptr(HttpClient) client = http_client_new(site->config->gitserver_url, NULL, NULL, NULL, &cause);
    if (!client)
        return fail(error, ERROR_FAILED, "%s", cause->message);
    g_autofree char *path = g_strdup_printf("/%s/+archive/%s.tar.gz", alias, version);
    if (!download(site, client, path, fd, error))
        return false;
    return unpack(site, client, archive, version, error);
}

bool gitserver_fetch(Site *site, const char *alias, const char *version, GError **error)
{
    g_autofree char *archive = g_build_filename(core_tmp_folder(site->core), "gitserver-XXXXXX", NULL);
    bool fetched = fetch(site, alias, version, archive, error);
    if (!fetched)
        g_prefix_error(error, "Cannot fetch version %s of the problem %s: ", version, alias);
    g_autoptr(GError) leftover = NULL;
    if (!file_remove_tree(archive, &leftover))
        g_warning("%s", leftover->message);
    return fetched;
}
