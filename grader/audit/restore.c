/* Fetching a replica's parts or copying a backup, and then skipping the numbers that may have been used since. */
#include "grader/audit/restore.h"

#include "grader/audit/backup.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/replica/litestream.h"
#include "grader/replica/packed_problems.h"
#include "grader/store/store.h"

/* The problems come second. Should the grader still be running, they are then no older than the database. */
static bool fetch_replica(const NewState *new_state, GError **error)
{
    g_autofree char *work = g_build_filename(new_state->stage, STORE_REPLICATION, NULL);
    g_autofree char *database = g_build_filename(new_state->stage, STORE_DATABASE, NULL);
    g_autofree char *problems = g_build_filename(work, PART_PROBLEMS ".db", NULL);
    const LitestreamSetup setup = {new_state->origin, work, new_state->findings->stop};
    if (!litestream_fetch(&setup, PART_DATABASE, database, error))
        return false;
    if (!litestream_fetch(&setup, PART_PROBLEMS, problems, error))
        return false;
    if (!packed_problems_unpack(problems, new_state->stage, error))
        return false;
    return file_remove_tree(work, error);
}

static bool read_last_line(const char *state, Restore *restore, GError **error)
{
    g_autoptr(Db) db = store_open_read_only(state, error);
    if (!db)
        return false;
    restore->seq = db_number(db, "SELECT max(seq) FROM ledger", "");
    restore->time = db_text(db, "SELECT line->>'time' FROM ledger WHERE seq = ?", "i", restore->seq);
    return db_check(db, error);
}

static bool is_backup(const char *source)
{
    g_autofree char *database = g_build_filename(source, STORE_DATABASE, NULL);
    return !replica_is_url(source) && g_file_test(database, G_FILE_TEST_EXISTS);
}

static bool fill(NewState *new_state, GError **error)
{
    Restore *restore = new_state->data;
    bool copied = is_backup(new_state->origin) ? backup_fill(new_state, error) : fetch_replica(new_state, error);
    if (!copied || !read_last_line(new_state->stage, restore, error))
        return false;
    restore->recovery.end_is_unknown = true;
    return recover_state(new_state->stage, &restore->recovery, error);
}

bool restore_state(const char *source, const char *destination, Restore *restore, GError **error)
{
    if (!replica_is_url(source) && !g_file_test(source, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_NOT_FOUND, "%s is not a folder that you can read. Give a replica or a backup.",
                    source);
    NewState new_state = {"restore", source, fill, restore, &restore->findings};
    return new_state_make(&new_state, destination, error);
}
