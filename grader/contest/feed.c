/* Putting ICPC's objects in order, and giving each line its token. */
#include "grader/contest/feed.h"

#include <string.h>

#include "grader/base/digest.h"
#include "grader/base/error.h"

/* At equal times they come in this order, so that nothing refers to what is not there. */
typedef enum {
    EVENT_SUBMISSION,
    EVENT_JUDGEMENT,
    EVENT_CLARIFICATION,
} FeedEventKind;

typedef struct {
    gint64 time; /* of the change, in microseconds since 1970 */
    FeedEventKind kind;
    gint64 id;
    const void *item; /* a ContestRun or a ContestMessage */
} FeedEvent;

typedef struct {
    const ClicsView *view;
    GString *out;
    char *prefix;           /* of every token */
    gint64 time;            /* for the tokens of the lines being written */
    bool resuming;          /* so the reader may hold objects that must be deleted */
    GHashTable *introduced; /* unlisted teams whose line has been written */
} FeedWriter;

/* Ties a token to one model and one reader. */
static char *token_prefix(const Contest *contest, const ContestReader *reader)
{
    g_autofree char *text = g_strdup_printf("%s %d %s", contest->digest, reader->kind, reader->team ?: "");
    Digest digest = digest_sha256(text, strlen(text));
    return g_strdup_printf("%.12s-", digest.hex);
}

/* Takes `id` and `data`. Null data deletes the object. */
static void write_line(FeedWriter *writer, const char *type, json_t *id, json_t *data)
{
    g_autoptr(json_t) line = json_pack("{ss so so so}", "type", type, "id", id, "data", data, "token",
                                       json_sprintf("%s%" G_GINT64_FORMAT, writer->prefix, writer->time));
    g_autofree char *text = json_print(line);
    g_string_append(writer->out, text);
    g_string_append_c(writer->out, '\n');
}

static void write_collection(FeedWriter *writer, const char *type)
{
    g_autoptr(json_t) list = clics_endpoint(writer->view, type);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *object = json_array_get(list, i);
        write_line(writer, type, json_incref(json_object_get(object, "id")), json_incref(object));
    }
}

static void write_opening(FeedWriter *writer)
{
    static const char *const TYPES[] = {"judgement-types", "languages", "problems", "groups", "organizations", "teams"};
    write_line(writer, "contest", json_null(), clics_endpoint(writer->view, "contest"));
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        write_collection(writer, TYPES[i]);

    /* A reader takes these two to mean that it has everything, so they wait for the last line. */
    json_t *state = clics_endpoint(writer->view, "state");
    json_object_set_new(state, "finalized", json_null());
    json_object_set_new(state, "end_of_updates", json_null());
    write_line(writer, "state", json_null(), state);
}

/* Where anyone may take part, a team may be new since the opening was written. */
static void introduce(FeedWriter *writer, const char *team)
{
    bool open_to_all = writer->view->snapshot->clock->contest->open_to_all;
    if (team && open_to_all && writer->resuming && g_hash_table_add(writer->introduced, (void *)team))
        write_line(writer, "teams", clics_id(team), clics_team(writer->view, team));
}

/* Whether the reader could have been sent this run before it stopped counting. */
static bool may_have_had(const FeedWriter *writer, const ContestRun *run)
{
    const ContestClock *clock = writer->view->snapshot->clock;
    return writer->resuming && contest_sees_team(clock->contest, &writer->view->reader, run->team);
}

static void write_submission(FeedWriter *writer, const ContestRun *run)
{
    json_t *submission = clics_submission(writer->view, run);
    if (submission) {
        introduce(writer, run->team);
        write_line(writer, "submissions", clics_number_id(run->id), submission);
    } else if (may_have_had(writer, run)) {
        write_line(writer, "judgements", clics_number_id(run->id), json_null());
        write_line(writer, "submissions", clics_number_id(run->id), json_null());
    }
}

static void write_event(FeedWriter *writer, const FeedEvent *event)
{
    if (event->kind == EVENT_SUBMISSION) {
        write_submission(writer, event->item);
    } else if (event->kind == EVENT_JUDGEMENT) {
        const ContestRun *run = event->item;
        json_t *judgement = clics_judgement(writer->view, run);
        /* A rejudge, or an override that was taken back, leaves a run without the judgement that it had. */
        bool withdrawn = writer->resuming && run->judged_at > run->time;
        if (judgement || withdrawn)
            write_line(writer, "judgements", clics_number_id(run->id), judgement ?: json_null());
    } else {
        const ContestMessage *message = event->item;
        json_t *clarification = clics_clarification(writer->view, message);
        if (!clarification)
            return;
        introduce(writer, message->from ?: message->to);
        write_line(writer, "clarifications", clics_number_id(message->id), clarification);
    }
}

static int compare_events(const void *left, const void *right)
{
    const FeedEvent *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void add_event(GArray *events, gint64 since, FeedEvent event)
{
    if (event.time >= since)
        g_array_append_val(events, event);
}

static GArray *events_since(const ClicsView *view, gint64 since)
{
    const ContestSnapshot *snapshot = view->snapshot;
    GArray *events = g_array_new(FALSE, FALSE, sizeof(FeedEvent));
    for (guint i = 0; i < snapshot->runs->len; i++) {
        const ContestRun *run = snapshot->runs->pdata[i];
        add_event(events, since, (FeedEvent){run->listed_at, EVENT_SUBMISSION, run->id, run});
        /* A hidden judgement makes no event at all: even its time is a secret. */
        Sight sight = contest_sight(snapshot->clock, &view->reader, run, snapshot->now);
        if (sight >= SIGHT_VERDICT)
            add_event(events, since, (FeedEvent){MAX(run->listed_at, run->judged_at), EVENT_JUDGEMENT, run->id, run});
    }
    for (guint i = 0; i < snapshot->messages->len; i++) {
        const ContestMessage *message = snapshot->messages->pdata[i];
        add_event(events, since, (FeedEvent){message->time, EVENT_CLARIFICATION, message->id, message});
    }
    g_array_sort(events, compare_events);
    return events;
}

/* When the state last changed, a decision was last made, or the grader started. */
static gint64 last_turn(const ContestSnapshot *snapshot)
{
    const ContestClock *clock = snapshot->clock;
    gint64 last = 0;
    for (gint64 time = 0; time <= snapshot->now; time = contest_next_change(clock, time))
        last = time;
    last = MAX(last, snapshot->timed_from);
    for (guint i = 0; i < clock->decisions->len; i++)
        last = MAX(last, g_array_index(clock->decisions, ContestDecision, i).time);
    return last;
}

static void write_feed(FeedWriter *writer, gint64 since)
{
    const ContestSnapshot *snapshot = writer->view->snapshot;
    gint64 turn = last_turn(snapshot);
    if (since <= turn) {
        since = 0;
        write_opening(writer);
    }
    g_autoptr(GArray) events = events_since(writer->view, since);
    gint64 last_written = since;
    for (guint i = 0; i < events->len; i++) {
        const FeedEvent *event = &g_array_index(events, FeedEvent, i);
        size_t before = writer->out->len;
        writer->time = event->time;
        write_event(writer, event);
        if (writer->out->len > before)
            last_written = event->time;
    }
    if (writer->out->len == 0)
        return;

    writer->time = last_written;
    write_collection(writer, "awards");
    /* Whoever has this line has everything, so its token may pass the last turn and the last event. */
    writer->time = MAX(last_written, MIN(MAX(turn, last_written) + 1, snapshot->now));
    write_line(writer, "state", json_null(), clics_endpoint(writer->view, "state"));
}

static bool parse_token(const char *prefix, const char *token, gint64 now, gint64 *time)
{
    if (!g_str_has_prefix(token, prefix))
        return false;
    return g_ascii_string_to_signed(token + strlen(prefix), 10, 0, now, time, NULL);
}

bool contest_feed_resumes(const Contest *contest, const ContestReader *reader, const char *token, gint64 now)
{
    g_autofree char *prefix = token_prefix(contest, reader);
    return parse_token(prefix, token, now, NULL);
}

GBytes *contest_feed(const ClicsView *view, const char *since, char **next, GError **error)
{
    g_autofree char *prefix = token_prefix(view->snapshot->clock->contest, &view->reader);
    g_autoptr(GHashTable) introduced = g_hash_table_new(g_str_hash, g_str_equal);
    FeedWriter writer = {.view = view, .prefix = prefix, .resuming = since != NULL, .introduced = introduced};
    gint64 time = 0;
    if (since && !parse_token(prefix, since, view->snapshot->now, &time)) {
        fail(error, ERROR_INVALID, "The feed cannot be resumed from that token. Read it again from the start.");
        return NULL;
    }
    writer.out = g_string_new(NULL);
    write_feed(&writer, time);
    if (next)
        *next = g_strdup_printf("%s%" G_GINT64_FORMAT, prefix, view->snapshot->now);
    return g_string_free_to_bytes(writer.out);
}
