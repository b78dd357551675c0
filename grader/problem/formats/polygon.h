/* What the two files of Polygon's reader share. */
#pragma once

#include "grader/base/xml.h"
#include "grader/problem/formats/listed.h"

/* The language id of a <source>, by its type; or NULL to go by its extension. */
const char *polygon_language(const json_t *source);

/* Adds the groups and cases of a <testset>. `in_percent`: a checker's points are a percentage of a test's. */
bool polygon_read_tests(Package *package, const YamlFile *file, json_t *testset, bool in_percent, GError **error);
