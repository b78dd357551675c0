/* A student's programs, one for each attempt and exercise. They are made anew from the export whenever they are wanted,
 * which is cheap, and keeps memory from growing with the class. */
#pragma once

#include "runner/mark/marking.h"
#include "runner/mark/route.h"

typedef struct {
    const HomeworkExercise *exercise;
    const RoutedWork *work;
    const Language *language; /* NULL if it cannot be graded: it is missing, or has an obstacle */
    char *shard;              /* with a language: a name that only the same program for this exercise has */
} StudentProgram;

typedef struct {
    const ExportAttempt *attempt;
    Bundle *bundle;
    RoutedWork *works;        /* one for each exercise */
    StudentProgram *programs; /* the same */
    guint count;
} OpenedAttempt;

/* An array of OpenedAttempt, oldest first; empty for someone who handed in nothing. */
GPtrArray *programs_open(const Marking *marking, const Student *student);

/* Refuses a main file in overrides.csv that the student does not have, and an export without a single program. */
bool programs_check(const Marking *marking, const char *overrides, GError **error);
