/* The kinds of export. A new kind is a new row of the table in sites.c. */
#pragma once

#include "runner/mark/entry.h"

typedef struct {
    const char *name, *title; /* for --from, and for people */

    /* A regular expression for a listed name; a folder's ends in a slash. Its groups, all optional but the first:
     * top (the same for all of one entry), id, name, file, stamp, late, text, receipt and reply. See entry.h. */
    const char *pattern;

    bool (*recognise)(const Listing *listing);                  /* besides that most names fit; or NULL */
    void (*finish)(const Listing *listing, GPtrArray *entries); /* adds what the names do not tell; or NULL */
    char *(*feedback_name)(const ExportEntry *entry, const char *id, const char *name); /* or NULL */

    bool must_be_named;          /* it is never recognised */
    bool has_own_ids;            /* so only its own gradebook fits */
    bool flags_late;             /* its names say who was late */
    bool renumbers;              /* it adds -1 to the name of a file that is uploaded again */
    const char *upload_feedback; /* where feedback.zip goes; NULL if the site takes none */
} CourseSite;

/* In the order in which they are tried. The last has no name. */
extern const CourseSite COURSE_SITES[];
