/* Working out one student's marks. Wherever a mark could be wrong, it is left empty with a question for a person. */
#include "runner/mark/scorecard.h"

#include "grader/base/text.h"
#include "grader/contest/marks.h"
#include "runner/mark/doubts.h"
#include "runner/mark/lateness.h"
#include "runner/mark/overrides.h"
#include "runner/mark/results.h"
#include "runner/mark/sources.h"
#include "runner/report/brief.h"

static void mark_init(ExerciseMark *mark, const HomeworkExercise *exercise)
{
    *mark = (ExerciseMark){.exercise = exercise};
    mpq_inits(mark->earned, mark->mark, NULL);
}

static void mark_clear(ExerciseMark *mark)
{
    json_decref(mark->result);
    mpq_clears(mark->earned, mark->mark, NULL);
    g_free(mark->question);
    g_free(mark->evidence);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExerciseMark, mark_clear)

void scorecard_free(Scorecard *card)
{
    for (guint i = 0; i < card->count; i++)
        mark_clear(&card->marks[i]);
    g_free(card->marks);
    g_ptr_array_unref(card->attempts);
    mpq_clear(card->total);
    g_string_free(card->notes, TRUE);
    g_free(card);
}

void scorecard_note(Scorecard *card, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *visible = text_visible(text, -1);
    if (!strstr(card->notes->str, visible))
        g_string_append_printf(card->notes, "%s%s", card->notes->len > 0 ? " " : "", visible);
}

static Lateness lateness_for(const Marking *marking, const Student *student, int exercise, const ExportAttempt *attempt)
{
    const MarkOverride *override = overrides_find(student, exercise);
    if (!override || !override->has_days_late)
        override = overrides_find(student, WHOLE_HOMEWORK);
    if (override && override->has_days_late)
        return (Lateness){.days = override->days_late, .stated = true};
    Lateness late = lateness_of(marking->homework, marking->export, marking->book, student, attempt);
    if (late.at_least && marking->order->late_days >= 0)
        return (Lateness){.days = marking->order->late_days, .stated = true};
    return late;
}

static void apply_lateness(const ContestTerms *terms, const Lateness *late, ExerciseMark *mark)
{
    mark->days_late = late->days;
    mark->maybe_later = late->at_least;
    mpq_set(mark->mark, mark->earned);
    contest_penalise(terms, late->days, mark->mark);
    if (mark->question || mpq_sgn(mark->earned) == 0)
        return;
    if (late->after_close)
        mark->question = g_strdup("It came after the homework closed.");
    else if (late->not_in_sheet && mpq_sgn(terms->late_penalty) > 0)
        mark->question = g_strdup("It came after the gradebook was downloaded. A new one will tell if it is late.");
    else if (late->at_least && mpq_sgn(terms->late_penalty) > 0)
        mark->question = g_strdup(LATE_BY_UNKNOWN_DAYS);
}

static bool mark_attempt(const Marking *marking, Scorecard *card, guint exercise, const OpenedAttempt *attempt,
                         ExerciseMark *mark, GError **error)
{
    mark->attempt = attempt;
    mark->program = &attempt->programs[exercise];
    mark->question = g_strdup(mark->program->work->obstacle);
    if (mark->program->language) {
        mark->result = results_read(marking, mark->program, error);
        if (!mark->result)
            return false;
        result_score(mark->result, mark->earned);
        mpq_mul(mark->earned, mark->earned, mark->exercise->points);
        mark->question = doubts_find(mark);
    }
    Lateness late = lateness_for(marking, card->student, (int)exercise, attempt->attempt);
    card->lateness_stated |= late.stated;
    apply_lateness(marking->homework->terms, &late, mark);
    mark->has_mark = !mark->question;
    return true;
}

/* An attempt that has nothing for an exercise, such as a report sent afterwards, does not replace one that has. */
static int presence(const ExerciseMark *mark)
{
    if (!mark->program)
        return 0;
    if (mark->program->work->files || mark->attempt->bundle->fault)
        return 3;
    return mark->question ? 2 : 1;
}

static bool is_full(const ExerciseMark *mark)
{
    return mark->has_mark && mpq_equal(mark->mark, mark->exercise->points);
}

/* Whether a later attempt counts instead. One that is in question could be the best, unless another is perfect. */
static bool replaces(const ContestTerms *terms, const ExerciseMark *later, const ExerciseMark *earlier)
{
    if (presence(later) != presence(earlier))
        return presence(later) > presence(earlier);
    if (terms->counts == COUNTS_LAST)
        return true;
    if (later->has_mark && earlier->has_mark)
        return mpq_cmp(later->mark, earlier->mark) > 0 ||
               (mpq_equal(later->mark, earlier->mark) && later->days_late == earlier->days_late);
    return later->has_mark ? is_full(later) : !is_full(earlier);
}

static bool choose_attempt(const Marking *marking, Scorecard *card, guint exercise, GError **error)
{
    ExerciseMark *chosen = &card->marks[exercise];
    for (guint i = 0; i < card->attempts->len; i++) {
        g_auto(ExerciseMark) mark;
        mark_init(&mark, chosen->exercise);
        if (!mark_attempt(marking, card, exercise, card->attempts->pdata[i], &mark, error))
            return false;
        card->has_fault |= doubts_is_fault(mark.result);
        if (replaces(marking->homework->terms, &mark, chosen)) {
            ExerciseMark earlier = *chosen;
            *chosen = mark;
            mark = earlier;
        }
    }
    return true;
}

/* The same question for every exercise is asked once. */
static bool all_ask(const Scorecard *card, const char *question)
{
    for (guint i = 0; i < card->count; i++)
        if (g_strcmp0(card->marks[i].question, question) != 0)
            return false;
    return true;
}

static bool is_zero(const ExerciseMark *mark)
{
    return mark->result && mark->has_mark && !mark->by_teacher && mpq_sgn(mark->earned) == 0;
}

static void add_notes(const Marking *marking, Scorecard *card, const ExerciseMark *mark)
{
    g_autofree char *about = card->count > 1 ? g_strconcat(mark->exercise->id, ": ", NULL) : g_strdup("");
    g_autofree char *brief = mark->result ? brief_result(mark->result) : NULL;
    if (mark->by_teacher)
        scorecard_note(card, "%sThe mark is from " OVERRIDES_FILE ".", about);
    else if (mark->question)
        scorecard_note(card, "%s%s", all_ask(card, mark->question) ? "" : about, mark->question);
    else if (mark->program && !mark->result)
        scorecard_note(card, "%sNot handed in.", about);
    else if (mark->result && result_verdict(mark->result) == VERDICT_CE)
        scorecard_note(card, "%sIt does not compile (%s).", about, brief);
    else if (is_zero(mark))
        scorecard_note(card, "%sIt earns nothing (%s).", about, brief);
    if (mark->question && mark->evidence)
        scorecard_note(card, "(%s)", mark->evidence);
    card->has_zero |= is_zero(mark) && !card->total_by_teacher;
    if (doubts_is_fault(mark->result))
        scorecard_note(card, "(%s)", brief);
    if (!mark->result)
        return;
    if (mark->maybe_later && !mark->by_teacher)
        scorecard_note(card, LATE_BY_UNKNOWN_DAYS);
    if (mark->attempt->bundle->fault)
        scorecard_note(card, "%s", mark->attempt->bundle->fault);
    if (card->attempts->len > 1)
        scorecard_note(card, "%sOf %u attempts, that of %s counts.", about, card->attempts->len,
                       mark->attempt->attempt->stamp);
    g_autofree char *twins = sources_twins_of(marking, card->student, mark->program);
    if (twins)
        scorecard_note(card, "%sIdentical, but for white space, to that of %s.", about, twins);
    card->has_twin |= twins != NULL;
}

/* Unless a question has named them already. */
static void note_unused(Scorecard *card)
{
    for (const ExerciseMark *mark = card->marks; mark < card->marks + card->count; mark++) {
        const char *unused = mark->result ? mark->program->work->unused : NULL;
        if (unused && !strstr(card->notes->str, unused))
            scorecard_note(card, "Not used: %s.", unused);
    }
}

/* The teacher's mark is final: no penalty is taken off it. */
static void apply_override(Scorecard *card, int exercise)
{
    const MarkOverride *override = overrides_find(card->student, exercise);
    if (!override || !override->has_mark)
        return;
    if (exercise == WHOLE_HOMEWORK) {
        mpq_set(card->total, override->mark);
        card->has_total = card->total_by_teacher = true;
        scorecard_note(card, "The total is from " OVERRIDES_FILE ".");
        return;
    }
    ExerciseMark *mark = &card->marks[exercise];
    mpq_set(mark->mark, override->mark);
    mark->has_mark = mark->by_teacher = true;
    g_clear_pointer(&mark->question, g_free);
}

static void add_up(Scorecard *card)
{
    card->has_total = true;
    for (guint i = 0; i < card->count; i++) {
        const ExerciseMark *mark = &card->marks[i];
        card->has_total &= mark->has_mark;
        mpq_add(card->total, card->total, mark->mark);
        /* An exercise that is missing from a late attempt does not make the rest late. */
        if (presence(mark) > 1)
            card->days_late = MAX(card->days_late, mark->days_late);
    }
}

Scorecard *scorecard_new(const Marking *marking, const Student *student, GError **error)
{
    const Homework *homework = marking->homework;
    g_autoptr(Scorecard) card = g_new(Scorecard, 1);
    *card = (Scorecard){.student = student,
                        .attempts = programs_open(marking, student),
                        .marks = g_new(ExerciseMark, homework->count),
                        .count = homework->count,
                        .notes = g_string_new(NULL)};
    mpq_init(card->total);
    for (guint i = 0; i < card->count; i++)
        mark_init(&card->marks[i], &homework->exercises[i]);
    for (guint i = 0; i < card->count; i++) {
        if (!choose_attempt(marking, card, i, error))
            return NULL;
        apply_override(card, (int)i);
    }
    add_up(card);
    apply_override(card, WHOLE_HOMEWORK);

    if (!student->entry)
        scorecard_note(card, "Nothing handed in.");
    if (marking->book && !student->row)
        scorecard_note(card, "Not in the gradebook.");
    for (guint i = 0; i < card->count; i++) {
        add_notes(marking, card, &card->marks[i]);
        card->needs_look |= !card->has_total && (student->entry || card->marks[i].by_teacher);
    }
    note_unused(card);
    for (int i = WHOLE_HOMEWORK; i < (int)card->count; i++)
        if (overrides_find(student, i) && overrides_find(student, i)->note)
            scorecard_note(card, "Your note: %s", overrides_find(student, i)->note);
    return g_steal_pointer(&card);
}

char *scorecard_brief(const Scorecard *card)
{
    g_autofree char *total = card->has_total ? marks_number(card->total) : NULL;
    GString *brief = g_string_new(total ?: "no mark");
    guint shown = 0;
    for (guint i = 0; card->count > 1 && !card->total_by_teacher && i < card->count; i++) {
        if (!card->marks[i].has_mark)
            continue;
        g_autofree char *mark = marks_number(card->marks[i].mark);
        g_string_append_printf(brief, "%s%s %s", shown++ ? ", " : " (", card->marks[i].exercise->id, mark);
    }
    g_string_append(brief, shown ? ")" : "");
    return g_string_free(brief, FALSE);
}
