/* Drops: from the opening of a name to its run, or its refusal. */
#include <sys/statvfs.h>

#include "grader/base/units.h"
#include "grader/core/internal.h"

/* Kept free, so that the runs already accepted can still be finished. */
#define RESERVE (256 * KIB)
#define MAX_UNSTORED_REFUSALS 10000

/* Counted from the upload's start, so that a line of hurried drops waits this long only once. */
#define HURRIED_WAIT (2 * G_TIME_SPAN_SECOND)

/* A name with drops open. The numbers are Drop.order: of the last one accepted, and the same counting the
 * transaction in hand. */
typedef struct {
    unsigned drops;
    gint64 accepted, accepting;
} OpenName;

struct Drop {
    Change change;
    Core *core;
    char *owner, *name, *key;
    OpenName *open; /* NULL for an ephemeral run without a name */
    gint64 order, deadline, promised;
    Submission *submission;
    GError *refusal;
    bool records_refusal, hurried;
};

char *name_key(const char *owner, const char *name)
{
    return g_strconcat(owner, "/", name, NULL);
}

/* Root too goes by f_bavail: ext4 counts blocks in f_bfree that nobody may have. */
static bool disk_has_room(Core *core, gint64 wanted, GError **error)
{
    struct statvfs disk;
    if (fstatvfs(core->lock, &disk) != 0)
        return fail_errno(error, "Cannot measure the disk that holds %s", core->settings->state);
    return !disk.f_blocks || disk.f_bavail * disk.f_frsize >= (guint64)(RESERVE + wanted) ||
           fail(error, ERROR_NO_SPACE, "The grader's disk is full. Submit again when there is room.");
}

static bool has_room_for(Core *core, gint64 wanted, GError **error)
{
    if (disk_has_room(core, wanted, NULL))
        return true;
    db_shrink(core->db);
    return disk_has_room(core, wanted, error);
}

bool core_has_room(Core *core, GError **error)
{
    return has_room_for(core, 0, error);
}

/* A source is written to the database's log, and then to the database. */
static bool reserve_room(Drop *drop)
{
    Core *core = drop->core;
    gint64 wanted = drop->submission->input ? 0 : 2 * (gint64)g_bytes_get_size(drop->submission->source);
    if (!has_room_for(core, core->promised + wanted, &drop->refusal))
        return false;
    drop->promised = wanted;
    core->promised += wanted;
    return true;
}

Drop *drop_open(Core *core, const char *owner, const char *name)
{
    Drop *drop = g_new0(Drop, 1);
    drop->core = core;
    drop->owner = g_strdup(owner);
    drop->name = g_strdup(name);
    drop->order = ++core->last_drop;
    drop->records_refusal = true;
    if (!name)
        return drop;
    drop->key = name_key(owner, name);
    drop->open = g_hash_table_lookup(core->open_names, drop->key);
    if (!drop->open)
        g_hash_table_insert(core->open_names, g_strdup(drop->key), drop->open = g_new0(OpenName, 1));
    drop->open->drops++;
    return drop;
}

static void drop_close(Drop *drop)
{
    drop->core->promised -= drop->promised;
    if (drop->open) {
        if (--drop->open->drops == 0)
            g_hash_table_remove(drop->core->open_names, drop->key);
        stir_name(drop->core, drop->owner, drop->name);
    }
    g_clear_pointer(&drop->submission, submission_free);
    g_clear_error(&drop->refusal);
    g_free(drop->owner);
    g_free(drop->name);
    g_free(drop->key);
}

void drop_cancel(Drop *drop)
{
    drop_close(drop);
    g_free(drop);
}

static bool is_latest(const Drop *drop)
{
    return !drop->open || drop->order > drop->open->accepting;
}

static void apply(Core *core, Change *change)
{
    Drop *drop = (Drop *)change;
    if (!drop->refusal)
        change->run_id =
            submission_accept(core, drop->owner, drop->name, drop->submission, is_latest(drop), &drop->refusal);
    if (!drop->refusal) {
        if (drop->open)
            drop->open->accepting = MAX(drop->open->accepting, drop->order);
        return;
    }
    change->error = g_error_copy(drop->refusal);
    if (!drop->records_refusal)
        return;
    if (is_latest(drop))
        store_set_refusal(core->db, drop->owner, drop->name, drop->refusal->message);
    ledger_add(core->ledger, "rejected", 0, drop->owner, drop->name,
               json_pack("{so}", "reason", json_text(drop->refusal->message, -1)));
}

/* With a full disk even a refusal cannot be stored, and wait/ must still not show the name's older run. */
static void remember_refusal(Core *core, const Drop *drop)
{
    if (g_hash_table_size(core->unstored_refusals) >= MAX_UNSTORED_REFUSALS)
        g_hash_table_remove_all(core->unstored_refusals);
    g_hash_table_insert(core->unstored_refusals, g_strdup(drop->key),
                        g_strdup("The grader could not store it; its disk may be full. Submit it again later."));
}

static void settle(Core *core, Change *change)
{
    Drop *drop = (Drop *)change;
    if (drop->open && change->stored) {
        drop->open->accepted = drop->open->accepting;
        if (!change->error || drop->records_refusal)
            g_hash_table_remove(core->unstored_refusals, drop->key);
    } else if (drop->open) {
        drop->open->accepting = drop->open->accepted;
        if (drop->records_refusal && is_latest(drop))
            remember_refusal(core, drop);
    }
    drop_close(drop);
}

void drop_refuse(Drop *drop, const GError *reason, CoreDone done, void *data)
{
    drop->change = (Change){apply, settle, done, data};
    drop->refusal = g_error_copy(reason);
    change_park(drop->core, &drop->change);
}

static bool awaits_upload(const Drop *drop)
{
    const Submission *submission = drop->submission;
    return submission->problem && !submission->version && problem_is_uploading(drop->core, submission->problem);
}

void drop_hurry(Drop *drop)
{
    drop->hurried = true;
}

static gint64 end_of_wait(const Drop *drop)
{
    Core *core = drop->core;
    gint64 most = core->settings->upload_deadline;
    return drop->hurried ? problem_upload_began(core, drop->submission->problem) + MIN(HURRIED_WAIT, most)
                         : core->clock() + most;
}

/* An upload that is past its deadline turns nobody away. */
static void stop_waiting(Drop *drop, gint64 now)
{
    Core *core = drop->core;
    if (drop->hurried && awaits_upload(drop) &&
        now < problem_upload_began(core, drop->submission->problem) + core->settings->upload_deadline) {
        fail(&drop->refusal, ERROR_INSTALLING, "Its problem is being installed. Try again in a moment.");
        drop->records_refusal = false;
    }
    change_park(core, &drop->change);
}

void drop_submit(Drop *drop, Submission *submission, CoreDone done, void *data)
{
    Core *core = drop->core;
    drop->change = (Change){apply, settle, done, data};
    drop->submission = submission;
    if (reserve_room(drop) && awaits_upload(drop)) {
        drop->deadline = end_of_wait(drop);
        core_wake_at(core, drop->deadline);
        g_queue_push_tail(&core->held_drops, drop);
    } else {
        change_park(core, &drop->change);
    }
}

void drops_release(Core *core, gint64 now)
{
    for (guint left = core->held_drops.length; left; left--) {
        Drop *drop = g_queue_pop_head(&core->held_drops);
        if (awaits_upload(drop) && now < drop->deadline) {
            core_wake_at(core, drop->deadline);
            g_queue_push_tail(&core->held_drops, drop);
        } else {
            stop_waiting(drop, now);
        }
    }
}

void drop_interrupt(Drop *drop)
{
    if (!g_queue_remove(&drop->core->held_drops, drop))
        return;
    fail(&drop->refusal, ERROR_CANCELLED, "It was interrupted while its problem was being installed.");
    drop->records_refusal = false;
    change_park(drop->core, &drop->change);
}

void core_submit(Core *core, const char *owner, const char *name, Submission *submission, CoreDone done, void *data)
{
    Drop *drop = drop_open(core, owner, name);
    drop->records_refusal = false;
    drop_submit(drop, submission, done, data);
}
