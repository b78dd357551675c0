/* One student's marks, worked out from their results, their lateness and the teacher's overrides. */
#pragma once

#include "grader/score/result.h"
#include "runner/mark/programs.h"

#define LATE_BY_UNKNOWN_DAYS "It is late, and the site does not say by how many days."

typedef struct {
    const HomeworkExercise *exercise;
    const OpenedAttempt *attempt;  /* the one that counts; NULL if they handed in nothing */
    const StudentProgram *program; /* the same */
    json_t *result;                /* NULL if it was not graded */
    bool has_mark, by_teacher;
    mpq_t earned, mark; /* before and after the late penalty */
    gint64 days_late;
    bool maybe_later; /* the site says only that it is late */
    char *question;   /* what a person must look at, if there is no mark. The student may read it. */
    char *evidence;   /* for the question, or NULL. It may be of a hidden case, so it is for the teacher alone. */
} ExerciseMark;

typedef struct {
    const Student *student;
    GPtrArray *attempts; /* of OpenedAttempt */
    ExerciseMark *marks; /* one for each exercise */
    guint count;
    bool has_total, total_by_teacher;
    mpq_t total;
    gint64 days_late;
    bool needs_look; /* they handed something in, and have no total */
    bool has_fault;  /* a JE or a VE */
    bool has_zero;   /* for a program that was graded */
    bool has_twin;
    bool lateness_stated;
    GString *notes; /* for the teacher alone */
} Scorecard;

Scorecard *scorecard_new(const Marking *marking, const Student *student, GError **error);
void scorecard_free(Scorecard *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scorecard, scorecard_free)

void scorecard_note(Scorecard *card, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "7.50 (sum 4.00, mean 3.50)", or "no mark". It is ASCII. */
char *scorecard_brief(const Scorecard *card);
