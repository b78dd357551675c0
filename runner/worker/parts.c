/* From a case's name to its part's, and back. */
#include "runner/worker/parts.h"

#include <glib.h>

#define SUFFIX ".json"

/* A dot at the start would make it a staged file. */
char *part_file_name(const char *case_name)
{
    g_autofree char *encoded = g_uri_escape_string(case_name + (*case_name == '.'), NULL, TRUE);
    return g_strconcat(*case_name == '.' ? "%2E" : "", encoded, SUFFIX, NULL);
}

char *part_case_name(const char *file_name)
{
    if (!g_str_has_suffix(file_name, SUFFIX))
        return NULL;
    return g_uri_unescape_segment(file_name, file_name + strlen(file_name) - strlen(SUFFIX), NULL);
}
