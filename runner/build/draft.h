/* A project while it is being arranged: what the steps of project_arrange share. */
#pragma once

#include "runner/build/dialect.h"
#include "runner/build/project.h"

typedef struct {
    char *name;           /* as it will be laid out */
    const char *own_name; /* as its author saved it */
    GBytes *content;
    bool is_provided;
    bool is_source, is_header; /* in the project's language; any other file is data */

    /* Of a source or header. Both texts are as long as the content. */
    char *code; /* with its comments blanked */
    char *bare; /* with its strings blanked too */

    /* Of a source. */
    char *main_class;
    bool is_program; /* it has a main, or as a script it does something when run */
    bool is_test;    /* its author's own */
    GPtrArray *uses; /* of DraftFile: the sources that it imports or names */
} DraftFile;

typedef struct {
    const ProjectRequest *request;
    const Dialect *dialect;
    Project *project;
    GPtrArray *files;   /* of DraftFile */
    GHashTable *by_name; /* the same */
    DraftFile *entry;   /* or NULL */
} Draft;

void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)
Draft draft_new(const ProjectRequest *request, Project *project);

/* The name must be free. */
DraftFile *draft_add(Draft *draft, const char *name, const char *own_name, GBytes *content);
void draft_remove(Draft *draft, DraftFile *file);
DraftFile *draft_find(const Draft *draft, const char *name);

/* Gives a file another name in its folder, unless that is taken. */
void draft_rename(Draft *draft, DraftFile *file, const char *base);

/* Names it as the exercise's `main` says, if that is a name for a source in this language. */
void draft_save_as_main(Draft *draft, DraftFile *file);

/* The sources that `from` uses, directly or not, and itself: a set of DraftFile. */
GHashTable *draft_reach(const DraftFile *from);

/* Whether a regular expression, in which ^ and $ match at each line, is found in a text of any bytes. */
bool draft_matches(const char *pattern, const char *text);

/* What its first group holds, at each place where it is found. */
GStrv draft_captures(const char *pattern, const char *text);

/* The steps, in order. Each has a file of its own. */
void draft_lay_out(Draft *draft);
void draft_find_entry(Draft *draft);
void draft_finish(Draft *draft);
