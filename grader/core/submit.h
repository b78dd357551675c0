/* Getting runs into the queue: drops, submissions and rejudges; and installing problems. `done` may be NULL. */
#pragma once

#include "grader/core/request.h"

/* A name that is being written. While it is open, the name's result is hidden and wait/ blocks. Of several drops
 * under one name, the last opened that is accepted keeps it. */
typedef struct Drop Drop;

/* Says at once why nothing can be submitted now: the disk is full. */
bool core_has_room(Core *core, GError **error);

Drop *drop_open(Core *core, const char *owner, const char *name);

/* At once after drop_open: it is a submission to this contest. Both texts are interned. */
void drop_enter_contest(Drop *drop, const char *contest, const char *person, bool by_staff);

/* Checks what can be told before the first byte, and gives the most bytes that it may have. */
bool drop_check_name(Drop *drop, bool is_folder, gint64 *limit, GError **error);

/* Each of these ends the drop. drop_submit takes the submission, stamps it with the time, and waits for an open
 * upload of its problem; if it is refused, the refusal is recorded as by drop_refuse. drop_write does the same for a
 * dropped file, which it reads by request_from_drop, and drop_write_folder for a folder as an archive. drop_refuse
 * passes `reason` on to `done`. */
void drop_write(Drop *drop, const Caller *caller, GBytes *bytes, CoreDone done, void *data);
void drop_write_folder(Drop *drop, GBytes *archive, CoreDone done, void *data);
void drop_submit(Drop *drop, Submission *submission, CoreDone done, void *data);
void drop_refuse(Drop *drop, const GError *reason, CoreDone done, void *data);
void drop_cancel(Drop *drop);

/* Before drop_submit: it waits only in the first moments of an upload, and then ends with ERROR_INSTALLING. */
void drop_hurry(Drop *drop);

/* Before `done`: if the submission is still waiting for an upload, ends it with ERROR_CANCELLED. */
void drop_interrupt(Drop *drop);

/* A whole submission at once, for a caller who hears the refusal, so none is recorded. With a `name` of NULL an
 * ephemeral run is named by its id. */
void core_submit(Core *core, const char *owner, const char *name, Submission *submission, CoreDone done, void *data);

/* The lines are those of selection.h. If one is refused, nothing happens. Many runs take many turns (slices.h), and
 * `done` comes after the last. `by` is for the ledger, and may be NULL. */
void core_rejudge(Core *core, const char *by, GBytes *lines, CoreDone done, void *data);

/* While an upload is open, submissions to its problem wait: until it ends, or at most the upload deadline. */
void core_upload_begin(Core *core, const char *alias);
void core_upload_end(Core *core, const char *alias);

/* Makes a version in STATE/problems the current one, and clears the refusal under the package's `name`. One from the
 * problems folder replaces the current one only if the folder has changed, so a restart undoes no upload. */
void core_install(Core *core, const char *alias, const char *name, Problem *version, bool from_folder, CoreDone done,
                  void *data);

/* Takes a result out of the bridge's outbox, unless a newer one has come. */
void core_outbox_done(Core *core, gint64 run_id, gint64 serial, CoreDone done, void *data);
