/* From a view's argument to a snapshot, and from that to a file. */
#include "grader/core/contest_views.h"

#include "grader/contest/feed.h"
#include "grader/contest/marks.h"
#include "grader/contest/scoreboard.h"

/* A scoreboard's cell costs about this many times less than a run. */
#define CELLS_PER_RUN 4

/* An argument, taken apart: the contest, the file, the kind of reader, their team and the detail, one on a line. */
typedef struct {
    GStrv lines;
    ContestFile file;
    ContestReader reader;
    const char *detail;
    HostedContest *hosted; /* for the core's thread */

    /* Once it is captured */
    ContestSnapshot *snapshot;
    json_t *languages;
} AskedFile;

static GBytes *from_standings(const AskedFile *asked, char *(*write)(const Standings *standings))
{
    g_autoptr(Standings) standings = standings_new(asked->snapshot, &asked->reader, asked->detail);
    char *text = write(standings);
    return g_bytes_new_take(text, strlen(text));
}

/* A token that has gone bad since it was asked for is refused by the reader's next look. */
static GBytes *make_feed(const ClicsView *view, const char *token)
{
    return contest_feed(view, token, NULL, NULL) ?: g_bytes_new(NULL, 0);
}

/* Those made from standings show every team the same, so all teams share one. */
static const struct {
    char *(*from_standings)(const Standings *standings);
    GBytes *(*from_view)(const ClicsView *view, const char *detail);
} FILES[] = {
    [CONTEST_SCOREBOARD_TEXT] = {scoreboard_text}, [CONTEST_SCOREBOARD_CSV] = {scoreboard_csv},
    [CONTEST_SCOREBOARD_JSON] = {scoreboard_json}, [CONTEST_MARKS] = {marks_csv},
    [CONTEST_FEED] = {.from_view = make_feed},     [CONTEST_OBJECTS] = {.from_view = clics_endpoint_line},
};

char *contest_view_argument(const HostedContest *hosted, ContestFile file, const ContestReader *reader,
                            const char *detail)
{
    const char *team = FILES[file].from_view ? reader->team : NULL;
    return g_strdup_printf("%s\n%d\n%d\n%s\n%s", hosted->id, file, reader->kind, team ?: "", detail ?: "");
}

static void asked_free(void *data)
{
    AskedFile *asked = data;
    g_strfreev(asked->lines);
    g_clear_pointer(&asked->snapshot, contest_snapshot_free);
    json_decref(asked->languages);
    g_free(asked);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AskedFile, asked_free)

static AskedFile *take_apart(Core *core, const char *argument)
{
    AskedFile *asked = g_new0(AskedFile, 1);
    GStrv lines = g_strsplit(argument, "\n", 5);
    asked->lines = lines;
    asked->hosted = core_contest(core, lines[0]);
    asked->file = (ContestFile)g_ascii_strtoll(lines[1], NULL, 10);
    asked->reader.kind = (ContestReaderKind)g_ascii_strtoll(lines[2], NULL, 10);
    asked->reader.team = asked->reader.kind == READER_TEAM ? lines[3] : NULL;
    asked->detail = *lines[4] ? lines[4] : NULL;
    return asked;
}

/* Every page reads the clarifications again at each change, so they must not cost more as the runs grow. */
static bool is_of_messages(const AskedFile *asked)
{
    return asked->file == CONTEST_OBJECTS && g_strcmp0(asked->detail, "clarifications") == 0;
}

static ViewState measure(Core *core, const char *argument)
{
    g_autoptr(AskedFile) asked = take_apart(core, argument);
    const HostedContest *hosted = asked->hosted;
    gint64 revision = contest_revision(hosted, &asked->reader);
    if (is_of_messages(asked))
        return (ViewState){revision, hosted->messages->len};
    gint64 cells = (gint64)hosted->clock->contest->team_count * hosted->clock->contest->problem_count;
    return (ViewState){revision, hosted->runs->len + cells / CELLS_PER_RUN};
}

static void *capture(Core *core, const char *argument)
{
    AskedFile *asked = take_apart(core, argument);
    const HostedContest *hosted = asked->hosted;
    if (is_of_messages(asked))
        asked->snapshot = contest_snapshot_new(hosted->clock, NULL, hosted->messages, contests_now(core));
    else
        asked->snapshot = contest_snapshot(core, hosted);
    asked->languages = json_incref(core_languages(core));
    return asked;
}

static GBytes *derive(Db *unused, const void *captured)
{
    const AskedFile *asked = captured;
    if (FILES[asked->file].from_standings)
        return from_standings(asked, FILES[asked->file].from_standings);
    ClicsView view = {asked->snapshot, asked->reader, asked->languages};
    return FILES[asked->file].from_view(&view, asked->detail);
}

const ViewKind CONTEST_VIEW = {"A contest's file", .measure = measure, .capture = capture, .derive = derive,
                               .release = asked_free};
