/* Writing standings as text, CSV and JSON. */
#include "grader/contest/scoreboard.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/contest/clics.h"
#include "grader/contest/marks.h"

#define WIDEST_NAME 40 /* columns of a terminal */

static bool by_score(const Standings *standings)
{
    return standings->clock->contest->terms.ranking == RANKING_SCORE;
}

static int minutes(gint64 length)
{
    return (int)MIN(length / G_TIME_SPAN_MINUTE, G_MAXINT);
}

static guint ranked_rows(const Standings *standings)
{
    guint count = 0;
    while (count < standings->rows->len && ((const StandingsRow *)standings->rows->pdata[count])->rank)
        count++;
    return count;
}

static guint character_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

static guint text_width(const char *text)
{
    guint width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

static char *shortened_name(const char *name)
{
    g_autofree char *visible = text_visible(name, -1);
    if (text_width(visible) <= WIDEST_NAME)
        return g_steal_pointer(&visible);
    const char *end = visible;
    for (guint width = 0; width + character_width(end) < WIDEST_NAME; end = g_utf8_next_char(end))
        width += character_width(end);
    return g_strdup_printf("%.*s…", (int)(end - visible), visible);
}

static char *cell_text(const Standings *standings, const StandingsCell *cell)
{
    GString *text = g_string_new(NULL);
    if (cell->judged == 0) {
        g_string_append(text, cell->pending ? "" : ".");
    } else if (by_score(standings)) {
        g_autofree char *points = marks_number(cell->points);
        g_string_append(text, points);
    } else if (cell->solved) {
        g_string_append_printf(text, "%u/%d", cell->judged, minutes(cell->time));
    } else {
        g_string_append_printf(text, "%u/-", cell->judged);
    }
    if (cell->first_solve)
        g_string_append_c(text, '*');
    if (cell->pending)
        g_string_append_printf(text, "?%u", cell->pending);
    return g_string_free(text, FALSE);
}

/* All the texts of the table, row after row. */
static GPtrArray *table_texts(const Standings *standings)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts, g_strdup("Rank"));
    g_ptr_array_add(texts, g_strdup("Team"));
    g_ptr_array_add(texts, g_strdup(by_score(standings) ? "Score" : "Solved"));
    if (!by_score(standings))
        g_ptr_array_add(texts, g_strdup("Time"));
    for (guint i = 0; i < standings->problem_count; i++)
        g_ptr_array_add(texts, g_strdup(standings->clock->contest->problems[i].label));

    for (guint r = 0, count = ranked_rows(standings); r < count; r++) {
        const StandingsRow *row = standings->rows->pdata[r];
        g_ptr_array_add(texts, g_strdup_printf("%u", row->rank));
        g_ptr_array_add(texts, shortened_name(row->name));
        if (by_score(standings)) {
            g_ptr_array_add(texts, marks_number(row->points));
        } else {
            g_ptr_array_add(texts, g_strdup_printf("%u", row->solved));
            g_ptr_array_add(texts, g_strdup_printf("%d", minutes(row->total_time)));
        }
        for (guint i = 0; i < standings->problem_count; i++)
            g_ptr_array_add(texts, cell_text(standings, &row->cells[i]));
    }
    return texts;
}

static void append_table(GString *out, const GPtrArray *texts, guint columns)
{
    enum {
        NAME_COLUMN = 1
    };
    g_autofree guint *widths = g_new0(guint, columns);
    for (guint i = 0; i < texts->len; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(texts->pdata[i]));
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        guint column = i % columns;
        int padding = (int)(widths[column] - text_width(text));
        if (column == NAME_COLUMN)
            g_string_append_printf(out, "%s%*s", text, padding, "");
        else
            g_string_append_printf(out, "%*s%s", padding, "", text);
        g_string_append(out, column + 1 < columns ? "  " : "\n");
    }
}

char *scoreboard_text(const Standings *standings)
{
    const ContestClock *clock = standings->clock;
    g_autofree char *name = text_visible(clock->contest->name, -1);
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "%s: %s\n", name, contest_state_name(contest_state(clock, standings->now)));
    if (standings->frozen) {
        g_autofree char *since = timestamp_text(clock->freeze);
        g_string_append_printf(out, "Runs since %s are shown as pending.\n", since);
    }
    g_string_append_c(out, '\n');
    g_autoptr(GPtrArray) texts = table_texts(standings);
    append_table(out, texts, texts->len / (ranked_rows(standings) + 1));
    if (standings->problem_count > 0)
        g_string_append_printf(out, "\n%s* solved first   ?1 one run pending\n",
                               by_score(standings) ? "" : "2/35 solved by the second try, in minute 35   ");
    return g_string_free(out, FALSE);
}

static void append_points(GString *csv, const mpq_t points)
{
    g_autofree char *number = marks_number(points);
    g_string_append_printf(csv, ",%s", number);
}

char *scoreboard_csv(const Standings *standings)
{
    GString *csv = g_string_new(by_score(standings) ? "rank,id,team,score" : "rank,id,team,solved,time");
    for (guint i = 0; i < standings->problem_count; i++) {
        const char *label = standings->clock->contest->problems[i].label;
        g_string_append_printf(csv, ",%s %s,%s tries,%s pending", label, by_score(standings) ? "score" : "time", label,
                               label);
    }
    g_string_append_c(csv, '\n');

    for (guint r = 0, count = ranked_rows(standings); r < count; r++) {
        const StandingsRow *row = standings->rows->pdata[r];
        g_string_append_printf(csv, "%u,", row->rank);
        text_append_csv(csv, row->team);
        g_string_append_c(csv, ',');
        text_append_csv(csv, row->name);
        if (by_score(standings))
            append_points(csv, row->points);
        else
            g_string_append_printf(csv, ",%u,%d", row->solved, minutes(row->total_time));
        for (const StandingsCell *cell = row->cells; cell < row->cells + standings->problem_count; cell++) {
            if (by_score(standings) && cell->judged)
                append_points(csv, cell->points);
            else if (cell->solved)
                g_string_append_printf(csv, ",%d", minutes(cell->time));
            else
                g_string_append_c(csv, ',');
            g_string_append_printf(csv, ",%u,%u", cell->judged, cell->pending);
        }
        g_string_append_c(csv, '\n');
    }
    return g_string_free(csv, FALSE);
}

/* JSON. A large scoreboard is made twice a second, so its rows are written as text. Building them as values would take
 * several times as long, and ten times the memory. */

static void append_value(GString *text, const char *before, json_t *taken)
{
    g_autoptr(json_t) value = taken;
    g_autofree char *printed = json_print(value);
    g_string_append(text, before);
    g_string_append(text, printed);
}

static void append_count(GString *text, const char *before, guint count)
{
    char digits[16];
    g_snprintf(digits, sizeof digits, "%u", count);
    g_string_append(text, before);
    g_string_append(text, digits);
}

/* `problem` is its id, as JSON. */
static void append_cell(GString *text, const Standings *standings, const char *problem, const StandingsCell *cell)
{
    g_string_append(text, "{\"problem_id\":");
    g_string_append(text, problem);
    append_count(text, ",\"num_judged\":", cell->judged);
    append_count(text, ",\"num_pending\":", cell->pending);
    if (by_score(standings))
        append_value(text, ",\"score\":", fraction_json(cell->points));
    else
        g_string_append(text, cell->solved ? ",\"solved\":true" : ",\"solved\":false");
    if (by_score(standings) ? mpq_sgn(cell->points) > 0 : cell->solved)
        append_value(text, ",\"time\":", clics_length(cell->time));
    if (cell->first_solve)
        g_string_append(text, ",\"first_to_solve\":true");
    g_string_append_c(text, '}');
}

static json_t *score_json(const Standings *standings, const StandingsRow *row)
{
    json_t *score = by_score(standings) ? json_pack("{so}", "score", fraction_json(row->points))
                                        : json_pack("{si so}", "num_solved", (int)row->solved, "total_time",
                                                    clics_length(row->total_time));
    bool has_scored = row->solved > 0 || mpq_sgn(row->points) > 0;
    json_object_set_new(score, "time", has_scored ? clics_length(row->time) : json_null());
    return score;
}

static void append_row(GString *text, const Standings *standings, GStrv problems, const StandingsRow *row)
{
    append_count(text, "{\"rank\":", row->rank);
    append_value(text, ",\"team_id\":", clics_id(row->team));
    append_value(text, ",\"score\":", score_json(standings, row));
    g_string_append(text, ",\"problems\":[");
    for (guint i = 0; i < standings->problem_count; i++) {
        g_string_append(text, i ? "," : "");
        append_cell(text, standings, problems[i], &row->cells[i]);
    }
    g_string_append(text, "]}");
}

static GStrv printed_problem_ids(const Standings *standings)
{
    GStrv printed = g_new0(char *, standings->problem_count + 1);
    for (guint i = 0; i < standings->problem_count; i++) {
        g_autoptr(json_t) id = clics_id(standings->clock->contest->problems[i].id);
        printed[i] = json_print(id);
    }
    return printed;
}

char *scoreboard_json(const Standings *standings)
{
    GString *text = g_string_new(NULL);
    append_value(text, "{\"time\":", clics_time(standings->now));
    append_value(text, ",\"contest_time\":", clics_contest_time(standings->clock, standings->now));
    append_value(text, ",\"state\":", clics_state(standings->clock, standings->now));
    g_string_append(text, ",\"rows\":[");
    g_auto(GStrv) problems = printed_problem_ids(standings);
    for (guint r = 0, count = ranked_rows(standings); r < count; r++) {
        g_string_append(text, r ? "," : "");
        append_row(text, standings, problems, standings->rows->pdata[r]);
    }
    g_string_append(text, "]}\n");
    return g_string_free(text, FALSE);
}

json_t *scoreboard_own(const Standings *standings)
{
    const StandingsRow *row = standings->rows->pdata[0];
    json_t *problems = json_array();
    for (guint i = 0; i < standings->problem_count; i++) {
        const ContestProblem *problem = &standings->clock->contest->problems[i];
        const StandingsCell *cell = &row->cells[i];
        json_array_append_new(
            problems, json_pack("{ss ss sb so so si si sI}", "id", problem->id, "label", problem->label, "solved",
                                cell->solved, "points", fraction_json(cell->points), "max_points",
                                fraction_json(problem->points), "judged", (int)(cell->judged + cell->compile_errors),
                                "pending", (int)cell->pending, "days_late", (json_int_t)cell->days_late));
    }
    return json_pack("{so si so so}", "team", json_text(row->team, -1), "solved", (int)row->solved, "points",
                     fraction_json(row->points), "problems", problems);
}
