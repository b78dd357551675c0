/* YAML files, read as JSON values in which every scalar is a string. */
#pragma once

#include "grader/base/json.h"
#include "grader/base/units.h"

#define MAX_YAML_FILE (64 * KIB)

/* The first document, which must be a mapping; an empty file is an empty one. `what` names it in a message. */
json_t *yaml_parse_mapping(GBytes *text, const char *what, GError **error);

/* The first document, of any type; an empty file is JSON's null. A key given twice is refused. */
json_t *yaml_parse_value(GBytes *text, const char *what, GError **error);

/* One YAML file, with the name that messages give it. */
typedef struct {
    char *name;
    json_t *root;
    char *ignored; /* a sentence on the first part of it that has no effect, such as a repeated key; or NULL */
} YamlFile;

/* Fills in an empty YamlFile, as yaml_parse_mapping reads. */
bool yaml_file_parse(YamlFile *file, const char *name, GBytes *text, GError **error);
void yaml_file_clear(YamlFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(YamlFile, yaml_file_clear)

/* Sets *number if `object` has the key, whose value must be a number, 0 or more. */
bool yaml_file_number(const YamlFile *file, const json_t *object, const char *key, double *number, GError **error);

/* The items of a list, or the words of a string. Never NULL. */
GStrv yaml_words(const json_t *value);
bool yaml_has_word(const json_t *value, const char *word);
