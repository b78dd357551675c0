/* Drops: from the opening of a name to its run, or its refusal.
 * On the way a drop is stamped, is read and hashed (on another thread if that is slow), has room set aside on the
 * disk, has a large source stored in pieces, waits for any upload of its problem, and is committed. */
#include "grader/core/drop.h"

#include "grader/base/text.h"
#include "grader/core/accept.h"
#include "grader/core/change.h"
#include "grader/core/contest_entry.h"
#include "grader/core/large_blobs.h"
#include "grader/core/loop.h"
#include "grader/core/names.h"
#include "grader/core/problems.h"
#include "grader/core/submit.h"

/* A waiting rename blocks all other renames. Measure from the start of the upload, so that ten renames in a row do not
 * each wait the full time. */
#define HURRIED_WAIT (2 * G_TIME_SPAN_SECOND)

struct Drop {
    Change change;
    Core *core;
    char *owner, *name;
    OpenName *open;  /* NULL for an ephemeral run without a name */
    gint64 number;   /* counts the drops as they are opened */
    gint64 deadline; /* of its wait for an upload: monotonic, in microseconds */
    gint64 reserved; /* bytes on disk */
    Caller caller;   /* these two are from drop_write */
    GBytes *bytes;
    ReadySubmission ready;
    GError *refusal;
    bool records_refusal, hurried;
};

struct DropTable {
    GQueue awaiting_upload;
    gint64 last_number;
    gint64 reserved; /* bytes on disk, for the sources that are not committed yet */
};

DropTable *drops_new(void)
{
    return g_new0(DropTable, 1);
}

void drops_free(DropTable *table)
{
    g_queue_clear(&table->awaiting_upload);
    g_free(table);
}

Drop *drop_open(Core *core, const char *owner, const char *name)
{
    Drop *drop = g_new0(Drop, 1);
    drop->core = core;
    drop->owner = g_strdup(owner);
    drop->name = g_strdup(name);
    drop->number = ++core->drops->last_number;
    drop->records_refusal = true;
    drop->ready = (ReadySubmission){drop->owner, drop->name};
    if (name)
        drop->open = name_open(core, owner, name);
    return drop;
}

void drop_enter_contest(Drop *drop, const char *contest, const char *person, bool by_staff)
{
    drop->ready.contest = contest;
    drop->ready.person = person;
    drop->ready.by_staff = by_staff;
}

bool drop_check_name(Drop *drop, bool is_folder, gint64 *limit, GError **error)
{
    if (drop->ready.contest)
        return contest_entry_check_name(drop->core, &drop->ready, is_folder, limit, error);
    return request_check_name(drop->core, drop->name, is_folder, limit, error);
}

static void drop_close(Drop *drop)
{
    drop->core->drops->reserved -= drop->reserved;
    large_blob_release(drop->core, &drop->ready.source);
    if (drop->open)
        name_close(drop->core, drop->owner, drop->name);
    if (drop->ready.unpacked)
        inline_problem_discard(drop->core, drop->ready.unpacked);
    g_clear_pointer(&drop->ready.submission, submission_free);
    g_clear_pointer(&drop->bytes, g_bytes_unref);
    g_clear_error(&drop->refusal);
    g_free(drop->owner);
    g_free(drop->name);
}

void drop_cancel(Drop *drop)
{
    drop_close(drop);
    g_free(drop);
}

/* The commit */

static bool is_latest(const Drop *drop)
{
    return !drop->open || drop->number > drop->open->accepting;
}

/* It is kept for good, so it is cut short however it came to be long. */
static void record_refusal(Core *core, const Drop *drop)
{
    g_autofree char *reason = text_shorten(drop->change.error->message, ERROR_MAX_LENGTH);
    if (is_latest(drop))
        store_set_refusal(core->db, drop->owner, drop->name, reason);
    ledger_add(core->ledger, "rejected", 0, drop->owner, drop->name,
               json_pack("{so}", "reason", json_text(reason, -1)));
}

static void apply(Core *core, Change *change)
{
    Drop *drop = (Drop *)change;
    if (drop->refusal)
        change->error = g_error_copy(drop->refusal);
    else
        change->run_id = submission_accept(core, &drop->ready, is_latest(drop), &change->error);
    if (change->error) {
        if (drop->records_refusal)
            record_refusal(core, drop);
    } else if (drop->open) {
        drop->open->accepting = MAX(drop->open->accepting, drop->number);
    }
}

/* An inline problem has gone to the ephemeral cache, which discards it when the transaction fails. */
static bool rewind_drop(Core *core, Change *change)
{
    Drop *drop = (Drop *)change;
    if (drop->open)
        drop->open->accepting = drop->open->accepted;
    return drop->refusal || !drop->ready.submission->input;
}

static void settle(Core *core, Change *change)
{
    Drop *drop = (Drop *)change;
    if (drop->open && change->stored) {
        drop->open->accepted = drop->open->accepting;
        if (!change->error || drop->records_refusal)
            name_forget_unstored(core, drop->owner, drop->name);
    } else if (drop->open) {
        drop->open->accepting = drop->open->accepted;
        if (drop->records_refusal && is_latest(drop))
            name_note_unstored(core, drop->owner, drop->name);
    }
    drop_close(drop);
}

void drop_refuse(Drop *drop, const GError *reason, CoreDone done, void *data)
{
    drop->change = (Change){apply, settle, done, data, .rewind = rewind_drop};
    drop->refusal = g_error_copy(reason);
    change_park(drop->core, &drop->change);
}

/* Waiting for an upload */

static bool awaits_upload(const Drop *drop)
{
    const Submission *submission = drop->ready.submission;
    return submission->problem && !submission->version && problem_is_uploading(drop->core, submission->problem);
}

void drop_hurry(Drop *drop)
{
    drop->hurried = true;
}

static gint64 upload_began(const Drop *drop)
{
    return problem_upload_began(drop->core, drop->ready.submission->problem);
}

static void wait_for_upload(Drop *drop)
{
    Core *core = drop->core;
    gint64 most = core->settings->upload_deadline;
    drop->deadline = drop->hurried ? upload_began(drop) + MIN(HURRIED_WAIT, most) : core_now(core) + most;
    core_wake_at(core, drop->deadline);
    g_queue_push_tail(&core->drops->awaiting_upload, drop);
}

/* An upload that is past its deadline turns nobody away. */
static void stop_waiting(Drop *drop, gint64 now)
{
    Core *core = drop->core;
    if (drop->hurried && awaits_upload(drop) && now < upload_began(drop) + core->settings->upload_deadline) {
        fail(&drop->refusal, ERROR_INSTALLING, "Its problem is being installed. Try again in a moment.");
        drop->records_refusal = false;
    }
    change_park(core, &drop->change);
}

void drops_release(Core *core, gint64 now)
{
    GQueue *waiting = &core->drops->awaiting_upload;
    for (guint left = waiting->length; left; left--) {
        Drop *drop = g_queue_pop_head(waiting);
        if (awaits_upload(drop) && now < drop->deadline) {
            core_wake_at(core, drop->deadline);
            g_queue_push_tail(waiting, drop);
        } else {
            stop_waiting(drop, now);
        }
    }
}

void drop_interrupt(Drop *drop)
{
    if (!g_queue_remove(&drop->core->drops->awaiting_upload, drop))
        return;
    fail(&drop->refusal, ERROR_CANCELLED, "It was interrupted while its problem was being installed.");
    drop->records_refusal = false;
    change_park(drop->core, &drop->change);
}

void core_upload_begin(Core *core, const char *alias)
{
    problem_count_upload(core, alias, 1);
}

void core_upload_end(Core *core, const char *alias)
{
    problem_count_upload(core, alias, -1);
    drops_release(core, core_now(core));
}

/* Getting ready */

/* A source is written to the database's log, and then to the database. */
static bool reserve_room(Drop *drop)
{
    DropTable *table = drop->core->drops;
    const Submission *submission = drop->ready.submission;
    gint64 wanted = submission->input ? 0 : 2 * (gint64)g_bytes_get_size(submission->source);
    if (!disk_has_room(drop->core, table->reserved + wanted, &drop->refusal))
        return false;
    drop->reserved = wanted;
    table->reserved += wanted;
    return true;
}

/* Any thread. */
static void prepare(void *data)
{
    Drop *drop = data;
    Submission *submission = drop->ready.submission;
    drop->ready.source = (HashedBytes){submission->source, digest_bytes(submission->source)};
    if (!submission->input)
        return;
    g_auto(Fraction) weight;
    mpq_init(weight);
    drop->ready.unpacked = inline_problem_unpack(drop->core, submission, weight, &drop->refusal);
    if (!drop->ready.unpacked)
        return;
    submission->version = problem_ref(drop->ready.unpacked->problem);
    /* omegaUp's editor, whose runs have no name, scores by the weights. */
    if (!drop->name)
        mpq_set(submission->max_score, weight);
}

static void is_ready(void *data)
{
    Drop *drop = data;
    if (awaits_upload(drop))
        wait_for_upload(drop);
    else
        change_park(drop->core, &drop->change);
}

static void is_prepared(void *data)
{
    Drop *drop = data;
    HashedBytes *source = &drop->ready.source;
    if (drop->refusal || !reserve_room(drop))
        change_park(drop->core, &drop->change);
    else if (drop->ready.submission->input)
        is_ready(drop);
    else
        large_blobs_store(drop->core, &source, 1, is_ready, drop);
}

static void start_preparing(Drop *drop)
{
    const Submission *submission = drop->ready.submission;
    if (submission->input)
        core_offload(drop->core, prepare, is_prepared, drop);
    else
        core_offload_if_large(drop->core, (gint64)g_bytes_get_size(submission->source), prepare, is_prepared, drop);
}

static void note_arrival(Drop *drop, CoreDone done, void *data)
{
    drop->change = (Change){apply, settle, done, data, .rewind = rewind_drop};
    drop->ready.arrived_at = core_wall_time(drop->core);
}

void drop_submit(Drop *drop, Submission *submission, CoreDone done, void *data)
{
    note_arrival(drop, done, data);
    drop->ready.submission = submission;
    start_preparing(drop);
}

/* Any thread. */
static void read_file(void *data)
{
    Drop *drop = data;
    drop->ready.submission = request_from_drop(drop->core, &drop->caller, drop->name, drop->bytes, &drop->refusal);
}

static void file_is_read(void *data)
{
    Drop *drop = data;
    if (!drop->refusal && drop->ready.contest)
        contest_entry_prepare(drop->core, &drop->ready, &drop->refusal);
    if (drop->refusal)
        change_park(drop->core, &drop->change);
    else
        start_preparing(drop);
}

void drop_write(Drop *drop, const Caller *caller, GBytes *bytes, CoreDone done, void *data)
{
    note_arrival(drop, done, data);
    drop->caller = *caller;
    /* A contest's own jury may write a request as staff do. */
    if (drop->ready.by_staff)
        drop->caller.role = ROLE_JURY;
    drop->bytes = g_bytes_ref(bytes);
    if (request_may_unpack(drop->name, bytes))
        core_offload(drop->core, read_file, file_is_read, drop);
    else
        core_offload_if_large(drop->core, (gint64)g_bytes_get_size(bytes), read_file, file_is_read, drop);
}

/* Any thread. */
static void read_folder(void *data)
{
    Drop *drop = data;
    drop->ready.submission = request_from_folder(drop->core, drop->name, drop->bytes, &drop->refusal);
}

void drop_write_folder(Drop *drop, GBytes *archive, CoreDone done, void *data)
{
    note_arrival(drop, done, data);
    drop->bytes = g_bytes_ref(archive);
    core_offload(drop->core, read_folder, file_is_read, drop);
}

void core_submit(Core *core, const char *owner, const char *name, Submission *submission, CoreDone done, void *data)
{
    Drop *drop = drop_open(core, owner, name);
    drop->records_refusal = false;
    drop_submit(drop, submission, done, data);
}
