/* From a package, in a folder of them or uploaded, to a problem's current version or a contest. */
#include "fs/daemon/installer.h"

#include <unistd.h>

#include "fs/daemon/contest_package.h"
#include "grader/base/digest.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/problem/collection.h"
#include "grader/store/atomic.h"
#include "grader/store/store.h"
#include "runner/prepare/prepare.h"

struct Installer {
    Core *core;
    const Languages *languages;
    Replica *replica; /* may be NULL */
    GThreadPool *thread;
    unsigned pending;
};

struct Upload {
    Installer *installer;
    char *name, *alias;
    Drop *drop;
    UploadKind kind;
    const char *by;      /* who uploaded it; interned */
    char *path;          /* in the problems folder; or else */
    GBytes *archive;     /* what was uploaded */
    gint64 earlier_time; /* the time limit of the version that it replaces, in microseconds; or 0 */
    Problem *version;
    ReadyContest *contest;
    GError *error;
    CoreDone done;
    void *data;
};

static Upload *upload_new(Installer *installer, UploadKind kind, const char *name, const char *alias)
{
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){installer, g_strdup(name), g_strdup(alias), drop_open(installer->core, "", name), kind};
    if (kind == UPLOAD_PROBLEM)
        core_upload_begin(installer->core, alias);
    return upload;
}

static void upload_free(Upload *upload)
{
    if (upload->kind == UPLOAD_PROBLEM)
        core_upload_end(upload->installer->core, upload->alias);
    g_clear_pointer(&upload->archive, g_bytes_unref);
    g_clear_pointer(&upload->version, problem_unref);
    g_clear_error(&upload->error);
    g_free(upload->name);
    g_free(upload->alias);
    g_free(upload->path);
    g_free(upload);
}

Upload *upload_begin(Installer *installer, UploadKind kind, const char *name, const Caller *caller, GError **error)
{
    g_autofree char *alias = package_alias(name), *shown = text_visible(name, -1);
    if (!alias) {
        fail(error, ERROR_INVALID, "%s is not named like a package. Name it ALIAS.zip or ALIAS.tar.gz.", shown);
        return NULL;
    }
    bool is_named_well = kind == UPLOAD_CONTEST ? contest_check_id(alias, error) : request_check_alias(alias, error);
    if (!is_named_well || !core_has_room(installer->core, error))
        return NULL;
    Upload *upload = upload_new(installer, kind, name, alias);
    upload->by = caller->name;
    return upload;
}

void upload_abandon(Upload *upload, const GError *fault)
{
    if (fault)
        drop_refuse(upload->drop, fault, NULL, NULL);
    else
        drop_cancel(upload->drop);
    upload_free(upload);
}

static void ended(gint64 no_run, const GError *error, void *data)
{
    Upload *upload = data;
    const char *what = upload->kind == UPLOAD_CONTEST ? "contest" : "problem";
    if (error)
        g_warning("The %s \"%s\" is not installed. %s", what, upload->alias, error->message);
    else
        g_debug("The %s \"%s\" is read.", what, upload->alias);
    CoreDone done = upload->done;
    data = upload->data;
    upload->installer->pending--;
    upload_free(upload);
    if (done)
        done(0, error, data);
}

static void installed(gint64 no_run, const GError *error, void *data)
{
    Upload *upload = data;
    if (error) {
        drop_refuse(upload->drop, error, ended, upload);
        return;
    }
    drop_cancel(upload->drop);
    ended(0, NULL, upload);
}

static void prepared(void *data)
{
    Upload *upload = data;
    Core *core = upload->installer->core;
    if (upload->contest)
        core_install_contest(core, g_steal_pointer(&upload->contest), upload->name, upload->by, installed, upload);
    else if (upload->version)
        core_install(core, upload->alias, upload->name, upload->version, !upload->archive, installed, upload);
    else
        installed(0, upload->error, upload);
}

static bool save_archive(Upload *upload, GError **error)
{
    g_autofree char *name = g_strconcat(digest_random(8).hex, upload->name + strlen(upload->alias), NULL);
    upload->path = g_build_filename(core_tmp_folder(upload->installer->core), name, NULL);
    size_t size = 0;
    const char *data = g_bytes_get_data(upload->archive, &size);
    return g_file_set_contents_full(upload->path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* A version does not hold its package's warnings, as two packages can give one version. They are kept beside it. */
static char *warnings_path(const Installer *installer, const char *alias, const char *version)
{
    g_autofree char *both = g_strconcat(version, alias, NULL);
    Digest name = digest_sha256(both, strlen(both));
    return g_build_filename(core_settings(installer->core)->state, STORE_PROBLEMS, STORE_WARNINGS, name.hex, NULL);
}

char *installer_warnings(const Installer *installer, const char *alias, const char *version)
{
    g_autofree char *path = warnings_path(installer, alias, version);
    char *lines = NULL;
    return g_file_get_contents(path, &lines, NULL, NULL) ? lines : g_strdup("");
}

static bool save_warnings(const Upload *upload, const Problem *version, const GPtrArray *warnings, GError **error)
{
    g_autofree char *path = warnings_path(upload->installer, upload->alias, version->version);
    if (warnings->len == 0)
        return file_remove_tree(path, error);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < warnings->len; i++)
        g_string_append_printf(lines, "WARNING %s\n", (char *)warnings->pdata[i]);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!atomic_make_folder(folder, 0755, error))
        return false;
    return atomic_write(path, lines->str, lines->len, 0644, error);
}

static Problem *make_version(Upload *upload, GError **error)
{
    const Languages *languages = upload->installer->languages;
    const Settings *settings = core_settings(upload->installer->core);
    if (!request_check_alias(upload->alias, error))
        return NULL;
    if (upload->archive && !save_archive(upload, error))
        return NULL;
    g_autofree char *store = g_build_filename(settings->state, STORE_PROBLEMS, NULL);
    g_autoptr(Package) package = prepare_open(upload->path, upload->name, settings, languages, store, error);
    if (!package)
        return NULL;
    package->earlier_time = upload->earlier_time;
    g_autoptr(Problem) version = prepare_package(package, upload->name, languages, store, error);
    if (!version || !save_warnings(upload, version, package->warnings, error))
        return NULL;
    return g_steal_pointer(&version);
}

/* On the installer's thread. */
static void prepare(void *data, void *context)
{
    Upload *upload = data;
    Installer *installer = context;
    ContestSource source = {upload->alias, upload->path, upload->archive};
    if (upload->kind == UPLOAD_CONTEST)
        upload->contest = contest_package_read(installer->core, installer->languages, &source, &upload->error);
    else
        upload->version = make_version(upload, &upload->error);
    g_autoptr(GError) error = NULL;
    if (upload->archive && upload->path && !file_remove_tree(upload->path, &error))
        g_warning("%s", error->message);
    if (installer->replica)
        replica_note_problems(installer->replica);
    core_post(installer->core, prepared, upload);
}

static void hand_in(Upload *upload)
{
    Core *core = upload->installer->core;
    g_autofree char *current = core_problem_version(core, upload->alias);
    g_autoptr(Problem) earlier = current ? core_problem(core, current, NULL) : NULL;
    upload->earlier_time = earlier ? earlier->limits.time : 0;

    upload->installer->pending++;
    g_autoptr(GError) error = NULL;
    if (!g_thread_pool_push(upload->installer->thread, upload, &error))
        g_error("%s", error->message);
}

void upload_install(Upload *upload, GBytes *archive, CoreDone done, void *data)
{
    upload->archive = g_bytes_ref(archive);
    upload->done = done;
    upload->data = data;
    hand_in(upload);
}

static void hand_in_all(Installer *installer, const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        const CollectionEntry *entry = entries->pdata[i];
        g_autofree char *whole = g_canonicalize_filename(entry->path, NULL);
        Upload *upload = upload_new(installer, UPLOAD_PROBLEM, base_name(whole), entry->alias);
        upload->path = g_strdup(entry->path);
        hand_in(upload);
    }
}

/* A folder that is slow to list, on another thread. Submissions to whatever it may hold wait meanwhile. */
typedef struct {
    Installer *installer;
    char *folder;
    GHashTable *extensions;
    GPtrArray *candidates, *entries;
    GError *error;
} SlowScan;

static void list_slowly(void *data)
{
    SlowScan *scan = data;
    const Settings *settings = core_settings(scan->installer->core);
    scan->entries = collection_list(scan->folder, settings, scan->extensions, &scan->error);
}

static void is_listed(void *data)
{
    g_autofree SlowScan *scan = data;
    if (scan->entries)
        hand_in_all(scan->installer, scan->entries);
    else
        g_warning("%s", scan->error->message);
    for (guint i = 0; i < scan->candidates->len; i++)
        core_upload_end(scan->installer->core, ((CollectionEntry *)scan->candidates->pdata[i])->alias);
    scan->installer->pending--;
    g_clear_pointer(&scan->entries, g_ptr_array_unref);
    g_ptr_array_unref(scan->candidates);
    g_hash_table_unref(scan->extensions);
    g_clear_error(&scan->error);
    g_free(scan->folder);
}

bool installer_scan(Installer *installer, const char *folder, GError **error)
{
    const Settings *settings = core_settings(installer->core);
    g_autoptr(GHashTable) extensions = languages_by_extension(installer->languages);
    GPtrArray *candidates = collection_candidates(folder, settings, extensions);
    if (candidates) {
        for (guint i = 0; i < candidates->len; i++)
            core_upload_begin(installer->core, ((CollectionEntry *)candidates->pdata[i])->alias);
        SlowScan *scan = g_new(SlowScan, 1);
        *scan = (SlowScan){installer, g_strdup(folder), g_hash_table_ref(extensions), candidates};
        installer->pending++;
        core_offload(installer->core, list_slowly, is_listed, scan);
        return true;
    }
    g_autoptr(GPtrArray) entries = collection_list(folder, settings, extensions, error);
    if (!entries)
        return false;
    hand_in_all(installer, entries);
    return true;
}

bool installer_scan_contests(Installer *installer, const char *folder, GError **error)
{
    g_autoptr(GTree) found = contest_packages_list(folder, error);
    if (!found)
        return false;
    for (GTreeNode *node = g_tree_node_first(found); node; node = g_tree_node_next(node)) {
        g_autofree char *whole = g_canonicalize_filename(g_tree_node_value(node), NULL);
        Upload *upload = upload_new(installer, UPLOAD_CONTEST, base_name(whole), g_tree_node_key(node));
        upload->path = g_steal_pointer(&whole);
        hand_in(upload);
    }
    return true;
}

Installer *installer_new(Core *core, const Languages *languages, Replica *replica)
{
    Installer *installer = g_new(Installer, 1);
    *installer = (Installer){core, languages, replica, g_thread_pool_new(prepare, installer, 1, FALSE, NULL)};
    return installer;
}

void installer_wait(Installer *installer)
{
    while (installer->pending)
        g_main_context_iteration(NULL, TRUE);
}

void installer_free(Installer *installer)
{
    installer_wait(installer);
    g_thread_pool_free(installer->thread, FALSE, TRUE);
    g_free(installer);
}
