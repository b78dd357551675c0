/* Following the ledger's chain through the table and the file, as far as the first line that was altered. */
#include "grader/audit/internal.h"
#include "grader/base/error.h"
#include "grader/base/json.h"
#include "grader/store/ledger.h"
#include "grader/store/store.h"

#define LINE "Line %" G_GINT64_FORMAT " of "

typedef struct {
    StateCheck *check;
    gint64 synced;
    gint64 seq, start; /* of the line in hand */
    Digest previous;
    GString *expected, *found; /* that line in the table and in the file, with its newline */
    bool file_ended, commits_are_lost;
} ChainWalk;

static json_t *parse(const char *line)
{
    return line ? json_parse_object(line, strlen(line), "The line", NULL) : NULL;
}

static bool follows(const json_t *entry, const Digest *hash)
{
    return g_strcmp0(json_string_value(json_object_get(entry, "prev")), hash->hex) == 0;
}

/* Whether the next line of the table vouches for the table's copy of this one. The last line has nobody to. */
static bool is_vouched_for(const ChainWalk *walk)
{
    g_autofree char *next = db_text(walk->check->db, "SELECT line FROM ledger WHERE seq = ?", "i", walk->seq + 1);
    g_autoptr(json_t) entry = parse(next);
    Digest hash = digest_sha256(walk->expected->str, walk->expected->len - 1);
    return !entry || follows(entry, &hash);
}

/* Reads as many bytes as the table's line has, and returns how many of them agree with it. */
static size_t read_file(ChainWalk *walk)
{
    GString *found = g_string_set_size(walk->found, walk->expected->len);
    FILE *file = walk->file_ended ? NULL : walk->check->ledger;
    g_string_truncate(found, file ? fread(found->str, 1, found->len, file) : 0);
    size_t same = 0;
    while (same < found->len && found->str[same] == walk->expected->str[same])
        same++;
    return same;
}

/* A crash leaves a file that lacks its unsynced end, or has zeros for it. */
static void end_file(ChainWalk *walk)
{
    Findings *findings = walk->check->findings;
    if (walk->seq <= walk->synced)
        check_fault(walk->check, LINE STORE_LEDGER " is missing or cut short. The next start writes it again.",
                    walk->seq);
    else
        findings->report(STORE_LEDGER " does not have the latest lines yet. The grader appends them.", false,
                         findings->data);
    walk->file_ended = true;
}

static void blame_difference(const ChainWalk *walk)
{
    if (!is_vouched_for(walk))
        check_fault(walk->check, LINE "the ledger was altered in the database.", walk->seq);
    else
        check_fault(walk->check, LINE STORE_LEDGER " was altered: it is not what the database recorded.", walk->seq);
}

/* Whether the walk can go on. */
static bool check_line(ChainWalk *walk, gint64 stored_seq, gint64 stored_start)
{
    g_autoptr(json_t) entry = parse(walk->expected->str);
    size_t same = read_file(walk);
    bool agrees = same == walk->found->len; /* as far as the file goes */
    if (!agrees && walk->seq > walk->synced && walk->found->str[same] == '\0')
        agrees = true;
    bool linked = follows(entry, &walk->previous);

    bool altered = json_integer_value(json_object_get(entry, "seq")) != walk->seq;
    if (linked && stored_start != walk->start)
        altered = true;
    /* A broken link is the fault of the line before, unless there is none, or the file has this one differently. */
    if (!linked && (!agrees || walk->seq == 1))
        altered = true;

    if (stored_seq != walk->seq) {
        check_fault(walk->check, LINE "the ledger is missing from the database.", walk->seq);
    } else if (altered) {
        check_fault(walk->check, LINE "the ledger was altered in the database.", walk->seq);
    } else if (!linked) {
        check_fault(walk->check, LINE "the ledger was altered: the line after it holds another hash.", walk->seq - 1);
    } else if (!agrees) {
        blame_difference(walk);
    } else {
        if (same < walk->expected->len && !walk->file_ended)
            end_file(walk);
        return true;
    }
    return false;
}

static void walk_lines(ChainWalk *walk)
{
    StateCheck *check = walk->check;
    g_autoptr(Query) query = db_query(check->db, "SELECT seq, start, line || char(10) FROM ledger ORDER BY seq", "");
    for (; db_next(check->db, query); walk->seq++) {
        g_string_assign(walk->expected, query_text(query, 2) ? query_text(query, 2) : "\n");
        if (!check_line(walk, sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)))
            return;
        walk->previous = digest_sha256(walk->expected->str, walk->expected->len - 1);
        walk->start += (gint64)walk->expected->len;
        check->findings->lines++;
    }
    if (db_has_failed(check->db))
        return;
    if (walk->seq <= walk->synced)
        check_fault(check, LINE "the ledger is missing from the database.", walk->seq);
    else if (!walk->file_ended && check->ledger_size > walk->start && !walk->commits_are_lost)
        check_fault(check, LINE STORE_LEDGER " is not in the database. The next start saves it aside.", walk->seq);
}

bool check_chain(StateCheck *check, GError **error)
{
    g_autoptr(GString) expected = g_string_new(NULL), found = g_string_new(NULL);
    ChainWalk walk = {check, ledger_synced(check->db), 1, .expected = expected, .found = found};
    memset(walk.previous.hex, '0', sizeof walk.previous.hex - 1);
    g_autoptr(GError) loss = NULL;
    walk.commits_are_lost = !ledger_check_nothing_lost(check->db, check->state, check->ledger_size, &loss);
    walk_lines(&walk);
    if (loss)
        check_fault(check, "%s", loss->message);
    check_end_kind(check);
    if (check->ledger && ferror(check->ledger))
        return fail(error, ERROR_FAILED, "Cannot read all of %s/" STORE_LEDGER ".", check->state);
    return true;
}
