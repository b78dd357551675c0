/* contests/ID/questions/ and contests/ID/announcements. A contest's message N is the Nth in its list. */
#include "fs/tree/explain.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/messages.h"

static bool sees(const Place *place, const ContestMessage *message)
{
    return contest_sees_message(place->contest->clock->contest, &place->reader, message);
}

/* Whoever wrote it, it stays text on a terminal. */
static void append_text(GString *to, const char *text, const char *line_break)
{
    g_autofree char *visible = text_visible_lines(text, -1);
    g_autoptr(GString) lines = g_string_new(visible);
    g_string_replace(lines, "\n", line_break, 0);
    g_string_append_printf(to, "%s\n", lines->str);
}

/* Writing */

/* A problem's name must not be found by guessing before the start. */
static const char *problem_in_name(Place *place)
{
    g_autofree char *stem = g_strndup(place->name, strcspn(place->name, "."));
    const ContestProblem *problem = contest_problem(place->contest->clock->contest, stem);
    return problem && place_sees_problems(place) ? problem->id : NULL;
}

/* Checks it at the opening too, since a shell does not tell of a failed close. */
static void open_or_send(Place *place, Envelope envelope)
{
    TreeCall *call = place->call;
    envelope.contest = place->contest->id;
    envelope.by = call->caller.name;
    if (call->op == TREE_WRITE)
        core_send_message(place->core, &envelope, call->data, place_done, call);
    else if (core_check_envelope(place->core, &envelope, &call->error))
        place_opened(place, WRITE_BY_MESSAGE, core_settings(place->core)->max_message);
    else
        tree_finish(call);
}

static void ask(Place *place)
{
    place_explain_above(place, 2);
    if (place->reader.kind != READER_TEAM) {
        place_refuse(place, ERROR_DENIED, "Only a team can ask a question. Staff write to announcements.");
        return;
    }
    open_or_send(place, (Envelope){.from = g_intern_string(place->reader.team),
                                   .problem = g_intern_string(problem_in_name(place))});
}

static void send_from_jury(Place *place, Envelope envelope)
{
    place_explain(place);
    if (place->reader.kind == READER_STAFF)
        open_or_send(place, envelope);
    else
        place_refuse(place, ERROR_DENIED,
                     "Only the jury writes here. To ask a question, write it into questions/new/.");
}

static void answer_team(Place *place)
{
    const ContestMessage *question = place->question;
    send_from_jury(place, (Envelope){.to = question->from, .problem = question->problem, .reply_to = question->id});
}

static void answer_everyone(Place *place)
{
    send_from_jury(place, (Envelope){.problem = place->question->problem, .reply_to = place->question->id});
}

static void announce(Place *place)
{
    send_from_jury(place, (Envelope){0});
}

/* questions/N/ */

static bool find_question(Place *place)
{
    const GPtrArray *messages = place->contest->messages;
    gint64 id = run_number_parse(place->name);
    if (!id || id > messages->len)
        return false;
    place->question = messages->pdata[id - 1];
    place->mtime = place->question->time;
    return place->question->from && sees(place, place->question);
}

static GBytes *question_text(Place *place)
{
    GString *text = g_string_new(NULL);
    append_text(text, place->question->text, "\n");
    return g_string_free_to_bytes(text);
}

static GBytes *question_team(Place *place)
{
    return text_bytes("%s\n", place->question->from);
}

static bool has_problem(Place *place)
{
    return place->question->problem;
}

static GBytes *question_problem(Place *place)
{
    return text_bytes("%s\n", place->question->problem);
}

/* The first answer to the place's question that comes after the message `after`, or NULL. */
static const ContestMessage *next_answer(const Place *place, const ContestMessage *after)
{
    const GPtrArray *messages = place->contest->messages;
    for (gint64 i = after->id; i < messages->len; i++) {
        const ContestMessage *message = messages->pdata[i];
        if (message->reply_to == place->question->id)
            return message;
    }
    return NULL;
}

static bool has_answer(Place *place)
{
    const ContestMessage *answer = place->question;
    while ((answer = next_answer(place, answer)))
        place->mtime = answer->time;
    return next_answer(place, place->question);
}

static GBytes *answers(Place *place)
{
    GString *text = g_string_new(NULL);
    const ContestMessage *answer = place->question;
    while ((answer = next_answer(place, answer))) {
        if (text->len)
            g_string_append_c(text, '\n');
        append_text(text, answer->text, "\n");
    }
    return g_string_free_to_bytes(text);
}

/* questions/ and announcements */

static void list_questions(Place *place)
{
    const GPtrArray *messages = place->contest->messages;
    gint64 next = cursor_number(place, 0);
    for (int count = 0; next < messages->len && count < PAGE; next++) {
        const ContestMessage *message = messages->pdata[next];
        if (!message->from || !sees(place, message))
            continue;
        g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, message->id);
        tree_add_entry(place->call, name, true);
        count++;
    }
    cursor_set(place, next < messages->len ? g_strdup_printf("%" G_GINT64_FORMAT, next) : NULL);
}

static GBytes *unanswered(Place *place)
{
    g_autoptr(GPtrArray) questions = contest_unanswered(place->contest->messages);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < questions->len; i++) {
        const ContestMessage *question = questions->pdata[i];
        if (!sees(place, question))
            continue;
        g_autofree char *start = text_quote(question->text);
        g_string_append_printf(text, "%" G_GINT64_FORMAT " %s %s\n", question->id, question->from, start);
    }
    return g_string_free_to_bytes(text);
}

/* Further lines are indented, so that no text can pass for another announcement. */
static GBytes *announcements(Place *place)
{
    const GPtrArray *messages = place->contest->messages;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < messages->len; i++) {
        const ContestMessage *message = messages->pdata[i];
        if (message->from || message->to || !sees(place, message))
            continue;
        g_autofree char *time = timestamp_text(message->time);
        g_string_append_printf(text, "%s ", time);
        append_text(text, message->text, "\n    ");
    }
    return g_string_free_to_bytes(text);
}

static const Node QUESTION_NODES[] = {
    {"question", TREE_FILE, .content = question_text},
    {"team", TREE_FILE, .content = question_team},
    {"problem", TREE_FILE, .find = has_problem, .content = question_problem},
    {"answer", TREE_FILE, .find = has_answer, .content = answers, .open = answer_team, .write = answer_team},
    {"announce", TREE_FILE, .needs = SIGHT_ALL, .open = answer_everyone, .write = answer_everyone},
    {.rows = EXPLANATION_NODES},
    {NULL},
};

static const Node NEW_QUESTION_NODES[] = {{"*", TREE_FILE, .find = never, .open = ask, .write = ask}, {NULL}};

static const Node QUESTIONS_NODES[] = {
    {"new", TREE_FOLDER, .children = NEW_QUESTION_NODES},
    {"unanswered", TREE_FILE, .find = is_live, .content = unanswered},
    {.rows = EXPLANATION_NODES},
    {"*", TREE_FOLDER, .find = find_question, .steady = true, .children = QUESTION_NODES},
    {NULL},
};

const Node MESSAGE_NODES[] = {
    {"questions", TREE_FOLDER, ROLES_SUBMITTING, .children = QUESTIONS_NODES, .list = list_questions},
    {"announcements", TREE_FILE, .find = is_live, .content = announcements, .open = announce, .write = announce},
    {NULL},
};
