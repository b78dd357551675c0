/* XML files of settings, read as JSON values as yaml.h reads YAML. */
#pragma once

#include "grader/base/json.h"

/* The root element, as an object. An attribute is a string, and so is a child that holds only text. Any other children
 * of one name are a list of such objects. A DOCTYPE is refused. `what` names the file in a message. */
json_t *xml_parse(GBytes *text, const char *what, GError **error);

/* The first child of this name, or NULL. `element` may be NULL. */
json_t *xml_child(const json_t *element, const char *name);
