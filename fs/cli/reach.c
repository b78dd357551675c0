/* Each way to a grader does the same four calls of the tree. */
#include "fs/cli/reach.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/fuse/mountpoint.h"
#include "fs/tree/local.h"
#include "fs/web/wire.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/certs/mutual_tls.h"
#include "grader/contest/password.h"
#include "grader/http/listener.h"

#define MAX_READ (64 * MIB)
#define GATEWAY_TIMEOUT 504

/* A TREE_READ gives `data`, a TREE_LIST adds to `names`, a TREE_WRITE takes `data`, and a TREE_MKDIR has neither. */
typedef struct {
    TreeOp op;
    const char *path;
    GBytes *data;
    bool is_folder;
    GStrvBuilder *names;
} ReachCall;

struct Reach {
    bool (*perform)(Reach *reach, ReachCall *call, GError **error);
    char *top; /* what every path is joined to */

    HttpClient *client;
    char *user, *password;

    Core *core;
    RunFiles *files;
    Tree *tree;
};

/* A mount */

static bool on_mount(Reach *reach, ReachCall *call, GError **error)
{
    if (call->op == TREE_READ) {
        call->data = file_read(call->path, MAX_READ, error);
        return call->data != NULL;
    }
    if (call->op == TREE_LIST) {
        g_auto(GStrv) names = file_list(call->path, error);
        if (names)
            g_strv_builder_addv(call->names, (const char **)names);
        return names != NULL;
    }
    if (call->op == TREE_MKDIR)
        return mkdir(call->path, 0700) == 0 || fail_errno(error, "Cannot make %s", call->path);
    g_auto(Fd) fd = open(call->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !fd_write_all(fd, g_bytes_get_data(call->data, NULL), g_bytes_get_size(call->data)))
        return fail_errno(error, "Cannot write %s", call->path);
    return close(g_steal_fd(&fd)) == 0 || fail_errno(error, "Cannot write %s", call->path);
}

/* A URL */

static GBytes *ask(Reach *reach, const HttpCall *call, GError **error)
{
    CURL *easy = http_client_prepare(reach->client, call);
    curl_easy_setopt(easy, CURLOPT_NETRC, (long)(reach->user ? CURL_NETRC_IGNORED : CURL_NETRC_OPTIONAL));
    curl_easy_setopt(easy, CURLOPT_USERNAME, reach->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, reach->password);
    return http_client_finish(reach->client, http_client_perform(reach->client), error);
}

static bool add_listed(GBytes *reply, GStrvBuilder *names, GError **error)
{
    g_autoptr(json_t) entries = json_loadb(g_bytes_get_data(reply, NULL), g_bytes_get_size(reply), 0, NULL);
    for (size_t i = 0; i < json_array_size(entries); i++)
        g_strv_builder_add(names, json_string_value(json_object_get(json_array_get(entries, i), "name")) ?: "");
    return json_is_array(entries) || fail(error, ERROR_FAILED, "That address is no gradefs grader. Check it.");
}

/* A mistaken address may answer 200 to anything, and that must not pass for a submission. */
static bool check_done(GBytes *reply, GError **error)
{
    g_autoptr(json_t) answer = json_parse_bytes(reply, "The reply", NULL);
    if (g_strcmp0(json_string_value(json_object_get(answer, "status")), "ok") == 0)
        return true;
    return fail(error, ERROR_FAILED, "That address is no gradefs grader. Check it.");
}

static bool at_url(Reach *reach, ReachCall *call, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(call->path, "/", FALSE);
    g_autofree char *path = g_strconcat(WIRE_PREFIX, escaped, call->op == TREE_MKDIR ? "?mkdir" : "",
                                        call->is_folder ? "?folder" : "", NULL);
    HttpCall request = {.path = path, .body = call->data, .limit = MAX_READ};
    if (call->op == TREE_WRITE || call->op == TREE_MKDIR)
        request.method = call->op == TREE_WRITE ? "PUT" : "POST";
    g_autoptr(GBytes) reply = ask(reach, &request, error);
    /* A proxy gives up on a read that waits long. */
    while (!reply && call->op == TREE_READ && http_client_status(reach->client) == GATEWAY_TIMEOUT) {
        g_clear_error(error);
        g_usleep(G_USEC_PER_SEC);
        reply = ask(reach, &request, error);
    }
    if (!reply)
        return false;
    if (call->op == TREE_LIST)
        return add_listed(reply, call->names, error);
    if (call->op != TREE_READ)
        return check_done(reply, error);
    call->data = g_steal_pointer(&reply);
    return true;
}

static bool check_url(const char *url, GError **error)
{
    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    if (!parsed || !g_uri_get_host(parsed) || strlen(g_uri_get_path(parsed)) > 1 || g_uri_get_fragment(parsed))
        return fail(error, ERROR_USAGE,
                    "Give only the site's address, like https://judge.example.org, and a contest with --contest.");
    if (g_str_equal(g_uri_get_scheme(parsed), "https"))
        return true;
    g_autofree char *address = g_strdup_printf("[%s]:0", g_uri_get_host(parsed));
    bool loopback = false;
    if (listener_is_loopback(address, &loopback, NULL) && loopback)
        return true;
    return fail(error, ERROR_USAGE, "A password must not cross the network in the clear. Use an https:// address.");
}

static bool ask_password(Reach *reach, GError **error)
{
    const char *password = g_getenv("GRADEFS_PASSWORD");
    g_autofree char *prompt = g_strdup_printf("Password for %s: ", reach->user);
    if (!password && isatty(STDIN_FILENO))
        password = getpass(prompt);
    reach->password = g_strdup(password);
    return password || fail(error, ERROR_USAGE, "There is no terminal to ask for the password. Set GRADEFS_PASSWORD.");
}

static bool open_url(Reach *reach, const char *url, const ReachLogin *login, const Settings *settings, GError **error)
{
    reach->perform = at_url;
    reach->user = g_strdup(login->user);
    if (!check_url(url, error) || (reach->user && !ask_password(reach, error)))
        return false;
    if (settings->certs && !reach->user)
        reach->client = mutual_tls_client(url, settings, error);
    else
        reach->client = http_client_new(url, login->authority, NULL, NULL, error);
    return reach->client != NULL;
}

/* A state folder */

typedef struct {
    ReachCall *call;
    bool is_done;
    char *cursor;
    GError *error;
} StateCall;

static void take_answer(TreeCall *answered, void *data)
{
    StateCall *waiting = data;
    waiting->is_done = true;
    waiting->error = g_steal_pointer(&answered->error);
    waiting->cursor = g_steal_pointer(&answered->cursor);
    if (answered->op == TREE_READ)
        waiting->call->data = g_steal_pointer(&answered->data);
    for (guint i = 0; answered->op == TREE_LIST && i < answered->entries->len; i++)
        g_strv_builder_add(waiting->call->names, g_array_index(answered->entries, TreeEntry, i).name);
}

/* Whoever can open the state folder is its admin. */
static bool in_state(Reach *reach, ReachCall *call, GError **error)
{
    Caller owner = {ROLE_ADMIN, g_intern_string(g_get_user_name())};
    StateCall waiting = {call};
    do {
        TreeCall *started = tree_call_new(call->op, &owner, call->path, take_answer, &waiting);
        started->data = call->data ? g_bytes_ref(call->data) : NULL;
        started->cursor = g_steal_pointer(&waiting.cursor);
        waiting.is_done = false;
        tree_start(reach->tree, started);
        while (!waiting.is_done)
            g_main_context_iteration(NULL, TRUE);
    } while (waiting.cursor && !waiting.error);
    g_free(waiting.cursor);
    if (waiting.error)
        g_propagate_error(error, waiting.error);
    return !waiting.error;
}

static bool open_state(Reach *reach, const Settings *settings, GError **error)
{
    g_autoptr(GHashTable) no_languages = g_hash_table_new(g_str_hash, g_str_equal);
    reach->perform = in_state;
    reach->core = core_open(settings, no_languages, &SYSTEM_CLOCK, error);
    if (!reach->core && error_code(*error) == ERROR_CONFLICT)
        g_prefix_error(error, "Reach a grader that is running with --mount or --url. ");
    if (!reach->core)
        return false;
    reach->files = run_files_new(reach->core);
    reach->tree = local_tree_new(reach->core, reach->files, &(PackageIntake){0});
    return true;
}

/* All of them */

GOptionEntry reach_user_option(ReachLogin *login)
{
    const char *help = "Log in to a URL; asks for the password, or takes $GRADEFS_PASSWORD";
    return (GOptionEntry){"user", 'u', 0, G_OPTION_ARG_FILENAME, &login->user, help, "NAME"};
}

GOptionEntry reach_authority_option(ReachLogin *login)
{
    const char *help = "Trust this authority for a URL, and not the system's";
    return (GOptionEntry){"cacert", 0, 0, G_OPTION_ARG_FILENAME, &login->authority, help, "FILE"};
}

void reach_login_clear(ReachLogin *login)
{
    g_free(login->user);
    g_free(login->authority);
}

Reach *reach_open(const char *where, const ReachLogin *login, const Settings *settings, GError **error)
{
    g_autoptr(Reach) reach = g_new0(Reach, 1);
    bool is_url = where && strstr(where, "://");
    reach->top = g_strdup(where && !is_url ? where : "");
    reach->perform = on_mount;
    bool opened = false;
    if (is_url)
        opened = open_url(reach, where, login, settings, error);
    else if (login->user || login->authority)
        fail(error, ERROR_USAGE, "--user and --cacert go only with a URL, like https://judge.example.org");
    else if (where)
        opened = mountpoint_check(where, error);
    else
        opened = open_state(reach, settings, error);
    return opened ? g_steal_pointer(&reach) : NULL;
}

void reach_free(Reach *reach)
{
    g_clear_pointer(&reach->client, http_client_free);
    if (reach->tree)
        reach->tree->free(reach->tree);
    g_clear_pointer(&reach->files, run_files_free);
    g_clear_pointer(&reach->core, core_close);
    password_free(reach->password);
    g_free(reach->user);
    g_free(reach->top);
    g_free(reach);
}

static bool perform(Reach *reach, ReachCall *call, GError **error)
{
    g_autofree char *path = tree_join(reach->top, call->path);
    call->path = path;
    return reach->perform(reach, call, error);
}

bool reach_enter_contest(Reach *reach, const char *contest, GError **error)
{
    g_autofree char *outer = reach->top;
    reach->top = g_build_filename(outer, "contests", contest, NULL);
    g_autofree char *state = reach_read_line(reach, "state", error);
    return state != NULL;
}

const char *reach_mount(const Reach *reach)
{
    return reach->perform == on_mount ? reach->top : NULL;
}

char *reach_read_line(Reach *reach, const char *path, GError **error)
{
    ReachCall call = {TREE_READ, path};
    if (!perform(reach, &call, error))
        return NULL;
    g_autoptr(GBytes) content = call.data;
    size_t size = g_bytes_get_size(content);
    return g_strchomp(g_strndup(size ? g_bytes_get_data(content, NULL) : "", size));
}

GStrv reach_list(Reach *reach, const char *path, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    return perform(reach, &(ReachCall){TREE_LIST, path, .names = names}, error) ? g_strv_builder_end(names) : NULL;
}

bool reach_write(Reach *reach, const char *path, GBytes *content, bool is_folder, GError **error)
{
    return perform(reach, &(ReachCall){TREE_WRITE, path, content, is_folder}, error);
}

bool reach_make(Reach *reach, const char *path, GError **error)
{
    return perform(reach, &(ReachCall){TREE_MKDIR, path}, error);
}
