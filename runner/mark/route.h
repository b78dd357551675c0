/* Dividing a bundle among a homework's exercises.
 *
 * With one exercise, all is its. With several, a file is an exercise's if it, or a folder that it is in, bears that
 * exercise's name; and it brings along the files that it imports. Nothing goes anywhere by elimination: whatever is
 * not certain is left for a person to look at. */
#pragma once

#include "runner/mark/bundle.h"

typedef struct {
    FileSet *files; /* what was found for the exercise; NULL for nothing */
    char *main;     /* the entry point among them, where it is known already; or NULL */
    char *obstacle; /* why it cannot be graded without a person; or NULL */
    char *unused;   /* the sources that no exercise took, as a list in words; or NULL */
    char *versions; /* two versions of one source (versions.h), between which nobody has chosen; or NULL */

    /* A name only hints at the exercise, as hw2.py does at "2", and another exercise has no file. */
    bool may_be_misplaced;
} RoutedWork;

/* One for each exercise. `mains` has an entry for each too: the file that the teacher has named, or NULL.
 * Work with neither `files` nor an `obstacle` was surely not handed in. */
RoutedWork *route_bundle(const Homework *homework, const Bundle *bundle, const char *const *mains);
void route_free(RoutedWork *works, guint count);

/* The only file whose path is `wanted` or ends in it, in any letter case and with any copy's mark; or NULL. */
const char *route_find_file(const FileSet *files, const char *wanted);
