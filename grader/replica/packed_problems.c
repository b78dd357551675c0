/* Folders as rows, and back. */
#include "grader/replica/packed_problems.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/handout.h"
#include "grader/store/store.h"

#define ROW_SIZE MIB

/* A folder is in the log, in the database and in Litestream's local files, all at once. */
#define COPIES 3

/* Paths start below problems/. A folder has one row, and a file one for each ROW_SIZE bytes, in order. */
#define SCHEMA                                                                                                         \
    "CREATE TABLE IF NOT EXISTS folders (name TEXT PRIMARY KEY, changed_at INTEGER NOT NULL);"                         \
    "CREATE TABLE IF NOT EXISTS files (folder TEXT NOT NULL, path TEXT NOT NULL, mode INTEGER NOT NULL, data BLOB);"   \
    "CREATE INDEX IF NOT EXISTS files_by_folder ON files (folder)"

/* Folders of small files that come and go. Without the second, the same package might get other derived limits. */
static const char *const NOTES[] = {STORE_WARNINGS, STORE_PREPARED, NULL};

typedef struct {
    Db *db;
    const char *store, *folder;
} FolderPacking;

Db *packed_problems_open(const char *path, GError **error)
{
    g_autoptr(Db) db = db_open(path, false, error);
    if (!db)
        return NULL;
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0;" SCHEMA);
    return db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

static void add_row(const FolderPacking *packing, const char *path, mode_t mode, GBytes *data)
{
    db_write(packing->db, "INSERT INTO files VALUES (?, ?, ?, ?)", "ssnb", packing->folder, path, (int)mode, data);
}

static bool pack_file(const FolderPacking *packing, const char *path, int fd, const struct stat *info, GError **error)
{
    for (gint64 start = 0; start == 0 || start < info->st_size; start += ROW_SIZE) {
        g_autoptr(GBytes) data = fd_read_range(fd, start, ROW_SIZE, error);
        if (!data)
            return false;
        add_row(packing, path, info->st_mode, data);
    }
    return true;
}

static bool pack_entry(const FolderPacking *packing, const char *path, GError **error)
{
    g_autofree char *whole = g_build_filename(packing->store, path, NULL);
    g_auto(Fd) fd = open(whole, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return fail_errno(error, "Cannot read %s", whole);
    if (!S_ISDIR(info.st_mode))
        return pack_file(packing, path, fd, &info, error);
    add_row(packing, path, info.st_mode, NULL);
    g_auto(GStrv) names = file_list(whole, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        /* A note that is still being written. */
        if (g_strv_contains(NOTES, path) && **name == '.')
            continue;
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        if (!pack_entry(packing, inner, error))
            return false;
    }
    return true;
}

static bool check_room(const char *folder, GError **error)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return fail_errno(error, "Cannot measure the disk that holds %s", folder);
    if (disk.f_blocks && disk.f_bavail * disk.f_frsize < (guint64)(COPIES * file_tree_size(folder)))
        return fail(error, ERROR_NO_SPACE, "The grader's disk is too full to copy %s. Make room on it.", folder);
    return true;
}

static bool update_folder(Db *db, const char *store, const char *folder, GError **error)
{
    g_autofree char *whole = g_build_filename(store, folder, NULL);
    struct stat info;
    if (stat(whole, &info) != 0)
        return fail_errno(error, "Cannot read %s", whole);
    gint64 changed_at = info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    if (db_number(db, "SELECT count(*) FROM folders WHERE name = ? AND changed_at = ?", "si", folder, changed_at))
        return true;
    if (!check_room(whole, error))
        return false;

    db_write(db, "REPLACE INTO folders VALUES (?, ?)", "si", folder, changed_at);
    db_write(db, "DELETE FROM files WHERE folder = ?", "s", folder);
    if (pack_entry(&(FolderPacking){db, store, folder}, folder, error))
        return db_commit(db, error);
    db_rollback(db);
    return false;
}

/* Those in one folder below the store that are named by a hash. */
static bool update_folders(Db *db, const char *store, const char *parent, GError **error)
{
    g_autofree char *whole = g_build_filename(store, parent, NULL);
    if (!g_file_test(whole, G_FILE_TEST_IS_DIR))
        return true;
    g_auto(GStrv) names = file_list(whole, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        g_autofree char *folder = g_build_filename(parent, *name, NULL);
        if (problem_is_version(*name) && !update_folder(db, store, folder, error))
            return false;
    }
    return true;
}

bool packed_problems_update(Db *db, const char *state, GError **error)
{
    g_autofree char *store = g_build_filename(state, STORE_PROBLEMS, NULL);
    if (!update_folders(db, store, "", error) || !update_folders(db, store, HANDOUTS_FOLDER, error))
        return false;
    for (const char *const *notes = NOTES; *notes; notes++) {
        g_autofree char *whole = g_build_filename(store, *notes, NULL);
        if (g_file_test(whole, G_FILE_TEST_IS_DIR) && !update_folder(db, store, *notes, error))
            return false;
    }
    return db_check(db, error);
}

static bool unpack_row(Query *row, const char *store, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(query_text(row, 0), store);
    if (!g_str_has_prefix(path, store) || path[strlen(store)] != '/')
        return fail(error, ERROR_DAMAGED, "The replica is damaged: it has a file outside problems/. Restore a backup.");
    mode_t mode = (mode_t)sqlite3_column_int(row, 1);
    if (S_ISDIR(mode)) {
        if (g_mkdir_with_parents(path, 0755) != 0 || chmod(path, (mode & ACCESSPERMS) | S_IRWXU) != 0)
            return fail_errno(error, "Cannot make the folder %s", path);
        return true;
    }
    /* Its last row leaves it with its own mode, which may not let it be written. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && chmod(path, 0600) != 0)
        return fail_errno(error, "Cannot write %s", path);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "Cannot write %s", path);
    const void *data = sqlite3_column_blob(row, 2);
    if (!fd_write_all(fd, data, (size_t)sqlite3_column_bytes(row, 2)) || fchmod(fd, mode & ACCESSPERMS) != 0)
        return fail_errno(error, "Cannot write %s", path);
    return true;
}

bool packed_problems_unpack(const char *path, const char *state, GError **error)
{
    g_autofree char *store = g_build_filename(state, STORE_PROBLEMS, NULL);
    if (mkdir(store, 0700) != 0)
        return fail_errno(error, "Cannot make the folder %s", store);
    g_autoptr(Db) db = db_open(path, true, error);
    if (!db)
        return false;
    g_autoptr(Query) rows = db_query(db, "SELECT path, mode, data FROM files ORDER BY rowid", "");
    while (db_next(db, rows))
        if (!unpack_row(rows, store, error))
            return false;
    return db_check(db, error);
}
