/* A course site's export: which kind it is, and whose each file is. No file is opened but a site's own receipts. */
#pragma once

#include "runner/mark/sites.h"

typedef struct {
    const CourseSite *site;
    Listing *listing;
    GPtrArray *entries; /* of ExportEntry; at least one, and no two with one id */
    GPtrArray *strays;  /* the names at the top that are nobody's */
} CourseExport;

/* `kind` and `code_page` may be NULL. `code_page` and `settings` must outlive the export. */
CourseExport *course_export_open(const char *path, const char *kind, const char *code_page, const Settings *settings,
                                 GError **error);
void course_export_free(CourseExport *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CourseExport, course_export_free)
