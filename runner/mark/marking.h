/* What the files of this folder share while a class is being marked. mark.h tells the steps. */
#pragma once

#include "runner/mark/homework.h"
#include "runner/mark/mark.h"
#include "runner/mark/outfolder.h"
#include "runner/mark/students.h"

typedef struct {
    const MarkOrder *order;
    Homework *homework;
    CourseExport *export;
    Gradebook *book;     /* or NULL */
    GPtrArray *students; /* of Student */
    OutFolder *out;
    GHashTable *twins; /* from a fingerprint (sources.h) to a GPtrArray of the Students who handed that in */
    guint graded;      /* programs, in this run */
} Marking;
