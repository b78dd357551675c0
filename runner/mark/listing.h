/* Every file of an export, whether that is a folder or an archive, to be read in any order.
 *
 * An archive is unpacked once, into one unnamed file in the cache folder. So memory does not grow with the class, and
 * a kill leaves nothing behind. No link inside a student's folder is followed. */
#pragma once

#include "grader/base/archive.h"
#include "grader/base/settings.h"
#include "grader/base/spool.h"

typedef struct {
    char *name; /* from the top, in UTF-8 */
    MemberKind kind;
    char *path;          /* in a folder; or else... */
    gint64 offset, size; /* ...bytes of the spool */
    char *target;        /* a link's */
    char *fault;         /* why it cannot be read, or NULL */
} ListedFile;

typedef struct {
    const Settings *settings;
    const char *code_page; /* of old zips' names, or NULL */
    GPtrArray *files;      /* of ListedFile, by name */
    char *wrapper;         /* the name of the folder that holds them */
    Spool *spool;          /* NULL for a folder */
} Listing;

Listing *listing_open(const char *path, const char *code_page, const Settings *settings, GError **error);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Whether all is in one folder; taking that folder's name off the others; and putting it back. */
bool listing_is_wrapped(const Listing *listing);
void listing_unwrap(Listing *listing);
void listing_wrap(Listing *listing, const char *outer_wrapper);

GBytes *listing_read(const Listing *listing, const ListedFile *file, GError **error);
