/* The ledger's table, and keeping its file in step. */
#include "grader/store/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/digest.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"
#include "grader/store/records.h"
#include "grader/store/store.h"

/* Counters: the last line that is synced, and the file's change time at a clean stop (0 while it is in use). */
#define SYNCED "ledger_synced"
#define STAMP "ledger_stamp"

/* A start rereads this many synced lines, unless the file was touched while the grader was stopped. */
#define LINES_RECHECKED 10000
#define CHUNK (256 * KIB)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* The end of a line. */
typedef struct {
    gint64 seq, size;
    Digest hash;
} LedgerEnd;

struct Ledger {
    Db *db;
    char *path;
    int fd;
    LedgerEnd open, committed; /* of the table: with the open transaction's lines, and without */
    gint64 (*wall)(void);
    gint64 written_seq, written_size; /* of the file's last whole line */
    gint64 synced_seq;
};

static LedgerEnd last_mark(Db *db)
{
    LedgerEnd mark = {0};
    memset(mark.hash.hex, '0', sizeof mark.hash.hex - 1);
    g_autoptr(Query) query = db_query(db, "SELECT seq, start, line FROM ledger ORDER BY seq DESC LIMIT 1", "");
    if (db_next(db, query)) {
        const char *line = query_text(query, 2);
        mark = (LedgerEnd){sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1) + (gint64)strlen(line) + 1,
                           digest_sha256(line, strlen(line))};
    }
    return mark;
}

void ledger_set_clock(Ledger *ledger, gint64 (*wall)(void))
{
    ledger->wall = wall;
}

void ledger_add(Ledger *ledger, const char *event, gint64 run_id, const char *owner, const char *name, json_t *fields)
{
    LedgerEnd *mark = &ledger->open;
    g_autofree char *time = timestamp_text(ledger->wall());
    g_autoptr(json_t) entry = json_pack("{sI ss ss so so so}", "seq", (json_int_t)mark->seq + 1, "time", time, "event",
                                        event, "run_id", run_id ? json_integer(run_id) : json_null(), "owner",
                                        json_text(owner, -1), "name", json_text(name, -1));
    if (fields)
        json_object_update_new(entry, fields);
    json_object_set_new(entry, "prev", json_string(mark->hash.hex));
    g_autofree char *line = json_print(entry);
    db_write(ledger->db, "INSERT INTO ledger VALUES (?, ?, ?)", "iis", mark->seq + 1, mark->size, line);
    size_t length = strlen(line);
    *mark = (LedgerEnd){mark->seq + 1, mark->size + (gint64)length + 1, digest_sha256(line, length)};
}

void ledger_roll_back(Ledger *ledger)
{
    ledger->open = ledger->committed;
}

/* Some of the table's lines after `seq`, as the file has them. Returns the last one's number. */
static gint64 read_chunk(Ledger *ledger, gint64 seq, GString *chunk)
{
    g_string_truncate(chunk, 0);
    g_autoptr(Query) query = db_query(ledger->db, "SELECT seq, line FROM ledger WHERE seq > ? ORDER BY seq", "i", seq);
    while (chunk->len < CHUNK && db_next(ledger->db, query)) {
        seq = sqlite3_column_int64(query, 0);
        g_string_append_c(g_string_append(chunk, query_text(query, 1)), '\n');
    }
    return seq;
}

/* A write that failed half way left a part of the next line, which the retry skips. */
static bool append_chunk(Ledger *ledger, const GString *chunk, GError **error)
{
    off_t end = lseek(ledger->fd, 0, SEEK_END);
    if (end < 0)
        return fail_errno(error, "Cannot seek in %s", ledger->path);
    if (end < ledger->written_size || end > ledger->written_size + (gint64)chunk->len)
        return fail(error, ERROR_FAILED, "Another program has changed %s. Restart the grader.", ledger->path);
    size_t present = (size_t)(end - ledger->written_size);
    if (!fd_write_all(ledger->fd, chunk->str + present, chunk->len - present))
        return fail_errno(error, "Cannot append to %s", ledger->path);
    return true;
}

bool ledger_append(Ledger *ledger, GError **error)
{
    ledger->committed = ledger->open;
    g_autoptr(GString) chunk = g_string_new(NULL);
    while (ledger->written_seq < ledger->committed.seq) {
        gint64 seq = read_chunk(ledger, ledger->written_seq, chunk);
        if (!db_check(ledger->db, error) || !append_chunk(ledger, chunk, error))
            return false;
        ledger->written_seq = seq;
        ledger->written_size += (gint64)chunk->len;
    }
    return true;
}

gint64 ledger_synced(Db *db)
{
    return store_counter(db, SYNCED);
}

bool ledger_needs_sync(const Ledger *ledger)
{
    return ledger->synced_seq < ledger->written_seq;
}

static bool sync_and_stamp(Ledger *ledger, gint64 stamp, GError **error)
{
    if (fdatasync(ledger->fd) != 0)
        return fail_errno(error, "Cannot sync %s", ledger->path);
    store_set_counter(ledger->db, SYNCED, ledger->written_seq);
    store_set_counter(ledger->db, STAMP, stamp);
    if (!db_commit(ledger->db, error))
        return false;
    ledger->synced_seq = ledger->written_seq;
    return true;
}

bool ledger_sync(Ledger *ledger, GError **error)
{
    return sync_and_stamp(ledger, 0, error);
}

static gint64 stamp_of(const struct stat *info)
{
    return info->st_ctim.tv_sec * 1000000000 + info->st_ctim.tv_nsec;
}

/* Moves written_seq and written_size on over every whole line on which the file and the table agree. */
static bool skip_matching(Ledger *ledger, GError **error)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    while (read_chunk(ledger, ledger->written_seq, chunk) > ledger->written_seq) {
        g_autoptr(GBytes) bytes = fd_read_range(ledger->fd, ledger->written_size, chunk->len, error);
        if (!bytes)
            return false;
        size_t size = 0;
        const char *found = g_bytes_get_data(bytes, &size);
        for (size_t at = 0, length = 0; at < chunk->len; at += length) {
            length = strcspn(chunk->str + at, "\n") + 1;
            if (at + length > size || memcmp(found + at, chunk->str + at, length) != 0)
                return true;
            ledger->written_seq++;
            ledger->written_size += (gint64)length;
        }
    }
    return db_check(ledger->db, error);
}

bool ledger_each_line(const char *path, gint64 from, gint64 to, LedgerVisit visit, void *data, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file || fseeko(file, from, SEEK_SET) != 0)
        return fail_errno(error, "Cannot read %s", path);
    g_autofree char *text = NULL;
    size_t room = 0;
    for (ssize_t size; from < to && (size = getline(&text, &room, file)) > 0; from += size) {
        g_autoptr(json_t) line = json_parse_object(text, (size_t)size, path, NULL);
        if (json_is_integer(json_object_get(line, "seq")))
            visit(line, data);
    }
    if (ferror(file))
        return fail_errno(error, "Cannot read %s", path);
    return true;
}

static void note_highest(const json_t *line, void *data)
{
    gint64 *highest = data;
    *highest = MAX(*highest, json_integer_value(json_object_get(line, "seq")));
}

/* A line reaches the file only after its commit is on disk. So no crash can leave one that is past the table's last. */
static bool check_range(Db *db, const char *state, gint64 from, gint64 to, GError **error)
{
    g_autofree char *path = g_build_filename(state, STORE_LEDGER, NULL);
    gint64 last = last_mark(db).seq;
    gint64 highest = 0;
    if (!db_check(db, error) || !ledger_each_line(path, from, to, note_highest, &highest, error))
        return false;
    if (highest <= last)
        return true;
    return fail(
        error, ERROR_DAMAGED,
        "The database has lost work that was acknowledged: it ends at line %" G_GINT64_FORMAT " of the ledger, "
        "but " STORE_LEDGER " goes on to line %" G_GINT64_FORMAT ". Either " STORE_DATABASE "-wal was damaged "
        "or removed, or " STORE_DATABASE " is an older copy. Put the right files back if you have them. "
        "Otherwise `gradefs recover %s` lists what is lost, and lets the grader go on without reusing a run id.",
        last, highest, state);
}

bool ledger_check_nothing_lost(Db *db, const char *state, gint64 file_size, GError **error)
{
    gint64 table_size = last_mark(db).size;
    if (file_size <= table_size || db_has_failed(db))
        return true;
    return check_range(db, state, table_size, file_size, error);
}

/* Deals with what follows the last line that matches. */
static bool settle_tail(Ledger *ledger, gint64 file_size, GError **error)
{
    g_autofree char *state = g_path_get_dirname(ledger->path);
    if (!check_range(ledger->db, state, ledger->written_size, file_size, error)) {
        db_keep_log(ledger->db);
        return false;
    }

    /* A crash may have cut the last append short. The next one completes it. */
    g_autoptr(GString) expected = g_string_new(NULL);
    read_chunk(ledger, ledger->written_seq, expected);
    size_t size = (size_t)(file_size - ledger->written_size);
    g_autoptr(GBytes) start = fd_read_range(ledger->fd, ledger->written_size, MIN(size, expected->len + 1), error);
    if (!start)
        return false;
    if (size <= expected->len && g_bytes_get_size(start) == size &&
        memcmp(g_bytes_get_data(start, NULL), expected->str, size) == 0)
        return true;
    if (ledger->written_seq < ledger->synced_seq)
        return fail(error, ERROR_DAMAGED,
                    "Line %" G_GINT64_FORMAT " of %s is not what the database recorded. See what `gradefs fsck` says. "
                    "To go on, move the file away: it is then written again from the database.",
                    ledger->written_seq + 1, ledger->path);
    g_autoptr(GBytes) tail = fd_read_range(ledger->fd, ledger->written_size, size, error);
    g_autofree char *aside = g_strdup_printf("%s.tail-%" G_GINT64_FORMAT, ledger->path, g_get_real_time());
    if (!tail || !atomic_write(aside, g_bytes_get_data(tail, NULL), g_bytes_get_size(tail), 0600, error))
        return false;
    g_warning("The unsynced end of %s did not match the database, and is saved as %s.", ledger->path, aside);
    if (ftruncate(ledger->fd, ledger->written_size) != 0)
        return fail_errno(error, "Cannot cut %s", ledger->path);
    return true;
}

static bool compare_with_table(Ledger *ledger, GError **error)
{
    struct stat info;
    if (fstat(ledger->fd, &info) != 0)
        return fail_errno(error, "Cannot read %s", ledger->path);
    if (info.st_size && !ledger->open.seq && !db_has_failed(ledger->db)) {
        db_keep_log(ledger->db);
        return fail(error, ERROR_DAMAGED,
                    "%s has lines, but the database beside it is new or empty. Restore a backup. To start afresh "
                    "without reusing a run id, use `gradefs recover`.",
                    ledger->path);
    }

    /* Only the end is compared, unless the file was touched after a clean stop. */
    gint64 stamp = store_counter(ledger->db, STAMP);
    ledger->synced_seq = ledger_synced(ledger->db);
    gint64 trusted = MAX(0, ledger->synced_seq - LINES_RECHECKED);
    gint64 offset = db_number(ledger->db, "SELECT start FROM ledger WHERE seq = ?", "i", trusted + 1);
    if ((!stamp || stamp == stamp_of(&info)) && offset <= info.st_size) {
        ledger->written_seq = trusted;
        ledger->written_size = offset;
    }
    if (!skip_matching(ledger, error))
        return false;
    if (ledger->written_size == info.st_size)
        return true;
    return settle_tail(ledger, info.st_size, error);
}

static bool open_file(Ledger *ledger, const char *state, GError **error)
{
    ledger->fd = open(ledger->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (ledger->fd < 0)
        return fail_errno(error, "Cannot open %s", ledger->path);
    if (!compare_with_table(ledger, error))
        return false;
    if (!ledger_append(ledger, error))
        return false;
    if (!atomic_sync(state, error))
        return false;
    return ledger_sync(ledger, error);
}

static void ledger_free(Ledger *ledger)
{
    fd_clear(&ledger->fd);
    g_free(ledger->path);
    g_free(ledger);
}

Ledger *ledger_open(Db *db, const char *state, GError **error)
{
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->db = db;
    ledger->wall = g_get_real_time;
    ledger->path = g_build_filename(state, STORE_LEDGER, NULL);
    ledger->open = last_mark(db);
    if (open_file(ledger, state, error))
        return ledger;
    ledger_free(ledger);
    return NULL;
}

static bool finish_file(Ledger *ledger, GError **error)
{
    if (!ledger_append(ledger, error))
        return false;
    struct stat info;
    if (fstat(ledger->fd, &info) != 0)
        return fail_errno(error, "Cannot read %s", ledger->path);
    return sync_and_stamp(ledger, stamp_of(&info), error);
}

void ledger_close(Ledger *ledger)
{
    g_autoptr(GError) error = NULL;
    if (!finish_file(ledger, &error))
        g_warning("%s", error->message);
    ledger_free(ledger);
}

gint64 ledger_seq(const Ledger *ledger)
{
    return ledger->committed.seq;
}

gint64 ledger_size(const Ledger *ledger)
{
    return ledger->written_size;
}

GBytes *ledger_read(Ledger *ledger, gint64 offset, size_t size, GError **error)
{
    return fd_read_range(ledger->fd, offset, MIN(size, (size_t)MAX(0, ledger->written_size - offset)), error);
}
