/* From a package, in the problems folder or uploaded, to a problem's current version. */
#include "fs/daemon/installer.h"

#include <unistd.h>

#include "grader/base/digest.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/core/submit.h"
#include "grader/store/store.h"
#include "runner/prepare/prepare.h"

struct Installer {
    Core *core;
    const Languages *languages;
    GThreadPool *thread;
    unsigned pending;
};

struct Upload {
    Installer *installer;
    char *name, *alias;
    Drop *drop;
    char *path;      /* in the problems folder; or else */
    GBytes *archive; /* what was uploaded */
    Problem *version;
    GError *error;
    CoreDone done;
    void *data;
};

char *package_alias(const char *name)
{
    static const char *const SUFFIXES[] = {".zip", ".tar.gz", ".tgz"};
    g_autofree char *plain = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(plain, SUFFIXES[i]))
            return g_strndup(name, strlen(name) - strlen(SUFFIXES[i]));
    return NULL;
}

static Upload *upload_new(Installer *installer, const char *name, const char *alias)
{
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){installer, g_strdup(name), g_strdup(alias), drop_open(installer->core, "", name)};
    core_upload_begin(installer->core, alias);
    return upload;
}

static void upload_free(Upload *upload)
{
    core_upload_end(upload->installer->core, upload->alias);
    g_clear_pointer(&upload->archive, g_bytes_unref);
    g_clear_pointer(&upload->version, problem_unref);
    g_clear_error(&upload->error);
    g_free(upload->name);
    g_free(upload->alias);
    g_free(upload->path);
    g_free(upload);
}

Upload *upload_begin(Installer *installer, const char *name, GError **error)
{
    g_autofree char *alias = package_alias(name), *shown = text_visible(name, -1);
    if (!alias)
        fail(error, ERROR_INVALID, "%s is not named like a package. Name it ALIAS.zip or ALIAS.tar.gz.", shown);
    else if (request_check_alias(alias, error) && core_has_room(installer->core, error))
        return upload_new(installer, name, alias);
    return NULL;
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
    if (error)
        g_warning("The problem \"%s\" is not installed. %s", upload->alias, error->message);
    else
        g_debug("The problem \"%s\" is read.", upload->alias);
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
    if (upload->version)
        core_install(upload->installer->core, upload->alias, upload->name, upload->version, !upload->archive, installed,
                     upload);
    else
        installed(0, upload->error, upload);
}

static bool save_archive(Upload *upload)
{
    g_autofree char *name = g_strconcat(digest_random(8).hex, upload->name + strlen(upload->alias), NULL);
    upload->path = g_build_filename(core_tmp_folder(upload->installer->core), name, NULL);
    size_t size = 0;
    const char *data = g_bytes_get_data(upload->archive, &size);
    return g_file_set_contents_full(upload->path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, &upload->error);
}

/* On the installer's thread. */
static void prepare(void *data, void *context)
{
    Upload *upload = data;
    Installer *installer = context;
    const Settings *settings = core_settings(installer->core);
    g_autofree char *store = g_build_filename(settings->state, STORE_PROBLEMS, NULL);
    if (request_check_alias(upload->alias, &upload->error) && (!upload->archive || save_archive(upload)))
        upload->version =
            prepare_problem(upload->path, upload->name, settings, installer->languages, store, &upload->error);
    g_autoptr(GError) error = NULL;
    if (upload->archive && upload->path && !file_remove_tree(upload->path, &error))
        g_warning("%s", error->message);
    core_post(installer->core, prepared, upload);
}

static void hand_in(Upload *upload)
{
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

static bool is_package(const char *folder)
{
    static const char *const SIGNS[] = {"cases", "problem.yaml", "settings.json", "testplan"};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++) {
        g_autofree char *path = g_build_filename(folder, SIGNS[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static void hand_in_path(Installer *installer, const char *path, const char *alias)
{
    g_autofree char *name = g_path_get_basename(path);
    Upload *upload = upload_new(installer, name, alias ? alias : name);
    upload->path = g_strdup(path);
    hand_in(upload);
}

/* Returns how many there are. */
static guint hand_in_members(Installer *installer, const char *folder, GStrv names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *alias = g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(*name) : package_alias(*name);
        if (!alias || **name == '.' || g_str_equal(*name, "__MACOSX"))
            continue;
        if (g_hash_table_add(seen, g_strdup(alias)))
            hand_in_path(installer, path, alias);
        else
            g_warning("%s is left out: the folder has another package named \"%s\".", path, alias);
    }
    return g_hash_table_size(seen);
}

static bool has_case(GStrv names)
{
    while (*names && !g_str_has_suffix(*names, ".in"))
        names++;
    return *names;
}

/* The folder may itself be one problem. */
bool installer_scan(Installer *installer, const char *folder, GError **error)
{
    g_auto(GStrv) names = file_list(folder, error);
    if (names && (is_package(folder) || (!hand_in_members(installer, folder, names) && has_case(names))))
        hand_in_path(installer, folder, NULL);
    return names;
}

Installer *installer_new(Core *core, const Languages *languages)
{
    Installer *installer = g_new(Installer, 1);
    *installer = (Installer){core, languages, g_thread_pool_new(prepare, installer, 1, FALSE, NULL)};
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
