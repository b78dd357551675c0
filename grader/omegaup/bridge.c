/* Putting the bridge's parts together, and showing them to the HTTP routes, status and metrics. */
#include "grader/omegaup/bridge.h"

#include "grader/core/lookup.h"
#include "grader/core/status.h"
#include "grader/omegaup/folders.h"
#include "grader/omegaup/intake.h"
#include "grader/omegaup/writer.h"

struct Bridge {
    Site *site;
    Broadcaster *broadcaster;
    Loader *loader;
    Intake *intake;
    Writer *writer; /* once started */
    HttpBridge hooks;
    Reporter reporter;
    atomic_bool joined;
};

static void on_submit(void *data, gint64 id, GBytes *source, CoreDone done, void *done_data)
{
    intake_submit(((Bridge *)data)->intake, id, source, done, done_data);
}

static void on_wake(void *data)
{
    loader_sweep(((Bridge *)data)->loader);
}

static void on_broadcast(void *data, const json_t *envelope)
{
    broadcaster_forward(((Bridge *)data)->broadcaster, envelope);
}

static char *old_source(void *data, const char *guid)
{
    return folders_source_path(((Bridge *)data)->site->config, guid, NULL);
}

static char *old_resource(void *data, gint64 id, const char *filename)
{
    return folders_result_path(((Bridge *)data)->site->config, id, filename);
}

typedef void (*FigureVisit)(void *out, const char *key, const char *type, const char *help, gint64 value);

static void each_figure(Site *site, FigureVisit visit, void *out)
{
    visit(out, "loading", "gauge", "Runs in MySQL that are still to be queued.", site->loading);
    visit(out, "awaiting_problems", "gauge", "Runs whose problem is being fetched.", site->awaiting_problems);
    visit(out, "outbox", "gauge", "Results that are not in MySQL yet.", core_outbox_length(site->core));
    visit(out, "broadcasts_pending", "gauge", "Messages waiting for the broadcaster.", site->broadcasts_pending);
    visit(out, "broadcasts_dropped", "counter", "Messages that the broadcaster never took.", site->broadcasts_dropped);
}

static void add_member(void *object, const char *key, const char *type, const char *help, gint64 value)
{
    json_object_set_new(object, key, json_integer(value));
}

static void add_metric(void *text, const char *key, const char *type, const char *help, gint64 value)
{
    g_autofree char *name = g_strconcat("gradefs_omegaup_", key, g_str_equal(type, "counter") ? "_total" : "", NULL);
    metrics_append(text, name, type, help, value);
}

static json_t *troubles(Site *site)
{
    json_t *reasons = json_object();
    for (BridgePart part = 0; part < PART_COUNT; part++) {
        g_autofree char *trouble = site_trouble(site, part);
        if (trouble)
            json_object_set_new(reasons, PART_NAMES[part], json_text(trouble, -1));
    }
    return reasons;
}

static void report_status(json_t *status, void *site)
{
    json_t *section = json_object();
    each_figure(site, add_member, section);
    json_object_set_new(section, "troubles", troubles(site));
    json_object_set_new(status, "omegaup", section);
}

static void report_metrics(GString *text, void *site)
{
    g_autoptr(json_t) reasons = troubles(site);
    each_figure(site, add_metric, text);
    add_metric(text, "troubles", "gauge", "Parts of the bridge that are held up.", (gint64)json_object_size(reasons));
}

static void warn_of_gaps(const SiteConfig *config, const Settings *settings)
{
    if (!settings->certs && !settings->frontend_names[0] && !settings->admin_names[0])
        g_warning("omegaUp's certificates carry no role. Put the frontend's common name in frontend_names, and the "
                  "runners' in runner_names.");
    if (!config->broadcaster_url)
        g_warning("Grader.BroadcasterURL is not set, so nothing is broadcast.");
    if (config->use_s3)
        g_warning("Grader.UseS3 has no effect: sources and results are kept only in the runtime folders.");
}

Bridge *bridge_new(Core *core, GError **error)
{
    Site *site = site_new(core, error);
    if (!site)
        return NULL;
    Broadcaster *broadcaster = folders_prepare(site->config, error) ? broadcaster_new(site, error) : NULL;
    if (!broadcaster) {
        site_free(site);
        return NULL;
    }
    warn_of_gaps(site->config, core_settings(core));
    Bridge *bridge = g_new0(Bridge, 1);
    bridge->site = site;
    bridge->broadcaster = broadcaster;
    bridge->loader = loader_new(site, broadcaster);
    bridge->intake = intake_new(site, bridge->loader);
    bridge->hooks = (HttpBridge){on_submit, on_wake, on_broadcast, old_source, old_resource, bridge};
    bridge->reporter = (Reporter){report_status, report_metrics, site};
    core_add_reporter(core, &bridge->reporter);
    return bridge;
}

static GStrv old_addresses(const SiteConfig *config)
{
    GStrv addresses = g_new0(char *, 3);
    addresses[0] = g_strdup_printf("0.0.0.0:%d", config->frontend_port);
    if (config->runner_port != config->frontend_port)
        addresses[1] = g_strdup_printf("0.0.0.0:%d", config->runner_port);
    return addresses;
}

void bridge_http_options(const Bridge *bridge, MutualTlsOptions *options)
{
    const SiteConfig *config = bridge->site->config;
    if (!options->listen[0]) {
        g_strfreev(options->listen);
        options->listen = old_addresses(config);
    }
    if (!options->certificate) {
        options->certificate = g_strdup(config->cert_file);
        options->trust = g_strdup(config->cert_file);
        options->key = g_strdup(config->key_file);
    }
}

const HttpBridge *bridge_hooks(Bridge *bridge)
{
    return &bridge->hooks;
}

void bridge_start(Bridge *bridge)
{
    loader_start(bridge->loader);
    bridge->writer = writer_start(bridge->site, bridge->broadcaster, bridge->loader);
}

static void *join_threads(void *data)
{
    Bridge *bridge = data;
    writer_join(bridge->writer);
    loader_join(bridge->loader);
    bridge->joined = true;
    return NULL;
}

/* The threads may be waiting for the core, so it goes on turning until they have ended. */
static void stop_threads(Bridge *bridge)
{
    GThread *joiner = g_thread_new("bridge-stop", join_threads, bridge);
    while (!bridge->joined) {
        core_step(bridge->site->core);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    g_thread_join(joiner);
    writer_free(bridge->writer);
}

void bridge_free(Bridge *bridge)
{
    site_stop(bridge->site);
    if (bridge->writer)
        stop_threads(bridge);
    core_remove_reporter(bridge->site->core, &bridge->reporter);
    intake_free(bridge->intake);
    loader_free(bridge->loader);
    broadcaster_free(bridge->broadcaster);
    site_free(bridge->site);
    g_free(bridge);
}
