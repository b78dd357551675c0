/* The names of the files in a claim's parts/: the case's name, percent-encoded, with ".json". */
#pragma once

char *part_file_name(const char *case_name);

/* NULL if the file is not named like a part. */
char *part_case_name(const char *file_name);
