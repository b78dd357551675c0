/* What the files of CMS's reader share, with each other and with Terry's. */
#pragma once

#include "grader/problem/formats/listed.h"

/* One case, by its number: where its input comes from if input/ lacks it. */
typedef struct {
    char *copy;                   /* a path from the task's folder; or else */
    char *generator;              /* such a path, or NULL for the usual one in gen/ */
    GStrv arguments;              /* NULL for a copy */
    char *validator;              /* the path of the one that checks it, or NULL for the usual one in gen/ */
    bool validator_has_arguments; /* cases.gen gives it some of its own */
    guint subtask;                /* from 1; 0 if there are none */
} CmsCase;

typedef struct {
    double points;
    guint count; /* of consecutive cases */
} CmsSubtask;

/* What gen/GEN or gen/cases.gen says. */
typedef struct {
    GArray *cases, *subtasks; /* of CmsCase and CmsSubtask */
} CmsList;

CmsList cms_list_new(void);
void cms_list_clear(CmsList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CmsList, cms_list_clear)

/* The text is UTF-8 with LF. `name` tells the two kinds of file apart, and is for messages. */
bool cms_list_parse(CmsList *list, const char *name, const char *text, GError **error);

/* The time and memory limits of task.yaml. One that it lacks is generous, and gets a warning. */
bool cms_read_limits(const Package *package, const YamlFile *task, GError **error);

/* Adds the groups and cases, by task.yaml and that list. The validator must be chosen already. */
bool cms_read_cases(Package *package, const YamlFile *task, GError **error);

/* The source in `folder` that is named as one of `stems`, or else a file with just such a name; or NULL. */
char *cms_find_program(const Package *package, const char *folder, const char *const *stems);
