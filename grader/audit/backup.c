/* A backup: one moment of the database, the ledger file written from it, and then the problem versions, which never
 * change and are on disk before the database names them.
 *
 * It is made in a stage: a hidden folder beside the destination, locked for as long as its maker lives. It is checked
 * there, and only then renamed. A stage that nobody has locked was left by a backup that was killed. */
#include "grader/audit/backup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/cache/seal.h"
#include "grader/problem/handout.h"
#include "grader/problem/problem.h"
#include "grader/store/atomic.h"
#include "grader/store/ledger.h"
#include "grader/store/records.h"
#include "grader/store/store.h"

#define STAGE_MARK ".gradefs-backup-"

typedef struct {
    const char *state;
    const char *stage;
    Findings *findings;
} Backup;

static bool check_going(const Backup *backup, GError **error)
{
    if (backup->findings->stop && *backup->findings->stop)
        return fail(error, ERROR_CANCELLED, "The backup was interrupted.");
    return true;
}

static bool copy_file(int from, const char *to, mode_t mode, GError **error)
{
    g_auto(Fd) out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (out < 0)
        return fail_errno(error, "Cannot write %s", to);
    ssize_t count = 1;
    while (count > 0)
        count = TEMP_FAILURE_RETRY(sendfile(out, from, NULL, GIB));
    if (count < 0)
        return fail_errno(error, "Cannot write %s", to);
    return true;
}

/* Copies the file or folder `name` from one folder into another. */
static bool copy_entry(const char *from_folder, const char *to_folder, const char *name, GError **error)
{
    g_autofree char *from = g_build_filename(from_folder, name, NULL), *to = g_build_filename(to_folder, name, NULL);
    g_auto(Fd) in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    if (in < 0 || fstat(in, &info) != 0)
        return fail_errno(error, "Cannot read %s", from);
    if (!S_ISDIR(info.st_mode))
        return copy_file(in, to, info.st_mode & ACCESSPERMS, error);
    if (mkdir(to, (info.st_mode & ACCESSPERMS) | S_IRWXU) != 0)
        return fail_errno(error, "Cannot make the folder %s", to);
    g_auto(GStrv) names = file_list(from, error);
    for (char **inner = names; inner && *inner; inner++)
        if (!copy_entry(from, to, *inner, error))
            return false;
    return names != NULL;
}

/* Those of one of the state's folders of versions; with `wanted`, only the ones in that set. */
static bool copy_versions(const Backup *backup, const char *store, GHashTable *wanted, GError **error)
{
    g_autofree char *from = g_build_filename(backup->state, store, NULL);
    g_autofree char *to = g_build_filename(backup->stage, store, NULL);
    if (!g_str_equal(store, STORE_PROBLEMS) && !g_file_test(from, G_FILE_TEST_IS_DIR))
        return true;
    if (!atomic_make_folder(to, 0700, error))
        return false;
    g_auto(GStrv) names = file_list(from, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        if (!problem_is_version(*name) || (wanted && !g_hash_table_contains(wanted, *name)))
            continue;
        if (!check_going(backup, error) || !copy_entry(from, to, *name, error))
            return false;
    }
    return true;
}

/* Passes a finding on, in the name of the original: the stage will soon be gone. */
static void report_finding(const char *sentence, bool is_fault, void *data)
{
    const Backup *backup = data;
    g_autoptr(GString) text = g_string_new(sentence);
    g_string_replace(text, backup->stage, backup->state, 0);
    backup->findings->faults += is_fault;
    backup->findings->report(text->str, is_fault, backup->findings->data);
}

static gint64 ledger_file_size(const char *state)
{
    g_autofree char *path = g_build_filename(state, STORE_LEDGER, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}

static bool fill(Backup *backup, Db *source, GError **error)
{
    gint64 size_before = ledger_file_size(backup->state);
    g_autoptr(Db) copy = store_copy(source, backup->stage, error);
    if (!copy)
        return false;

    /* The copy's own file is written from its table, so only the original's can show that commits are missing. */
    g_autoptr(GError) loss = NULL;
    if (!ledger_check_nothing_lost(copy, backup->state, size_before, &loss))
        report_finding(loss->message, true, backup);
    Ledger *ledger = ledger_open(copy, backup->stage, error);
    if (!ledger)
        return false;
    backup->findings->lines = ledger_seq(ledger);
    ledger_close(ledger);

    g_autoptr(GHashTable) in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store_versions_in_use(copy, in_use);
    if (!db_check(copy, error))
        return false;
    if (!copy_versions(backup, STORE_PROBLEMS, NULL, error))
        return false;
    if (!copy_versions(backup, STORE_PROBLEMS "/" HANDOUTS_FOLDER, NULL, error))
        return false;
    return copy_versions(backup, STORE_FETCHED, in_use, error);
}

/* fsck leaves these out, as a cache. But the copy holds only those that its waiting runs need. */
static void check_fetched(Backup *backup)
{
    g_autofree char *store = g_build_filename(backup->stage, STORE_FETCHED, NULL);
    g_auto(GStrv) names = file_list(store, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(store, *name, NULL);
        g_autoptr(GError) damage = NULL;
        if (seal_is_written(folder) && !seal_check(folder, *name, NULL, &damage))
            report_finding(damage->message, true, backup);
    }
}

static bool fill_and_check(Backup *backup, Db *source, GError **error)
{
    if (!fill(backup, source, error))
        return false;
    if (!atomic_sync_tree(backup->stage, error))
        return false;
    Findings of_copy = {.report = report_finding, .data = backup, .stop = backup->findings->stop};
    if (!check_state(backup->stage, &of_copy, error))
        return false;
    check_fetched(backup);
    return check_going(backup, error);
}

static bool is_vacant(const char *destination)
{
    g_auto(GStrv) names = file_list(destination, NULL);
    return names ? !*names : !g_file_test(destination, G_FILE_TEST_EXISTS);
}

/* The descriptor that holds the stage's lock, or -1. */
static int lock_stage(const char *stage)
{
    g_auto(Fd) fd = open(stage, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0)
        return -1;
    return g_steal_fd(&fd);
}

static void remove_abandoned_stages(const char *parent)
{
    g_auto(GStrv) names = file_list(parent, NULL);
    for (char **name = names; name && *name; name++) {
        if (!g_pattern_match_simple(".*" STAGE_MARK "??????", *name))
            continue;
        g_autofree char *stage = g_build_filename(parent, *name, NULL);
        /* An empty one may be new, and about to be locked. */
        if (is_vacant(stage))
            continue;
        g_auto(Fd) lock = lock_stage(stage);
        if (lock >= 0)
            atomic_discard(stage);
    }
}

static char *make_stage(const char *destination, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(destination), *name = g_path_get_basename(destination);
    if (!atomic_make_folder(parent, 0777, error))
        return NULL;
    remove_abandoned_stages(parent);
    g_autofree char *stage = g_strdup_printf("%s/.%.200s" STAGE_MARK "XXXXXX", parent, name);
    if (!g_mkdtemp(stage)) {
        fail_errno(error, "Cannot make a folder in %s", parent);
        return NULL;
    }
    return g_steal_pointer(&stage);
}

/* A damaged copy may be the only one that there will be, so it is kept, but not under the name of a good one. */
static bool publish(const Backup *backup, const char *target, GError **error)
{
    if (!backup->findings->faults)
        return atomic_publish(backup->stage, target, error);
    g_autofree char *aside = g_strconcat(target, ".damaged", NULL);
    if (!is_vacant(aside)) {
        g_warning("No backup was made: the copy is damaged, and %s exists already.", aside);
        atomic_discard(backup->stage);
        return true;
    }
    if (!atomic_publish(backup->stage, aside, error))
        return false;
    g_warning("No backup was made: the copy is damaged. It is kept as %s.", aside);
    return true;
}

bool backup_make(const char *state, const char *destination, Findings *findings, GError **error)
{
    g_autoptr(Db) source = store_open_read_only(state, error);
    if (!source)
        return false;
    db_stop_when(source, findings->stop);
    g_autofree char *target = g_canonicalize_filename(destination, NULL);
    if (!is_vacant(target))
        return fail(error, ERROR_INVALID, "%s exists already, and a backup replaces nothing. Give a new name.", target);
    g_autofree char *stage = make_stage(target, error);
    if (!stage)
        return false;

    Backup backup = {state, stage, findings};
    g_auto(Fd) lock = lock_stage(stage);
    if (lock < 0)
        fail_errno(error, "Cannot lock %s", stage);
    else if (fill_and_check(&backup, source, error))
        return publish(&backup, target, error);
    atomic_discard(stage);
    return false;
}
