/* Reading what a ledger's file has beyond the database, and writing the loss down. */
#include "grader/audit/recover.h"

#include <stdio.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"
#include "grader/store/ledger.h"
#include "grader/store/records.h"
#include "grader/store/store.h"

#define RUN "Run %" G_GINT64_FORMAT " (%s)"

/* What is skipped where nothing tells how far the grader went: more than it can have used since the last line. Since
 * that grows with time, a second restore from the same copy also passes all that was used after the first. */
#define SKIPPED_RUNS 100000
#define SKIPPED_RUNS_A_SECOND 100
#define SKIPPED_ATTEMPTS 1000
#define SKIPPED_ATTEMPTS_A_SECOND 1

/* One pass over a ledger's file. */
typedef struct {
    Db *db;
    Recovery *recovery;
    gint64 last_seq;  /* of the database */
    gint64 told_seq;  /* the last line that the database has, or that was reported */
    gint64 last_run;  /* the highest id that was given out */
    bool is_stranger; /* the file began with another line than the database */
} LedgerSurvey;

static const char *text_of(const json_t *line, const char *key)
{
    const char *text = json_string_value(json_object_get(line, key));
    return text ? text : "";
}

static gint64 number_of(const json_t *line, const char *key)
{
    return json_integer_value(json_object_get(line, key));
}

/* NULL if nobody has to do anything about the line. */
static char *describe(Db *db, const json_t *line)
{
    const char *event = text_of(line, "event"), *owner = text_of(line, "owner");
    g_autofree char *name = g_strconcat(owner, *owner ? "/" : "", text_of(line, "name"), NULL);
    gint64 id = number_of(line, "run_id");
    if (g_str_equal(event, "problem"))
        return g_strdup_printf("Version %s of the problem %s is lost. Install it again.", text_of(line, "version"),
                               text_of(line, "problem"));
    if (g_str_equal(event, "submitted"))
        return g_strdup_printf(RUN " is lost. It must be submitted again.", id, name);
    if (g_str_equal(event, "attempt") && !json_object_get(line, "verdict"))
        return NULL;
    if (g_str_equal(event, "rejected") || g_str_equal(event, "lost"))
        return NULL;
    if (!id)
        return g_strdup_printf("Line %" G_GINT64_FORMAT " (%s) is lost.", number_of(line, "seq"), event);

    g_autoptr(Run) run = store_run(db, id);
    if (!run)
        return NULL;
    if (g_str_equal(event, "rejudged"))
        return g_strdup_printf(RUN " has lost a rejudge. Ask for it again.", id, name);
    if (json_object_get(line, "verdict"))
        return g_strdup_printf(RUN " has lost its result, %s. It must be graded again.", id, name,
                               text_of(line, "verdict"));
    return g_strdup_printf(RUN " has lost line %" G_GINT64_FORMAT " (%s).", id, name, number_of(line, "seq"), event);
}

static void survey_line(const json_t *line, void *data)
{
    LedgerSurvey *survey = data;
    gint64 seq = number_of(line, "seq");
    if (seq == 1 && survey->last_seq > 0) {
        g_autofree char *time = db_text(survey->db, "SELECT line->>'time' FROM ledger WHERE seq = 1", "");
        survey->is_stranger = g_strcmp0(time, text_of(line, "time")) != 0;
    }
    if (survey->is_stranger)
        return;
    survey->last_run = MAX(survey->last_run, number_of(line, "run_id"));
    survey->last_run = MAX(survey->last_run, number_of(line, "last_run_id"));
    if (seq <= survey->told_seq)
        return;
    survey->told_seq = seq;
    g_autofree char *sentence = describe(survey->db, line);
    if (sentence)
        survey->recovery->report(sentence, survey->recovery->data);
}

static bool survey_file(LedgerSurvey *survey, const char *path, GError **error)
{
    if (!ledger_each_line(path, 0, G_MAXINT64, survey_line, survey, error))
        return false;
    if (survey->is_stranger)
        return fail(error, ERROR_INVALID,
                    "%s is another grader's ledger: its first line is not this one's. Give the right file, or the "
                    "highest run id with --last-run.",
                    path);
    return db_check(survey->db, error);
}

static void note_any(const json_t *line, void *found)
{
    *(bool *)found = true;
}

static bool check_is_ledger(const char *path, GError **error)
{
    bool found = false;
    if (!ledger_each_line(path, 0, G_MAXINT64, note_any, &found, error))
        return false;
    if (!found)
        return fail(error, ERROR_INVALID, "%s has no line of a ledger. Give a " STORE_LEDGER ".", path);
    return true;
}

/* The write-ahead log may still hold lost sources past its damage, and the next commit would overwrite them. */
static bool save_log(const char *state, const char *suffix, GError **error)
{
    g_autofree char *path = g_build_filename(state, STORE_DATABASE "-wal", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GMappedFile) log = g_mapped_file_new(path, FALSE, error);
    if (!log)
        return false;
    size_t size = g_mapped_file_get_length(log);
    if (size == 0)
        return true;
    g_autofree char *aside = g_strconcat(path, suffix, NULL);
    return atomic_write(aside, g_mapped_file_get_contents(log), size, 0600, error);
}

static gint64 seconds_since_last_line(Db *db)
{
    gint64 then = db_number(db, "SELECT unixepoch(line->>'time') FROM ledger ORDER BY seq DESC LIMIT 1", "");
    return then ? MAX(g_get_real_time() / G_USEC_PER_SEC - then, 0) : 0;
}

/* A run that waits gets its attempt number from the epoch. One that is final goes on above the counter. */
static void skip_attempts(Db *db)
{
    gint64 skipped = SKIPPED_ATTEMPTS + SKIPPED_ATTEMPTS_A_SECOND * seconds_since_last_line(db);
    gint64 highest =
        db_number(db,
                  "SELECT max(attempt) FROM (SELECT attempt FROM results UNION ALL SELECT attempt FROM history"
                  " UNION ALL SELECT attempt FROM spent_attempts"
                  " UNION ALL SELECT attempt_base + ? FROM unfinished)",
                  "i", store_counter(db, COUNTER_EPOCH));
    highest = MAX(highest, store_counter(db, COUNTER_LAST_LOST_ATTEMPT));
    store_set_counter(db, COUNTER_LAST_LOST_ATTEMPT, highest + skipped);
    store_add_counter(db, COUNTER_EPOCH, skipped);
}

static bool reserve_ids(Db *db, gint64 last_run, GError **error)
{
    skip_attempts(db);
    gint64 present = db_number(db, "SELECT count(*) FROM runs", "");
    store_set_counter(db, COUNTER_LAST_LOST_RUN, last_run);
    store_set_counter(db, COUNTER_LOST_RUNS, last_run - present);
    return db_commit(db, error);
}

static bool add_lost_line(Db *db, const char *state, const LedgerSurvey *survey, GError **error)
{
    Ledger *ledger = ledger_open(db, state, error);
    if (!ledger)
        return false;
    ledger_add(ledger, "lost", 0, NULL, NULL,
               json_pack("{sI sI}", "lines", (json_int_t)survey->recovery->lost_lines, "last_run_id",
                         (json_int_t)survey->last_run));
    bool committed = db_commit(db, error);
    if (!committed)
        ledger_roll_back(ledger);
    ledger_close(ledger);
    return committed;
}

/* The ids are reserved before the file that proves them is moved. So no crash lets a grader start and reuse one. */
static bool record_loss(const char *state, const LedgerSurvey *survey, bool own_file_is_ahead, GError **error)
{
    g_autofree char *suffix = g_strdup_printf(".lost-%" G_GINT64_FORMAT, g_get_real_time());
    if (own_file_is_ahead && !save_log(state, suffix, error))
        return false;
    if (!reserve_ids(survey->db, survey->last_run, error))
        return false;
    if (own_file_is_ahead) {
        g_autofree char *path = g_build_filename(state, STORE_LEDGER, NULL);
        g_autofree char *aside = g_strconcat(path, suffix, NULL);
        if (rename(path, aside) != 0)
            return fail_errno(error, "Cannot move %s aside", path);
        g_message("The ledger with the lost lines is kept as %s.", aside);
    }
    return add_lost_line(survey->db, state, survey, error);
}

static bool recover_locked(const char *state, Db *db, Recovery *recovery, GError **error)
{
    gint64 last_seq = db_number(db, "SELECT max(seq) FROM ledger", "");
    gint64 last_known = MAX(db_number(db, "SELECT max(id) FROM runs", ""), store_counter(db, COUNTER_LAST_LOST_RUN));
    if (!db_check(db, error))
        return false;
    LedgerSurvey survey = {db, recovery, last_seq, last_seq, MAX(last_known, recovery->last_run)};

    g_autofree char *own = g_build_filename(state, STORE_LEDGER, NULL);
    if (g_file_test(own, G_FILE_TEST_EXISTS) && !survey_file(&survey, own, error))
        return false;
    bool own_file_is_ahead = survey.told_seq > last_seq;
    if (recovery->newer_ledger && !survey_file(&survey, recovery->newer_ledger, error))
        return false;
    if (recovery->end_is_unknown)
        survey.last_run =
            MAX(survey.last_run, last_known + SKIPPED_RUNS + SKIPPED_RUNS_A_SECOND * seconds_since_last_line(db));

    recovery->lost_lines = survey.told_seq - last_seq;
    recovery->next_run = survey.last_run + 1;
    if (recovery->lost_lines == 0 && survey.last_run == last_known)
        return true;
    return record_loss(state, &survey, own_file_is_ahead, error);
}

static bool holds(const char *state, const char *name)
{
    g_autofree char *path = g_build_filename(state, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool recover_state(const char *state, Recovery *recovery, GError **error)
{
    if (!holds(state, STORE_DATABASE) && !holds(state, STORE_LEDGER))
        return fail(error, ERROR_NOT_FOUND, "%s is not a state folder that you can read: there is no %s in it.", state,
                    STORE_DATABASE);
    if (recovery->newer_ledger && !check_is_ledger(recovery->newer_ledger, error))
        return false;
    g_auto(Fd) lock = store_lock(state, error);
    if (lock < 0)
        return false;
    g_autoptr(Db) db = store_open(state, error);
    if (!db)
        return false;
    if (recover_locked(state, db, recovery, error))
        return true;
    db_keep_log(db);
    return false;
}
