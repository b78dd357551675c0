/* Reading the status, the leaders and the end of the ledger. */
#include "fs/top/feed.h"

#include <fcntl.h>

#include "fs/fuse/mountpoint.h"
#include "grader/base/csv.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/certs/mutual_tls.h"

/* A sample costs the same however long the ledger is. */
#define LEDGER_WINDOW (2 * MIB)
#define MAX_FILE (64 * MIB)
#define PATIENCE (20 * G_TIME_SPAN_SECOND)

#define SHOWN_CONTESTS 3
#define SHOWN_LEADERS 3

struct Feed {
    char *where;
    HttpClient *client; /* NULL for a mount */
    char *started_at;   /* of the grader that `offset` belongs to */
    gint64 offset;
};

Feed *feed_open(const char *where, bool remote, const Settings *settings, GError **error)
{
    HttpClient *client = remote ? mutual_tls_client(where, settings, error) : NULL;
    if (remote && !client)
        return NULL;
    return g_memdup2(&(Feed){g_strdup(where), client}, sizeof(Feed));
}

void feed_free(Feed *feed)
{
    g_clear_pointer(&feed->client, http_client_free);
    g_free(feed->where);
    g_free(feed->started_at);
    g_free(feed);
}

const char *feed_place(const Feed *feed)
{
    return feed->where;
}

void sample_free(Sample *sample)
{
    json_decref(sample->status);
    json_decref(sample->lines);
    g_free(sample);
}

static GBytes *read_file(Feed *feed, const char *name, GError **error)
{
    if (feed->client) {
        g_autofree char *escaped = g_uri_escape_string(name, "/", FALSE);
        g_autofree char *url = g_strconcat("/fs/", escaped, NULL);
        return http_client_call(feed->client, &(HttpCall){.path = url, .timeout = PATIENCE, .limit = MAX_FILE}, error);
    }
    g_autofree char *path = g_build_filename(feed->where, name, NULL);
    return mountpoint_check(feed->where, error) ? file_read(path, MAX_FILE, error) : NULL;
}

/* The first teams that have scored, each with its solved problems or its score. */
static char *read_leaders(Feed *feed, const char *contest, GError **error)
{
    enum {
        RANK,
        ID,
        TEAM,
        RESULT
    };
    g_autofree char *name = g_strdup_printf("contests/%s/scoreboard.csv", contest);
    g_autoptr(GBytes) bytes = read_file(feed, name, error);
    g_autoptr(CsvSheet) sheet = bytes ? csv_sheet_parse(bytes, ',', name, error) : NULL;
    if (!sheet)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint row = 1; row <= SHOWN_LEADERS && row < csv_sheet_rows(sheet); row++) {
        const char *result = csv_sheet_cell(sheet, row, RESULT);
        if (g_ascii_strtod(result, NULL) > 0)
            g_string_append_printf(text, "%s%s. %s (%s)", text->len ? "  " : "", csv_sheet_cell(sheet, row, RANK),
                                   csv_sheet_cell(sheet, row, TEAM), result);
    }
    return g_string_free(text, FALSE);
}

/* The few contests that most need watching. A released grader has none. */
static json_t *choose_contests(const json_t *all)
{
    static const char *const STATES[] = {"frozen", "running", "pending", "ended", "thawed"};
    json_t *chosen = json_array();
    for (size_t state = 0; state < G_N_ELEMENTS(STATES); state++) {
        for (size_t i = 0; i < json_array_size(all) && json_array_size(chosen) < SHOWN_CONTESTS; i++) {
            json_t *contest = json_array_get(all, i);
            if (g_strcmp0(json_string_value(json_object_get(contest, "state")), STATES[state]) == 0)
                json_array_append(chosen, contest);
        }
    }
    return chosen;
}

static bool add_leaders(Feed *feed, json_t *status, GError **error)
{
    json_t *chosen = choose_contests(json_object_get(status, "contests"));
    json_object_set_new(status, "contests", chosen);
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        json_t *contest = json_array_get(chosen, i);
        g_autofree char *leaders = read_leaders(feed, json_string_value(json_object_get(contest, "id")) ?: "", error);
        if (!leaders)
            return false;
        json_object_set_new(contest, "leaders", json_text(leaders, -1));
    }
    return true;
}

static GBytes *read_ledger(Feed *feed, gint64 start, gint64 end, GError **error)
{
    if (start == end)
        return g_bytes_new(NULL, 0);
    if (feed->client) {
        g_autofree char *range = g_strdup_printf("Range: bytes=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, start, end - 1);
        HttpCall call = {.path = "/fs/ledger",
                         .headers = (const char *const[]){range, NULL},
                         .timeout = PATIENCE,
                         .limit = LEDGER_WINDOW};
        return http_client_call(feed->client, &call, error);
    }
    g_autofree char *path = g_build_filename(feed->where, "ledger", NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return fd_read_range(fd, start, (size_t)(end - start), error);
    fail_errno(error, "Cannot read %s, which is for admins and frontends", path);
    return NULL;
}

/* Returns the size of the whole lines. The first may have been cut by the window, and is then no object. */
static size_t parse_lines(GBytes *bytes, json_t *lines)
{
    size_t size = 0, used = 0;
    const char *text = g_bytes_get_data(bytes, &size), *end = NULL;
    for (; used < size && (end = memchr(text + used, '\n', size - used)); used = (size_t)(end + 1 - text)) {
        json_t *line = json_parse_object(text + used, (size_t)(end - text) - used, "A line of the ledger", NULL);
        if (line)
            json_array_append_new(lines, line);
    }
    return used;
}

Sample *feed_sample(Feed *feed, GError **error)
{
    g_autoptr(GBytes) text = read_file(feed, "status", error);
    g_autoptr(json_t) status = text ? json_parse_bytes(text, "The grader's status", error) : NULL;
    if (!status)
        return NULL;
    const char *started_at = NULL;
    json_int_t end = 0;
    if (json_unpack(status, "{ss s{sI}}", "started_at", &started_at, "ledger", "size", &end) != 0 || end < 0) {
        fail(error, ERROR_INVALID, "The status at %s is not a gradefs grader's. Check the address.", feed->where);
        return NULL;
    }
    bool follows =
        g_strcmp0(started_at, feed->started_at) == 0 && feed->offset <= end && end - feed->offset <= LEDGER_WINDOW;
    gint64 start = follows ? feed->offset : MAX(0, end - LEDGER_WINDOW);
    g_autoptr(GBytes) gained = read_ledger(feed, start, end, error);
    if (!gained || !add_leaders(feed, status, error))
        return NULL;
    Sample sample = {json_incref(status), json_array(), !follows, !follows && start > 0};
    feed->offset = start + (gint64)parse_lines(gained, sample.lines);
    g_free(feed->started_at);
    feed->started_at = g_strdup(started_at);
    return g_memdup2(&sample, sizeof sample);
}
