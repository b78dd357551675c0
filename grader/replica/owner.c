/* Reading and writing the database that says whose a replica is. */
#include "grader/replica/owner.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/db.h"

static bool remove_database(const char *path, GError **error)
{
    static const char *const SUFFIXES[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        g_autofree char *file = g_strconcat(path, SUFFIXES[i], NULL);
        if (!file_remove_tree(file, error))
            return false;
    }
    return true;
}

static bool check_owner(Db *db, const ReplicaOwner *owner, GError **error)
{
    gint64 grader = db_number(db, "SELECT grader FROM owner", "");
    gint64 epoch = db_number(db, "SELECT epoch FROM owner", "");
    if (!db_check(db, error))
        return false;
    if (grader && grader != owner->grader)
        return fail(error, ERROR_CONFLICT,
                    "It holds another grader's state, and is left as it is. Use that state with gradefs restore, or "
                    "set replica to a new place.");
    if (epoch > owner->epoch)
        return fail(error, ERROR_CONFLICT,
                    "A newer copy of this grader has written to it, so this state folder is out of date. Stop this "
                    "grader, or set replica to a new place.");
    return true;
}

bool owner_claim(const LitestreamSetup *setup, const ReplicaOwner *owner, const char *path, GError **error)
{
    if (!remove_database(path, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (!litestream_fetch(setup, PART_OWNER, path, &cause) && error_code(cause) != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_autoptr(Db) db = db_open(path, false, error);
    if (!db)
        return false;
    db_script(db, "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS owner (grader INTEGER, epoch INTEGER)");
    if (!check_owner(db, owner, error))
        return false;
    db_write(db, "DELETE FROM owner", "");
    db_write(db, "INSERT INTO owner VALUES (?, ?)", "ii", owner->grader, owner->epoch);
    return db_commit(db, error);
}
