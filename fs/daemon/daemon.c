/* Putting the grader's parts together, and taking them apart in the reverse order. */
#include "fs/daemon/daemon.h"

#include "fs/daemon/embedded_runners.h"
#include "fs/daemon/installer.h"
#include "fs/daemon/service.h"
#include "fs/daemon/site_listener.h"
#include "fs/fuse/door.h"
#include "fs/tree/local.h"
#include "fs/web/door.h"
#include "grader/certs/mutual_tls.h"
#include "grader/contest/clics.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/watch.h"
#include "grader/problem/snapshot.h"
#include "grader/replica/replica.h"
#include "grader/routes/routes.h"
#include "grader/store/store.h"
#include "runner/judge/judge.h"
#include "runner/sandbox/sandbox.h"
#if HAVE_OMEGAUP
#include "grader/omegaup/bridge.h"
#endif

#define LOG_FILE "gradefs.log"

typedef struct {
    const Settings *settings;
    char *mountpoint;
    Languages *languages;
    Core *core;
    Replica *replica;
    RunFiles *files;
    Installer *installer;
    Drafts *drafts;
    EmbeddedRunners *runners;
    struct Bridge *bridge;
    MutualTls *tls;
    HttpServer *server;
    HttpRoutes *routes;
    WebDoor *web;
    SiteListener *site;
    FuseDoor *door;
} Daemon;

/* The endings that pick a language, the usual one first. Its id is one, unless another language has taken that. */
static GStrv endings_of(const Language *language, GHashTable *by_extension)
{
    g_autoptr(GStrvBuilder) endings = g_strv_builder_new();
    bool has_one = false;
    for (GStrv ending = language->extensions; ending && *ending; ending++) {
        if (g_strcmp0(g_hash_table_lookup(by_extension, *ending), language->id) != 0)
            continue;
        g_strv_builder_add(endings, *ending);
        has_one = true;
    }
    if (!has_one && g_strcmp0(g_hash_table_lookup(by_extension, language->id), language->id) == 0)
        g_strv_builder_add(endings, language->id);
    return g_strv_builder_end(endings);
}

static json_t *describe_languages(const Languages *languages, GHashTable *by_extension)
{
    json_t *list = json_array();
    const GPtrArray *all = languages_all(languages);
    for (guint i = 0; i < all->len; i++) {
        const Language *language = all->pdata[i];
        g_auto(GStrv) endings = endings_of(language, by_extension);
        json_array_append_new(list, clics_language(language->id, language->name, (const char *const *)endings));
    }
    return list;
}

static bool open_core(Daemon *daemon, GError **error)
{
    daemon->languages = languages_load(daemon->settings, error);
    if (!daemon->languages)
        return false;
    g_autoptr(GHashTable) extensions = languages_by_extension(daemon->languages);
    daemon->core = core_open(daemon->settings, extensions, &SYSTEM_CLOCK, error);
    if (!daemon->core)
        return false;
    if (daemon->settings->replica) {
        daemon->replica = replica_start(daemon->core, error);
        if (!daemon->replica)
            return false;
    }
    g_autofree char *fetched = g_build_filename(daemon->settings->state, STORE_FETCHED, NULL);
    snapshot_adopt(fetched);
    core_set_languages(daemon->core, describe_languages(daemon->languages, extensions));
    daemon->files = run_files_new(daemon->core);
    daemon->installer = installer_new(daemon->core, daemon->languages, daemon->replica);
    PackageIntake packages = {daemon->installer, package_alias,  upload_begin,
                              upload_install,    upload_abandon, installer_warnings};
    Tree *local = local_tree_new(daemon->core, daemon->files, &packages);
    daemon->drafts = drafts_new(local, daemon->settings, core_tmp_folder(daemon->core));
    return true;
}

static bool name_setting(const char *setting, GError **error)
{
    g_prefix_error(error, "The setting %s names a folder that cannot be used. ", setting);
    return false;
}

static bool install_packages(Daemon *daemon, GError **error)
{
    const char *folder = daemon->settings->problems;
    if (folder && !installer_scan(daemon->installer, folder, error))
        return name_setting("problems", error);
    const char *contests = daemon->settings->contests;
    if (contests && !installer_scan_contests(daemon->installer, contests, error))
        return name_setting("contests", error);
    installer_wait(daemon->installer);
    return true;
}

static void rescan_packages(void *data)
{
    const Daemon *daemon = data;
    g_autoptr(GError) error = NULL;
    if (daemon->settings->problems && !installer_scan(daemon->installer, daemon->settings->problems, &error))
        g_warning("%s", error->message);
    g_clear_error(&error);
    if (daemon->settings->contests && !installer_scan_contests(daemon->installer, daemon->settings->contests, &error))
        g_warning("%s", error->message);
}

/* A machine that cannot isolate programs says so now, rather than through runners that keep dying. */
static bool start_runners(Daemon *daemon, GError **error)
{
    if (!daemon->settings->runners)
        return true;
    g_autoptr(Judge) trial = judge_new(daemon->settings, daemon->languages, error);
    g_auto(GStrv) ids = languages_available(daemon->languages);
    daemon->runners = trial ? embedded_runners_start(daemon->core, (const char *const *)ids, error) : NULL;
    return daemon->runners;
}

static bool open_bridge(Daemon *daemon, MutualTlsOptions *options, const HttpBridge **hooks, GError **error)
{
    if (!daemon->settings->omegaup_config)
        return true;
#if HAVE_OMEGAUP
    daemon->bridge = bridge_new(daemon->core, error);
    if (!daemon->bridge)
        return false;
    bridge_http_options(daemon->bridge, options);
    *hooks = bridge_hooks(daemon->bridge);
    return true;
#else
    return fail(error, ERROR_USAGE, "This gradefs has no bridge to omegaUp. Build it with -Domegaup=enabled.");
#endif
}

static bool bind_listeners(Daemon *daemon, const MutualTlsOptions *options, GError **error)
{
    daemon->tls = mutual_tls_open(options, daemon->settings, error);
    if (!daemon->tls)
        return false;
    daemon->server = http_server_new(daemon->core, HTTP_FOR_PROGRAMS, error);
    if (!daemon->server)
        return false;
    HttpTerms terms = mutual_tls_terms(daemon->tls);
    for (char **address = options->listen; *address; address++)
        if (!http_server_listen(daemon->server, *address, &terms, error))
            return false;
    return true;
}

static bool open_https(Daemon *daemon, GError **error)
{
    g_auto(MutualTlsOptions) options;
    mutual_tls_options_init(&options, daemon->settings);
    const HttpBridge *hooks = NULL;
    if (!open_bridge(daemon, &options, &hooks, error))
        return false;
    if (!*options.listen)
        return true;
    if (!bind_listeners(daemon, &options, error))
        return false;
    daemon->routes = http_routes_add(daemon->server, daemon->core, daemon->files, hooks);
    daemon->web = web_door_open(daemon->server, daemon->core, drafts_tree(daemon->drafts));
    if (!http_server_start(daemon->server, error))
        return false;
#if HAVE_OMEGAUP
    if (daemon->bridge)
        bridge_start(daemon->bridge);
#endif
    return true;
}

static bool open_site(Daemon *daemon, GError **error)
{
    if (!*daemon->settings->site)
        return true;
    daemon->site = site_listener_open(daemon->core, drafts_tree(daemon->drafts), error);
    return daemon->site;
}

/* Only a result that verdicts/ now shows. */
static void announce(gint64 run_id, void *data)
{
    const Daemon *daemon = data;
    g_autoptr(Run) run = core_run(daemon->core, run_id);
    g_auto(NameState) state = run ? core_name(daemon->core, run->owner, run->name) : (NameState){0};
    if (!run || state.run_id != run_id)
        return;
    const char *contest = run_contest(run);
    g_autofree char *top = contest ? tree_join("contests", contest) : g_strdup("");
    g_autofree char *name = tree_join(contest ? run->owner + strlen(contest) + 1 : run->owner, run->name);
    fuse_door_announce(daemon->door, top, name);
}

static bool open_mount(Daemon *daemon, Service *service, GError **error)
{
    if (!daemon->mountpoint)
        return true;
    daemon->door = fuse_door_open(daemon->mountpoint, daemon->drafts, daemon->settings, service_stop, service, error);
    if (daemon->door)
        core_subscribe(daemon->core, announce, daemon);
    return daemon->door;
}

static void take_apart(Daemon *daemon)
{
    if (daemon->core) {
        core_unsubscribe(daemon->core, announce, daemon);
        core_begin_stop(daemon->core);
    }
    g_clear_pointer(&daemon->runners, embedded_runners_stop);
    g_clear_pointer(&daemon->door, fuse_door_close);
    g_clear_pointer(&daemon->site, site_listener_close);
    g_clear_pointer(&daemon->server, http_server_free);
    g_clear_pointer(&daemon->tls, mutual_tls_free);
    g_clear_pointer(&daemon->routes, http_routes_free);
    g_clear_pointer(&daemon->web, web_door_close);
#if HAVE_OMEGAUP
    g_clear_pointer(&daemon->bridge, bridge_free);
#endif
    if (daemon->drafts)
        drafts_tree(daemon->drafts)->free(drafts_tree(daemon->drafts));
    g_clear_pointer(&daemon->installer, installer_free);
    g_clear_pointer(&daemon->files, run_files_free);
    g_clear_pointer(&daemon->replica, replica_stop);
    g_clear_pointer(&daemon->core, core_close);
    g_clear_pointer(&daemon->languages, languages_free);
}

static bool serve(Service *service, void *data, GError **error)
{
    Daemon *daemon = data;
    bool started = open_core(daemon, error) && install_packages(daemon, error) && open_https(daemon, error) &&
                   open_site(daemon, error) && start_runners(daemon, error) && open_mount(daemon, service, error);
    if (started) {
        g_message("gradefs " GRADEFS_VERSION " is ready, with its state in %s.", daemon->settings->state);
        service_loop(service, rescan_packages, daemon);
        g_message("Stopping.");
    }
    take_apart(daemon);
    return started;
}

bool daemon_check_outside(const char *mountpoint, const char *folder, const char *setting, GError **error)
{
    g_autofree char *inside = g_strconcat(mountpoint, "/", NULL), *path = g_strconcat(folder, "/", NULL);
    if (folder && g_str_has_prefix(path, inside))
        return fail(error, ERROR_USAGE, "The mount on %s would hide the %s folder, %s. Mount on an empty folder.",
                    mountpoint, setting, folder);
    return true;
}

bool daemon_run(const Settings *settings, const char *mountpoint, bool foreground, GError **error)
{
    g_autofree char *absolute = mountpoint ? g_canonicalize_filename(mountpoint, NULL) : NULL;
    if (absolute && !(daemon_check_outside(absolute, settings->state, "state", error) &&
                      daemon_check_outside(absolute, settings->replica, "replica", error) &&
                      daemon_check_outside(absolute, settings->problems, "problems", error) &&
                      daemon_check_outside(absolute, settings->contests, "contests", error) &&
                      daemon_check_outside(absolute, settings->cache, "cache", error) &&
                      daemon_check_outside(absolute, settings->certs, "certs", error)))
        return false;
    sandbox_claim_cgroup(settings);
    g_autofree char *log = foreground ? NULL : g_build_filename(settings->state, LOG_FILE, NULL);
    return service_run(log, settings, serve, &(Daemon){settings, absolute}, error);
}
