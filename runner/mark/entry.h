/* What an export holds for one student or team. */
#pragma once

#include "runner/mark/listing.h"

typedef struct {
    char *name; /* as its author named it, but for the marks that a site adds to a copy */
    const ListedFile *listed;
} ExportFile;

typedef struct {
    char *stamp;      /* "2026-03-01 09:00:00", on the site's clock; or NULL */
    GPtrArray *files; /* of ExportFile */
    bool has_text;    /* something was typed into the site's own box */
    const ListedFile *receipt;
} ExportAttempt;

typedef struct {
    char *id, *name;
    char *top;           /* the part of its files' names that tells it from others' */
    char *assignment;    /* its title, where the export states it; or NULL */
    char *reply;         /* how the name of a file must begin for the site to take it back; or NULL */
    bool late;           /* by a time that the site does not state */
    GPtrArray *attempts; /* of ExportAttempt, oldest first; at least one */
} ExportEntry;
