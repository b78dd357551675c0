/* A backup: one moment of the database, the ledger file written from it, and then the problem versions, which never
 * change and are on disk before the database names them. */
#include "grader/audit/backup.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/problem.h"
#include "grader/store/atomic.h"
#include "grader/store/ledger.h"
#include "grader/store/records.h"
#include "grader/store/store.h"

static bool copy_file(int from, const char *to, mode_t mode, GError **error)
{
    g_auto(Fd) out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    ssize_t count = out < 0 ? -1 : 1;
    while (count > 0)
        count = TEMP_FAILURE_RETRY(sendfile(out, from, NULL, GIB));
    return count == 0 || fail_errno(error, "Cannot write %s", to);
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
static bool copy_versions(const char *state, const char *stage, const char *store, GHashTable *wanted, GError **error)
{
    g_autofree char *from = g_build_filename(state, store, NULL), *to = g_build_filename(stage, store, NULL);
    if (wanted && !g_file_test(from, G_FILE_TEST_IS_DIR))
        return true;
    g_auto(GStrv) names = atomic_make_folder(to, 0700, error) ? file_list(from, error) : NULL;
    for (char **name = names; name && *name; name++)
        if (problem_is_version(*name) && (!wanted || g_hash_table_contains(wanted, *name)) &&
            !copy_entry(from, to, *name, error))
            return false;
    return names != NULL;
}

static bool fill(Db *source, const char *state, const char *stage, gint64 *lines, GError **error)
{
    g_autoptr(Db) copy = store_copy(source, stage, error);
    Ledger *ledger = copy ? ledger_open(copy, stage, error) : NULL;
    if (!ledger)
        return false;
    *lines = ledger_seq(ledger);
    ledger_close(ledger);
    g_autoptr(GHashTable) in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store_versions_in_use(copy, in_use);
    return db_check(copy, error) && copy_versions(state, stage, STORE_PROBLEMS, NULL, error) &&
           copy_versions(state, stage, STORE_FETCHED, in_use, error);
}

static bool check_vacant(const char *destination, GError **error)
{
    g_auto(GStrv) names = file_list(destination, NULL);
    return (names ? !*names : !g_file_test(destination, G_FILE_TEST_EXISTS)) ||
           fail(error, ERROR_INVALID, "%s exists already, and a backup replaces nothing. Give a new name.",
                destination);
}

static char *make_stage(const char *destination, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(destination), *name = g_path_get_basename(destination);
    g_autofree char *stage = g_strdup_printf("%s/.%.200s.XXXXXX", parent, name);
    if (atomic_make_folder(parent, 0777, error) &&
        (g_mkdtemp(stage) || fail_errno(error, "Cannot make a folder in %s", parent)))
        return g_steal_pointer(&stage);
    return NULL;
}

bool backup_make(const char *state, const char *destination, gint64 *lines, GError **error)
{
    g_autofree char *target = g_canonicalize_filename(destination, NULL);
    g_autoptr(Db) source = store_open_read_only(state, error);
    g_autofree char *stage = source && check_vacant(target, error) ? make_stage(target, error) : NULL;
    if (!stage)
        return false;
    if (fill(source, state, stage, lines, error) && atomic_sync_tree(stage, error))
        return atomic_publish(stage, target, error);
    atomic_discard(stage);
    return false;
}
