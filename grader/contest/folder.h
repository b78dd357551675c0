/* What the readers of a contest's folder share: finding its files, and adding checked entries to the document. */
#pragma once

#include "grader/base/csv.h"
#include "grader/base/units.h"
#include "grader/contest/contest.h"

#define MAX_CONTEST_FILE (16 * MIB)
#define MAX_CONTEST_PROBLEMS 500
#define MAX_CONTEST_GROUPS 1000

typedef struct {
    const char *path;
    GStrv names;      /* of all that is in it */
    json_t *document; /* see contest.c */
    json_t *places;   /* for each list of the document: from an id to where that entry was written */
    GHashTable *passwords;
    GHashTable *withheld; /* see read.h; or NULL */
} ContestFolder;

/* The real name of a file, which may be in any letter case; or NULL. */
const char *folder_find(const ContestFolder *folder, const char *name);

/* Sets *found to the one of `names` that the folder has, or to NULL. Having two is an error. */
bool folder_find_one(const ContestFolder *folder, const char *const *names, const char **found, GError **error);

bool folder_name_ends(const char *name, const char *ending);

/* A JSON or YAML file, by its ending; and a sheet. */
json_t *folder_read_value(const ContestFolder *folder, const char *name, GError **error);
CsvSheet *folder_read_sheet(const ContestFolder *folder, const char *name, GError **error);

/* A copy of `entry` with its keys in lower case and with _ for -, its numbers as text, and no empty values.
 * A key that looks like a slip for a `known` one is refused. Others may be other tools'. */
json_t *folder_tidy_entry(json_t *entry, const char *const *known, GError **error);

const char *folder_text(const json_t *entry, const char *key);

/* Adds the `keys` of `entry` to a list of the document. The first is its id, which must be usable and new.
 * `place` says where it was written, such as "teams.json entry 3". */
bool folder_add(ContestFolder *folder, const char *list, const json_t *entry, const char *const *keys,
                const char *place, GError **error);
bool folder_has(const ContestFolder *folder, const char *list, const char *id);

/* read_problems.c. `settings` is the content of contest.yaml or homework.yaml, and `file` its name. */
bool folder_read_problems(ContestFolder *folder, const json_t *settings, const char *file, GError **error);

/* read_people.c. Each list is "groups", "organizations", "teams" or "accounts", and an entry is as ICPC writes it. */
bool folder_add_people(ContestFolder *folder, const char *list, json_t *entry, const char *place, GError **error);
bool folder_parse_role(const char *text, ContestAccountRole *role);

/* read_sheets.c */
bool folder_read_tsv(ContestFolder *folder, const char *list, const char *name, GError **error);
bool folder_read_people_csv(ContestFolder *folder, const char *name, GError **error);
