/* The class: everyone in the export or in the gradebook, each once. The two are joined by id, never by a name. */
#pragma once

#include "runner/mark/export.h"
#include "runner/mark/gradebook.h"

/* What overrides.csv says of one student, for one exercise or for all. */
typedef struct {
    bool has_mark, has_days_late;
    mpq_t mark;
    gint64 days_late;
    char *main, *note; /* or NULL */
    guint line;        /* of `main` */
} MarkOverride;

typedef struct {
    char *id, *name;
    char *folder;             /* a name for their files that nobody else has */
    const ExportEntry *entry; /* NULL if they handed in nothing. A team's members share one. */
    const GradebookRow *row;  /* or NULL */
    bool is_first;            /* of those who share the entry */
    GHashTable *overrides;    /* see overrides.h; or NULL */
    char *sort_key;
} Student;

/* An array of Student, in order of name. `book` may be NULL; one of another course or assignment is refused.
 * With `trusted`, it is enough that one student is in both. */
GPtrArray *students_list(const CourseExport *export, const Gradebook *book, bool trusted, GError **error);

/* "Ana García (4100)" */
char *student_label(const Student *student);
