/* What a project's folder holds besides the author's work: the files of editors, compilers and package managers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether a file, or a folder with all in it, is litter by its relative name. */
bool litter_is_file(const char *name);
bool litter_is_folder(const char *name);

/* Whether a file is a compiled program, which on Linux and macOS has no telling name. */
bool litter_is_program(GBytes *content);

/* Whether a file's name shows that a tool made the folder that holds it, as with a virtual environment of any name. */
bool litter_marks_its_folder(const char *name);
