/* A backup: one moment of the database, the ledger file written from it, and then the problem versions, which never
 * change and are on disk before the database names them. */
#include "grader/audit/backup.h"

#include <fcntl.h>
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
static bool copy_versions(const NewState *backup, const char *store, GHashTable *wanted, GError **error)
{
    g_autofree char *from = g_build_filename(backup->origin, store, NULL);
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
        if (!new_state_check_going(backup, error) || !copy_entry(from, to, *name, error))
            return false;
    }
    return true;
}

static gint64 ledger_file_size(const char *state)
{
    g_autofree char *path = g_build_filename(state, STORE_LEDGER, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}

/* fsck leaves these out, as a cache. But the copy holds only those that its waiting runs need. */
static void check_fetched(NewState *backup)
{
    g_autofree char *store = g_build_filename(backup->stage, STORE_FETCHED, NULL);
    g_auto(GStrv) names = file_list(store, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(store, *name, NULL);
        g_autoptr(GError) damage = NULL;
        if (seal_is_written(folder) && !seal_check(folder, *name, NULL, &damage))
            new_state_report_fault(backup, damage->message);
    }
}

bool backup_fill(NewState *backup, GError **error)
{
    g_autoptr(Db) source = store_open_read_only(backup->origin, error);
    if (!source)
        return false;
    db_stop_when(source, backup->findings->stop);
    gint64 size_before = ledger_file_size(backup->origin);
    g_autoptr(Db) copy = store_copy(source, backup->stage, error);
    if (!copy)
        return false;

    /* The copy's own file is written from its table, so only the original's can show that commits are missing. */
    g_autoptr(GError) loss = NULL;
    if (!ledger_check_nothing_lost(copy, backup->origin, size_before, &loss))
        new_state_report_fault(backup, loss->message);
    /* A grader on the copy is another grader, so it will not overwrite the original's newer replica. */
    store_set_counter(copy, COUNTER_GRADER, 0);
    if (!db_commit(copy, error))
        return false;
    Ledger *ledger = ledger_open(copy, backup->stage, error);
    if (!ledger)
        return false;
    ledger_close(ledger);

    g_autoptr(GHashTable) in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store_versions_in_use(copy, in_use);
    if (!db_check(copy, error))
        return false;
    if (!copy_versions(backup, STORE_PROBLEMS, NULL, error))
        return false;
    if (!copy_versions(backup, STORE_PROBLEMS "/" HANDOUTS_FOLDER, NULL, error))
        return false;
    if (!copy_versions(backup, STORE_FETCHED, in_use, error))
        return false;
    check_fetched(backup);
    return true;
}

bool backup_make(const char *state, const char *destination, Findings *findings, GError **error)
{
    /* Before any folder is made. */
    Db *source = store_open_read_only(state, error);
    if (!source)
        return false;
    db_close(source);
    return new_state_make(&(NewState){"backup", state, backup_fill, NULL, findings}, destination, error);
}
