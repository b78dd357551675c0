/* What every part of the core stands on: the settings, the clock, the databases and the room on their disk. */
#include <sys/statvfs.h>

#include "grader/base/units.h"
#include "grader/core/internal.h"
#include "grader/core/submit.h"

/* Kept free, so that the runs already accepted can still be finished. */
#define RESERVE (256 * KIB)

const Clock SYSTEM_CLOCK = {g_get_monotonic_time, g_get_real_time};

const Settings *core_settings(const Core *core)
{
    return core->settings;
}

const char *core_tmp_folder(const Core *core)
{
    return core->tmp_folder;
}

gint64 core_now(const Core *core)
{
    return core->clock->monotonic();
}

gint64 core_wall_time(const Core *core)
{
    return core->clock->wall();
}

Db *db_of(Core *core, gint64 run_id)
{
    return run_id < 0 ? core->ephemeral_db : core->db;
}

void note_damage(Core *core, const GError *error)
{
    if (error && error_code(error) == ERROR_DAMAGED && !core->damage)
        core->damage = g_error_copy(error);
}

bool core_check(Core *core, GError **error)
{
    GError *cause = NULL;
    if (db_check(core->db, &cause) && db_check(core->ephemeral_db, &cause))
        return true;
    note_damage(core, cause);
    g_propagate_error(error, cause);
    return false;
}

/* Root too goes by f_bavail: ext4 counts blocks in f_bfree that nobody may have. */
static bool measure_room(Core *core, gint64 wanted, GError **error)
{
    struct statvfs disk;
    if (fstatvfs(core->lock, &disk) != 0)
        return fail_errno(error, "Cannot measure the disk that holds %s", core->settings->state);
    gint64 needed = RESERVE + db_log_size(core->db) + wanted;
    if (disk.f_blocks && disk.f_bavail * disk.f_frsize < (guint64)needed)
        return fail(error, ERROR_NO_SPACE, "The grader's disk is full. Submit again when there is room.");
    return true;
}

bool disk_has_room(Core *core, gint64 wanted, GError **error)
{
    if (measure_room(core, wanted, NULL))
        return true;
    db_shrink(core->db);
    return measure_room(core, wanted, error);
}

bool core_has_room(Core *core, GError **error)
{
    return disk_has_room(core, 0, error);
}
