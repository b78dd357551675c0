/* How late an attempt was, by what the export and the gradebook state. A file's own time is never looked at. */
#pragma once

#include "runner/mark/homework.h"
#include "runner/mark/students.h"

typedef struct {
    gint64 days;       /* begun */
    bool at_least;     /* the site says that it is late, but not by how much; `days` is then 1 */
    bool after_close;  /* it came after the homework closed */
    bool not_in_sheet; /* it came after the gradebook was downloaded, so that cannot tell */
    bool stated;       /* false if the site says nothing either way */
} Lateness;

/* `book` may be NULL. */
Lateness lateness_of(const Homework *homework, const CourseExport *export, const Gradebook *book,
                     const Student *student, const ExportAttempt *attempt);
