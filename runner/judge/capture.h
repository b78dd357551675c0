/* A file in memory that holds one program's output at a time, so that no case touches the disk. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* -1 on failure. */
int capture_new(GError **error);

/* Makes it ready to be written, and ready to be read. */
bool capture_empty(int capture, GError **error);
bool capture_rewind(int capture, GError **error);

/* Gives its content, and replaces it. */
GBytes *capture_get(int capture, GError **error);
bool capture_set(int capture, GBytes *content, GError **error);
