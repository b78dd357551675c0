/* Texts that read the same, though an editor or a word processor has saved them differently. */
#pragma once

#include <glib.h>

/* The text as composed UTF-8, with a keyboard's quotes, dashes and spaces. What is not UTF-8 is read as Windows-1252.
 * One that is very long, or no text, comes back as it is. A new reference. */
GBytes *plain_text(GBytes *text);
