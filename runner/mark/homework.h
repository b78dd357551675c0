/* What a class is marked against: a homework's exercises and terms, or one problem with a homework's defaults. */
#pragma once

#include "grader/contest/contest.h"
#include "grader/problem/problem.h"
#include "runner/build/language.h"

typedef struct {
    char *id;
    Problem *problem;
    mpq_t points;
    bool states_points; /* in its own package */
    GStrv names;        /* folded (names.h): what a file or folder for it may be called */
    GHashTable *given;  /* the names of its starter and provided files */
} HomeworkExercise;

typedef struct {
    char *title;
    GStrv names;      /* what its column in a gradebook may be called */
    Contest *contest; /* NULL for one problem */
    ContestTerms defaults;
    const ContestTerms *terms;
    HomeworkExercise *exercises;
    guint count;
    mpq_t points; /* of all */
    const Settings *settings;
    const Languages *languages;
    GHashTable *extensions; /* of languages_by_extension */
} Homework;

/* `max_score`, if not NULL, is what the exercises are scaled to add up to. The last two must outlive the homework. */
Homework *homework_load(const char *path, mpq_srcptr max_score, const Settings *settings, const Languages *languages,
                        GError **error);
void homework_free(Homework *homework);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Homework, homework_free)

/* The index of the exercise with this id, in any letter case; or -1. */
int homework_find(const Homework *homework, const char *id);
