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
    GPtrArray *uses; /* of SketchFile: the sources that it imports or names */
} SketchFile;

typedef struct {
    const ProjectRequest *request;
    const Dialect *dialect;
    Project *project;
    GPtrArray *files;    /* of SketchFile */
    GHashTable *by_name; /* the same */
    SketchFile *entry;   /* or NULL */
    const char *damaged; /* the name of a notebook that cannot be read, or NULL */
} Sketch;

void sketch_clear(Sketch *sketch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sketch, sketch_clear)
Sketch sketch_new(const ProjectRequest *request, Project *project);

/* The name must be free. */
SketchFile *sketch_add(Sketch *sketch, const char *name, const char *own_name, GBytes *content);
void sketch_remove(Sketch *sketch, SketchFile *file);
SketchFile *sketch_find(const Sketch *sketch, const char *name);

/* Gives a file another name in its folder, unless that is taken. */
void sketch_rename(Sketch *sketch, SketchFile *file, const char *base);

/* Names it as the exercise's `main` says, if that is a name for a source in this language. */
void sketch_save_as_main(Sketch *sketch, SketchFile *file);

/* The sources that `from` uses, directly or not, and itself: a set of SketchFile. */
GHashTable *sketch_reach(const SketchFile *from);

/* Whether a regular expression, in which ^ and $ match at each line, is found in a text of any bytes. */
bool sketch_matches(const char *pattern, const char *text);

/* What its first group holds, at each place where it is found. */
GStrv sketch_captures(const char *pattern, const char *text);

/* The steps, in order. Each has a file of its own. */
void sketch_lay_out(Sketch *sketch);
void sketch_find_entry(Sketch *sketch);
void sketch_finish(Sketch *sketch);
